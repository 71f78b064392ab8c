package io.millrace.tools.status;

import io.millrace.engine.error.Uris;
import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.status.PipelineStatus;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleStatus;
import io.millrace.tools.audit.AuditStatus;
import io.millrace.tools.config.RuleFileStates;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.json.JsonTree;
import io.millrace.tools.reload.Reloader;
import java.util.Comparator;
import java.util.List;

/**
 * How a running pipeline stands at one moment. It holds no row value and no secret. The names of its parts are the
 * fields of {@code status --json}.
 *
 * @param role {@link #ACTIVE}, or {@link #STANDBY} while it waits for the lease
 * @param active {@code HOST:PID} of the instance that was last seen with the lease; empty if there is none
 * @param leaseProblem why the lease cannot be reached; empty if it can
 * @param reloads how many rule sets it has taken since its start
 * @param reloadProblem why the last one was refused, or else the first rule file; empty if all was taken
 * @param rules the most expensive first
 * @param resyncs the gravest first
 * @param atMs when it was taken, since 1970
 */
public record Status(
        String name,
        String role,
        String active,
        String leaseProblem,
        List<PipelineStatus.SourceStatus> sources,
        List<PipelineStatus.LaneStatus> lanes,
        long reloads,
        String reloadProblem,
        List<RuleFileStatus> ruleFiles,
        List<RuleStatus> rules,
        List<ReconcileStatus> reconciliations,
        List<SnapshotStatus> snapshots,
        List<ResyncStatus> resyncs,
        AuditStatus audit,
        Verdict verdict,
        long atMs) {

    public static final String ACTIVE = "active";
    public static final String STANDBY = "standby";

    public static Status of(
            PipelineStatus pipeline,
            Reloader.Loaded loaded,
            AuditStatus audit,
            String role,
            String active,
            String leaseProblem) {
        List<RuleStatus> rules = byCost(loaded.config().ruleSet());
        RuleFileStates files = loaded.config().ruleFiles();
        String ofLease = Uris.withoutSecrets(leaseProblem);
        return new Status(
                loaded.config().name(),
                role,
                active,
                ofLease,
                pipeline.sources(),
                pipeline.lanes(),
                loaded.reloads(),
                loaded.refusal().isEmpty()
                        ? files.problems().stream().findFirst().orElse("")
                        : loaded.refusal(),
                files.all(),
                rules,
                pipeline.reconciliations(),
                pipeline.snapshots(),
                pipeline.resyncs().stream()
                        .filter(each -> each.state() != ResyncStatus.State.REMOVED || !files.awaits(each.rule()))
                        .sorted(ResyncReasons.GRAVEST_FIRST)
                        .toList(),
                audit,
                role.equals(STANDBY)
                        ? Verdict.ofStandby(active, ofLease, files.all())
                        : Verdict.of(pipeline, rules, files.all(), loaded.refusal(), ofLease),
                System.currentTimeMillis());
    }

    /** The rules' figures, the most expensive first. */
    public static List<RuleStatus> byCost(RuleSet rules) {
        return rules.status().stream()
                .sorted(Comparator.comparingLong(RuleStatus::costNs).reversed())
                .toList();
    }

    /** On one line. */
    public String json() {
        return JsonTree.onOneLine(this);
    }
}
