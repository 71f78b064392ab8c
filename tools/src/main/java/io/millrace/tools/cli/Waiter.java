package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.pipeline.DeliveryBarrier;
import io.millrace.engine.resync.KeySearch;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.thread.Futures;
import io.millrace.tools.runtime.Runner;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Waits, in the running pipeline's process, on behalf of one command. The request's thread owns it. */
final class Waiter {
    private static final int MAX_NAMED = 10;
    private static final long MAX_POLL_MS = 50;
    private static final long HEARTBEAT_NS = TimeUnit.SECONDS.toNanos(1);

    /** It is sent only to learn whether the command is still there, since requests have few threads. */
    static final String HEARTBEAT = "";

    private final Runner runner;
    private final ControlReply reply;
    private final long startNs = System.nanoTime();
    private final long limitNs;
    private long heartbeatNs = startNs;
    private DeliveryBarrier.@Nullable Source run;
    private @Nullable DeliveryBarrier barrier;

    Waiter(Runner runner, ControlReply reply, Duration limit) {
        this.runner = runner;
        this.reply = reply;
        limitNs = limit.toNanos();
    }

    /** Has edited files read now, without their usual rest, and warns if they are refused. */
    void awaitReload() throws InterruptedException {
        CompletableFuture<Void> reload =
                CompletableFuture.runAsync(runner.reloader()::catchUp, task -> Daemons.start("wait-reload", task));
        await(() -> reload.isDone() ? List.of() : List.of("the reload of the edited rules"));
        Futures.join(reload);
        runner.reloader().loaded().notices().forEach(reply::err);
    }

    /** Returns once the sinks have all that is committed now, or sooner if that is enough. */
    void awaitDelivery(BooleanSupplier enough) throws InterruptedException {
        awaitBarrier(source -> source.newBarrier(sink -> true), enough);
    }

    /** Returns once the sinks have all that is committed now, and the alerts that are due. */
    void awaitDeliveryWithAlerts() throws InterruptedException {
        awaitBarrier(DeliveryBarrier.Source::newBarrierWithAlerts, () -> false);
    }

    private void awaitBarrier(Function<DeliveryBarrier.Source, DeliveryBarrier> newBarrier, BooleanSupplier enough)
            throws InterruptedException {
        try {
            await(() -> enough.getAsBoolean() ? List.of() : pendingDelivery(newBarrier));
        } finally {
            CloseHelper.close(barrier);
            barrier = null;
            run = null;
        }
    }

    /** A pipeline starts again after some faults, and after a takeover. Each run gets a barrier of its own. */
    private List<String> pendingDelivery(Function<DeliveryBarrier.Source, DeliveryBarrier> newBarrier) {
        DeliveryBarrier.Source current;
        try {
            current = runner.pipeline().barriers();
        } catch (MillraceException standby) {
            return List.of("the lease: " + standby.getMessage());
        }
        if (current == null) {
            return List.of("the pipeline, which is starting");
        }
        if (barrier == null || !current.equals(run)) {
            CloseHelper.close(barrier);
            run = current;
            barrier = newBarrier.apply(current);
        }
        List<String> pending = barrier.pending();
        return pending.isEmpty() ? pendingSearches() : pending;
    }

    private List<String> pendingSearches() {
        try {
            return runner.pipeline().resyncs().searches().stream()
                    .filter(KeySearch::isDue)
                    .map(search -> "the search for keys of rule %s whose rows are gone".formatted(search.rule()))
                    .toList();
        } catch (MillraceException e) {
            return List.of("the row index: " + e.getMessage());
        }
    }

    private void await(Supplier<List<String>> awaited) throws InterruptedException {
        for (List<String> pending = awaited.get(); !pending.isEmpty(); pending = awaited.get()) {
            long nowNs = System.nanoTime();
            if (nowNs - startNs >= limitNs) {
                throw timedOut(pending);
            }
            if (nowNs - heartbeatNs >= HEARTBEAT_NS) {
                heartbeatNs = nowNs;
                reply.err(HEARTBEAT);
            }
            Thread.sleep(Math.min(MAX_POLL_MS, 1 + TimeUnit.NANOSECONDS.toMillis(nowNs - startNs) / 16));
        }
    }

    private static MillraceException timedOut(List<String> pending) {
        String rest = pending.size() > MAX_NAMED ? "\nAnd for " + (pending.size() - MAX_NAMED) + " more." : "";
        return new MillraceException(pending.stream()
                .limit(MAX_NAMED)
                .map(what -> "for " + what + (what.endsWith(".") ? "" : "."))
                .collect(Collectors.joining("\nAnd ", "Timed out while waiting ", rest)));
    }

    /** The command's end, which prints all but the heartbeats. */
    static final class Terminal implements ControlReply {
        @Override
        public void out(String line) {
            System.out.println(line);
        }

        @Override
        public void err(String line) {
            if (!line.equals(HEARTBEAT)) {
                Failures.print(line);
            }
        }
    }
}
