package io.millrace.rules.reconcile;

import static io.millrace.rules.reconcile.Books.PAID;
import static io.millrace.rules.reconcile.Books.SAME_AMOUNT;
import static io.millrace.rules.reconcile.Books.SECOND;
import static io.millrace.rules.reconcile.Books.SETTLED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.lookup.UnansweredException;
import io.millrace.engine.output.Selection;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.rules.reconcile.Books.Row;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys with several rows a side. A window lasts 10 s, and a key is remembered for 40 s. */
class SetsTest {
    private static final String IN_FULL = "sum(right.amount) == left.amount";

    @TempDir
    Path folder;

    private Reconciler reconciler;
    private long micros;

    @AfterEach
    void close() {
        CloseHelper.close(reconciler);
    }

    private void open(ReconcileSpec.Side left, ReconcileSpec.Side right, String expect) {
        reconciler = Books.open(Books.spec(left, right, expect), folder);
    }

    private static ReconcileSpec.Side side(String table, String when, String key, Op... ops) {
        return new ReconcileSpec.Side(
                null, List.of("shop." + table), List.of(), Set.of(ops), when, null, key, Selection.ALL);
    }

    private void change(int second, String table, Row before, Row after) {
        micros = Math.max(micros + 1, second * SECOND);
        Books.event(table, before, after, micros).giveTo(reconciler);
    }

    private void order(int second, long id, int amount) {
        change(second, "orders", null, new Row(id, "k", "PAID", amount));
    }

    private Row pay(int second, long id, int amount) {
        Row row = new Row(id, "k", "SETTLED", amount);
        change(second, "payments", null, row);
        return row;
    }

    private List<Alert> alerts() {
        return Books.alertsAt(reconciler, micros + 20 * SECOND);
    }

    /** Each alert's kind, and how many rows it shows on either side. */
    private String story() {
        return String.join(
                ", ",
                alerts().stream()
                        .map(alert ->
                                alert.kind().label() + " " + alert.leftRows().count() + ":"
                                        + alert.rightRows().count())
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        ", false, 'missing 1:0, missing 2:0'",
        ", true, 'missing 1:0, missing 2:0'",
        "sum(left.amount) == sum(right.amount), false, 'missing 1:0, missing 2:0, mismatch 3:1'",
        "left.amount == right.amount, false, 'missing 1:0, missing 2:0, duplicate 3:1'"
    })
    void aReportedKeySwallowsNoLaterFaultAndOneBookedRefundResolvesNothing(
            String expect, boolean ledgerFirst, String story) {
        open(PAID, SETTLED, expect);
        order(1, 1, 10);
        order(23, 2, 5000);
        if (ledgerFirst) {
            pay(45, 1, 7);
        }
        order(45, 3, 7);
        if (!ledgerFirst) {
            pay(45, 1, 7);
        }
        assertThat(story()).isEqualTo(story);
        assertThat(reconciler.figures().openAlerts()).isEqualTo(alerts().size());
    }

    @Test
    void oneResolvedNamesEveryAlertThatItEnds() {
        open(PAID, SETTLED, IN_FULL);
        order(1, 1, 100);
        pay(15, 1, 1);
        pay(30, 2, 99);
        List<Alert> alerts = alerts();
        assertThat(story()).isEqualTo("missing 1:0, mismatch 1:1, resolved 1:2");
        assertThat(alerts.get(2).resolves())
                .containsExactly(alerts.get(0).id(), alerts.get(1).id());
        assertThat(reconciler.figures().openAlerts()).isZero();
    }

    @Test
    void withoutExpectAnOldPartnerCoversNoNewRowAndALateOneResolves() {
        open(PAID, SETTLED, null);
        order(1, 1, 10);
        order(2, 2, 10);
        pay(3, 1, 20);
        order(20, 3, 5000);
        pay(35, 2, 5000);
        assertThat(story()).isEqualTo("missing 3:1, resolved 3:2");
    }

