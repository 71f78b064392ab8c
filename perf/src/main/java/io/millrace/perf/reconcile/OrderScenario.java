package io.millrace.perf.reconcile;

import static io.millrace.perf.reconcile.Step.BEGIN_PAYMENT;
import static io.millrace.perf.reconcile.Step.CANCEL;
import static io.millrace.perf.reconcile.Step.DELETE_PAYMENT;
import static io.millrace.perf.reconcile.Step.DEPOSIT_CENTS;
import static io.millrace.perf.reconcile.Step.FAIL_PAYMENT;
import static io.millrace.perf.reconcile.Step.FINISH_PAYMENT;
import static io.millrace.perf.reconcile.Step.LOWER_PAYMENT;
import static io.millrace.perf.reconcile.Step.PAY;
import static io.millrace.perf.reconcile.Step.RAISE_PAYMENT;
import static io.millrace.perf.reconcile.Step.RAISE_PRICE;
import static io.millrace.perf.reconcile.Step.REVERSE_PAYMENT;
import static io.millrace.perf.reconcile.Step.SETTLE;
import static io.millrace.perf.reconcile.Step.SETTLE_AGAIN;
import static io.millrace.perf.reconcile.Step.SETTLE_A_CENT_MORE;
import static io.millrace.perf.reconcile.Step.SETTLE_DEPOSIT;
import static io.millrace.perf.reconcile.Step.SETTLE_NOTHING;
import static io.millrace.perf.reconcile.Step.SETTLE_REST;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * What happens to an order once it is placed: some steps at once, and some late in its window.
 *
 * @param settled for a fault, the cents of each payment that stands in the end, given the order's price
 */
record OrderScenario(
        String name, Outcome outcome, Set<Step> atOnce, Set<Step> late, IntFunction<List<Integer>> settled) {
    /** What must be reported. */
    enum Outcome {
        NOTHING,
        MISSING,
        MISMATCH
    }

    static final OrderScenario PROMPT = right("paid and settled", Set.of(PAY, SETTLE), Set.of());
    static final OrderScenario NO_PAYMENT = missing("no payment", Set.of(PAY), Set.of());
    static final OrderScenario WRONG_AMOUNT =
            mismatch("wrong amount", Set.of(PAY, SETTLE_A_CENT_MORE), Set.of(), price -> List.of(price + 1));
    static final OrderScenario DOUBLED =
            mismatch("doubled", Set.of(PAY, SETTLE, SETTLE_AGAIN), Set.of(), price -> List.of(price, price));

    private static final List<OrderScenario> NEAR_MISSES = List.of(
            right("payment first", Set.of(SETTLE), Set.of(PAY)),
            right("late payment", Set.of(PAY), Set.of(SETTLE)),
            right("settled late", Set.of(PAY, BEGIN_PAYMENT), Set.of(FINISH_PAYMENT)),
            right("payment corrected", Set.of(PAY, SETTLE_A_CENT_MORE), Set.of(LOWER_PAYMENT)),
            right("price corrected", Set.of(PAY, SETTLE_A_CENT_MORE), Set.of(RAISE_PRICE)),
            right("cancelled", Set.of(PAY), Set.of(CANCEL)),
            right("payment alone", Set.of(SETTLE), Set.of()),
            right("split", Set.of(PAY, SETTLE_DEPOSIT, SETTLE_REST), Set.of()),
            right("split, the rest late", Set.of(PAY, SETTLE_DEPOSIT), Set.of(SETTLE_REST)),
            right("split, the deposit first", Set.of(SETTLE_DEPOSIT), Set.of(PAY, SETTLE_REST)),
            right("doubled and reversed", Set.of(PAY, SETTLE, SETTLE_AGAIN), Set.of(REVERSE_PAYMENT)),
            right("retried, and then failed", Set.of(PAY, BEGIN_PAYMENT, SETTLE_AGAIN), Set.of(FAIL_PAYMENT)));

    private static final List<OrderScenario> FAULTS = List.of(
            NO_PAYMENT,
            WRONG_AMOUNT,
            DOUBLED,
            missing("never settled", Set.of(PAY, BEGIN_PAYMENT), Set.of()),
            missing("deleted once matched", Set.of(PAY, SETTLE), Set.of(DELETE_PAYMENT)),
            missing("reversed once matched", Set.of(PAY, SETTLE), Set.of(REVERSE_PAYMENT)),
            mismatch("wrong amount first", Set.of(SETTLE_A_CENT_MORE), Set.of(PAY), price -> List.of(price + 1)),
            mismatch("spoiled once matched", Set.of(PAY, SETTLE), Set.of(RAISE_PAYMENT), price -> List.of(price + 1)),
            mismatch("doubled once matched", Set.of(PAY, SETTLE), Set.of(SETTLE_AGAIN), DOUBLED.settled),
            mismatch("deposit alone", Set.of(PAY, SETTLE_DEPOSIT), Set.of(), price -> List.of(DEPOSIT_CENTS)),
            mismatch(
                    "deposit reversed",
                    Set.of(PAY, SETTLE_DEPOSIT, SETTLE_REST),
                    Set.of(REVERSE_PAYMENT),
                    price -> List.of(price - DEPOSIT_CENTS)),
            mismatch(
                    "the right sum in too many parts",
                    Set.of(PAY, SETTLE_DEPOSIT, SETTLE_REST),
                    Set.of(SETTLE_NOTHING),
                    price -> List.of(DEPOSIT_CENTS, price - DEPOSIT_CENTS, 0)));

    /** One order in this many has each kind of near miss. */
    private static final int NEAR_MISS_ODDS = 50;

    private static OrderScenario right(String name, Set<Step> atOnce, Set<Step> late) {
        return new OrderScenario(name, Outcome.NOTHING, atOnce, late, price -> List.of());
    }

    private static OrderScenario missing(String name, Set<Step> atOnce, Set<Step> late) {
        return new OrderScenario(name, Outcome.MISSING, atOnce, late, price -> List.of());
    }

    private static OrderScenario mismatch(
            String name, Set<Step> atOnce, Set<Step> late, IntFunction<List<Integer>> settled) {
        return new OrderScenario(name, Outcome.MISMATCH, atOnce, late, settled);
    }

    /** The scenarios of that many orders, of which exactly {@code faults} must be reported. */
    static List<OrderScenario> draw(int orders, int faults, Random random) {
        List<OrderScenario> scenarios = new ArrayList<>(orders);
        while (scenarios.size() < orders) {
            int draw = random.nextInt(NEAR_MISS_ODDS);
            scenarios.add(draw < NEAR_MISSES.size() ? NEAR_MISSES.get(draw) : PROMPT);
        }
        Set<Integer> planted = new HashSet<>();
        while (planted.size() < faults) {
            int index = random.nextInt(orders);
            if (planted.add(index)) {
                scenarios.set(index, FAULTS.get(planted.size() % FAULTS.size()));
            }
        }
        return scenarios;
    }
}
