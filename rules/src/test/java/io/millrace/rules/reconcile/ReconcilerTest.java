package io.millrace.rules.reconcile;

import static io.millrace.engine.reconcile.Alert.Kind.MISMATCH;
import static io.millrace.engine.reconcile.Alert.Kind.MISSING;
import static io.millrace.engine.reconcile.Alert.Kind.RESOLVED;
import static io.millrace.rules.reconcile.Books.PAID;
import static io.millrace.rules.reconcile.Books.SAME_AMOUNT;
import static io.millrace.rules.reconcile.Books.SECOND;
import static io.millrace.rules.reconcile.Books.SETTLED;
import static io.millrace.rules.reconcile.Books.alertsAt;
import static io.millrace.rules.reconcile.Books.event;
import static io.millrace.rules.reconcile.Books.order;
import static io.millrace.rules.reconcile.Books.payment;
import static io.millrace.rules.reconcile.Books.side;
import static io.millrace.rules.reconcile.Books.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.Gap;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.output.Selection;
import io.millrace.engine.position.Progress;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.reconcile.Books.Row;
import io.millrace.rules.ruleset.RuleProblem;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReconcilerTest {
    private static final long LATER = 100 * SECOND;

    @TempDir
    Path folder;

    @Test
    void aChangeExactlyAtTheDeadlineIsInTime() {
        try (Reconciler reconciler = Books.open(folder)) {
            order("in time", 5, SECOND).giveTo(reconciler);
            order("late", 5, SECOND).giveTo(reconciler);
            payment("in time", 5, 11 * SECOND).giveTo(reconciler);
            assertThat(alertsAt(reconciler, 11 * SECOND)).isEmpty();
            payment("late", 5, 11 * SECOND + 1).giveTo(reconciler);

            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::kind, Alert::key, Alert::deadlineMicros, Alert::right)
                    .containsExactly(
                            tuple(MISSING, "late", 11 * SECOND, null),
                            tuple(
                                    RESOLVED,
                                    "late",
                                    11 * SECOND,
                                    "{\"id\":1,\"ref\":\"late\",\"state\":\"SETTLED\",\"amount\":\"5.00\"}"));
            assertThat(reconciler.figures().timeToMatch().getMaxValue()).isBetween(10_000_000_000L, 10_100_000_000L);
        }
    }

    @Test
    void aHeldRowWhoseKeyChangesLeavesItsWindowForTheNewKeys() {
        try (Reconciler reconciler = Books.open(Books.spec(Books.PAID, Books.SETTLED, null), folder)) {
            event("orders", null, new Row(1, "A", "PAID", 5), 1).giveTo(reconciler);
            event("orders", null, new Row(2, "typo", "PAID", 5), 2).giveTo(reconciler);
            payment("A", 5, 3).giveTo(reconciler);
            event("payments", new Row(1, "A", "SETTLED", 5), new Row(1, "B", "SETTLED", 5), 4)
                    .giveTo(reconciler);
            event("orders", new Row(2, "typo", "PAID", 5), new Row(2, "B", "PAID", 5), 5)
                    .giveTo(reconciler);
            event("payments", new Row(9, "B", "NEW", 5), new Row(9, "C", "NEW", 5), 6)
                    .giveTo(reconciler);
            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::kind, Alert::key, Alert::right)
                    .containsExactly(tuple(MISSING, "A", null));
        }
    }

    @Test
    void theHistoryOfASourceThatJoinsLaterOpensNoWindowButMayMeetOne() {
        try (Reconciler reconciler = Books.open(folder)) {
            order("open", 5, 45 * SECOND).giveTo(reconciler);
            reconciler.advance(50 * SECOND);
            order("old", 5, SECOND).giveTo(reconciler);
            payment("open", 5, 39 * SECOND).giveTo(reconciler);
            order("recent", 5, 40 * SECOND).giveTo(reconciler);
            assertThat(alertsAt(reconciler, LATER)).extracting(Alert::key).containsExactly("recent");
        }
    }

    @Test
    void aSideIsNotMissingWhereTheOtherSidesSourcesHaveAGap() {
        List<Gap> gaps = List.of(new Gap(0, 5 * SECOND), new Gap(30 * SECOND, 40 * SECOND));
        TimelinePosition place = new TimelinePosition(Progress.NONE, Map.of("main", 1L), Map.of("main", gaps));
        try (Reconciler reconciler = Books.open(folder)) {
            order("before", 5, 4 * SECOND).giveTo(reconciler);
            order("wrong", 5, 4 * SECOND).giveTo(reconciler);
            order("first", 5, 5 * SECOND).giveTo(reconciler);
            payment("wrong", 6, 6 * SECOND).giveTo(reconciler);
            reconciler.commit(place);
        }
        try (Reconciler reconciler = Books.open(folder)) {
            assertThat(reconciler.place()).isEqualTo(place);
            reconciler.follow((sources, first, last) -> gaps.stream()
                    .filter(gap -> sources.test("main") && gap.overlaps(first, last))
                    .mapToLong(Gap::untilMicros)
                    .max());
            for (int second : new int[] {15, 19, 20, 49, 50}) {
                order("at " + second, 5, second * SECOND).giveTo(reconciler);
            }
            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::key)
                    .containsExactly("wrong", "at 15", "at 19", "at 50");
            assertThat(reconciler.figures().open()).isZero();
        }
    }

    @Test
    void anIdStaysWhatItIs() {
        try (Reconciler reconciler = Books.open(folder)) {
            order("7", 5, SECOND).giveTo(reconciler);
            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::id)
                    .containsExactly("d08117ec-8910-3e4f-8a3f-2e8515d05a06");
        }
    }

    @Test
    void anIdDoesNotDependOnWhichSideWasReadFirst() {
        List<String> ids = new ArrayList<>();
        for (int before = 0; before <= 2; before++) {
            List<Books.Event> events = new ArrayList<>(
                    List.of(payment("7", 5, SECOND), event("payments", null, new Row(2, "7", "SETTLED", 5), SECOND)));
            events.add(before, order("7", 5, SECOND));
            try (Reconciler reconciler = Books.open(folder.resolve("order" + before))) {
                events.forEach(event -> event.giveTo(reconciler));
                alertsAt(reconciler, LATER).forEach(alert -> ids.add(alert.id()));
            }
        }
        assertThat(ids).hasSize(3).containsOnly(ids.get(0));
    }

    @Test
    void aCorrectedAmountIsNoMismatch() {
        try (Reconciler reconciler = Books.open(folder)) {
            order("7", 5, 1).giveTo(reconciler);
            payment("7", 6, 2).giveTo(reconciler);
            event("orders", new Row(1, "7", "PAID", 5), new Row(1, "7", "PAID", 6), 3)
                    .giveTo(reconciler);
            event("orders", new Row(2, "7", "NEW", 5), new Row(2, "7", "NEW", 9), 4)
                    .giveTo(reconciler);
            assertThat(alertsAt(reconciler, LATER)).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "left.amount == right.amount; ; ; false",
                "left.amount == nil && right.amount == nil; ; ; true",
                "sum(left.amount) == sum(right.amount); ; ; false",
                "sum(right.id) / 2 == 0 && min(left.amount, 3) == 3 && count(right.state) == 7; 5; 5; true",
                "left.amount <= right.amount; ; 1; false",
                "left.amount * 0.1 + 0.2 == right.amount * 0.3; 1; 1; true",
                "math.abs(left.amount - right.amount) < 2; 5; 6; true",
                "math.abs(left.amount - right.amount) < 2; 5; ; false",
                "!(left.amount > 9) || lower(right['state']) =~ /void/; 10; 1; false",
                "left.amount > 9 ? right.id == 1 && right.amount > 0 : false; 10; 1; true",
                "left.state == right.amount && left.amount == right.amount; 1; 2; false"
            })
    void expectFollowsTheRulesOfConditions(String expect, Integer left, Integer right, boolean holds) {
        try (Reconciler reconciler = Books.open(spec(PAID, SETTLED, expect), folder)) {
            order("7", left, 1).giveTo(reconciler);
            assertThat(payment("7", right, 2).giveTo(reconciler)).isEmpty();
            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::kind)
                    .isEqualTo(holds ? List.of() : List.of(MISMATCH));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "left.state == right.amount, expect: Cannot compare text",
        "left.note == right.state, expect: shop.orders has no column note"
    })
    void anExpectThatCannotJudgeIsADeadLetterAndUnjudged(String expect, String reason) {
        try (Reconciler reconciler = Books.open(spec(PAID, SETTLED, expect), folder)) {
            order("7", 5, 1).giveTo(reconciler);
            assertThat(payment("7", 5, 2).giveTo(reconciler)).singleElement().satisfies(failure -> {
                assertThat(failure.rule()).isEqualTo("paid");
                assertThat(failure.reason()).startsWith(reason);
            });
            assertThat(reconciler.figures().failing())
                    .singleElement()
                    .asString()
                    .startsWith(reason);
            assertThat(alertsAt(reconciler, LATER)).singleElement().satisfies(alert -> {
                assertThat(alert.kind()).isEqualTo(Alert.Kind.UNJUDGED);
                assertThat(alert.reason()).startsWith(reason);
            });
        }
    }

    @Test
    void aSideThatCannotJudgeIsADeadLetter() {
        try (Reconciler reconciler = Books.open(spec(side("shop.orders", "row.state > 3"), SETTLED, null), folder)) {
            assertThat(order("7", 5, 1).giveTo(reconciler))
                    .singleElement()
                    .asString()
                    .contains("left: Cannot compare");
            ChangeView truncate = payment("7", 5, 2).view("j", 0);
            truncate.wrapTable(Op.TRUNCATE, "shop", "payments");
            assertThat(reconciler.accept(truncate, new CommitTime(2, 2)))
                    .singleElement()
                    .asString()
                    .contains("right: shop.payments was truncated");
            assertThat(alertsAt(reconciler, LATER)).extracting(Alert::kind).containsExactly(Alert.Kind.UNJUDGED);
        }
    }

    @Test
    void aJavaCheckNarrowsASideAndIsSuspendedIfItHangs() {
        Check check = change -> {
            Object ref = change.row().get("ref");
            while (ref.equals("hangs") && !Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
            return ref.equals("wanted");
        };
        Reconciliation compiled =
                Reconciliation.compile(spec(PAID, SETTLED, null), () -> check, null, SourceZones.STORED, problem -> {});
        try (Reconciler reconciler =
                compiled.open(folder, Books.RETAIN, rules -> TimedRules.of(rules, Duration.ofMillis(500)))) {
            order("wanted", 5, 1).giveTo(reconciler);
            order("other", 5, 2).giveTo(reconciler);
            assertThat(order("hangs", 5, 3).giveTo(reconciler))
                    .singleElement()
                    .asString()
                    .contains("ruleTimeout");
            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::key, Alert::kind)
                    .containsExactly(tuple("wanted", MISSING), tuple("hangs", Alert.Kind.UNJUDGED));
        }
    }

    @Test
    void columnsAndOmitNarrowTheAlertButNotExpect() {
        ReconcileSpec.Side left = side("shop.orders", null, "${row.ref}", new Selection(List.of("id"), List.of()));
        ReconcileSpec.Side right =
                side("shop.payments", null, "${row.ref}", new Selection(List.of(), List.of("amount", "id")));
        try (Reconciler reconciler = Books.open(spec(left, right, SAME_AMOUNT), folder)) {
            order("7", 5, 1).giveTo(reconciler);
            payment("7", 6, 2).giveTo(reconciler);
            assertThat(alertsAt(reconciler, LATER))
                    .extracting(Alert::kind, Alert::left, Alert::right)
                    .containsExactly(tuple(MISMATCH, "{\"id\":1}", "{\"ref\":\"7\",\"state\":\"SETTLED\"}"));
        }
    }

    @Test
    void aBriefRowHasTheKeyAndWhatIsReadUnlessItsSideChooses() {
        ReconcileSpec.Side left = new ReconcileSpec.Side(
                null, List.of("shop.orders"), List.of(), Set.of(Op.INSERT), null, null, "${row.ref}", Selection.ALL);
        ReconcileSpec.Side right = side("shop.payments", null, "${row.ref}", new Selection(List.of(), List.of("id")));
        try (Reconciler reconciler = Books.open(spec(left, right, SAME_AMOUNT), folder)) {
            order("7", 5, 1).giveTo(reconciler);
            payment("7", 6, 2).giveTo(reconciler);
            Alert alert = alertsAt(reconciler, LATER).get(0);
            ByteWriter brief = new ByteWriter(0);
            AlertTable.writeBrief(AlertTable.changeOf(alert).rows(), brief);

            assertThat(alert.left()).contains("state");
            assertThat(alert.leftRows().briefLatest())
                    .contains("\"id\":1", "ref", "amount")
                    .doesNotContain("state");
            assertThat(brief.toString())
                    .contains("\"left\":" + alert.leftRows().briefLatest() + ",\"right\":" + alert.right());
        }
    }

    @Test
    void openWindowsOutliveAWiderTableAndAreJudgedByAMendedExpect() {
        openAMissingAndAMismatch();
        ReconcileSpec mended = spec(PAID, side("shop.pay*", null), "left.amount <= right.amount");
        try (Reconciler reconciler = Books.open(mended, folder)) {
            assertThat(alertsAt(reconciler, LATER)).extracting(Alert::key).containsExactly("missing");
        }
    }

    @ParameterizedTest
    @CsvSource({"shop.payments, ${row.id}", "shop.receipts, ${row.ref}"})
    void windowsThatCouldNoLongerBeMatchedAreDropped(String table, String key) {
        openAMissingAndAMismatch();
        try (Reconciler reconciler =
                Books.open(spec(PAID, side(table, null, key, Selection.ALL), SAME_AMOUNT), folder)) {
            assertThat(reconciler.place()).isEqualTo(Books.place(3));
            assertThat(reconciler.figures().open()).isZero();
            assertThat(alertsAt(reconciler, LATER)).isEmpty();
        }
    }

    private void openAMissingAndAMismatch() {
        try (Reconciler reconciler = Books.open(folder)) {
            order("missing", 5, 1).giveTo(reconciler);
            order("overpaid", 5, 2).giveTo(reconciler);
            payment("overpaid", 6, 3).giveTo(reconciler);
            assertThat(alertsAt(reconciler, 3)).isEmpty();
        }
    }

    @Test
    void problemsNameTheirSettings() {
        ReconcileSpec.Side broken = new ReconcileSpec.Side(
                null, List.of("shop.*"), List.of(), Set.of(Op.INSERT), "left.id == 1", "op ==", "${", Selection.ALL);
        List<RuleProblem> problems = new ArrayList<>();
        assertThat(Reconciliation.compile(
                        spec(PAID, broken, "row.amount > 0"), null, null, SourceZones.STORED, problems::add))
                .isNull();
        assertThat(problems).extracting(RuleProblem::rule).containsOnly("paid");
        assertThat(problems)
                .extracting(RuleProblem::setting)
                .containsExactlyInAnyOrder("right.when", "right.key", "right.cancelWhen", "expect");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "changed('amount')",
                "op == 'insert'",
                "before.id == 1",
                "left == right",
                "sum(left.amount + right.amount) > 0",
                "sum(right) > 0",
                "sum(1) > 0",
                "max(sum(right.amount)) > 0"
            })
    void expectSeesNothingButTheTwoRows(String expect) {
        List<RuleProblem> problems = new ArrayList<>();
        assertThat(Reconciliation.compile(spec(PAID, SETTLED, expect), null, null, SourceZones.STORED, problems::add))
                .isNull();
        assertThat(problems).extracting(RuleProblem::setting).containsExactly("expect");
    }

    @Test
    void checkFindsTheColumnsThatATableLacks() {
        ReconcileSpec.Side left = side("shop.orders", "row.a == 1", "${row.b}", new Selection(List.of("c"), List.of()));
        Reconciliation compiled = Books.compile(spec(left, SETTLED, "left.amuont == right.amount"));
        List<RuleProblem> problems = new ArrayList<>();
        compiled.check("main", Books.encoder("payments", false).layout(), problems::add);
        assertThat(problems).isEmpty();
        compiled.check("main", Books.encoder("orders", false).layout(), problems::add);
        assertThat(problems)
                .extracting(RuleProblem::setting)
                .containsExactly("left.when", "left.key", "left.columns", "expect");
        assertThat(problems.get(3).message()).contains("amuont", "amount");
    }
}