    @ParameterizedTest
    @CsvSource({"again, duplicate 1:2", "deleted, missing 1:0", "reversed, missing 1:0", "renumbered, ''", "touched, ''"
    })
    void aMatchedKeyIsStillJudgedLongAfterItsDeadline(String what, String story) {
        open(PAID, side("payments", "row.state == 'SETTLED'", "${row.ref}", Op.INSERT), SAME_AMOUNT);
        order(1, 1, 100);
        Row paid = pay(2, 1, 100);
        reconciler.commit(Books.place(1));
        switch (what) {
            case "again" -> pay(40, 2, 100);
            case "deleted" -> change(40, "payments", paid, null);
            case "reversed" -> change(40, "payments", paid, new Row(1, "k", "REVERSED", 100));
            case "renumbered" -> change(40, "payments", paid, new Row(9, "k", "SETTLED", 100));
            default -> change(40, "payments", paid, paid);
        }
        assertThat(story()).isEqualTo(story);
    }

    @Test
    void cancelWhenWithdrawsOnlyItsOwnRow() {
        open(PAID, SETTLED, SAME_AMOUNT);
        order(1, 1, 100);
        pay(2, 91, 100);
        change(3, "payments", new Row(90, "k", "PENDING", 100), new Row(90, "k", "VOID", 100));
        assertThat(story()).isEmpty();
    }

    @Test
    void eachLeftHasItsOwnTime() {
        open(PAID, SETTLED, "sum(left.amount) == sum(right.amount)");
        for (int i = 0; i < 20; i++) {
            order(4 * i + 1, i, 10 + i);
            if (i > 0) {
                pay(4 * i + 2, i, 9 + i);
            }
        }
        pay(82, 20, 29);
        assertThat(story()).isEmpty();
    }

    @Test
    void eachRightHasItsOwnTimeWhereLeftsAddUp() {
        open(PAID, SETTLED, "sum(left.amount) == sum(right.amount)");
        for (int i = 0; i < 20; i++) {
            pay(4 * i + 1, i, 10 + i);
            if (i > 0) {
                order(4 * i + 2, i, 9 + i);
            }
        }
        order(82, 20, 29);

        assertThat(story()).isEmpty();
    }

    @Test
    void aRowThatWasPutOnTheWrongSideIsNotItsOwnPartnerOnceThatComes() {
        open(
                Books.side("shop.orders", "row.state == 'DEBIT'"),
                Books.side("shop.orders", "row.state == 'CREDIT'"),
                SAME_AMOUNT);
        Row wrong = new Row(1, "k", "DEBIT", 5);
        change(1, "orders", null, wrong);
        change(2, "orders", wrong, new Row(1, "k", "CREDIT", 5));
        change(3, "orders", null, new Row(2, "k", "DEBIT", 5));

        assertThat(story()).isEmpty();
    }

    @Test
    void anEditOfARowThatHasLongPassedItsStateIsNoNewRow() {
        open(side("orders", "row.state == 'PAID'", "${row.ref}", Op.INSERT, Op.UPDATE), SETTLED, SAME_AMOUNT);
        Row paid = new Row(1, "k", "PAID", 100);
        change(1, "orders", paid, paid);
        assertThat(story()).isEmpty();
    }

