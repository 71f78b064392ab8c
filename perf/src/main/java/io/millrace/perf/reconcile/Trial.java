package io.millrace.perf.reconcile;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.RunFailure;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.agrona.CloseHelper;

/** One load, followed by a pipeline for each case. The calling thread owns it; each case is disturbed by its own. */
final class Trial {
    static final int FAULTS = 100;

    private static final int OUTAGE_WINDOWS = 10;
    private static final int DELAY_WINDOWS = 3;
    private static final double TARGET_SECONDS = 2;
    private static final int TIMED_ALERTS = 10;
    private static final int BUSY_SECONDS = 5;
    private static final int SHOWN_PROBLEMS = 5;
    private static final int KILLS_PER_KILLED_START = 4;
    private static final int MAX_START_MS = 3000;
    private static final int MAX_LIFE_MS = 10_000;

    record Plan(Path folder, List<Case> cases, int orders, int rate, Duration window, Flavor payments, long seed) {}

    private final Plan plan;
    private final PrintStream out;
    private final Ledger ledger = new Ledger();
    private final Map<Case, CasePipeline> subjects = new EnumMap<>(Case.class);
    private final List<String> failures = new ArrayList<>();

    private Trial(Plan plan, PrintStream out) {
        this.plan = plan;
        this.out = out;
    }

    /** Prints the figures, and returns what went wrong. */
    static List<String> run(Plan plan, PrintStream out) throws IOException, InterruptedException {
        Trial trial = new Trial(plan, out);
        try (Stores stores = new Stores(plan.payments());
                PaymentWorkload payments =
                        new PaymentWorkload(stores.orders, stores.payments, trial.ledger, plan.window())) {
            try {
                trial.start(stores);
                trial.runCases(stores, payments);
                CasePipeline live = trial.subjects.get(Case.LIVE);
                if (live != null) {
                    trial.timeAlerts(live, payments);
                    trial.compareReplay(live);
                }
                trial.requireAllJudged();
            } catch (RunFailure e) {
                trial.failures.add(String.valueOf(e.getMessage()));
            } finally {
                CloseHelper.closeAll(trial.subjects.values());
            }
        }
        return trial.failures;
    }

    private void start(Stores stores) throws IOException {
        for (Case each : plan.cases()) {
            int paymentsPort = switch (each) {
                case FROZEN -> stores.paymentsProxy.port();
                case DELAYED ->
                    stores.delayedPayments(plan.window().multipliedBy(DELAY_WINDOWS))
                            .port();
                default -> stores.payments.port();
            };
            subjects.put(each, new CasePipeline(each.toString(), plan.folder(), stores, paymentsPort, plan.window()));
        }
        for (CasePipeline subject : subjects.values()) {
            subject.instance.start();
        }
        subjects.values().forEach(subject -> subject.instance.awaitReady());
    }

