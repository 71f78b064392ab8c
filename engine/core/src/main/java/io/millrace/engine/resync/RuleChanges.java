package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Compares the rules with the editions that the index knows, and starts what each difference needs. Whoever holds the index's lock owns it. */
final class RuleChanges {
    private static final String ADDED = "a new rule";
    private static final String EDITED = "an edit of the rule";
    private static final String NEW_INDEX = "a new row index";
    private static final String RETURNED = "a run without the sink";

    // What the index stores.
    private static final String ABSENT_SINK = "absent sink";
    private static final String UNFILLED_SOURCE = "unfilled source";
    private static final String ADDED_AT = "rule added at";

    private final RowIndex index;
    private final Editions editions;
    private Map<String, Rules> rules = Map.of();

    private record Slot(String name, int entry) {}

    RuleChanges(RowIndex index) {
        this.index = index;
        editions = index.editions;
    }

    /**
     * Puts each sink's rules in force.
     *
     * @param unknownPast whether they may have run before the index was made
     * @return whether a lane may give a change that the index has read to a rule that is new to it
     */
    boolean apply(Map<String, Rules> bySink, boolean unknownPast) {
        editions.all().filter(edition -> !bySink.containsKey(edition.sink)).forEach(edition -> {
            index.file.putState(ABSENT_SINK, edition.sink, new ByteWriter(1).putByte(0));
            forget(edition);
        });
        rules = bySink;
        Map<Slot, Edition> unmatched = new HashMap<>();
        editions.all()
                .filter(Edition::isInForce)
                .forEach(edition -> unmatched.put(new Slot(edition.name, edition.entry), edition));
        List<Edition> rewritten = new ArrayList<>();
        Map<TrackedRule, Rules.Locator> fresh = new LinkedHashMap<>();
        for (Rules ofSink : bySink.values()) {
            Rules.Locator locator = ofSink.newLocator();
            for (TrackedRule rule : ofSink.tracked()) {
                Slot slot = new Slot(rule.name(), rule.entry());
                Edition known = unmatched.get(slot);
                if (known != null && isEditionOf(known, rule)) {
                    unmatched.remove(slot);
                    keep(known, rule, locator, rewritten);
                } else {
                    fresh.put(rule, locator);
                }
            }
        }
        List<Edition> added = new ArrayList<>();
        fresh.forEach((rule, locator) -> {
            Edition renamed = unmatched.values().stream()
                    .filter(known -> known.isMirror() && isEditionOf(known, rule))
                    .findFirst()
                    .orElse(null);
            if (renamed != null) {
                unmatched.remove(new Slot(renamed.name, renamed.entry));
                rename(renamed, rule.name());
                keep(renamed, rule, locator, rewritten);
                // The lanes may yet come to pages for its former name.
                rewritten.add(renamed);
            } else {
                Edition edition = editions.add(rule);
                edition.bind(rule, locator);
                added.add(edition);
            }
        });
        Map<Edition, String> owed = searchesOwed(unmatched.values(), added);
        Set<String> absent = editions.all()
                .filter(edition -> edition.state == Edition.State.REMOVED)
                .map(edition -> edition.name)
                .collect(Collectors.toSet());
        unmatched.values().forEach(this::takeOutOfForce);
        owed.forEach(index.searches::afterLoss);
        editions.nameMirrors();
        editions.all()
                .filter(edition -> !edition.isInForce())
                .forEach(edition -> bindFormer(edition, requireNonNull(bySink.get(edition.sink))));
        index.tables.revise();
        added.forEach(edition -> begin(edition, unknownPast));
        // The rows of a mirror that was removed wait in its queue. Unless they are found again, their keys count as
        // stale.
        Predicate<Edition> returned =
                edition -> edition.isMirror() && added.contains(edition) && absent.contains(edition.name);
        index.indexers().forEach(each -> index.causes.adopt(each.source.name(), returned, EDITED));
        followSinksAndSources();
        if (!added.isEmpty() && !unknownPast) {
            // No change that is journalled has a higher version.
            index.indexers()
                    .forEach(each -> index.file.putState(
                            ADDED_AT,
                            each.source.name(),
                            new ByteWriter(Long.BYTES).putLong(Math.max(each.version(), each.source.nowMicros()))));
        }
        rewritten.forEach(edition -> index.causes.rewrite(edition, EDITED));
        if (!added.isEmpty() || !unmatched.isEmpty()) {
            reviseTables(added);
        }
        return !added.isEmpty() || !unmatched.isEmpty();
    }

