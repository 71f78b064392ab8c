package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.resync.KeySearch;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader.Depth;
import io.millrace.sinks.destination.MirrorReader.Place;
import io.millrace.sinks.destination.MirrorReader.Read;
import io.millrace.sinks.destination.MirrorReader.State;
import io.millrace.sinks.destination.MirrorReader.Stored;
import io.millrace.tools.audit.Origins.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the {@link KeySearch}es for one sink's mirrors. It removes the keys that no row gives and that a mirror is seen to
 * have written, and counts those of which that cannot be told. One thread owns it.
 */
final class MirrorSearch {
    private static final Logger LOG = LoggerFactory.getLogger(MirrorSearch.class);
    private static final int PAGE_ROWS = 1000;
    private static final int VALUES_AT_ONCE = 100;

    private final SinkMirrors mirrors;
    private final Subject subject;
    private final Map<String, KeySearch> searches;
    private final Map<String, Origins> origins = new HashMap<>();
    private final Map<String, KeyPattern> members = new HashMap<>();
    private final Map<KeySearch, Long> doubtful = new HashMap<>();
    private final UnseenRows unseen;
    private boolean anyCandidate;
    private long removed;

    /** The searches are by the names that their mirrors have among those. */
    MirrorSearch(SinkMirrors mirrors, Map<String, KeySearch> searches) {
        this.mirrors = mirrors;
        this.searches = searches;
        subject = mirrors.subject;
        subject.tables.forget();
        unseen = new UnseenRows(mirrors);
    }

    /** Returns, for each search that has any, how many keys and members are left in doubt. */
    Map<KeySearch, Long> run() {
        try (Comparison comparison = new Comparison(mirrors, (mirror, place, row) -> true)) {
            // The row index rules out most keys, and so the tables are usually not read again.
            mirrors.tables().forEach(comparison::takeIndexed);
            new Extras(mirrors, comparison, Set.of()).scan();
            comparison.judge(batch -> sort(batch, comparison, (extra, origin) -> anyCandidate = true));
            if (anyCandidate) {
                mirrors.tables().forEach(table -> read(table, comparison));
                comparison.judge(batch -> mend(batch, comparison));
            }
        }
        if (removed > 0) {
            LOG.info(
                    "sink {} is rid of {} keys and members of rows that went before the row index had read them",
                    mirrors.name(),
                    removed);
        }
        return doubtful;
    }

    private void read(Tables.Table table, Comparison comparison) {
        long rate = subject.tables.snapshotRate(table.source());
        int rows = (int) (rate == 0 ? PAGE_ROWS : Math.min(PAGE_ROWS, rate));
        for (byte[] from = new byte[0]; from != null; ) {
            long startNs = System.nanoTime();
            long before = comparison.counts.rows;
            from = comparison.compareSome(table, from, rows);
            comparison.catchUp();
            subject.keepRate(rate, comparison.counts.rows - before, startNs);
        }
    }

    private void mend(List<Difference> batch, Comparison comparison) {
        List<Difference> own = new ArrayList<>();
        sort(batch, comparison, (extra, origin) -> {
            if (origin == Origin.MIRROR) {
                own.add(extra);
            } else {
                doubtful.merge(searchFor(extra), 1L, Long::sum);
            }
        });
        new Repair(mirrors, comparison).mend(own);
        removed += own.size();
    }

    private KeySearch searchFor(Difference extra) {
        return requireNonNull(searches.get(extra.suspect().mirror().name()));
    }

    /** Gives those that are the mirror's, and those that may be where there is a reason to think so. */
    private void sort(List<Difference> batch, Comparison comparison, BiConsumer<Difference, Origin> candidates) {
        List<Difference> extras = batch.stream()
                .filter(each -> each.kind() == Difference.Kind.EXTRA)
                .toList();
        for (int from = 0; from < extras.size(); from += VALUES_AT_ONCE) {
            List<Difference> some = extras.subList(from, Math.min(extras.size(), from + VALUES_AT_ONCE));
            Iterator<Stored> values = mirrors.reader
                    .read(some.stream()
                            .map(each -> new Read(each.suspect().place(), Depth.VALUE))
                            .toList())
                    .iterator();
            for (Difference extra : some) {
                Origin origin = originOf(extra, values.next(), comparison);
                if (origin == Origin.MIRROR
                        || (origin == Origin.UNKNOWN && searchFor(extra).suspected())) {
                    candidates.accept(extra, origin);
                }
            }
        }
    }

    private Origin originOf(Difference extra, Stored stored, Comparison comparison) {
        Mirror mirror = extra.suspect().mirror();
        Place place = extra.suspect().place();
        Origins known = origins.computeIfAbsent(mirror.name(), name -> originsOf(mirror, searchFor(extra)));
        byte[] member = place.member();
        if (stored.state() != State.PRESENT) {
            return Origin.OTHER;
        } else if (member == null) {
            return known.ofKey(place.key(), stored);
        }
        KeyPattern typed = members.computeIfAbsent(mirror.name(), name -> mirrors.typedMembers(mirror.spec()));
        return typed.matches(member) && searchFor(extra).suspected()
                ? known.ofMember(place.key(), comparison.isHeld(new Place(place.shape(), place.key(), null)))
                : Origin.OTHER;
    }

    private Origins originsOf(Mirror mirror, KeySearch search) {
        RuleSpec writer = SinkMirrors.of(subject.config, mirrors.sink).stream()
                .filter(rule ->
                        rule.name().equals(search.rule()) && rule.output().as() == mirror.shape())
                .findAny()
                .orElse(null);
        List<RowLayout> layouts = subject.tables.of(mirror.spec()).stream()
                .flatMap(table ->
                        Stream.ofNullable(subject.tables.access(table.source()).layout(table.name())))
                .toList();
        return new Origins(mirror.spec(), writer, layouts, mirrors.reader, unseen);
    }
}