    /** The key had an order of 100 and payments of 60 and 40 before the windows began. */
    @ParameterizedTest
    @CsvSource({
        "touch order; touch 60, ''",
        "touch 60; touch order, ''",
        "new pair; touch order; touch 60, ''",
        "raise order; pay 20, ''",
        "pay 20; raise order, ''",
        "reverse 40; lower order, ''",
        "lower order; reverse 40, ''",
        "delete order; insert order, ''",
        "delete order; reverse 40, ''",
        "raise order, unjudged 1:0",
        "new pair; raise order, unjudged 2:1",
        "reverse 40; insert order, missing 1:0",
        "delete order; wait; insert order, missing 1:0",
        "delete order; new pair; insert order, mismatch 2:1"
    })
    void changesOfAForgottenKeyRaiseNoFalseAlarm(String steps, String story) {
        Row order = new Row(1, "k", "PAID", 100);
        Row deposit = new Row(1, "k", "SETTLED", 60);
        for (String when : new String[] {"row.state == 'PAID'", null}) {
            for (boolean requireBoth : new boolean[] {false, true}) {
                Reconciliation compiled = Books.compile(new ReconcileSpec(
                        "paid",
                        Books.side("shop.orders", when),
                        SETTLED,
                        Books.WITHIN,
                        "sum(left.amount) == sum(right.amount)",
                        requireBoth));
                micros = 0;
                for (String step : (steps + "; end").split("; ", -1)) {
                    CloseHelper.close(reconciler);
                    reconciler = compiled.open(folder.resolve((when == null) + "" + requireBoth), Books.RETAIN, r -> r);
                    switch (step) {
                        case "touch order" -> change(1, "orders", order, order);
                        case "raise order" -> change(1, "orders", order, new Row(1, "k", "PAID", 120));
                        case "lower order" -> change(1, "orders", order, new Row(1, "k", "PAID", 60));
                        case "delete order" -> change(1, "orders", order, null);
                        case "insert order" -> order(1, 1, 100);
                        case "touch 60" -> change(1, "payments", deposit, deposit);
                        case "pay 20" -> pay(1, 3, 20);
                        case "reverse 40" ->
                            change(1, "payments", new Row(2, "k", "SETTLED", 40), new Row(2, "k", "REVERSED", 40));
                        case "new pair" -> order(1, 5, pay(1, 5, 7).amount());
                        case "wait" -> micros += 11 * SECOND;
                        default ->
                            assertThat(story())
                                    .as("%s, both: %s", when, requireBoth)
                                    .isEqualTo(story);
                    }
                    reconciler.commit(Books.place(1));
                }
            }
        }
    }

    @Test
    void aRowThatIsNoLongerCancelledIsNewToItsSide() {
        open(Books.side("shop.orders", "row.amount > 0"), SETTLED, SAME_AMOUNT);
        change(1, "orders", new Row(1, "k", "VOID", 100), new Row(1, "k", "PAID", 100));
        change(1, "orders", new Row(2, "old", "PAID", 100), new Row(2, "old", "SHIPPED", 100));

        assertThat(story()).isEqualTo("missing 1:0");
    }

    @ParameterizedTest
    @CsvSource({
        "NEW, PAID, NEW PAID PAID DONE, '', 1",
        "PAID, NEW, NEW PAID PAID DONE, '', 1",
        "PAID, NEW, NEW HELD PAID, missing 1:0, 0",
        "NEW, PAID, NEW PAID NEW, missing 1:0, 1"
    })
    void aRowThatPassesFromOneSidesStateToTheOthersIsItsOwnPartner(
            String left, String right, String states, String story, long matched) {
        reconciler = Books.open(
                new ReconcileSpec(
                        "paid",
                        Books.side("shop.orders", "row.state == '" + left + "'"),
                        Books.side("shop.orders", "row.state == '" + right + "'"),
                        Books.WITHIN,
                        SAME_AMOUNT,
                        true),
                folder);
        Row before = null;
        int second = 0;
        for (String state : states.split(" ", -1)) {
            Row after = new Row(1, "k", state, 100);
            change(second += 6, "orders", before, after);
            before = after;
        }

        assertThat(story()).isEqualTo(story);
        assertThat(reconciler.figures().matched()).isEqualTo(matched);
    }

