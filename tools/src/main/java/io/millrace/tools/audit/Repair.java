package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.UnknownPosition;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader.Place;
import io.millrace.sinks.destination.MirrorReader.Stored;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Mends the differences that one comparison finds. One thread owns it. */
final class Repair {
    private static final int HELD_ROWS_AT_ONCE = 1000;

    private final SinkMirrors mirrors;
    private final Subject subject;
    private final Comparison comparison;

    /** The mirrors that have had members removed. */
    private final Set<Mirror> thinned = new LinkedHashSet<>();

    Repair(SinkMirrors mirrors, Comparison comparison) {
        this.mirrors = mirrors;
        this.comparison = comparison;
        subject = mirrors.subject;
    }

    /** Removals are done when it returns, and rewrites once the sink has settled. */
    void mend(List<Difference> differences) {
        differences.stream()
                .filter(each -> each.kind() == Difference.Kind.EXTRA
                        && each.suspect().place().member() != null)
                .forEach(each -> thinned.add(each.suspect().mirror()));
        remove(differences.stream()
                .filter(each -> each.kind() == Difference.Kind.EXTRA || (each.blocksMembers() && !each.repeated()))
                .toList());
        List<Difference> ofRows = differences.stream()
                .filter(each -> each.kind() != Difference.Kind.EXTRA)
                .toList();
        if (subject.isWorker()) {
            rewriteDirectly(ofRows);
        } else {
            ofRows.forEach(each -> rewrite(subject, each.suspect()));
        }
    }

    /** The row index may still take a row for the holder of a removed member, and would put it back into an evicted set. */
    void finish() {
        for (Mirror mirror : thinned) {
            subject.tables.of(mirror.spec()).forEach(table -> forgetGhosts(mirror, table));
        }
    }

    private void forgetGhosts(Mirror mirror, Tables.Table table) {
        Ghosts ghosts = new Ghosts(mirrors, table, comparison.startOf(table.source()));
        for (byte[] from = new byte[0]; from != null; ) {
            Resyncs.Held held =
                    subject.resyncs.held(mirrors.name(), table.source(), table.name(), from, HELD_ROWS_AT_ONCE);
            comparison.catchUp();
            ghosts.among(held.places().stream()
                            .filter(place ->
                                    place.rule().equals(mirror.name()) && !comparison.isHeld(mirror.placeOf(place)))
                            .toList())
                    .forEach(ghost -> subject.resyncs.repair(mirrors.name(), mirror.name(), ghost.change()));
            subject.watcher.busyWith(() -> "Sink %s: repairing.".formatted(mirrors.name()));
            from = held.next();
        }
    }

    /** Has the row read again, and written in the journal's order. */
    static void rewrite(Subject subject, Suspect suspect) {
        RuleSpec rule = suspect.mirror().spec();
        subject.resyncs.repair(
                rule.sink(), rule.name(), requireNonNull(suspect.row()).view());
    }

    /** While no lane delivers, a write of the same key is either in the trail already or comes after the removal. */
    private void remove(List<Difference> differences) {
        applyInTurn(differences, unwritten -> {
            List<Stored> now = mirrors.reader.read(
                    unwritten.stream().map(each -> each.suspect().read()).toList());
            return IntStream.range(0, unwritten.size())
                    .filter(i -> now.get(i).state() == unwritten.get(i).stored().state())
                    .mapToObj(unwritten::get)
                    .filter(each -> each.blocksMembers() || !comparison.isHeld(each.suspect()))
                    .map(Repair::removal)
                    .toList();
        });
    }

    private void applyInTurn(List<Difference> differences, Function<List<Difference>, List<Write>> writes) {
        if (!differences.isEmpty()) {
            subject.inspection.inTurn(mirrors.name(), sink -> {
                comparison.catchUp();
                List<Write> due = writes.apply(differences);
                return due.isEmpty() ? List.of() : sink.apply(due);
            });
        }
    }

    /** It has the version of what it removes, so that a search index takes every later change. */
    private static Write removal(Difference difference) {
        Place place = difference.suspect().place();
        return removal(
                difference.suspect().mirror().shownName(),
                difference.blocksMembers() ? new Place(place.shape(), place.key(), null) : place,
                difference.stored().version());
    }

    static Write removal(String rule, Place place, long version) {
        ChangeView change = new ChangeView();
        change.place(TableRow.originAt("", new UnknownPosition()), version, null);
        Writes writes = new Writes(change);
        byte[] member = place.member();
        writes.bytes().put(place.key()).put(requireNonNullElse(member, new byte[0]));
        return writes.add(member == null ? WriteKind.DELETE : place.shape().removal(), rule, 0, place.key().length)
                .value(place.key().length, member == null ? 0 : member.length)
                .fixedIndex(true);
    }

    /** A worker has no journal to write through. It leaves alone what has been written since it was found wrong. */
    private void rewriteDirectly(List<Difference> differences) {
        if (differences.isEmpty()) {
            return;
        }
        Rules.Evaluator evaluator = mirrors.asWritten().newEvaluator();
        IdentityHashMap<ChangeView, Difference> causes = new IdentityHashMap<>();
        List<Write> drafts = new ArrayList<>();
        for (Difference difference : differences) {
            ChangeView row = requireNonNull(difference.suspect().row()).view();
            row.place(row.transaction(), difference.stored().version(), null);
            Writes writes = new Writes(row);
            writes.takeOnly(difference.suspect().mirror().name());
            evaluator.evaluate(row, writes);
            IntStream.range(0, writes.size()).mapToObj(writes::get).forEach(drafts::add);
            causes.put(row, difference);
        }
        mirrors.lookups.finish(drafts, writes -> {
            applyInTurn(
                    writes.stream()
                            .map(write -> requireNonNull(causes.get(write.change())))
                            .toList(),
                    found -> {
                        List<Stored> now = mirrors.reader.read(found.stream()
                                .map(each -> each.suspect().read())
                                .toList());
                        return IntStream.range(0, writes.size())
                                .filter(i -> isAsFound(found.get(i), now.get(i)))
                                .mapToObj(writes::get)
                                .toList();
                    });
            return List.of();
        });
    }

    private boolean isAsFound(Difference difference, Stored now) {
        return !comparison.hasChanged(difference.suspect().place())
                && Arrays.equals(now.value(), difference.stored().value());
    }
}
