package io.millrace.tools.status;

import static io.millrace.tools.status.TextTable.printable;
import static io.millrace.tools.status.TextTable.time;

import io.millrace.engine.latency.LatencyHistory;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.status.PipelineStatus.JournalStatus;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.engine.status.PipelineStatus.SourceStatus;
import io.millrace.rules.ruleset.RuleStatus;
import io.millrace.tools.audit.AuditStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A status as tables for a terminal. */
public final class StatusText {
    private static final int SNAPSHOTS = 20;
    private static final int RESYNCS = 20;

    private StatusText() {}

    public static List<String> of(Status status) {
        List<String> lines = new ArrayList<>(List.of(status.verdict().headline()));
        status.verdict().reasons().forEach(reason -> lines.add("  " + printable(reason)));
        lines.add("");
        lines.add("pipeline " + status.name() + ", reloads: " + status.reloads());
        if (status.role().equals(Status.STANDBY)) {
            lines.addAll(EntryTables.ruleFiles(status.ruleFiles()));
            return lines;
        }
        if (!status.active().isEmpty()) {
            lines.add("This instance is active: " + printable(status.active()));
        }
        lines.addAll(audit(status.audit()));
        for (List<String> table : List.of(
                sources(status.sources()),
                lanes(status.lanes()),
                latency(status.lanes()),
                snapshots(status.snapshots()),
                resyncs(status.resyncs()))) {
            if (table.size() > 1) {
                lines.add("");
                lines.addAll(table);
            }
        }
        List<String> removed = removedMirrors(status.resyncs());
        if (!removed.isEmpty()) {
            lines.add("");
            lines.addAll(removed);
        }
        if (!status.reconciliations().isEmpty()) {
            lines.add("");
            lines.addAll(EntryTables.reconciliations(status.reconciliations()));
        }
        if (!status.rules().isEmpty()) {
            lines.add("");
            lines.addAll(EntryTables.mainRules(status.rules()));
        }
        lines.addAll(EntryTables.ruleFiles(status.ruleFiles()));
        return lines;
    }

    private static List<String> sources(List<SourceStatus> sources) {
        return TextTable.of(
                List.of("source", "state", "lag", "caught up in", "changes/s", "journal", "room for", "position", ""),
                sources.stream().map(source -> {
                    JournalStatus journal = source.journal();
                    Long secondsLeft = journal == null ? null : journal.secondsLeft();
                    return List.of(
                            source.name(),
                            source.state(),
                            time(source.lagMs() * 1e6),
                            catchUp(source.catchUpSeconds()),
                            Math.round(source.changesPerSecond()),
                            journal == null
                                    ? "-"
                                    : Words.size(journal.sizeBytes()) + " of " + Words.size(journal.maxSizeBytes()),
                            secondsLeft == null ? "-" : Words.span(secondsLeft),
                            source.partitions().isEmpty() ? source.position() : String.join(" ", source.partitions()),
                            source.problem());
                }));
    }

    private static List<String> lanes(List<LaneStatus> lanes) {
        return TextTable.of(
                List.of(
                        "sink",
                        "lane",
                        "state",
                        "lag",
                        "behind",
                        "caught up in",
                        "bottleneck",
                        "changes/s",
                        "writes/s",
                        "dead letters",
                        ""),
                lanes.stream()
                        .map(lane -> List.of(
                                lane.sink(),
                                lane.name(),
                                lane.state(),
                                time(lane.lagMs() * 1e6),
                                lane.lagChanges(),
                                catchUp(lane.catchUpSeconds()),
                                lane.bottleneck().isEmpty() ? "-" : lane.bottleneck(),
                                Math.round(lane.changesPerSecond()),
                                Math.round(lane.writesPerSecond()),
                                lane.deadLetters(),
                                lane.problem())));
    }

    private static String catchUp(@Nullable Long seconds) {
        return seconds == null ? "not catching up" : seconds == 0 ? "-" : Words.span(seconds);
    }

