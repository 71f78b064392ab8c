package io.millrace.tools.metrics;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.lane.Bottleneck;
import io.millrace.engine.lane.LaneGauge;
import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.status.PipelineHealth;
import io.millrace.engine.status.PipelineHealth.LaneHealth;
import io.millrace.engine.status.PipelineStatus.JournalStatus;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.engine.status.PipelineStatus.SourceStatus;
import io.millrace.tools.audit.AuditStatus;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.status.Status;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Renders the metrics of one instance in Prometheus's text format. One thread at a time may call it. */
public final class Metrics {
    public static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final RuleMetrics rules = new RuleMetrics();

    public String render(Status status, Health health) {
        Scrape sheet = new Scrape(status.name());
        sheet.row(status)
                .flag(
                        "healthy",
                        "1 if /healthz answers 200.",
                        any -> health.stoppages().isEmpty())
                .flag("active", "1 if this instance runs the pipeline, and 0 on a standby.", any -> !health.standby())
                .flag(
                        "lease_unreachable",
                        "1 if the lease cannot be reached.",
                        now -> !now.leaseProblem().isEmpty())
                .counter("reloads", "Rule sets taken since the start.", Status::reloads)
                .flag(
                        "reload_refused",
                        "1 if the last reload was refused, or a rule file is.",
                        now -> !now.reloadProblem().isEmpty());
        PipelineHealth pipelineHealth = health.pipeline();
        if (pipelineHealth != null) {
            health(sheet, pipelineHealth);
        }
        sources(sheet, status);
        lanes(sheet, status.lanes());
        resyncs(sheet, status.resyncs());
        audit(sheet, status.audit());
        reconciliations(sheet, status.reconciliations());
        ruleFiles(sheet, status.ruleFiles());
        rules.addTo(sheet, status.rules());
        ProcessMetrics.addTo(sheet);
        return sheet.text();
    }

    private static void health(Scrape sheet, PipelineHealth health) {
        sheet.rows(health.sources(), source -> Labels.of("source", source.name()))
                .flag(
                        "source_up",
                        "0 if the source has stopped.",
                        source -> source.stoppage().isEmpty());
        sheet.rows(health.lanes(), lane -> Labels.of("sink", lane.sink(), "lane", lane.name()))
                .flag(
                        "lane_up",
                        "0 if the lane has stopped.",
                        lane -> lane.stoppage().isEmpty())
                .counter("lane_dead_letters_added", "Dead letters stored.", LaneHealth::deadLettersAdded)
                .latency("lane_latency_seconds", "The time that changes took, by stage.", LaneHealth::latency);
    }

    private static void sources(Scrape sheet, Status status) {
        sheet.rows(status.sources(), Metrics::labels)
                .oneOf(
                        "source_state",
                        "1 for its state.",
                        "state",
                        names(SourceGauge.State.values()),
                        SourceStatus::state)
                .gauge("source_lag_seconds", "How far the journal is behind the server.", each -> each.lagMs() / 1e3);
        sheet.rows(
                        status.sources().stream()
                                .filter(each -> each.journal() == null)
                                .toList(),
                        Metrics::labels)
                .gauge(
                        "source_partitions",
                        "The partitions that this worker has.",
                        each -> each.partitions().size());
        sheet.rows(
                        status.sources().stream()
                                .filter(each -> each.journal() != null)
                                .toList(),
                        Metrics::labels)
                .gauge(
                        "journal_size_bytes",
                        "The size of the journal.",
                        each -> journal(each).sizeBytes())
                .gauge(
                        "journal_max_size_bytes",
                        "Its limit.",
                        each -> journal(each).maxSizeBytes())
                .gauge(
                        "journal_room_bytes",
                        "What it could still take if no lane moved on.",
                        each -> journal(each).roomBytes())
                .gauge(
                        "snapshot_tables",
                        "Tables whose snapshot has not reached every lane.",
                        each -> snapshots(status, each).count())
                .gauge(
                        "snapshot_rows",
                        "The rows read of those tables.",
                        each -> snapshots(status, each)
                                .mapToLong(SnapshotStatus::rows)
                                .sum());
    }

    private static void lanes(Scrape sheet, List<LaneStatus> lanes) {
        sheet.rows(lanes, lane -> Labels.of("sink", lane.sink(), "lane", lane.name()))
                .oneOf("lane_state", "1 for its state.", "state", names(LaneGauge.State.values()), LaneStatus::state)
                .oneOf(
                        "lane_bottleneck",
                        "1 for what holds it back, if it is behind or has stopped.",
                        "bottleneck",
                        Stream.of(Bottleneck.values()).map(Bottleneck::label).toList(),
                        LaneStatus::bottleneck)
                .gauge("lane_lag_seconds", "How far the lane is behind the servers.", lane -> lane.lagMs() / 1e3)
                .gauge("lane_lag_changes", "The changes that it has yet to pass.", LaneStatus::lagChanges)
                .gauge(
                        "lane_catch_up_seconds",
                        "When it will have caught up; +Inf if it is not catching up.",
                        Metrics::catchUpSeconds)
                .counter("lane_changes", "Changes passed, whether or not a rule matched.", LaneStatus::changes)
                .counter("lane_writes", "Writes stored in the sink.", LaneStatus::writes)
                .gauge(
                        "lane_rules_set_aside",
                        "Rules whose dead letters reached their bound.",
                        lane -> lane.setAside().size())
                .gauge("lane_dead_letters", "Dead letters that wait.", LaneStatus::deadLetters);
    }

