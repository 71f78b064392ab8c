package io.millrace.engine.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReconcilePoolTest {
    private final ReconcilePool pool = new ReconcilePool(1);
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    private class Endless implements ReconcilePool.Task {
        final CompletableFuture<Void> stepped = new CompletableFuture<>();
        final CompletableFuture<Void> stopped = new CompletableFuture<>();
        volatile boolean due = true;
        boolean closed;

        @Override
        public boolean isDue(long nowNs, long delayNs) {
            return due;
        }

        @Override
        public boolean doWork() {
            threads.add(Thread.currentThread());
            stepped.complete(null);
            return true;
        }

        @Override
        public void stop() {
            stopped.complete(null);
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    @Test
    void busyStagesTakeTurnsBesideOneThatBlocksAndAnIdleOneIsLeftAlone() {
        Endless blocked = new Endless() {
            @Override
            public boolean doWork() {
                stopped.join();
                return false;
            }
        };
        Endless idle = new Endless();
        idle.due = false;
        List<Endless> busy = Stream.generate(Endless::new).limit(10).toList();
        List<Endless> all =
                Stream.concat(Stream.of(blocked, idle), busy.stream()).toList();
        all.forEach(pool::add);

        busy.forEach(stage -> assertThat(stage.stepped).succeedsWithin(Duration.ofSeconds(30)));
        assertThat(pool.stop()).isTrue();
        assertThat(threads).hasSizeLessThan(5);
        assertThat(idle.stepped).isNotDone();
        assertThat(all).allMatch(stage -> stage.closed);
    }
}
