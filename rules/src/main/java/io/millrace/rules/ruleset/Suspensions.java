package io.millrace.rules.ruleset;

import io.millrace.engine.write.RuleTimer;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Suspends one rule, and lets it run again after a pause that doubles each time. Any thread may call it. */
final class Suspensions {
    static final Duration FIRST_PAUSE = Duration.ofSeconds(5);
    /** A rule that has run for this long since its last pause begins with the first again. */
    static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

    /** Java cannot end a thread. While this many calls have not returned, the rule is given no more. */
    static final int MAX_STUCK_CALLS = 16;
    /** Each of these takes a core from the other rules. */
    private static final int MAX_COMPUTING_CALLS = 3;

    private static final long RECHECK_NS = TimeUnit.SECONDS.toNanos(1);
    private static final Logger LOG = LoggerFactory.getLogger(Suspensions.class);

    private final String rule;
    private final NanoClock clock;
    private final List<RuleTimer> stuck = new ArrayList<>();
    private volatile @Nullable Suspension current;
    private volatile long untilNs;
    private long pauseNs;
    private long count;
    private boolean overdue;

    Suspensions(String rule, NanoClock clock) {
        this.rule = rule;
        this.clock = clock;
    }

    /** Null while the rule may run. */
    @Nullable
    Suspension current() {
        Suspension known = current;
        return known == null || clock.nanoTime() - untilNs < 0 ? known : endIfDue();
    }

    private synchronized @Nullable Suspension endIfDue() {
        long nowNs = clock.nanoTime();
        if (current == null || nowNs - untilNs < 0) {
            return current;
        }
        if (hasTooManyStuck()) {
            if (!overdue) {
                LOG.error(
                        "rule {} stays suspended until some of its {} unfinished calls return. Have its code heed interrupts, and reload.",
                        rule,
                        stuck.size());
            }
            overdue = true;
            untilNs = nowNs + RECHECK_NS;
        } else {
            LOG.info("rule {} runs again after its suspension", rule);
            overdue = false;
            current = null;
        }
        return current;
    }

    private boolean hasTooManyStuck() {
        stuck.removeIf(RuleTimer::hasReturned);
        return stuck.size() >= MAX_STUCK_CALLS
                || stuck.stream().filter(Suspensions::isComputing).count() >= MAX_COMPUTING_CALLS;
    }

    private static boolean isComputing(RuleTimer call) {
        ThreadInfo info =
                ManagementFactory.getThreadMXBean().getThreadInfo(call.thread().getId());
        return info != null && info.getThreadState() == Thread.State.RUNNABLE && !info.isInNative();
    }

    /** Notes that the timer's call has passed that limit. Other threads may have been in the rule at the same time. */
    synchronized void begin(Suspension suspension, Duration limit, RuleTimer call) {
        stuck.add(call);
        if (current == null) {
            long nowNs = clock.nanoTime();
            boolean again = count > 0 && nowNs - untilNs < LONGEST_PAUSE.toNanos();
            // Each attempt may hold the lane up for the whole limit.
            long leastNs = Math.max(FIRST_PAUSE.toNanos(), 2 * limit.toNanos());
            pauseNs = Math.max(leastNs, again ? Math.min(LONGEST_PAUSE.toNanos(), 2 * pauseNs) : 0);
            untilNs = nowNs + pauseNs;
            count++;
            LOG.error(
                    "rule {}: {} The pause is {} s.",
                    rule,
                    suspension.reason(),
                    TimeUnit.NANOSECONDS.toSeconds(pauseNs));
        }
        if (current == null || suspension.ofCondition()) {
            current = suspension;
        }
    }

    /** Takes on the unfinished calls of the same code from before a reload, so that reloads add no threads without bound. */
    synchronized void succeed(Suspensions earlier) {
        synchronized (earlier) {
            stuck.addAll(earlier.stuck);
        }
        if (hasTooManyStuck()) {
            untilNs = clock.nanoTime();
            current = earlier.current;
        }
    }

    synchronized boolean hasStuckCalls() {
        stuck.removeIf(RuleTimer::hasReturned);
        return !stuck.isEmpty();
    }

    /** How often the rule has been suspended. */
    synchronized long count() {
        return count;
    }
}
