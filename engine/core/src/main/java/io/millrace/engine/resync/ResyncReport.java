package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.write.IndexedSink;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Says, for each rule, why its keys may not equal their tables now. Whoever holds the index's lock owns it. */
final class ResyncReport {
    /** Tasks and changes that the index deals with sooner are no more worth a word than a lane's lag is. */
    private static final long BEHIND_MS = 2000;

    private static final String TRAILING = "changes that the row index has yet to read";

    private final RowIndex index;
    private final Map<String, Resyncer> resyncers;
    private final long nowNs;
    private final long nowMs;

    /** One for each rule that has any. */
    private final Map<String, ResyncStatus> running = new LinkedHashMap<>();

    private ResyncReport(RowIndex index, Map<String, Resyncer> resyncers, long nowNs, long nowMs) {
        this.index = index;
        this.resyncers = resyncers;
        this.nowNs = nowNs;
        this.nowMs = nowMs;
    }

    /** The resyncers are by source, and the sinks by name. */
    static List<ResyncStatus> of(
            RowIndex index,
            Map<String, Resyncer> resyncers,
            Map<String, IndexedSink> indexedSinks,
            long nowNs,
            long nowMs) {
        ResyncReport report = new ResyncReport(index, resyncers, nowNs, nowMs);
        indexedSinks.forEach((name, sink) -> report.addMissing(name, sink.missingIndexes()));
        return report.make();
    }

    private List<ResyncStatus> make() {
        index.passes().forEach(this::addPass);
        resyncers.forEach(this::addSource);
        List<ResyncStatus> lasting = new ArrayList<>();
        index.editions.all().forEach(edition -> {
            if (edition.state == Edition.State.RETIRED) {
                addIfNone(edition, "", edition.cause, "");
            } else if (edition.state == Edition.State.REMOVED) {
                lasting.add(lasting(edition, ResyncStatus.State.REMOVED, "the removal of the rule", ""));
            } else if (!edition.failure.isEmpty()) {
                lasting.add(
                        lasting(edition, ResyncStatus.State.FAILED, "values that could not be built", edition.failure));
            }
        });
        for (KeySearch search : index.searches.current()) {
            if (search.isDue()) {
                running.putIfAbsent(search.rule(), ofSearch(search, ResyncStatus.State.RUNNING, ""));
            } else {
                lasting.add(ofSearch(search, ResyncStatus.State.NEEDS_AUDIT, remedy(search)));
            }
        }
        return Stream.concat(running.values().stream(), lasting.stream()).toList();
    }

    private static ResyncStatus ofSearch(KeySearch search, ResyncStatus.State state, String problem) {
        return new ResyncStatus(search.sink(), search.rule(), "", state, search.cause(), 0, null, problem);
    }

    private static String remedy(KeySearch search) {
        String command = "millrace audit CONFIG --repair --rule " + search.rule();
        if (search.doubtfulKeys() == KeySearch.NOT_SEARCHED) {
            return "Its sink could not be searched for them, as the log says. Mend that, and run " + command + ".";
        }
        return search.target() == KeySearch.Target.INVALIDATION
                ? "Its template could also fit keys that are no cached rows. To delete all that fit it, run " + command
                        + "."
                : "Nothing shows who wrote %d of the keys that fit its template and that no row gives. If they are its own and their rows are gone, run %s."
                        .formatted(search.doubtfulKeys(), command);
    }

    private static ResyncStatus lasting(Edition edition, ResyncStatus.State state, String cause, String problem) {
        return new ResyncStatus(edition.sink, edition.name, "", state, cause, 0, null, problem);
    }

    private void addMissing(String sink, Set<String> indexes) {
        for (String name : indexes) {
            index.editions
                    .all()
                    .filter(edition -> edition.isMirror() && edition.isInForce() && edition.sink.equals(sink))
                    .filter(mirror -> name.equals(mirror.rule().index()))
                    .forEach(mirror -> addIfNone(
                            mirror,
                            "",
                            "the deletion of the index " + name,
                            "It goes on once the index exists again. Create it, with its mapping."));
        }
    }

