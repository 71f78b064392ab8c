package io.millrace.rules.ruleset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.write.RuleTimer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.agrona.concurrent.CachedNanoClock;
import org.junit.jupiter.api.Test;

class SuspensionsTest {
    private static final Duration LIMIT = Duration.ofSeconds(1);
    private final CachedNanoClock clock = new CachedNanoClock();
    private final Suspensions suspensions = new Suspensions("slow", clock);

    @Test
    void thePauseDoublesToItsLongestAndBeginsAnewAfterAQuietTime() {
        for (long seconds : new long[] {5, 10, 20, 40, 80, 160, 320, 600, 600}) {
            // Two threads that were in the rule at once make one suspension.
            end(overrun());
            end(overrun());
            assertEndsAfter(seconds);
        }
        assertThat(suspensions.count()).isEqualTo(9);
        clock.advance(Suspensions.LONGEST_PAUSE.toNanos());
        end(overrun());
        assertEndsAfter(5);
    }

    @Test
    void tooManyCallsThatNeverReturnKeepItSuspendedAlsoThroughAReload() {
        List<RuleTimer> calls = Stream.generate(this::overrun)
                .limit(Suspensions.MAX_STUCK_CALLS)
                .toList();
        clock.advance(Duration.ofDays(1).toNanos());
        assertThat(suspensions.current()).isNotNull();
        Suspensions reloaded = new Suspensions("slow", clock);
        reloaded.succeed(suspensions);
        assertThat(reloaded.current()).isNotNull();

        calls.forEach(SuspensionsTest::end);
        assertEndsAfter(1);
        assertThat(reloaded.current()).isNull();
    }

    /** A call on a thread that has ended, so that it does not compute. */
    private RuleTimer overrun() {
        RuleTimer call = new RuleTimer();
        CompletableFuture.runAsync(
                        () -> call.enter((limit, next) -> (change, writes) -> {}, null),
                        task -> new Thread(task).start())
                .join();
        call.takeOver(call.call(), LIMIT, new RuleTimer());
        suspensions.begin(Suspension.after("ruleTimeout", LIMIT, false), LIMIT, call);
        return call;
    }

    private static void end(RuleTimer call) {
        assertThatThrownBy(call::leave).isInstanceOf(RuleTimer.Abandoned.class);
    }

    private void assertEndsAfter(long seconds) {
        clock.advance(TimeUnit.SECONDS.toNanos(seconds) - 1);
        assertThat(suspensions.current()).isNotNull();
        clock.advance(1);
        assertThat(suspensions.current()).isNull();
    }
}
