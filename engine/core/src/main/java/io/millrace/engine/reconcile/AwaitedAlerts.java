package io.millrace.engine.reconcile;

import io.millrace.engine.position.Progress;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongPredicate;
import java.util.function.Supplier;

/** Those who wait for a reconciliation's alerts up to some time. Any thread may {@link #add}; its stage owns the rest. */
final class AwaitedAlerts {
    private static final class Request {
        final long micros;
        final CompletableFuture<Progress> journalled = new CompletableFuture<>();
        boolean committed;

        Request(long micros) {
            this.micros = micros;
        }
    }

    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();

    /** The caller cancels the future if it gives up. */
    CompletableFuture<Progress> add(long micros) {
        requests.removeIf(request -> request.journalled.isDone());
        Request request = new Request(micros);
        requests.add(request);
        return request.journalled;
    }

    boolean isEmpty() {
        return requests.isEmpty();
    }

    /** Whether any waits for one of those times. */
    boolean anyOf(LongPredicate times) {
        return requests.stream().anyMatch(request -> times.test(request.micros));
    }

    /** Notes that the alerts up to those times are committed. */
    void committed(LongPredicate times) {
        requests.forEach(request -> request.committed |= times.test(request.micros));
    }

    /** Notes that all committed alerts are in their journal, which ends there, or are held back. */
    void journalled(Supplier<Progress> end) {
        requests.stream()
                .filter(request -> request.committed)
                .forEach(request -> request.journalled.complete(end.get()));
        requests.removeIf(request -> request.journalled.isDone());
    }
}
