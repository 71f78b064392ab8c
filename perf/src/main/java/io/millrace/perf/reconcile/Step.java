package io.millrace.perf.reconcile;

import java.math.BigDecimal;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;

/** One statement for many orders. Steps that are due together run in the order given here. */
enum Step {
    PLACE(true),
    PAY(true),
    SETTLE(false),
    SETTLE_A_CENT_MORE(false),
    SETTLE_DEPOSIT(false),
    SETTLE_REST(false),
    SETTLE_AGAIN(false),
    SETTLE_NOTHING(false),
    BEGIN_PAYMENT(false),
    FAIL_PAYMENT(false),
    REVERSE_PAYMENT(false),
    DELETE_PAYMENT(false),
    FINISH_PAYMENT(false),
    LOWER_PAYMENT(false),
    RAISE_PAYMENT(false),
    RAISE_PRICE(true),
    CANCEL(true);

    /** The first part of a split payment, which is less than any price. */
    static final int DEPOSIT_CENTS = 300;

    static final String[] ORDERS_SCHEMA = {"CREATE DATABASE shop", """
        CREATE TABLE shop.orders (id INT PRIMARY KEY, status ENUM('NEW','PAID','CANCELLED') NOT NULL,
          amount DECIMAL(8,2) NOT NULL)"""};
    static final String[] PAYMENTS_SCHEMA = {"CREATE DATABASE pay", """
        CREATE TABLE pay.payments (order_id INT, attempt TINYINT, PRIMARY KEY (order_id, attempt),
          state ENUM('PENDING','SETTLED','FAILED','REVERSED') NOT NULL, amount DECIMAL(8,2) NOT NULL)"""};

    private final boolean onOrders;

    Step(boolean onOrders) {
        this.onOrders = onOrders;
    }

    /** Whether it goes to the orders' database, and not to the payments'. */
    boolean isOnOrders() {
        return onOrders;
    }

    String sql(List<Integer> ids) {
        return switch (this) {
            case PLACE ->
                "INSERT INTO shop.orders VALUES " + joined(ids, id -> "(" + id + ",'NEW'," + amount(cents(id)) + ")");
            case PAY -> "UPDATE shop.orders SET status = 'PAID' WHERE id" + among(ids);
            case SETTLE -> insert(1, "SETTLED", Step::cents, ids);
            case SETTLE_A_CENT_MORE -> insert(1, "SETTLED", id -> cents(id) + 1, ids);
            case SETTLE_DEPOSIT -> insert(1, "SETTLED", id -> DEPOSIT_CENTS, ids);
            case SETTLE_REST -> insert(2, "SETTLED", id -> cents(id) - DEPOSIT_CENTS, ids);
            case SETTLE_AGAIN -> insert(2, "SETTLED", Step::cents, ids);
            case SETTLE_NOTHING -> insert(3, "SETTLED", id -> 0, ids);
            case BEGIN_PAYMENT -> insert(1, "PENDING", Step::cents, ids);
            case FAIL_PAYMENT -> updateFirst("state = 'FAILED'", ids);
            case REVERSE_PAYMENT -> updateFirst("state = 'REVERSED'", ids);
            case DELETE_PAYMENT -> "DELETE FROM pay.payments WHERE attempt = 1 AND order_id" + among(ids);
            case FINISH_PAYMENT -> updateFirst("state = 'SETTLED'", ids);
            case LOWER_PAYMENT -> updateFirst("amount = amount - 0.01", ids);
            case RAISE_PAYMENT -> updateFirst("amount = amount + 0.01", ids);
            case RAISE_PRICE -> "UPDATE shop.orders SET amount = amount + 0.01 WHERE id" + among(ids);
            case CANCEL -> "UPDATE shop.orders SET status = 'CANCELLED' WHERE id" + among(ids);
        };
    }

    /** The order's price. */
    static int cents(int id) {
        return (int) (500 + id * 7919L % 9000);
    }

    static String amount(int cents) {
        return BigDecimal.valueOf(cents, 2).toPlainString();
    }

    private static String insert(int attempt, String state, IntUnaryOperator cents, List<Integer> ids) {
        return "INSERT INTO pay.payments VALUES "
                + joined(
                        ids, id -> "(" + id + "," + attempt + ",'" + state + "'," + amount(cents.applyAsInt(id)) + ")");
    }

    private static String updateFirst(String assignment, List<Integer> ids) {
        return "UPDATE pay.payments SET " + assignment + " WHERE attempt = 1 AND order_id" + among(ids);
    }

    private static String among(List<Integer> ids) {
        return " IN (" + joined(ids, Integer::toString) + ")";
    }

    private static String joined(List<Integer> ids, IntFunction<String> text) {
        return ids.stream().map(text::apply).collect(Collectors.joining(","));
    }
}