    /** Each stage's latest, for the lanes that have had changes lately. */
    private static List<String> latency(List<LaneStatus> lanes) {
        List<List<?>> rows = new ArrayList<>();
        for (LaneStatus lane : lanes) {
            List<String> p50 = newest(lane, LatencyHistory.Series::p50Ms);
            if (p50.stream().anyMatch(cell -> !cell.equals("-"))) {
                rows.add(concat(List.of(lane.sink(), lane.name(), "p50"), p50));
                rows.add(concat(List.of(lane.sink(), lane.name(), "p99"), newest(lane, LatencyHistory.Series::p99Ms)));
            }
        }
        return TextTable.of(
                concat(
                        List.of("sink", "lane", "latency"),
                        Stream.of(Stage.values()).map(Stage::label).toList()),
                rows.stream());
    }

    private static List<String> newest(
            LaneStatus lane, Function<LatencyHistory.Series, List<@Nullable Double>> figure) {
        return lane.latency().stages().stream()
                .map(series -> figure.apply(series).stream()
                        .flatMap(Stream::ofNullable)
                        .reduce((earlier, later) -> later)
                        .map(ms -> time(ms * 1e6))
                        .orElse("-"))
                .toList();
    }

    private static List<String> concat(List<String> first, List<String> rest) {
        return Stream.concat(first.stream(), rest.stream()).toList();
    }

    private static List<String> snapshots(List<SnapshotStatus> snapshots) {
        List<String> lines = new ArrayList<>(TextTable.of(
                List.of("snapshot", "source", "state", "rows", ""),
                snapshots.stream()
                        .sorted(Comparator.comparing(each -> each.state().equals("queued")))
                        .limit(SNAPSHOTS)
                        .map(each -> List.of(each.table(), each.source(), each.state(), each.rows(), progress(each)))));
        if (snapshots.size() > SNAPSHOTS) {
            lines.add("and " + (snapshots.size() - SNAPSHOTS) + " more tables, which --json lists");
        }
        return lines;
    }

    private static List<String> audit(AuditStatus audit) {
        List<String> lines = new ArrayList<>();
        Double share = audit.shareRight();
        if (share != null) {
            // Rounded down, so that only a sample with no wrong key shows 100.
            lines.add(String.format(
                    Locale.ROOT,
                    "background audit: %.2f%% of the latest keys were right; %d checked and %d wrong since the start",
                    Math.floor(share * 10_000) / 100,
                    audit.checkedKeys(),
                    audit.wrongKeys()));
        }
        if (!audit.problem().isEmpty()) {
            lines.add("The background audit skips some keys: " + printable(audit.problem()));
        }
        return lines;
    }

    private static List<String> resyncs(List<ResyncStatus> all) {
        List<ResyncStatus> resyncs = all.stream()
                .filter(each -> each.state() != ResyncStatus.State.REMOVED)
                .toList();
        List<String> lines = new ArrayList<>(TextTable.of(
                List.of("resync", "sink", "table", "state", "cause", "rows", "time left", ""),
                resyncs.stream().limit(RESYNCS).map(each -> {
                    Long secondsLeft = each.secondsLeft();
                    return List.of(
                            each.rule(),
                            each.sink(),
                            each.table().isEmpty() ? "-" : each.table(),
                            each.state().name().toLowerCase(Locale.ROOT).replace('_', ' '),
                            each.cause(),
                            each.rows(),
                            secondsLeft == null ? "-" : Words.span(secondsLeft),
                            each.problem());
                })));
        if (resyncs.size() > RESYNCS) {
            lines.add("and " + (resyncs.size() - RESYNCS) + " more resyncs, which --json lists");
        }
        return lines;
    }

    private static List<String> removedMirrors(List<ResyncStatus> all) {
        List<String> removed = all.stream()
                .filter(each -> each.state() == ResyncStatus.State.REMOVED)
                .map(each -> printable(ResyncReasons.sentence(List.of(each))))
                .distinct()
                .toList();
        return removed.size() <= RESYNCS
                ? removed
                : concat(
                        removed.subList(0, RESYNCS),
                        List.of("and " + (removed.size() - RESYNCS) + " more removed mirrors, which --json lists"));
    }

    /** Its share and time left; empty unless they can be estimated. */
    public static String progress(SnapshotStatus snapshot) {
        Long estimate = snapshot.estimatedRows();
        return estimate == null ? "" : Words.progress(snapshot.rows(), estimate, snapshot.secondsLeft());
    }

    /** A heading, and a line for each rule. */
    public static List<String> rules(List<RuleStatus> rules) {
        return EntryTables.rules(rules);
    }
}