    @ParameterizedTest
    @CsvSource({"deleted, ''", "sent, ''", "edited, mismatch 1:1"})
    void nothingWithdrawsARowWhereCancelWhenIsFalse(String what, String story) {
        open(
                PAID,
                new ReconcileSpec.Side(
                        null,
                        List.of("shop.payments"),
                        List.of(),
                        Set.of(Op.INSERT, Op.UPDATE),
                        "row.state == 'SETTLED'",
                        "false",
                        "${row.ref}",
                        Selection.ALL),
                SAME_AMOUNT);
        Row paid = pay(1, 1, 100);
        change(
                1,
                "payments",
                paid,
                what.equals("deleted") ? null : new Row(1, "k", "SENT", what.equals("sent") ? 100 : 1));
        order(2, 1, 100);

        assertThat(story()).isEqualTo(story);
    }

    /** Entries are inserted, and one balance row is updated. A step is e, b or x (its delete), and its second. */
    @ParameterizedTest
    @CsvSource({
        "event, false, e1 b2 e30 b31 b60 e61, ''",
        "event, true, e1 b2 e30 b31 b60 e61, ''",
        "state, false, e1 b2 e30 b31 b45 b60 e61, ''",
        "state, true, e1 b2 e30 b31 b45 b60 e61, ''",
        "event, false, e1 b2 e30 e60 b61, missing 2:1",
        "event, false, e1 b2 e30 b50, 'missing 2:1, resolved 2:1'",
        "state, false, e1 b2 e30 b50, missing 2:1",
        "event, false, e1 b2 e30 b31 x50, missing 2:0",
        "left, true, b1 e2 b30 e31 e60 b61, ''",
        "left, false, b1 b30 e31, missing 1:0",
        "left, false, b1 b6 b12 b18 x25, 'missing 1:0, missing 1:0, resolved 0:0'"
    })
    void withoutExpectEachSelectedChangeOfOneRowCounts(String balances, boolean both, String steps, String story) {
        ReconcileSpec.Side entries = side("orders", null, "${row.ref}", Op.INSERT);
        ReconcileSpec.Side balance = balances.equals("state")
                ? side("payments", "row.state == 'OPEN'", "${row.ref}", Op.INSERT, Op.UPDATE)
                : side("payments", null, "${row.ref}", Op.UPDATE);
        boolean left = balances.equals("left");
        ReconcileSpec spec =
                new ReconcileSpec("paid", left ? balance : entries, left ? entries : balance, Books.WITHIN, null, both);
        Row before = new Row(1, "k", "OPEN", 0);
        for (String step : steps.split(" ", -1)) {
            CloseHelper.close(reconciler);
            reconciler = Books.open(spec, folder);
            int second = Integer.parseInt(step.substring(1));
            if (step.startsWith("e")) {
                order(second, second, 1);
            } else {
                Row after = step.startsWith("x") ? null : new Row(1, "k", "OPEN", second);
                change(second, "payments", before, after);
                before = after;
            }
            reconciler.commit(Books.place(1));
        }

        assertThat(story()).isEqualTo(story);
    }

    @Test
    void aRowThatWasSelectedTwiceIsOneRowToAnExpectThatIsAddedLater() {
        ReconcileSpec.Side balance = side("payments", null, "${row.ref}", Op.UPDATE);
        Row row = new Row(1, "k", "OPEN", 5);
        open(PAID, balance, null);
        change(1, "payments", row, row);
        change(2, "payments", row, row);
        reconciler.commit(Books.place(1));
        reconciler.close();
        open(PAID, balance, SAME_AMOUNT);
        order(3, 1, 5);

        assertThat(story()).isEmpty();
    }

    @Test
    void aLeftThatIsSelectedAgainAndAgainDoesNotPutItsDeadlineOff() {
        open(side("orders", null, "${row.ref}", Op.UPDATE), SETTLED, SAME_AMOUNT);
        Row row = new Row(1, "k", "OPEN", 5);
        for (int second = 1; second < 20; second += 3) {
            change(second, "orders", row, row);
        }

        assertThat(alerts().get(0).deadlineMicros()).isEqualTo(11 * SECOND);
    }

