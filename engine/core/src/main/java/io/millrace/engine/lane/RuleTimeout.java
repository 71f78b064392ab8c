package io.millrace.engine.lane;

import io.millrace.engine.write.RuleTimer;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Measures how long a watched call takes by its own fault. A computing thread is charged its processor time, so a busy
 * machine blames nobody. A waiting one is charged the time that the looking thread has seen pass, so neither does a
 * pause of the whole process. The looking thread owns it.
 */
final class RuleTimeout {
    private static final int LOOKS_PER_LIMIT = 20;
    private static final long MAX_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A thread that waits for a class to initialize seems to compute, and uses no time. Even that must end. */
    private static final int STARVATION_FACTOR = 100;

    private final Duration usualLimit;
    private long call = RuleTimer.IDLE;
    private long chargedNs;
    private long lookedNs;
    private long computingThread;
    private long processorNs;

    /** With the limit for rules that have none of their own. */
    RuleTimeout(Duration usualLimit) {
        this.usualLimit = usualLimit;
    }

    /** How often to look. */
    static long intervalNs(Duration limit) {
        return Math.min(MAX_INTERVAL_NS, limit.toNanos() / LOOKS_PER_LIMIT);
    }

    /** The call that has passed the limit, or {@link RuleTimer#IDLE}. */
    long overdueCall(RuleTimer watch, long nowNs) {
        long current = watch.call();
        long gapNs = nowNs - lookedNs;
        lookedNs = nowNs;
        if (current != call || current == RuleTimer.IDLE) {
            call = current;
            chargedNs = 0;
            computingThread = 0;
            return RuleTimer.IDLE;
        }
        Duration limit = watch.limit(usualLimit);
        long intervalNs = intervalNs(limit);
        chargedNs += charge(watch.thread(), gapNs > 2 * intervalNs ? intervalNs : gapNs);
        return chargedNs >= limit.toNanos() ? call : RuleTimer.IDLE;
    }

    private long charge(Thread thread, long seenNs) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        ThreadInfo info = threads.getThreadInfo(thread.getId());
        if (info != null && info.getLockOwnerId() >= 0) {
            info = threads.getThreadInfo(info.getLockOwnerId());
        }
        boolean computing = info != null && info.getThreadState() == Thread.State.RUNNABLE && !info.isInNative();
        long id = info == null ? 0 : info.getThreadId();
        long usedNs = id != 0 && threads.isThreadCpuTimeSupported() ? threads.getThreadCpuTime(id) : -1;
        long moreNs = id == computingThread ? usedNs - processorNs : 0;
        computingThread = id;
        processorNs = usedNs;
        return computing && usedNs >= 0 ? Math.max(moreNs, seenNs / STARVATION_FACTOR) : seenNs;
    }
}
