package io.millrace.tools.config;

import io.millrace.engine.thread.Daemons;
import io.millrace.rules.api.Check;
import io.millrace.rules.code.CodeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one file's Java checks, on a thread that can be left behind, so that a constructor which hangs holds up no other
 * file. The loading thread owns it.
 */
final class CheckInstances {
    private static final class Instance implements Supplier<Check> {
        final Section section;
        final String what;
        final FutureTask<Check> making;

        /** Until it is made, a stand-in that lets the entry's expressions be checked. */
        volatile Check check = change -> false;

        Instance(Section section, String what, Supplier<Check> maker) {
            this.section = section;
            this.what = what;
            making = new FutureTask<>(maker::get);
        }

        @Override
        public Check get() {
            return check;
        }
    }

    private final List<Instance> instances = new ArrayList<>();
    private long startNs;

    /** What gives the one instance, after {@link #await}. Each problem begins with {@code what}. */
    Supplier<Check> add(Section section, String what, Supplier<Check> maker) {
        Instance instance = new Instance(section, what, maker);
        instances.add(instance);
        return instance;
    }

    void start() {
        startNs = System.nanoTime();
        if (!instances.isEmpty()) {
            Daemons.start("check-constructor", () -> instances.forEach(instance -> instance.making.run()));
        }
    }

    /** Reports each constructor that fails, and the first that has not returned so long after the start. */
    void await(@Nullable Duration limit) {
        for (Instance instance : instances) {
            try {
                instance.check = limit == null
                        ? instance.making.get()
                        : instance.making.get(limit.toNanos() - (System.nanoTime() - startNs), TimeUnit.NANOSECONDS);
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof CodeException failure)) {
                    throw new IllegalStateException(e);
                }
                failure.problems().forEach(problem -> instance.section.problem("java", instance.what + problem));
            } catch (TimeoutException e) {
                instance.section.problem(
                        "java",
                        instance.what + "Its constructor did not return in time. Take the slow work out of it, or give"
                                + " a rule of this file a longer timeout.");
                return;
            } catch (InterruptedException e) {
                abandon();
                Thread.currentThread().interrupt();
                throw new ConfigException(List.of(instance.section.place("java") + ": The loading was interrupted."));
            }
        }
    }

    /** Whether a constructor has still not returned. */
    boolean hangs() {
        return instances.stream().anyMatch(instance -> !instance.making.isDone());
    }

    /** Interrupts a constructor that still runs, and starts no other. */
    void abandon() {
        for (int i = instances.size() - 1; i >= 0; i--) {
            instances.get(i).making.cancel(true);
        }
    }
}