    @Test
    void aSideThatLooksForDeletesTakesThem() {
        open(side("orders", null, "${row.ref}", Op.DELETE), SETTLED, null);
        change(1, "orders", new Row(1, "k", "PAID", 100), null);
        assertThat(story()).isEqualTo("missing 1:0");
    }

    @Test
    void eachNullKeyIsMissingUntilItIsMended() {
        open(PAID, SETTLED, SAME_AMOUNT);
        change(1, "orders", null, new Row(1, null, "PAID", 100));
        change(1, "orders", null, new Row(2, null, "PAID", 100));
        change(1, "payments", null, new Row(1, null, "SETTLED", 100));
        pay(15, 2, 100);
        change(16, "orders", new Row(1, null, "PAID", 100), new Row(1, "k", "PAID", 100));
        assertThat(story()).isEqualTo("missing 1:0, missing 1:0, resolved 0:0");
        assertThat(alerts()).extracting(Alert::key).containsOnly("null");
        assertThat(reconciler.figures().matched()).isOne();
    }

    @Test
    void aRowThatCannotBeEvaluatedMakesItsKeyUnjudgedUntilItCanBe() {
        open(PAID, side("payments", "decimal(row.state) > 0", "${row.ref}", Op.INSERT, Op.UPDATE), SAME_AMOUNT);
        order(1, 1, 100);
        Row paid = pay(2, 1, 100);
        assertThat(reconciler.figures().failing()).singleElement().asString().startsWith("right: ");
        change(20, "payments", paid, new Row(1, "k", "1", 100));
        assertThat(story()).isEqualTo("unjudged 1:1, resolved 1:1");
        assertThat(alerts().get(0).reason()).startsWith("right: ");
        assertThat(reconciler.figures().failing()).isEmpty();
    }

    @Test
    void aChangeWithNoKnownKeyPutsEveryWindowOfItsTimeInDoubtAlsoAfterARestart() {
        ReconcileSpec.Side right = side("payments", null, "${row.gone}", Op.INSERT);
        open(PAID, right, SAME_AMOUNT);
        pay(1, 1, 100);
        reconciler.commit(Books.place(1));
        reconciler.close();
        open(PAID, right, SAME_AMOUNT);
        order(11, 1, 100);
        change(12, "orders", null, new Row(2, "later", "PAID", 100));
        assertThat(story()).isEqualTo("unjudged 1:0, missing 1:0");
    }

    @ParameterizedTest
    @CsvSource({"0, mismatch 1:10000", "5, unjudged 1:1"})
    void aKeyPastItsLimitIsUnjudgedOnce(int beyond, String story) {
        open(PAID, SETTLED, IN_FULL + " && max(right.id) > 0");
        order(1, 1, 1);
        for (int id = 1; id <= RowSet.MAX_ROWS + beyond; id++) {
            pay(2, id, 1);
        }
        if (beyond > 0) {
            pay(20, 0, 1);
        }
        assertThat(story()).isEqualTo(story);
        assertThat(alerts().get(0).rightRows().all().split("\\{", -1))
                .hasSize(1 + (beyond > 0 ? 1 : ShownRows.MAX_ROWS));
    }

    @Test
    void withoutExpectABusyKeyLetsGoOfOldRowsAndStillNoticesAMissingOne() {
        open(PAID, SETTLED, null);
        for (int i = 1; i <= 2_500; i++) {
            order(i, i, 1);
            pay(i, i, 1);
        }
        order(2_530, 0, 1);
        assertThat(alerts()).singleElement().satisfies(alert -> {
            assertThat(alert.kind()).isEqualTo(Alert.Kind.MISSING);
            assertThat(alert.leftRows().count()).isLessThanOrEqualTo(WindowTransitions.MAX_UNCOMPARED_ROWS);
        });
    }

