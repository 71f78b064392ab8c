package io.millrace.engine.lane;

import io.millrace.engine.thread.Scheduler;
import io.millrace.engine.thread.Signal;
import io.millrace.engine.write.RuleTimer;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.concurrent.Agent;

/** A ring's rule threads. It replaces one that a rule keeps for too long. A thread of its own watches them. */
final class RuleThreadPool implements Agent {
    private final LaneContext lane;
    private final List<RuleThread> ruleThreads;
    private final RuleTimeout[] timeouts;
    private final Scheduler.Running[] threads;
    private final Signal signal = new Signal();
    private final Scheduler.Running watchdog;

    /** Starts the rule threads. */
    RuleThreadPool(LaneContext lane, List<RuleThread> ruleThreads) {
        this.lane = lane;
        this.ruleThreads = ruleThreads;
        Duration limit = lane.settings().ruleTimeout();
        timeouts =
                ruleThreads.stream().map(ruleThread -> new RuleTimeout(limit)).toArray(RuleTimeout[]::new);
        threads = ruleThreads.stream().map(this::start).toArray(Scheduler.Running[]::new);

        watchdog = lane.scheduler().start(this, () -> signal.await(intervalNs()), signal::raise, lane.onFailure());
    }

    private long intervalNs() {
        return RuleTimeout.intervalNs(lane.ruleSets()
                .newest(lane.id())
                .shortestTimeout(lane.settings().ruleTimeout()));
    }

    private Scheduler.Running start(RuleThread ruleThread) {
        return lane.scheduler().start(ruleThread, ruleThread::idle, ruleThread::halt, lane.onFailure());
    }

    @Override
    public String roleName() {
        return "watchdog-" + lane.id();
    }

    @Override
    public int doWork() {
        for (int i = 0; i < threads.length; i++) {
            RuleThread ruleThread = ruleThreads.get(i);
            long call = timeouts[i].overdueCall(ruleThread.watch(), lane.clock().nanoTime());
            if (call != RuleTimer.IDLE
                    && ruleThread.takeOver(call, lane.settings().ruleTimeout())) {
                timeouts[i] = new RuleTimeout(lane.settings().ruleTimeout());
                threads[i] = start(ruleThread);
            }
        }
        return 0;
    }

    /** Ends the threads, and waits for that long at most: one that a rule still keeps is left behind. */
    void stop(Duration limit) {
        long deadlineNs = lane.clock().nanoTime() + limit.toNanos();
        watchdog.stop();
        watchdog.join(limit);
        Stream.of(threads).forEach(Scheduler.Running::stop);
        Stream.of(threads)
                .forEach(thread ->
                        thread.join(Duration.ofNanos(deadlineNs - lane.clock().nanoTime())));
    }
}
