package io.millrace.perf.reconcile;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What was committed, against which alerts are checked. Order ids count from 1. The main thread owns it. */
final class Ledger {
    private final List<OrderScenario> scenarios = new ArrayList<>();
    private final BitSet overdue = new BitSet();

    /** Enters the next orders, and returns the first one's id. */
    int add(List<OrderScenario> more) {
        scenarios.addAll(more);
        return scenarios.size() - more.size() + 1;
    }

    int lastId() {
        return scenarios.size();
    }

    OrderScenario scenario(int id) {
        return scenarios.get(id - 1);
    }

    /** These orders' steps may not have fitted in a window, so that no alert about them is right or wrong. */
    void excuse(int firstId, int lastId) {
        overdue.set(firstId, lastId + 1);
    }

    int excused() {
        return overdue.cardinality();
    }

    /** What is wrong with these alerts about the orders up to that id. Those about sources are passed over. */
    List<String> judge(List<Received> alerts, int lastId) {
        List<String> problems = new ArrayList<>();
        Set<String> ids = new HashSet<>();
        BitSet reported = new BitSet();
        for (Received alert : alerts) {
            if (!ids.add(alert.id())) {
                problems.add("an id came twice: " + alert.json());
            }
            int id = alert.orderId();
            if (alert.isOfSource() || overdue.get(id)) {
                continue;
            }
            if (id < 1 || id > lastId) {
                problems.add("about no order: " + alert.json());
            } else if (!alert.kind().equals(scenario(id).outcome().name().toLowerCase(Locale.ROOT))) {
                problems.add("false alarm (" + scenario(id).name() + "): " + alert.json());
            } else if (reported.get(id)) {
                problems.add("reported twice: " + alert.json());
            } else {
                reported.set(id);
                if (!hasTheRows(alert, id)) {
                    problems.add("with the wrong rows: " + alert.json());
                }
            }
        }
        for (int id = 1; id <= lastId; id++) {
            if (scenario(id).outcome() != OrderScenario.Outcome.NOTHING && !reported.get(id) && !overdue.get(id)) {
                problems.add("order " + id + " (" + scenario(id).name() + ") was not reported");
            }
        }
        return problems;
    }

    private boolean hasTheRows(Received alert, int id) {
        List<String> settled = scenario(id).settled().apply(Step.cents(id)).stream()
                .map(Step::amount)
                .toList();
        return alert.json().at("/left/amount").asText().equals(Step.amount(Step.cents(id)))
                && alert.json().path("rightRows").findValuesAsText("amount").equals(settled)
                && alert.json()
                        .at("/right/amount")
                        .asText()
                        .equals(settled.isEmpty() ? "" : settled.get(settled.size() - 1));
    }
}
