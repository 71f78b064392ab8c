package io.millrace.tools.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.latency.LaneLatency;
import io.millrace.engine.latency.Stage;
import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.status.PipelineHealth;
import io.millrace.engine.status.PipelineStatus.JournalStatus;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.engine.status.PipelineStatus.SourceStatus;
import io.millrace.rules.ruleset.RuleStatus;
import io.millrace.tools.audit.AuditStatus;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.status.Status;
import io.millrace.tools.status.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private static final Path ALERTS = Path.of("../examples/alerts.yml");

    private final Metrics metrics = new Metrics();
    private final LaneLatency latency = new LaneLatency();

    @Test
    void promtoolTakesEveryMetricWhateverTheNames() throws IOException {
        String text = render(List.of(rule("a\"} 1\nb\\ü", 7, 0, 1_500_000_000)));

        assertThat(Promtool.check(text, "metrics")).isEmpty();
        assertThat(text.lines().filter(line -> !line.startsWith("#")))
                .allMatch(line -> line.startsWith("millrace_"))
                .contains(
                        "millrace_rule_cost_seconds_total{pipeline=\"p\",rule=\"a\\\"} 1\\nb\\\\ü\",sink=\"cache\"} 1.5",
                        "millrace_lane_lag_seconds{lane=\"default\",pipeline=\"p\",sink=\"cache\"} 2.5",
                        "millrace_lane_catch_up_seconds{lane=\"default\",pipeline=\"p\",sink=\"cache\"} +Inf",
                        "millrace_snapshot_rows{pipeline=\"p\",source=\"shop\"} 42.0");
        assertThat(series(text, "millrace_lane_")).hasSize(133);
    }

    @Test
    void theAlertRulesPassAndUseOnlyMetricsThatExist() throws IOException {
        String text = render(List.of(rule("a", 0, 0, 0)));

        assertThat(Promtool.check("", "rules", ALERTS.toString())).contains("SUCCESS");
        assertThat(found("(millrace_\\w+)", Files.readString(ALERTS)))
                .isNotEmpty()
                .isSubsetOf(found("(?m)^(millrace_\\w+)", text));
    }

    @Test
    void theManualNamesEveryMetric() throws IOException {
        assertThat(found("# TYPE millrace_(\\w+)", render(List.of(rule("a", 0, 0, 0)))))
                .isNotEmpty()
                .isSubsetOf(found("`(\\w+)`", Files.readString(Path.of("../docs/reference/monitoring.md"))));
    }

    @Test
    void latencyAddsUpOverIntervals() {
        latency.record(Stage.SINK, 2_000_000, 3);
        latency.takeInterval();
        latency.record(Stage.SINK, 90_000_000_000L, 1);
        latency.takeInterval();

        assertThat(series(render(List.of()), "millrace_lane_latency_seconds_bucket"))
                .filteredOn(line -> line.contains("stage=\"sink\""))
                .extracting(line -> line.substring(line.indexOf(",le=") + 1))
                .contains("le=\"0.001\"} 0", "le=\"0.0025\"} 3", "le=\"60.0\"} 3", "le=\"+Inf\"} 4");
    }

    @Test
    void ofTenThousandRulesTheFailingAndTheCostliestAreNamedAndAllAreCounted() {
        String text = render(many(i -> rule("r" + i, 1, i == 5 ? 2 : 0, 10_000 + i)));

        assertThat(series(text, "millrace_rule"))
                .filteredOn(line -> !line.startsWith("millrace_rule_file"))
                .hasSize(1208);
        assertThat(named(text)).contains("r5", "r9999", "r9801").doesNotContain("r9800");
        assertThat(text)
                .contains("rules_omitted{pipeline=\"p\"} 9800.0", "rules_matches_total{pipeline=\"p\"} 10000.0");

        String later = render(many(i -> rule("r" + i, 1, i == 5 ? 2 : 0, i == 7 ? 1_000_000 : 40_000 - i)));
        assertThat(named(later)).filteredOn(name -> !named(text).contains(name)).containsExactly("r7");
    }

    @Test
    void totalsDoNotFallWhenRulesGoOrComeBack() {
        render(List.of(rule("a", 10, 0, 0), rule("b", 5, 0, 0)));

        assertThat(render(List.of(rule("b", 6, 0, 0)))).contains("rules_matches_total{pipeline=\"p\"} 16.0");
        assertThat(render(List.of(rule("a", 1, 0, 0), rule("b", 2, 0, 0))))
                .contains("rules_matches_total{pipeline=\"p\"} 19.0");
    }

    @Test
    void labelsWhatHasAnOwnerAndFlagsARefusedFile() throws IOException {
        String text =
                render(List.of(new RuleStatus("a", "cache", 1, 1, 0, 0, 1, false, 0, "search"), rule("b", 2, 0, 1)));

        assertThat(Promtool.check(text, "metrics")).isEmpty();
        assertThat(text)
                .contains(
                        "millrace_rule_matches_total{owner=\"search\",pipeline=\"p\",rule=\"a\",sink=\"cache\"} 1.0",
                        "millrace_rule_matches_total{pipeline=\"p\",rule=\"b\",sink=\"cache\"} 2.0",
                        "millrace_rule_files{pipeline=\"p\",state=\"last_good\"} 1.0",
                        "millrace_rule_file_refused{file=\"pay.yaml\",owner=\"Pay \\\"EU\\\"\",pipeline=\"p\"} 1.0");
    }

    @Test
    void countsResyncsByState() {
        assertThat(render(List.of()))
                .contains(
                        "millrace_resyncs{pipeline=\"p\",state=\"running\"} 2.0",
                        "millrace_resyncs{pipeline=\"p\",state=\"needs_audit\"} 0.0",
                        "millrace_resyncs{pipeline=\"p\",state=\"removed\"} 1.0",
                        "millrace_resyncs_held_up{pipeline=\"p\"} 1.0",
                        "millrace_resync_rows{pipeline=\"p\"} 11.0",
                        "millrace_resync_remaining_seconds{pipeline=\"p\"} 30.0");
    }

    @Test
    void aStandbyIsHealthyWhileItCouldTakeOver() throws IOException {
        Health waiting = new Health(true, null, "");
        String text = metrics.render(
                new Status(
                        "p",
                        Status.STANDBY,
                        "",
                        "",
                        List.of(),
                        List.of(),
                        0,
                        "",
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        AuditStatus.NONE,
                        new Verdict("standby", "", List.of()),
                        0),
                waiting);

        assertThat(Promtool.check(text, "metrics")).isEmpty();
        assertThat(text).contains("millrace_active{pipeline=\"p\"} 0.0", "millrace_healthy{pipeline=\"p\"} 1.0");
        assertThat(new Health(true, null, "no\nreply").stoppages())
                .containsExactly("The lease cannot be reached: no reply");
        assertThat(new Health(false, null, "").stoppages()).containsExactly("The pipeline is starting or stopping.");
    }

    private String render(List<RuleStatus> rules) {
        Status status = new Status(
                "p",
                Status.ACTIVE,
                "",
                "",
                List.of(
                        new SourceStatus(
                                "shop", "streaming", "", "", 0, "", List.of(), 0, 0L, new JournalStatus(1, 3, 2, null)),
                        new SourceStatus("topic", "streaming", "", "", 0, "", List.of("t/0"), 0, 0L, null)),
                List.of(new LaneStatus(
                        "cache",
                        "default",
                        "running",
                        2500,
                        9,
                        8,
                        7,
                        0,
                        0,
                        0,
                        List.of(),
                        "",
                        "sink",
                        null,
                        false,
                        latency.history())),
                0,
                "",
                List.of(new RuleFileStatus(
                        "pay.yaml", "Pay \"EU\"", RuleFileStatus.State.LAST_GOOD, 1, 0, List.of("wrong"))),
                rules,
                List.of(new ReconcileStatus(
                        "paid",
                        "running",
                        0,
                        1,
                        2,
                        3,
                        4,
                        0,
                        0,
                        5,
                        2,
                        "",
                        new ReconcileStatus.TimeToMatch(0, 0, 0, 0),
                        List.of(),
                        List.of(),
                        0,
                        "",
                        "")),
                List.of(new SnapshotStatus("shop", "db.t", "reading", 42, null, null)),
                List.of(
                        new ResyncStatus("cache", "a", "db.t", ResyncStatus.State.RUNNING, "TRUNCATE", 5, 30L, ""),
                        new ResyncStatus(
                                "cache", "b", "db.t", ResyncStatus.State.RUNNING, "ALTER", 6, null, "No grant."),
                        new ResyncStatus("cache", "c", "", ResyncStatus.State.REMOVED, "its removal", 9, null, "")),
                new AuditStatus(200, 1, 0.995, ""),
                new Verdict("behind", "", List.of()),
                0);
        PipelineHealth health = new PipelineHealth(
                List.of(new PipelineHealth.SourceHealth("shop", "")),
                List.of(new PipelineHealth.LaneHealth("cache", "default", "", 0, latency.totals())));
        return metrics.render(status, new Health(false, health, ""));
    }

    private static RuleStatus rule(String name, long matches, long errors, long costNs) {
        return new RuleStatus(name, "cache", matches, matches, errors, 0, costNs, false, 0, "");
    }

    private static List<RuleStatus> many(IntFunction<RuleStatus> rule) {
        return IntStream.range(0, 10_000).mapToObj(rule).toList();
    }

    private static List<String> series(String text, String prefix) {
        return text.lines().filter(line -> line.startsWith(prefix)).toList();
    }

    private static List<String> named(String text) {
        return found("rule_suspended\\{pipeline=\"p\",rule=\"(\\w+)", text);
    }

    private static List<String> found(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
