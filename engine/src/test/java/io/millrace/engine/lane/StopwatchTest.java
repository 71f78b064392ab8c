package io.millrace.engine.lane;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.write.Watch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class StopwatchTest {
    @Test
    void aPauseOfTheWholeProcessIsNotChargedToAWaitingRule() throws InterruptedException {
        Watch watch = new Watch();
        CompletableFuture<Void> end = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            watch.enter((limit, next) -> (change, writes) -> {});
            end.join();
        });
        thread.start();
        await().until(() -> watch.call() != Watch.IDLE && thread.getState() == Thread.State.WAITING);
        Stopwatch stopwatch = new Stopwatch(Duration.ofSeconds(1));
        long intervalNs = Stopwatch.intervalNs(Duration.ofSeconds(1));
        long afterPauseNs = TimeUnit.HOURS.toNanos(1);

        stopwatch.overdueCall(watch, 0);
        for (int look = 0; look < 19; look++) {
            assertThat(stopwatch.overdueCall(watch, afterPauseNs + look * intervalNs))
                    .isEqualTo(Watch.IDLE);
        }
        assertThat(stopwatch.overdueCall(watch, afterPauseNs + 19 * intervalNs)).isEqualTo(watch.call());
        end.complete(null);
        thread.join();
    }
}