    /** An invalidation that is edited or renamed takes over the search for its stale keys. Gives each one's cause. */
    private Map<Edition, String> searchesOwed(Collection<Edition> leaving, List<Edition> added) {
        Map<Edition, String> owed = new HashMap<>();
        for (Edition former : leaving) {
            String cause = index.searches.causeOf(former);
            if (cause != null && !former.isMirror()) {
                added.stream()
                        .filter(next -> next.kind == former.kind && next.sink.equals(former.sink))
                        .filter(next -> next.name.equals(former.name) || next.definition.equals(former.definition))
                        .forEach(next -> owed.put(next, cause));
            }
        }
        return owed;
    }

    private void followSinksAndSources() {
        for (String sink : index.file.states(ABSENT_SINK).keySet()) {
            if (rules.containsKey(sink)) {
                index.file.removeState(ABSENT_SINK, sink);
                editions.all()
                        .filter(edition -> edition.sink.equals(sink))
                        .forEach(edition -> index.searches.afterLoss(edition, RETURNED));
                index.indexers()
                        .forEach(each ->
                                index.causes.adopt(each.source.name(), edition -> edition.sink.equals(sink), RETURNED));
            }
        }
        Set<String> unfilled = index.file.states(UNFILLED_SOURCE).keySet();
        for (Indexer indexer : index.indexers()) {
            String source = indexer.source.name();
            if (!indexer.source.fillsMirrors()) {
                index.file.putState(UNFILLED_SOURCE, source, new ByteWriter(1).putByte(0));
            } else if (unfilled.contains(source)) {
                index.file.removeState(UNFILLED_SOURCE, source);
                editions.all()
                        .filter(edition -> edition.isMirror() && edition.isInForce())
                        .forEach(mirror ->
                                index.causes.need(mirror, source, Edition.Need.FILL, "the setting of snapshot: true"));
            }
        }
    }

    /**
     * Has the index read again what a lane now gives to a rule that came later. A cluster's lane does so after any restart,
     * since its slots trail by seconds. Tells whether it does.
     */
    boolean followReplay(Progress from) {
        boolean replays = false;
        for (Map.Entry<String, ByteReader> added : index.file.states(ADDED_AT).entrySet()) {
            SourceProgress place = from.of(added.getKey());
            if (place != null && place.version() < added.getValue().i64() && index.hasSource(added.getKey())) {
                Indexer indexer = index.indexer(added.getKey());
                Journal journal = indexer.source.journal();
                if (!journal.isEmpty() && indexer.hasPlace()) {
                    indexer.goBackTo(journal.reaches(place) ? place : journal.beginning());
                    replays = true;
                }
            }
        }
        return replays;
    }

    /**
     * Follows a sink's going back to that progress, from which the lanes replay the journal. The keys of a mirror that has
     * been edited since may be back, and today's rules do not remove them.
     */
    void sinkWentBack(String sink, Progress found) {
        followReplay(found);
        List<Edition> back = found.equals(Progress.NONE) ? List.of() : editions.since(sink, found);
        for (Edition former : back) {
            index.indexers()
                    .forEach(each -> former.lastEntries.merge(
                            each.source.name(), each.source.journal().committedSequence(), Math::max));
            bindFormer(former, requireNonNull(rules.get(sink)));
            editions.save(former);
        }
        if (!back.isEmpty()) {
            index.tables.revise();
            index.indexers().stream()
                    .filter(each -> !each.source.journal().isEmpty())
                    .forEach(each -> each.goBackTo(each.source.journal().earliestOf(List.of(found))));
            back.forEach(former -> retire(former, former.cause));
            reviseTables(List.of());
        }
    }

