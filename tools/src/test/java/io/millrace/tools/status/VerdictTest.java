package io.millrace.tools.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.latency.LatencyHistory;
import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.resync.ResyncStatus.State;
import io.millrace.engine.status.PipelineStatus;
import io.millrace.engine.status.PipelineStatus.JournalStatus;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.engine.status.PipelineStatus.SourceStatus;
import io.millrace.tools.audit.AuditStatus;
import io.millrace.tools.config.RuleFileStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VerdictTest {
    private static final List<SourceStatus> SOUND = List.of(source("shop", "streaming", 0, ""));

    @Test
    void deadLettersWantALookAlthoughNothingIsBehind() {
        assertThat(verdict(SOUND, lane(0, "", 0L, 1)))
                .isEqualTo(new Verdict(
                        "attention",
                        "Millrace is keeping up.",
                        List.of("1 dead letter waiting. See millrace dead-letters.")));
    }

    @Test
    void aSourceThatStreamsWithAProblemWantsALook() {
        assertThat(verdict(List.of(source("in", "streaming", 0, "It has no schema.")), lane(0, "", 0L, 0)))
                .isEqualTo(
                        new Verdict("attention", "Millrace is keeping up.", List.of("Source in: It has no schema.")));
    }

    @Test
    void saysHowFarBehindWhyAndUntilWhen() {
        Verdict verdict = verdict(SOUND, lane(42_000, "lookups", 180L, 0));

        assertThat(verdict.headline()).isEqualTo("Millrace is 42 s behind, and will have caught up in about 3 min.");
        assertThat(verdict.reasons()).singleElement().asString().contains("Sink cache", "1,200 changes", "look-ups");
    }

    @Test
    void aLaneThatIsNotCatchingUpWarnsOfTheJournal() {
        Verdict verdict = verdict(SOUND, lane(42_000, "sink", null, 0));

        assertThat(verdict.headline()).endsWith("is not catching up.");
        assertThat(verdict.reasons().get(1)).startsWith("The journal of shop may be full in 10 min.");
    }

    @Test
    void manySourcesThatAreDownAreCountedAndNoLaneIsBlamed() {
        List<SourceStatus> down = IntStream.range(0, 64)
                .mapToObj(i -> source("s" + i, "unavailable", 9000, "refused"))
                .toList();

        Verdict verdict = verdict(down, lane(9000, "source", null, 0));

        assertThat(verdict.level()).isEqualTo("stopped");
        assertThat(verdict.reasons())
                .hasSize(4)
                .startsWith("Source s0 cannot be read: refused")
                .endsWith("61 more sources in trouble.");
    }

    @Test
    void aSourceThatIsDownComesBeforeALaneThatIsSlow() {
        Verdict verdict =
                verdict(List.of(source("shop", "unavailable", 9000, "refused")), lane(42_000, "sink", null, 0));

        assertThat(verdict.reasons()).hasSize(2).startsWith("Source shop cannot be read: refused");
    }

    @Test
    void aReconciliationThatIsFarBehindWantsALook() {
        assertThat(ofReconciliation(1500).level()).isEqualTo("ok");
        assertThat(ofReconciliation(600_000).level()).isEqualTo("attention");
        assertThat(ofReconciliation(600_000).reasons())
                .containsExactly("Reconciliation paid is 10 min behind, so its alerts come late.");
    }

    @Test
    void namesTheRuleTheCauseAndTheTimeLeftOfAResyncOnceForAllItsTables() {
        Verdict verdict = ofResyncs(IntStream.rangeClosed(1, 300)
                .mapToObj(i -> new ResyncStatus("cache", "order", "db.t" + i, State.RUNNING, "ALTER", 10, (long) i, ""))
                .toList());

        assertThat(verdict.level()).isEqualTo("attention");
        assertThat(verdict.reasons())
                .containsExactly(
                        "Rule order is being resynced on 300 tables after ALTER, with 3,000 rows done and about 5 min left.");
    }

    @Test
    void namesTheResyncsThatNeedAUserAndCountsTheRest() {
        List<ResyncStatus> resyncs = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            resyncs.add(new ResyncStatus("cache", "r" + i, "db.t", State.RUNNING, "TRUNCATE", 0, null, ""));
        }
        resyncs.add(new ResyncStatus("cache", "a", "", State.NEEDS_AUDIT, "a lost dataDir", 0, null, ""));
        resyncs.add(
                new ResyncStatus("cache", "b", "", State.FAILED, "values that failed", 0, null, "No column phone."));
        resyncs.add(new ResyncStatus("cache", "c", "db.t", State.RUNNING, "a cascade", 1, 2L, "Grant SELECT."));

        assertThat(ofResyncs(resyncs).reasons())
                .containsExactly(
                        "Rule a may have stale keys after a lost dataDir. Run millrace audit CONFIG --repair --rule a.",
                        "Rule b lacks keys because of values that failed. No column phone. Mend the rule; or mend the rows,"
                                + " and run millrace audit CONFIG --repair --rule b.",
                        "Rule c is being resynced on db.t after a cascade, with 1 row done and about 2 s left. Grant SELECT.",
                        "200 more resyncs.");
    }

    @Test
    void aRemovedMirrorLeavesTheVerdictAloneAndTheStatusSaysHowToPurgeIt() {
        List<ResyncStatus> removed = List.of(new ResyncStatus("cache", "old", "", State.REMOVED, "", 7, null, ""));
        Verdict verdict = ofResyncs(removed);
        Status status = new Status(
                "p",
                Status.ACTIVE,
                "",
                "",
                SOUND,
                List.of(),
                0,
                "",
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                removed,
                AuditStatus.NONE,
                verdict,
                0);

        assertThat(verdict.level()).isEqualTo("ok");
        assertThat(StatusText.of(status)).anyMatch(line -> line.contains("millrace purge CONFIG --rule old"));
        assertThat(status.json()).contains("\"rule\":\"old\",\"table\":\"\",\"state\":\"removed\"");
    }

    @Test
    void namesEveryRefusedFileAndWhoOwnsTheFirst() {
        List<RuleFileStatus> files = IntStream.range(0, 6)
                .mapToObj(i -> new RuleFileStatus(
                        i + ".yaml",
                        "team " + i,
                        i == 0 ? RuleFileStatus.State.LOADED : RuleFileStatus.State.LAST_GOOD,
                        1,
                        0,
                        i == 0 ? List.of() : List.of("wrong")))
                .toList();

        Verdict verdict = Verdict.of(
                new PipelineStatus(SOUND, List.of(), List.of(), List.of(), List.of()), List.of(), files, "", "");

        assertThat(verdict.level()).isEqualTo("attention");
        assertThat(verdict.reasons())
                .hasSize(4)
                .startsWith("Rule file 1.yaml (owner: team 1) is refused, and its last good version runs. wrong")
                .endsWith("These rule files are refused too: 4.yaml, 5.yaml.");
    }

    private static Verdict ofResyncs(List<ResyncStatus> resyncs) {
        return Verdict.of(
                new PipelineStatus(SOUND, List.of(), List.of(), List.of(), resyncs), List.of(), List.of(), "", "");
    }

    private static Verdict ofReconciliation(long lagMs) {
        ReconcileStatus paid = new ReconcileStatus(
                "paid",
                "running",
                lagMs,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                "",
                new ReconcileStatus.TimeToMatch(0, 0, 0, 0),
                List.of(),
                List.of(),
                0,
                "",
                "");
        return Verdict.of(
                new PipelineStatus(SOUND, List.of(), List.of(paid), List.of(), List.of()),
                List.of(),
                List.of(),
                "",
                "");
    }

    private static Verdict verdict(List<SourceStatus> sources, LaneStatus lane) {
        return Verdict.of(
                new PipelineStatus(sources, List.of(lane), List.of(), List.of(), List.of()),
                List.of(),
                List.of(),
                "",
                "");
    }

    private static SourceStatus source(String name, String state, long lagMs, String problem) {
        return new SourceStatus(
                name, state, "", "", lagMs, problem, List.of(), 10, 0L, new JournalStatus(1, 2, 1, 600L));
    }

    private static LaneStatus lane(long lagMs, String bottleneck, Long catchUpSeconds, long deadLetters) {
        return new LaneStatus(
                "cache",
                "default",
                "running",
                lagMs,
                1200,
                0,
                0,
                0,
                0,
                deadLetters,
                List.of(),
                "",
                bottleneck,
                catchUpSeconds,
                false,
                new LatencyHistory(List.of(), List.of()));
    }
}
