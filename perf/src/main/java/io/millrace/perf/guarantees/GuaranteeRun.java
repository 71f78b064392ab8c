package io.millrace.perf.guarantees;

import io.millrace.perf.guarantees.faults.Fault;
import io.millrace.perf.guarantees.history.Checker;
import io.millrace.perf.guarantees.rig.Rig;
import io.millrace.perf.guarantees.rig.Servers;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.RunFailure;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** One run of the kit. Each track has a thread of its own; the tally is guarded by this object. */
final class GuaranteeRun {
    /**
     * What to run.
     *
     * @param folder where rounds keep their files; those of a round that passed are deleted
     * @param changes at least this many are committed, and checked one by one
     */
    record Plan(
            Path jar,
            Path folder,
            long seed,
            int faults,
            long changes,
            List<Track> tracks,
            List<Fault> kinds,
            List<? extends Checker> checkers) {}

    /** The faults that fired by kind, the changes and documents of the rounds that passed, and what went wrong. */
    record Result(Map<String, Integer> fired, long changes, long documents, List<String> failures) {}

    private static final Duration PROMISED_TAKEOVER = Duration.ofSeconds(15);

    private final Plan plan;
    private final PrintStream out;
    private final long startNs = System.nanoTime();
    private final Map<String, Integer> fired = new LinkedHashMap<>();
    private final List<String> failures = new CopyOnWriteArrayList<>();
    private final List<Duration> takeovers = new CopyOnWriteArrayList<>();
    private final AtomicLong changes = new AtomicLong();
    private final AtomicLong documents = new AtomicLong();

    private GuaranteeRun(Plan plan, PrintStream out) {
        this.plan = plan;
        this.out = out;
        plan.kinds().forEach(kind -> fired.put(kind.name(), 0));
    }

    static Result run(Plan plan, PrintStream out) {
        return new GuaranteeRun(plan, out).run();
    }

    private Result run() {
        out.printf(
                "seed %d: %d faults, %d changes, on %s%n", plan.seed(), plan.faults(), plan.changes(), plan.tracks());
        Random random = new Random(plan.seed());
        List<CompletableFuture<Void>> running = new ArrayList<>();
        Schedule.deal(plan.tracks(), plan.kinds(), plan.faults(), random).forEach((track, rounds) -> {
            Random own = new Random(random.nextLong());
            running.add(CompletableFuture.runAsync(
                    () -> runTrack(track, rounds, own), task -> new Thread(task, track.toString()).start()));
        });
        running.forEach(CompletableFuture::join);
        return report();
    }

    /** A failure ends its own track alone, so that one run can show several. */
    private void runTrack(Track track, List<List<Fault>> rounds, Random random) {
        Path folder = plan.folder();
        try (Servers servers = new Servers(track.flavor(), track.topology())) {
            for (int i = 0; i < rounds.size(); i++) {
                folder = plan.folder().resolve(track + "-round-" + (i + 1));
                try (Rig rig = new Rig(plan.jar(), folder, servers, plan.checkers(), random.nextLong())) {
                    runRound(track, rig, rounds.get(i), random);
                }
                Host.delete(folder);
            }
        } catch (IOException | RuntimeException e) {
            String failure = "%s, seed %d, logs in %s: %s".formatted(track, plan.seed(), folder, e.getMessage());
            failures.add(failure);
            out.println("FAILED " + failure);
            if (!(e instanceof RunFailure)) {
                e.printStackTrace(out);
            }
        }
    }

    private void runRound(Track track, Rig rig, List<Fault> faults, Random random) throws IOException {
        rig.start();
        for (Fault fault : faults) {
            try {
                strike(track, rig, fault, new Random(random.nextLong()));
            } catch (RuntimeException e) {
                out.println(track + " failed in '" + fault.name() + "': " + e.getMessage());
                if (e instanceof RunFailure) {
                    rig.judge(false); // A breach says more than the wait that it made fail.
                }
                throw e;
            }
        }
        takeovers.addAll(rig.takeovers());
        documents.addAndGet(rig.finish());
        changes.addAndGet(rig.workload().listed());
    }

    /** Changes flow before the fault, are committed during it, and must all arrive after it. */
    private void strike(Track track, Rig rig, Fault fault, Random random) throws IOException {
        rig.workload().order((plan.changes() + plan.faults() - 1) / plan.faults());
        rig.awaitDeliveries();
        Host.hold(random.nextInt(200));
        long struckNs = System.nanoTime();
        long before = rig.workload().listed();
        String proof = fault.strike().on(rig, random);
        if (fault.reach() == Fault.Reach.SHORTENS_JOURNAL) {
            rig.noteHistoryLost();
        }
        rig.awaitRecovery();
        synchronized (this) {
            fired.merge(fault.name(), 1, Integer::sum);
            out.printf(
                    Locale.ROOT,
                    "%4.0f s %4d/%d %-20s %-25s %4.1f s, %6d changes meanwhile: %s%n",
                    secondsSince(startNs),
                    firedCount(),
                    plan.faults(),
                    track,
                    fault.name(),
                    secondsSince(struckNs),
                    rig.workload().listed() - before,
                    proof);
        }
    }

    private synchronized int firedCount() {
        return fired.values().stream().mapToInt(Integer::intValue).sum();
    }

    private static double secondsSince(long ns) {
        return (System.nanoTime() - ns) / 1e9;
    }

    private synchronized Result report() {
        out.printf("%n| Fault | Fired |%n| --- | --- |%n");
        fired.forEach((name, count) -> out.printf("| %s | %d |%n", name, count));
        if (!takeovers.isEmpty()) {
            Duration longest = Collections.max(takeovers);
            out.printf(
                    Locale.ROOT,
                    "%nThe longest of %d takeovers took %.1f s.%n",
                    takeovers.size(),
                    longest.toMillis() / 1e3);
            if (longest.compareTo(PROMISED_TAKEOVER) > 0) {
                failures.add("A takeover took more than " + PROMISED_TAKEOVER.toSeconds() + " s.");
            }
        }
        out.printf(
                Locale.ROOT,
                "%n%s: seed %d, %d faults, %d changes judged by %s, %d documents equal to their join, in %.0f s%n",
                failures.isEmpty() ? "PASSED" : "FAILED",
                plan.seed(),
                firedCount(),
                changes.get(),
                plan.checkers(),
                documents.get(),
                secondsSince(startNs));
        failures.forEach(out::println);
        return new Result(Map.copyOf(fired), changes.get(), documents.get(), List.copyOf(failures));
    }
}