    private static boolean isEditionOf(Edition known, TrackedRule rule) {
        return known.sink.equals(rule.sink())
                && known.kind == rule.kind()
                && known.definition.equals(rule.definition());
    }

    private void keep(Edition edition, TrackedRule rule, Rules.Locator locator, List<Edition> rewritten) {
        edition.bind(rule, locator);
        edition.needs.keySet().removeIf(source -> !index.hasSource(source));
        if (!edition.content.equals(rule.content())) {
            edition.content = rule.content();
            edition.follow(edition, index.clock.millis());
            editions.save(edition);
            if (edition.isMirror()) {
                rewritten.add(edition);
            }
        }
    }

    private void rename(Edition edition, String name) {
        for (TrackedTable table : index.tables.withPass()) {
            Pass pass = requireNonNull(table.pass);
            for (Set<String> names : List.of(pass.rewritten, pass.filled, pass.adopted, pass.found)) {
                if (names.remove(edition.name)) {
                    names.add(name);
                    table.changed = true;
                    if (pass.fills) {
                        pass.fillAgain();
                    }
                }
            }
        }
        edition.name = name;
        editions.save(edition);
    }

    private void takeOutOfForce(Edition edition) {
        if (!edition.isMirror()) {
            forget(edition);
            return;
        }
        edition.state = Edition.State.REMOVED;
        for (Indexer indexer : index.indexers()) {
            String source = indexer.source.name();
            boolean refreshed = editions.isRefreshed(edition);
            if (!refreshed) {
                edition.needs.remove(source, Edition.Need.FILL);
            } else if (index.causes.isInPass(edition, source, pass -> pass.filled)) {
                // A refresh may have written rows that the fill has not come to.
                edition.needs.putIfAbsent(source, Edition.Need.FILL);
            }
            edition.lastEntries.put(
                    source,
                    refreshed || index.causes.isFinding(edition, source)
                            ? Edition.OPEN
                            : indexer.source.journal().committedSequence());
        }
        editions.save(edition);
    }

    /** Takes on a mirror that another index knew, so that its keys go if it has been edited since, and can be purged if not. */
    void inherit(String sink, String name, String definition) {
        Rules ofSink = rules.get(sink);
        if (ofSink == null
                || editions.all().anyMatch(known -> known.sink.equals(sink) && known.definition.equals(definition))) {
            return;
        }
        Edition former = editions.add(ofSink.former(name, definition).tracked().get(0));
        former.state = Edition.State.REMOVED;
        bindFormer(former, ofSink);
        for (Indexer indexer : index.indexers()) {
            former.lastEntries.put(indexer.source.name(), Edition.OPEN);
            index.causes.need(former, indexer.source.name(), Edition.Need.ADOPTION, EDITED);
        }
        index.tables.revise();
        if (editions.mirror(name) != null) {
            retire(former, EDITED);
        }
    }

    private void bindFormer(Edition edition, Rules ofSink) {
        edition.needs.keySet().removeIf(source -> !index.hasSource(source));
        edition.lastEntries.keySet().removeIf(source -> !index.hasSource(source));
        Rules former = ofSink.former(edition.name, edition.definition);
        edition.bind(former.tracked().get(0), former.newLocator());
    }