    /** A change of a table with no primary key, whose columns are a, b and so on, of those types. */
    private void keyless(String table, String types, RowsKind kind, String... values) {
        List<Column> columns = new ArrayList<>();
        for (int i = 0; i < types.length(); i++) {
            String name = Character.toString('a' + i);
            columns.add(
                    switch (types.charAt(i)) {
                        case 'i' -> Column.of(name, ColumnType.INT);
                        case 'D' -> Column.of(name, ColumnType.DATE);
                        case 'S' -> Column.of(name, ColumnType.DATETIME);
                        case 'M' -> Column.of(name, ColumnType.DATETIME, 0, 3);
                        case 'd' -> Column.of(name, ColumnType.DECIMAL, 9, 2);
                        default -> Column.of(name, ColumnType.VARCHAR, 80, 0).withCharset(CharacterSet.UTF8MB4);
                    });
        }
        RowEncoder encoder = new RowEncoder(new TableSchema("shop", table, columns, List.of()));
        ByteWriter body = new ByteWriter(64).put(encoder.bitmap());
        encoder.begin(body);
        for (int column = 0; column < values.length; column++) {
            byte[] text = values[column].getBytes(UTF_8);
            encoder.put(column, text, 0, text.length, body);
        }
        Books.Event event = Books.order("", 0, ++micros);
        ChangeView view = event.view("j", 0);
        view.wrapRow(encoder.layout(), kind, body.array(), 0, encoder.bitmap().length, body.size());
        assertThat(reconciler.accept(view, event.moment())).isEmpty();
    }

    @Test
    void equalRowsWithNoPrimaryKeyCountEachAndAreWithdrawnOneByOneAlsoAfterAnAlter() {
        open(
                side("orders", null, "${row.a}", Op.INSERT),
                side("payments", null, "${row.a}", Op.INSERT),
                "sum(right.b) == left.b");
        keyless("orders", "ii", RowsKind.INSERT, "7", "100");
        for (int i = 0; i < 4; i++) {
            keyless("payments", "ii", RowsKind.INSERT, "7", "50");
        }
        keyless("payments", "ii", RowsKind.DELETE, "7", "50");
        micros = 15 * SECOND;
        keyless("payments", "iit", RowsKind.DELETE, "7", "50", "added");
        assertThat(story()).isEqualTo("mismatch 1:3, resolved 1:2");
    }

    @Test
    void withoutExpectEqualRowsWithNoPrimaryKeyEachKeepTheirTime() {
        open(side("orders", null, "${row.a}", Op.INSERT), side("payments", null, "${row.a}", Op.INSERT), null);
        for (int round = 0; round < 3; round++) {
            micros += 15 * SECOND;
            keyless("orders", "ii", RowsKind.INSERT, "7", "" + round);
            keyless("payments", "ii", RowsKind.INSERT, "7", "50");
        }

        assertThat(story()).isEmpty();
    }