    /** There may be one for each rule and table, so they are only counted. */
    private static void resyncs(Scrape sheet, List<ResyncStatus> resyncs) {
        sheet.rows(
                        List.of(ResyncStatus.State.values()),
                        state -> Labels.of("state", state.name().toLowerCase(Locale.ROOT)))
                .gauge(
                        "resyncs",
                        "Reasons why a rule's keys may not equal their tables.",
                        state -> resyncs.stream()
                                .filter(each -> each.state() == state)
                                .count());
        sheet.row(resyncs.stream()
                        .filter(each -> each.state() == ResyncStatus.State.RUNNING)
                        .toList())
                .gauge(
                        "resyncs_held_up",
                        "Running resyncs that have a problem.",
                        running -> running.stream()
                                .filter(each -> !each.problem().isEmpty())
                                .count())
                .gauge(
                        "resync_rows",
                        "The rows that running resyncs have dealt with.",
                        running ->
                                running.stream().mapToLong(ResyncStatus::rows).sum())
                .gauge(
                        "resync_remaining_seconds",
                        "The longest time left, among the running resyncs that can tell.",
                        running -> running.stream()
                                .flatMap(each -> Stream.ofNullable(each.secondsLeft()))
                                .reduce(0L, Math::max));
    }

    private static void audit(Scrape sheet, AuditStatus audit) {
        sheet.row(audit)
                .counter("audit_checked_keys", "Keys that the background audit has checked.", AuditStatus::checkedKeys)
                .counter("audit_wrong_keys", "Keys that the background audit has found wrong.", AuditStatus::wrongKeys);
        sheet.rows(Stream.ofNullable(audit.shareRight()).toList(), share -> Labels.EMPTY)
                .gauge("audit_right_ratio", "The share of the latest checked keys that were right.", share -> share);
    }

    private static void reconciliations(Scrape sheet, List<ReconcileStatus> reconciliations) {
        sheet.rows(reconciliations, each -> Scrape.owned(Labels.of("reconciliation", each.name()), each.owner()))
                .flag(
                        "reconciliation_paused",
                        "1 if it is paused, or has stopped.",
                        each -> !each.problem().isEmpty())
                .flag(
                        "reconciliation_failing",
                        "1 if a side or expect cannot be evaluated.",
                        each -> !each.failing().isEmpty())
                .flag(
                        "reconciliation_muted",
                        "1 while its messages are held back.",
                        each -> !each.mutedUntil().isEmpty())
                .gauge(
                        "reconciliation_stalled_sources",
                        "Sources whose clocks hold its windows open.",
                        each -> each.stalled().size())
                .gauge(
                        "reconciliation_lag_seconds",
                        "How far it is behind its slowest source.",
                        each -> each.lagMs() / 1e3)
                .gauge("reconciliation_open_windows", "Keys that wait for their other side.", ReconcileStatus::open)
                .gauge(
                        "reconciliation_open_alerts",
                        "Alerts that are neither resolved nor acknowledged.",
                        ReconcileStatus::openAlerts)
                .gauge("reconciliation_dead_letters", "Dead letters that wait.", ReconcileStatus::deadLetters)
                .counter("reconciliation_matched", "Keys whose sides matched.", ReconcileStatus::matched)
                .counter("reconciliation_missing", "Alerts of a missing side.", ReconcileStatus::missing)
                .counter("reconciliation_mismatched", "Alerts of sides that differ.", ReconcileStatus::mismatched)
                .counter(
                        "reconciliation_duplicate",
                        "Alerts of several rows where one is read.",
                        ReconcileStatus::duplicate)
                .counter(
                        "reconciliation_unjudged",
                        "Alerts of keys that could not be judged.",
                        ReconcileStatus::unjudged)
                .counter("reconciliation_resolved", "Alerts that were resolved.", ReconcileStatus::resolved);
    }

    private static void ruleFiles(Scrape sheet, List<RuleFileStatus> files) {
        sheet.rows(
                        List.of(RuleFileStatus.State.values()),
                        state -> Labels.of("state", state.name().toLowerCase(Locale.ROOT)))
                .gauge(
                        "rule_files",
                        "The files of rulesDir.",
                        state -> files.stream()
                                .filter(file -> file.state() == state)
                                .count());
        sheet.rows(
                        files.stream()
                                .sorted(Comparator.comparing(file -> !file.isRefused()))
                                .limit(RuleMetrics.MAX_NAMED)
                                .toList(),
                        file -> Scrape.owned(Labels.of("file", file.name()), file.owner()))
                .flag("rule_file_refused", "1 if the file is refused.", RuleFileStatus::isRefused);
    }

    private static double catchUpSeconds(LaneStatus lane) {
        Long seconds = lane.catchUpSeconds();
        return seconds == null ? Double.POSITIVE_INFINITY : seconds.doubleValue();
    }

    private static Labels labels(SourceStatus source) {
        return Labels.of("source", source.name());
    }

    private static JournalStatus journal(SourceStatus source) {
        return requireNonNull(source.journal());
    }

    private static Stream<SnapshotStatus> snapshots(Status status, SourceStatus source) {
        return status.snapshots().stream().filter(table -> table.source().equals(source.name()));
    }

    private static List<String> names(Enum<?>[] states) {
        return Stream.of(states)
                .map(state -> state.name().toLowerCase(Locale.ROOT))
                .toList();
    }
}