    private void addPass(TrackedTable table) {
        Pass pass = requireNonNull(table.pass);
        long rows = pass.rows;
        Long secondsLeft = null;
        if (pass.fill != null) {
            SnapshotStatus fill = pass.fill.status(table.source, nowNs);
            rows = fill.rows();
            secondsLeft = fill.secondsLeft();
        } else if (pass.startedNs != 0 && pass.rows > 0) {
            long left = Math.max(0, pass.rowsAtStart - pass.rows)
                    + (pass.fills ? table.rows() : 0)
                    + (pass.repeats ? table.rows() : 0);
            secondsLeft = Math.max(1, Math.round((nowNs - pass.startedNs) / 1e9 / pass.rows * left));
        }
        Set<String> named = new HashSet<>(pass.rewritten);
        named.addAll(pass.filled);
        named.addAll(pass.adopted);
        named.addAll(pass.found);
        TableUse use = index.tables.use(table);
        use.former.stream()
                .filter(former -> former.state == Edition.State.RETIRED)
                .forEach(former -> named.add(former.name));
        boolean all = pass.verifies || pass.empties || (use.needsEveryRow && !table.complete);
        for (Edition edition :
                Stream.concat(dependingOn(table), use.former.stream()).toList()) {
            if (named.contains(edition.name) || (all && edition.isInForce())) {
                running.merge(
                        edition.name,
                        new ResyncStatus(
                                edition.sink,
                                edition.name,
                                table.name.toString(),
                                ResyncStatus.State.RUNNING,
                                pass.cause,
                                rows,
                                secondsLeft,
                                problemOf(table)),
                        ResyncReport::sum);
            }
        }
    }

    /** The rules on the table, and on those that it cascades to. */
    private Stream<Edition> dependingOn(TrackedTable table) {
        Set<TrackedTable> reached = new LinkedHashSet<>(List.of(table));
        Deque<TrackedTable> next = new ArrayDeque<>(reached);
        while (!next.isEmpty()) {
            index.tables.use(next.remove()).dependents.stream()
                    .map(key -> index.tables.track(table.source, key.child()))
                    .filter(reached::add)
                    .forEach(next::add);
        }
        Set<String> names = new HashSet<>();
        return reached.stream()
                .flatMap(each -> index.tables.use(each).inForce())
                .filter(edition -> names.add(edition.name));
    }

    private String problemOf(TrackedTable table) {
        return table.problem.isEmpty()
                ? requireNonNull(resyncers.get(table.source)).problem()
                : table.problem;
    }

    private static ResyncStatus sum(ResyncStatus one, ResyncStatus other) {
        if (one.table().equals(other.table())) {
            return one;
        }
        Long secondsLeft = Stream.of(one, other)
                .flatMap(each -> Stream.ofNullable(each.secondsLeft()))
                .reduce(Long::sum)
                .orElse(null);
        return new ResyncStatus(
                one.sink(),
                one.rule(),
                "",
                one.state(),
                one.cause(),
                one.rows() + other.rows(),
                secondsLeft,
                one.problem().isEmpty() ? other.problem() : one.problem());
    }

    private void addSource(String source, Resyncer resyncer) {
        for (int queue : List.of(TaskQueues.BLOCKED, TaskQueues.READY)) {
            for (TaskQueues.Queued oldest : index.tasks.after(source, queue, 0, 1)) {
                TrackedTable table = index.tables.ofKey(oldest.key());
                if (nowMs - oldest.sinceMs() > BEHIND_MS || !table.problem.isEmpty()) {
                    String cause = table.foreignKeys.isEmpty() ? "rows that changed without an event" : Cascades.CAUSE;
                    dependingOn(table)
                            .forEach(edition -> addIfNone(edition, table.name.toString(), cause, problemOf(table)));
                }
            }
        }
        index.surveys
                .problems(source)
                .forEach((child, problem) -> dependingOn(index.tables.track(source, child))
                        .forEach(edition -> addIfNone(edition, child.toString(), Cascades.CAUSE, problem)));
        boolean trails = index.indexer(source).unreadEntries() > 0
                && resyncer.trailsNs() > TimeUnit.MILLISECONDS.toNanos(BEHIND_MS);
        boolean fills = index.indexer(source).source.fillsMirrors();
        index.editions.all().filter(Edition::isInForce).forEach(edition -> {
            Edition.Need need = edition.needs.get(source);
            if (need == Edition.Need.ADOPTION || (need == Edition.Need.FILL && fills)) {
                addIfNone(edition, "", edition.cause, resyncer.problem());
            } else if (trails) {
                addIfNone(edition, "", TRAILING, resyncer.problem());
            }
        });
    }

    private void addIfNone(Edition edition, String table, String cause, String problem) {
        running.putIfAbsent(
                edition.name,
                new ResyncStatus(
                        edition.sink, edition.name, table, ResyncStatus.State.RUNNING, cause, 0, null, problem));
    }
}