    private void begin(Edition edition, boolean unknownPast) {
        List<Edition> earlier = edition.isMirror()
                ? editions.all()
                        .filter(other -> !other.isInForce() && other.name.equals(edition.name))
                        .toList()
                : List.of();
        String cause = unknownPast ? NEW_INDEX : earlier.isEmpty() ? ADDED : EDITED;
        for (Edition former : earlier) {
            edition.follow(former, index.clock.millis());
            former.needs.forEach((source, need) -> index.causes.need(edition, source, need, cause));
            retire(former, cause);
        }
        for (Indexer indexer : index.indexers()) {
            String source = indexer.source.name();
            if (unknownPast) {
                index.causes.need(edition, source, Edition.Need.UNDECIDED, cause);
            } else {
                index.causes.need(edition, source, Edition.Need.FILL, cause);
            }
        }
        Edition owner = edition.entry > 0 ? editions.mirror(edition.name) : null;
        if (owner != null && !unknownPast) {
            index.indexers().forEach(indexer -> index.causes.findRefreshedRows(owner, indexer.source.name(), cause));
        }
        if (!edition.isMirror()) {
            // The index's rows may lack the columns that it reads.
            index.tables
                    .of(edition)
                    .filter(table -> index.hasSource(table.source))
                    .forEach(table -> {
                        table.complete = false;
                        table.changed = true;
                        index.causes.verify(table, cause);
                    });
        } else if (!earlier.isEmpty()) {
            index.causes.rewrite(edition, cause);
        }
        editions.save(edition);
    }

    /** Has the mirror's keys removed. */
    void retire(Edition former, String cause) {
        former.state = Edition.State.RETIRED;
        former.cause = cause;
        editions.save(former);
        index.tables
                .of(former)
                .filter(table -> index.hasSource(table.source))
                .forEach(table -> index.causes.sweep(table, cause));
    }

    /** Notes that an open edition is given no row of that source after that entry. */
    void close(Edition former, String source, long entry) {
        former.lastEntries.put(source, entry);
        editions.save(former);
        if (former.state == Edition.State.RETIRED) {
            retire(former, former.cause);
        }
    }

    /** Follows the removal of a retired mirror's last key. */
    void finish(Edition former) {
        editions.end(
                former,
                index.indexers().stream().collect(Collectors.toMap(each -> each.source.name(), Indexer::version)));
        index.tables.revise();
        reviseTables(List.of());
        Edition successor = editions.mirror(former.name);
        // A key of the former shape may have stood in its way.
        if (successor != null && !successor.failure.isEmpty()) {
            index.causes.rewrite(successor, former.cause);
        }
    }

    private void forget(Edition edition) {
        editions.remove(edition);
        index.searches.forget(edition);
        index.tasks.removeAll(edition.id);
    }

    /** Without a primary key, a row is known by the columns that the index keeps. */
    private boolean hasOtherIdentity(TableUse use) {
        return use.isIndexed()
                && index.rows.after(use.table, new byte[0], 1).stream()
                        .map(IndexedRow::row)
                        .filter(row -> row.layout().primaryKey().length == 0)
                        .anyMatch(row -> !Arrays.equals(
                                row.identityColumns(),
                                use.projection(row.layout()).columns().stream().toArray()));
    }

    /** Links the rows of mirrors that have come to share keys, and drops the rows that nothing needs. */
    void reviseTables(List<Edition> added) {
        for (TrackedTable table : index.tables.all()) {
            TableUse use = index.tables.use(table);
            if (table.layoutId == 0 || !index.hasSource(table.source)) {
                continue;
            }
            Set<Integer> linked = use.projection(index.layouts.of(table.layoutId)).linked().stream()
                    .map(mirror -> mirror.id)
                    .collect(Collectors.toSet());
            boolean unlinked = use.mirrors.stream()
                    .anyMatch(mirror ->
                            linked.contains(mirror.id) && !table.linked.contains(mirror.id) && !added.contains(mirror));
            if (unlinked || !use.isIndexed()) {
                index.causes.sweep(table, table.pass == null ? EDITED : table.pass.cause);
            }
            if (hasOtherIdentity(use)) {
                index.causes.verify(table, table.pass == null ? EDITED : table.pass.cause);
            }
            table.linked.clear();
            table.linked.addAll(linked);
            table.complete &= use.needsEveryRow;
            table.changed = true;
        }
    }
}
