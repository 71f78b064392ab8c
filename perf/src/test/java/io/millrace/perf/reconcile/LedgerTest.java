package io.millrace.perf.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private final Ledger ledger = new Ledger();
    private final Received missing = alert("a", "missing", 2);
    private final Received mismatch = alert("b", "mismatch", 3);

    @BeforeEach
    void enterOrders() {
        ledger.add(List.of(OrderScenario.PROMPT, OrderScenario.NO_PAYMENT, OrderScenario.WRONG_AMOUNT));
    }

    @Test
    void acceptsEachFaultOnce() {
        assertThat(judge(missing, mismatch)).isEmpty();
    }

    @Test
    void findsAFaultThatWasNotReported() {
        assertThat(judge(missing)).containsExactly("order 3 (wrong amount) was not reported");
    }

    @Test
    void findsWhatShouldNotHaveCome() {
        assertOneProblem(alert("c", "missing", 1), "false alarm");
        assertOneProblem(alert("c", "resolved", 2), "false alarm");
        assertOneProblem(alert("c", "missing", 2), "reported twice");
        assertOneProblem(alert("c", "missing", 4), "about no order");
        assertOneProblem(alert("a", "stalled", 0), "an id came twice");
    }

    @Test
    void findsAWrongAmountInAnAlert() {
        ((ObjectNode) mismatch.json()).putObject("right").put("amount", Step.amount(Step.cents(3)));

        assertThat(judge(missing, mismatch)).singleElement().asString().startsWith("with the wrong rows");
    }

    @Test
    void wantsBothRowsOfADoubledPayment() {
        int id = ledger.add(List.of(OrderScenario.DOUBLED));
        Received doubled = alert("c", "mismatch", id);
        ObjectNode json = (ObjectNode) doubled.json();
        ObjectNode row = json.putObject("right").put("amount", Step.amount(Step.cents(id)));

        json.putArray("rightRows").add(row);
        assertOneProblem(doubled, "with the wrong rows");
        json.putArray("rightRows").add(row).add(row);
        assertThat(judge(missing, mismatch, doubled)).isEmpty();
    }

    @Test
    void doesNotJudgeOrdersThatWereCommittedTooSlowly() {
        ledger.excuse(1, 2);

        assertThat(judge(alert("c", "missing", 1), mismatch)).isEmpty();
    }

    @Test
    void plantsExactlyTheFaultsAskedFor() {
        assertThat(OrderScenario.draw(150, 100, new Random(1)))
                .hasSize(150)
                .filteredOn(fate -> fate.outcome() != OrderScenario.Outcome.NOTHING)
                .hasSize(100);
    }

    private void assertOneProblem(Received extra, String problem) {
        assertThat(judge(missing, mismatch, extra)).singleElement().asString().startsWith(problem);
    }

    private List<String> judge(Received... alerts) {
        return ledger.judge(List.of(alerts), ledger.lastId());
    }

    private static Received alert(String id, String kind, int order) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("id", id).put("kind", kind).put("key", Integer.toString(order)).putNull("right");
        json.putObject("left").put("amount", Step.amount(Step.cents(order)));
        if (kind.equals("mismatch")) {
            json.putArray("rightRows").add(json.putObject("right").put("amount", Step.amount(Step.cents(order) + 1)));
        }
        return new Received(json, Instant.EPOCH);
    }
}
