package io.millrace.perf.guarantees.stale;

import static java.util.stream.Collectors.joining;

import io.millrace.perf.guarantees.history.Differences;
import io.millrace.perf.launch.RunFailure;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.OpenSearchServer;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One run of the track: the same script on each deployment, side by side, each on a thread of its own. */
final class StaleKeyRun {
    /**
     * What to run.
     *
     * @param folder where each pipeline keeps its configuration, log and dataDir
     */
    record Plan(Path jar, Path folder, long seed, Script script, List<Deployment> deployments, boolean search) {}

    /**
     * How one deployment fared.
     *
     * @param rounds what its mirrors held after each round that passed
     * @param judged the keys, members and documents in all of those
     */
    record Outcome(Deployment deployment, List<Map<String, String>> rounds, long judged, long pagesKept, int repairs) {}

    record Result(List<Outcome> outcomes, List<String> failures) {}

    private final Plan plan;
    private final PrintStream out;
    private final long startNs = System.nanoTime();
    private final List<String> failures = new CopyOnWriteArrayList<>();

    private StaleKeyRun(Plan plan, PrintStream out) {
        this.plan = plan;
        this.out = out;
    }

    static Result run(Plan plan, PrintStream out) {
        return new StaleKeyRun(plan, out).run();
    }

    private Result run() {
        out.printf("seed %d: %d events on each of %s%n", plan.seed(), events(), plan.deployments());
        // A write must not create an index in the moment in which it is being replaced.
        OpenSearchServer search = plan.search() ? OpenSearchServer.start("action.auto_create_index: false") : null;
        try {
            List<Outcome> outcomes = plan.deployments().stream()
                    .map(deployment -> aside(deployment.toString(), () -> follow(deployment, search)))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
            compare(outcomes.stream()
                    .filter(outcome -> outcome.deployment().snapshot())
                    .toList());
            report(outcomes);
            return new Result(outcomes, List.copyOf(failures));
        } finally {
            CloseHelper.close(search);
        }
    }

    private static <T> CompletableFuture<T> aside(String name, Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task, name).start());
    }

    /** A failure ends its own deployment alone, so that one run can show several. */
    private Outcome follow(Deployment deployment, @Nullable OpenSearchServer search) {
        Path folder = plan.folder().resolve(deployment.toString());
        List<Map<String, String>> held = new ArrayList<>();
        List<Step> done = new ArrayList<>();
        Judge judge = null;
        try (DatabaseServer database = DatabaseServer.start(deployment.flavor());
                Sinks sinks = new Sinks(deployment, search);
                MirrorRig rig =
                        new MirrorRig(deployment, database, sinks, Mirror.first(plan.search()), plan.jar(), folder)) {
            judge = new Judge(rig, sinks, deployment.snapshot());
            take(plan.script().opening(), rig, done);
            judge.endRound();
            for (List<Step> round : plan.script().rounds()) {
                take(round, rig, done);
                Map<String, String> entries = judge.endRound();
                held.add(entries);
                out.printf(
                        Locale.ROOT,
                        "%4.0f s %-22s round %d of %d: %d keys, members and documents are right%n",
                        seconds(),
                        deployment,
                        held.size(),
                        plan.script().rounds().size(),
                        entries.size());
            }
            rig.terminate();
        } catch (IOException | RuntimeException e) {
            String failure = "%s, seed %d, round %d, logs in %s: %s"
                    .formatted(deployment, plan.seed(), held.size() + 1, folder, e.getMessage());
            failures.add(failure);
            out.printf("FAILED %s%nThe round's steps were:%n%s%n", failure, texts(done));
            if (!(e instanceof RunFailure)) {
                e.printStackTrace(out);
            }
        }
        return judge == null
                ? new Outcome(deployment, held, 0, 0, 0)
                : new Outcome(deployment, held, judge.judged(), judge.pagesKept(), judge.repairs());
    }

    private static void take(List<Step> steps, MirrorRig rig, List<Step> done) throws IOException {
        done.clear();
        for (Step step : steps) {
            done.add(step);
            step.action().on(rig);
        }
    }

    private static String texts(List<Step> steps) {
        return steps.stream().map(step -> "  " + step.text()).collect(joining("\n"));
    }

    /** Each equals its own database's SELECTs by now, so this finds where the databases have taken the SQL differently. */
    private void compare(List<Outcome> outcomes) {
        for (int i = 1; i < outcomes.size(); i++) {
            Outcome first = outcomes.get(0);
            Outcome other = outcomes.get(i);
            for (int round = 0;
                    round < Math.min(first.rounds().size(), other.rounds().size());
                    round++) {
                List<String> differences = Differences.between(
                        first.rounds().get(round), other.rounds().get(round), true);
                if (!differences.isEmpty()) {
                    failures.add("SAME_ON_EVERY_DATABASE: %s against %s, seed %d, round %d: %s"
                            .formatted(
                                    other.deployment(),
                                    first.deployment(),
                                    plan.seed(),
                                    round + 1,
                                    Differences.excerpt(differences)));
                    out.printf(
                            "The steps of round %d were:%n%s%n",
                            round + 1, texts(plan.script().rounds().get(round)));
                    break;
                }
            }
        }
    }

    private void report(List<Outcome> outcomes) {
        out.printf("%n| Event | Count |%n| --- | --- |%n");
        plan.script().counts().forEach((name, count) -> out.printf("| %s | %d |%n", name, count));
        out.printf(
                "%n| Deployment | Rounds passed | Keys found right | Cached rows found right | Repairs asked for |%n");
        out.printf("| --- | --- | --- | --- | --- |%n");
        for (Outcome outcome : outcomes) {
            out.printf(
                    "| %s | %d | %d | %d | %d |%n",
                    outcome.deployment(),
                    outcome.rounds().size(),
                    outcome.judged(),
                    outcome.pagesKept(),
                    outcome.repairs());
        }
        out.printf(
                Locale.ROOT,
                "%n%s: seed %d, %d events on each, in %.0f s%n",
                failures.isEmpty() ? "PASSED" : "FAILED",
                plan.seed(),
                events(),
                seconds());
        failures.forEach(out::println);
    }

    private int events() {
        return plan.script().counts().values().stream()
                .mapToInt(Integer::intValue)
                .sum();
    }

    private double seconds() {
        return (System.nanoTime() - startNs) / 1e9;
    }
}
