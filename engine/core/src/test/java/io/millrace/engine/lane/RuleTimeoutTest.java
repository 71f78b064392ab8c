package io.millrace.engine.lane;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.write.RuleTimer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RuleTimeoutTest {
    @Test
    void aPauseOfTheWholeProcessIsNotChargedToAWaitingRule() throws InterruptedException {
        RuleTimer watch = new RuleTimer();
        CompletableFuture<Void> end = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            watch.enter((limit, next) -> (change, writes) -> {}, null);
            end.join();
        });
        thread.start();
        await().until(() -> watch.call() != RuleTimer.IDLE && thread.getState() == Thread.State.WAITING);
        RuleTimeout stopwatch = new RuleTimeout(Duration.ofSeconds(1));
        long intervalNs = RuleTimeout.intervalNs(Duration.ofSeconds(1));
        long afterPauseNs = TimeUnit.HOURS.toNanos(1);

        stopwatch.overdueCall(watch, 0);
        for (int look = 0; look < 19; look++) {
            assertThat(stopwatch.overdueCall(watch, afterPauseNs + look * intervalNs))
                    .isEqualTo(RuleTimer.IDLE);
        }
        assertThat(stopwatch.overdueCall(watch, afterPauseNs + 19 * intervalNs)).isEqualTo(watch.call());
        end.complete(null);
        thread.join();
    }
}