    private void runCases(Stores stores, PaymentWorkload payments) throws IOException, InterruptedException {
        List<OrderScenario> scenarios = OrderScenario.draw(plan.orders(), FAULTS, new Random(plan.seed()));
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            Map<Case, Future<String>> stories = new EnumMap<>(Case.class);
            subjects.forEach(
                    (each, subject) -> stories.put(each, threads.submit(() -> disturb(each, subject, stores))));
            long startNs = System.nanoTime();
            payments.serve(scenarios, plan.rate());
            double seconds = (System.nanoTime() - startNs) / 1e9;
            // Alerts come in the order of their deadlines, so the one about this order shows that all are there.
            // A window that the last payment has opened may be up to a second longer than this one.
            Host.hold(1000);
            payments.serve(List.of(OrderScenario.NO_PAYMENT), 1);
            out.printf(
                    "%,d orders with %d faults in %.0f s, seed %d. The slowest pair took %.1f s of its %d s window.%n",
                    plan.orders(),
                    FAULTS,
                    seconds,
                    plan.seed(),
                    payments.longestSeconds(),
                    plan.window().toSeconds());
            out.println("case     missing  mismatch  stalled  problems  what happened");
            for (Map.Entry<Case, Future<String>> story : stories.entrySet()) {
                judge(story.getKey(), story.getValue());
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** An order that is not checked could hide a missing alert or a false one. */
    private void requireAllJudged() {
        if (ledger.excused() > 0) {
            failures.add(
                    "The machine was too busy to commit %,d orders within their window, so they were not judged. Lower --rate."
                            .formatted(ledger.excused()));
        }
    }

    /** Returns what it did. */
    private String disturb(Case each, CasePipeline subject, Stores stores) throws IOException {
        int closingId = plan.orders() + 1;
        long calmMs = plan.orders() * 1000L / plan.rate() / 5;
        Duration outage = plan.window().multipliedBy(OUTAGE_WINDOWS);
        return switch (each) {
            case LIVE -> "nothing";
            case STOPPED -> {
                Host.hold(calmMs);
                subject.instance.terminate();
                Host.hold(outage.toMillis());
                subject.instance.start();
                yield "stopped for " + outage.toSeconds() + " s";
            }
            case FROZEN -> {
                Host.hold(2 * calmMs);
                stores.paymentsProxy.freeze();
                Host.hold(outage.toMillis());
                stores.paymentsProxy.thaw();
                yield "payments frozen for " + outage.toSeconds() + " s";
            }
            case DELAYED -> "payments " + DELAY_WINDOWS * plan.window().toSeconds() + " s behind";
            case KILLED -> killUntilReported(subject, closingId, 20 * calmMs + outage.toMillis() * 5) + " kills";
        };
    }

    private int killUntilReported(CasePipeline subject, int closingId, long patienceMs) throws IOException {
        Random random = new Random(plan.seed());
        int kills = 0;
        for (long leftMs = patienceMs; !subject.hasAlertAbout(closingId); kills++) {
            if (leftMs < 0) {
                throw new RunFailure("It had not caught up after " + kills + " kills.");
            }
            boolean whileStarting = kills % KILLS_PER_KILLED_START == KILLS_PER_KILLED_START - 1;
            if (!whileStarting) {
                // Or else a busy machine would have every kill hit a process that has done nothing yet.
                subject.instance.awaitReady();
            }
            int lifeMs = random.nextInt(whileStarting ? MAX_START_MS : MAX_LIFE_MS);
            Host.hold(lifeMs);
            leftMs -= lifeMs;
            subject.instance.kill();
            subject.instance.start();
        }
        return kills;
    }

    private void judge(Case each, Future<String> disturbance) throws IOException, InterruptedException {
        List<String> problems = new ArrayList<>();
        CasePipeline subject = requireNonNull(subjects.get(each));
        String story = "failed";
        try {
            story = disturbance.get();
            subject.awaitAlertAbout(plan.orders() + 1);
            subject.instance.await(
                    each + " to tell of its stalls",
                    plan.window().multipliedBy(DELAY_WINDOWS),
                    () -> stalls(subject.alerts()).size() >= each.stalls().size());
        } catch (ExecutionException | RunFailure e) {
            problems.add(String.valueOf(e.getMessage()));
        }
        // Time for what must not come: a restart's repeats, or an alert out of order.
        Host.hold(each == Case.KILLED ? plan.window().toMillis() : 0);
        List<Received> alerts = subject.alerts();
        problems.addAll(ledger.judge(alerts, plan.orders() + 1));
        List<String> stalls = stalls(alerts);
        if (!stalls.equals(each.stalls())) {
            problems.add("of its sources it said " + stalls + ", and not " + each.stalls());
        }
        CasePipeline live = subjects.get(Case.LIVE);
        if (live != null && !ids(alerts).equals(ids(live.alerts()))) {
            problems.add("the ids differ from those of the live case");
        }
        out.printf(
                "%-8s%8d%10d%9d%10d  %s%n",
                each,
                count(alerts, "missing"),
                count(alerts, "mismatch"),
                count(alerts, "stalled"),
                problems.size(),
                story);
        fail(each.toString(), problems);
        if (each != Case.LIVE) {
            subject.close();
        }
    }

    private static List<String> stalls(List<Received> alerts) {
        return alerts.stream()
                .filter(Received::isOfSource)
                .map(alert -> alert.kind() + " " + alert.key())
                .toList();
    }

    private static List<String> ids(List<Received> alerts) {
        return alerts.stream()
                .filter(alert -> !alert.isOfSource())
                .map(Received::id)
                .sorted()
                .toList();
    }

    private long count(List<Received> alerts, String kind) {
        return alerts.stream()
                .filter(alert -> alert.kind().equals(kind) && alert.orderId() <= plan.orders())
                .count();
    }

    /** With the live pipeline alone, so that it has no lag. */
    private void timeAlerts(CasePipeline live, PaymentWorkload payments) throws IOException {
        out.printf("%nseconds after the deadline  alerts   least    mean    most%n");
        lateness("beside the other cases", live, 1, plan.orders());

        int firstBusy = ledger.lastId() + 1;
        List<OrderScenario> busy =
                OrderScenario.draw(plan.rate() * BUSY_SECONDS, TIMED_ALERTS, new Random(plan.seed()));
        // Honest orders keep the sources busy until those deadlines have passed.
        busy.addAll(OrderScenario.draw(
                plan.rate() * (int) plan.window().plusSeconds(BUSY_SECONDS).toSeconds(), 0, new Random(plan.seed())));
        payments.serve(busy, plan.rate());

        int firstIdle = ledger.lastId() + 1;
        List<OrderScenario> idle = new ArrayList<>();
        while (idle.size() < TIMED_ALERTS) {
            idle.add(idle.size() % 2 == 0 ? OrderScenario.WRONG_AMOUNT : OrderScenario.NO_PAYMENT);
        }
        // All within a second and a half, so that nothing is committed around their deadlines.
        payments.serve(idle, 7);
        live.awaitAlertAbout(ledger.lastId());

        double most = Math.max(
                lateness("busy sources", live, firstBusy, firstIdle - 1),
                lateness("idle sources", live, firstIdle, ledger.lastId()));
        if (most > TARGET_SECONDS) {
            failures.add("With no lag, an alert came %.2f s after its deadline.".formatted(most));
        }
        fail("timed alerts", ledger.judge(live.alerts(), ledger.lastId()));
    }

    private double lateness(String what, CasePipeline live, int firstId, int lastId) {
        DoubleSummaryStatistics seconds = live.alerts().stream()
                .filter(alert -> alert.orderId() >= firstId && alert.orderId() <= lastId)
                .mapToDouble(Received::secondsAfterDeadline)
                .summaryStatistics();
        out.printf(
                "%-26s%8d%8.2f%8.2f%8.2f%n",
                what, seconds.getCount(), seconds.getMin(), seconds.getAverage(), seconds.getMax());
        if (seconds.getMin() < 0) {
            failures.add("An alert came before its deadline: " + what + ".");
        }
        return seconds.getMax();
    }

    private void compareReplay(CasePipeline live) throws IOException {
        live.instance.terminate();
        List<JsonNode> expected = live.alerts().stream()
                .filter(alert -> !alert.isOfSource())
                .map(Received::json)
                .toList();
        List<JsonNode> replayed = live.replay();
        boolean same = replayed.equals(expected);
        out.printf(
                "%nreplay gave %d alerts: %s the live run's %d%n",
                replayed.size(), same ? "exactly" : "NOT", expected.size());
        if (!same) {
            failures.add("replay gave other alerts than the live run.");
        }
    }

    private void fail(String where, List<String> problems) {
        problems.stream().limit(SHOWN_PROBLEMS).forEach(problem -> failures.add(where + ": " + problem));
    }
}