    /** Each side's key is its two columns. Text is in that collation on the left, if in a, and else binary. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ii | 1;2      | di | 1.00;2   | utf8mb4_bin        | true
            di | 1.50;2   | ii | 15;2     | utf8mb4_bin        | false
            ii | 7;2      | ti | 007;2    | utf8mb4_bin        | true
            Si | 2026-01-02 10:00:00;2 | Mi | 2026-01-02 10:00:00.000;2 | utf8mb4_bin | true
            Di | 2026-01-02;2 | Mi | 2026-01-02 00:00:00.000;2 | utf8mb4_bin | true
            Di | 2026-01-02;2 | Mi | 2026-01-02 00:00:00.100;2 | utf8mb4_bin | false
            ti | 7;2      | ti | 007;2    | utf8mb4_bin        | false
            ti | ab-1;2   | ti | AB-1;2   | utf8mb4_general_ci | true
            ti | ab-1;2   | ti | AB-1;2   | utf8mb4_bin        | false
            tt | ab;x     | tt | AB;X     | utf8mb4_general_ci | false
            td | a:b;1.50 | td | A:B;1.50 | utf8mb4_general_ci | true
            td | a:b;1.00 | ti | A:B;1    | utf8mb4_general_ci | true
            ti | é;2      | ti | E ;2     | utf8mb4_unicode_ci | true
            ti | e;2      | ti | É;2      | utf8mb4_0900_ai_ci | true
            ti | é;2      | ti | E;2      | utf8mb4_0900_as_ci | false
            """)
    void keysMeetAsInSqlWhicheverSideIsSeenFirst(
            String leftTypes, String left, String rightTypes, String right, String collation, boolean meet) {
        String key = "${row.a}:${row.b}";
        Reconciliation compiled = Books.compile(
                        Books.spec(side("orders", null, key, Op.INSERT), side("payments", null, key, Op.INSERT), null))
                .withCollations((source, table, column) ->
                        table.table().equals("orders") && column.equals("a") ? collation : "utf8mb4_bin");
        for (boolean leftFirst : new boolean[] {true, false}) {
            for (boolean isLeft : new boolean[] {leftFirst, !leftFirst}) {
                CloseHelper.close(reconciler);
                reconciler = compiled.open(folder.resolve("" + leftFirst), Books.RETAIN, rules -> rules);
                keyless(
                        isLeft ? "orders" : "payments",
                        isLeft ? leftTypes : rightTypes,
                        RowsKind.INSERT,
                        (isLeft ? left : right).split(";", -1));
                reconciler.commit(Books.place(1));
            }
            assertThat(alerts()).extracting(Alert::key).isEqualTo(meet ? List.of() : List.of(left.replace(';', ':')));
        }
    }

    @Test
    void rightsThatTurnOutToShareAKeyAreJudgedTogether() {
        reconciler = Books.compile(Books.spec(PAID, SETTLED, IN_FULL))
                .withCollations(
                        (source, table, column) -> table.table().equals("orders") ? "latin1_swedish_ci" : "latin1_bin")
                .open(folder, Books.RETAIN, rules -> rules);
        change(1, "payments", null, new Row(1, "K", "SETTLED", 60));
        pay(2, 2, 40);
        order(3, 1, 100);
        assertThat(story()).isEmpty();
        assertThat(Reference.figuresOf(reconciler)).startsWith(0L, 1L);
    }

    @Test
    void aSourceThatIsDownHoldsTheWindowsOnlyUntilItHasOnceNamedTheCollation() {
        Reconciliation compiled = Books.compile(Books.spec(PAID, SETTLED, IN_FULL));
        Reconciliation down = compiled.withCollations((source, table, column) -> {
            throw new UnavailableException("down", null);
        });
        reconciler = down.open(folder, Books.RETAIN, rules -> rules);
        assertThatThrownBy(() -> pay(1, 1, 60)).isInstanceOf(UnansweredException.class);
        reconciler.close();
        reconciler = compiled.withCollations((source, table, column) -> "utf8mb4_general_ci")
                .open(folder, Books.RETAIN, rules -> rules);
        pay(1, 1, 60);
        order(2, 1, 100);
        reconciler.commit(Books.place(1));
        reconciler.close();
        reconciler = down.open(folder, Books.RETAIN, rules -> rules);
        change(3, "payments", null, new Row(2, "K", "SETTLED", 40));
        assertThat(story()).isEmpty();
    }

    @Test
    void aStoreThatIsTooLargeForgetsItsOldestMatchesAndNothingElse() {
        open(PAID, SETTLED, SAME_AMOUNT);
        for (String key : List.of("open", "first", "second", "third")) {
            change(1, "orders", null, new Row(1, key, "PAID", 5));
            change(1, "payments", null, new Row(1, key, "SETTLED", key.equals("open") ? 4 : 5));
        }
        reconciler.commit(Books.place(1));
        reconciler.close();
        reconciler = null;
        try (WindowStore store = WindowStore.open(folder)) {
            MatchRetention retention = new MatchRetention("paid", store, 1);
            retention.added(1);
            retention.prepareCommit();
            assertThat(store.keysFrom(JoinKey.LEAST)).extracting(JoinKey::text).containsExactly("open", "third");
        }
    }
}
