package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.write.Write;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.tools.audit.SamplePlaces.Walk;
import io.millrace.tools.audit.Tables.Table;
import io.millrace.tools.config.SinkConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks and mends a few rows of each mirrored table in turn, under one set of rules. The background audit's thread owns it. */
final class Sampler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Sampler.class);

    /** Bounds a round's queries, however many small tables there are. */
    private static final int MAX_TABLES_PER_ROUND = 10;

    private static final int MAX_ROWS_PER_TABLE = 5000;
    private static final long RELIST_NS = TimeUnit.MINUTES.toNanos(1);

    private record Stop(SinkMirrors mirrors, Table table) {}

    private final Subject subject;
    private final SamplePlaces places;
    private final Tally tally;
    private final List<SinkMirrors> sinks = new ArrayList<>();
    private final Map<List<String>, Pace> paces = new HashMap<>();
    private List<Stop> stops = List.of();
    private int nextStop;
    private long relistAtNs = System.nanoTime();
    private String unlisted = "";

    /** Where a source's server and a sink's slowest lane stood a round ago. */
    private record Pace(SourcePosition end, SourcePosition delivered) {}

    Sampler(Subject subject, SamplePlaces places, Tally tally) {
        this.subject = subject;
        this.places = places;
        this.tally = tally;
        for (SinkConfig sink : subject.config.sinks()) {
            List<RuleSpec> mirrored = SinkMirrors.of(subject.config, sink);
            if (!mirrored.isEmpty()) {
                sink.destination()
                        .newMirrorReader()
                        .ifPresent(reader -> sinks.add(new SinkMirrors(subject, sink, reader, mirrored)));
            }
        }
    }

    /** What a round has used of its keys, and why it could not check some; empty if it could. */
    record Round(long keys, String problem) {}

    /** Checks about that many keys, or fewer if the pipeline is behind. */
    Round round(long keys) {
        Set<SinkMirrors> settled =
                sinks.stream().filter(sink -> !subject.isUnsettled(sink.name())).collect(Collectors.toSet());
        if (settled.isEmpty()) {
            return new Round(0, "");
        }
        listIfDue();
        String problem = unlisted;
        Map<List<String>, Boolean> behind = new HashMap<>();
        long used = 0;
        for (int left = Math.min(stops.size(), MAX_TABLES_PER_ROUND); left > 0 && used < keys; left--) {
            nextStop %= stops.size();
            Stop stop = stops.get(nextStop++);
            try {
                if (settled.contains(stop.mirrors())
                        && !behind.computeIfAbsent(
                                List.of(stop.mirrors().name(), stop.table().source()), this::isBehind)) {
                    used += check(stop, (int) Math.min(MAX_ROWS_PER_TABLE, Math.max(1, (keys - used) / left)));
                }
            } catch (MillraceException e) {
                problem = String.valueOf(e.getMessage());
            }
        }
        return new Round(used, problem);
    }

    private void listIfDue() {
        if (System.nanoTime() - relistAtNs < 0) {
            return;
        }
        subject.tables.forget();
        Set<Stop> found = new LinkedHashSet<>();
        unlisted = "";
        for (SinkMirrors sink : sinks) {
            for (Mirror mirror : sink.all()) {
                try {
                    subject.tables.of(mirror.spec()).forEach(table -> found.add(new Stop(sink, table)));
                } catch (UnavailableException e) {
                    throw e;
                } catch (MillraceException e) {
                    unlisted = String.valueOf(e.getMessage());
                }
            }
        }
        stops = List.copyOf(found);
        relistAtNs = System.nanoTime() + RELIST_NS;
    }

    /** Lanes that have moved, and have yet to reach where the server stood a round ago, have better things to do. */
    private boolean isBehind(List<String> sinkAndSource) {
        String source = sinkAndSource.get(1);
        SourceProgress slowest = subject.inspection.slowest(sinkAndSource.get(0), source);
        if (slowest == null) {
            return true;
        }
        SourcePosition delivered = slowest.position();
        Pace before =
                paces.put(sinkAndSource, new Pace(subject.tables.access(source).end(), delivered));
        return before != null && !delivered.includes(before.end()) && !delivered.equals(before.delivered());
    }

    /** A row that the table has lost shows only in the row index, and one that Millrace never saw only in the table. */
    private long check(Stop stop, int rows) {
        SinkMirrors mirrors = stop.mirrors();
        String sink = mirrors.name();
        Table table = stop.table();
        try (Comparison comparison = new Comparison(mirrors, (mirror, place, row) -> true)) {
            byte[] next = comparison.compareSome(table, places.of(Walk.TABLE, sink, table), rows);
            Resyncs.Held held =
                    subject.resyncs.held(sink, table.source(), table.name(), places.of(Walk.INDEX, sink, table), rows);
            List<Write> ghosts = new Ghosts(mirrors, table, comparison.startOf(table.source()))
                    .among(held.places().stream()
                            .filter(place -> mirrors.named(place.rule()) != null)
                            .toList());
            for (Write ghost : ghosts) {
                Mirror mirror = requireNonNull(mirrors.named(ghost.rule()));
                if (!subject.resyncs.isShared(sink, ghost.rule(), ghost.change())) {
                    comparison.suspect(mirror, mirror.placeOf(ghost), List.of());
                }
            }
            List<Difference> differences = new ArrayList<>();
            comparison.judge(differences::addAll);
            countAndMend(mirrors, comparison.counts, differences);
            forget(mirrors, comparison, ghosts);
            places.move(Walk.TABLE, sink, table, next);
            places.move(Walk.INDEX, sink, table, held.next());
            return Math.max(comparison.counts.rows, comparison.counts.places);
        }
    }

    /** Counts a sample's differences, and has those mended whose rows it has read. */
    private void countAndMend(SinkMirrors mirrors, Comparison.Counts counts, List<Difference> differences) {
        boolean evicts = differences.stream().anyMatch(each -> each.kind() == Difference.Kind.MISSING)
                && mirrors.reader.hasEvicted();
        Map<String, Long> wrong = new TreeMap<>();
        long checked = counts.places - counts.absent;
        for (Difference difference : differences) {
            boolean isExcused = switch (difference.kind()) {
                case MISSING -> evicts;
                case STALE -> mayBeAnothers(difference);
                case EXTRA -> false;
            };
            if (isExcused) {
                checked--;
                continue;
            }
            wrong.merge(difference.suspect().mirror().name(), 1L, Long::sum);
            if (difference.kind() == Difference.Kind.EXTRA) {
                checked++;
            } else if (!difference.blocksMembers()) {
                // A key of another type would refuse the member, and is not Millrace's to remove.
                Repair.rewrite(subject, difference.suspect());
            }
        }
        wrong.forEach((rule, keys) -> LOG.warn("the background audit found {} wrong keys of rule {}", keys, rule));
        tally.add(checked, wrong.values().stream().mapToLong(Long::longValue).sum());
    }

    /** Also where the sink has nothing left of them, since the row index would go on taking them for holders. */
    private void forget(SinkMirrors mirrors, Comparison comparison, List<Write> ghosts) {
        if (!ghosts.isEmpty()) {
            subject.settle(mirrors.name());
            comparison.catchUp();
        }
        for (Write ghost : ghosts) {
            if (!comparison.hasChanged(
                    requireNonNull(mirrors.named(ghost.rule())).placeOf(ghost))) {
                subject.resyncs.repair(mirrors.name(), ghost.rule(), ghost.change());
            }
        }
    }

    /** A sample has not seen the other rows that hold a key, whose value is just as right. */
    private boolean mayBeAnothers(Difference difference) {
        RuleSpec rule = difference.suspect().mirror().spec();
        return difference.stored().state() == MirrorReader.State.PRESENT
                && subject.resyncs.isShared(
                        rule.sink(),
                        rule.name(),
                        requireNonNull(difference.suspect().row()).view());
    }

    @Override
    public void close() {
        CloseHelper.closeAll(sinks);
    }
}
