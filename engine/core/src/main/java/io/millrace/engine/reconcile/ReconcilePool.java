package io.millrace.engine.reconcile;

import io.millrace.engine.thread.Daemons;
import io.millrace.engine.thread.Signal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;

/**
 * Runs all of a pipeline's reconciliations on about as many threads as there are cores, and wakes only those that have
 * something to do. One that blocks, as in a Java check or on a full disk, keeps its thread, and the others get another.
 * Any thread may call it.
 */
public final class ReconcilePool {
    /** No window needs a change sooner, so the binlog readers need not wake it for each. */
    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(20);
    /** After this, a busy stage goes to the end of the queue. */
    private static final long TURN_NS = TimeUnit.MILLISECONDS.toNanos(20);
    /** A turn that has lasted this long no longer counts against the number of threads. */
    private static final long BLOCKED_NS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Each member lengthens the time for which a quiet one may leave its journals unread, so their cost stays level. */
    private static final long DELAY_NS_PER_MEMBER = TimeUnit.MILLISECONDS.toNanos(5);

    private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

    private final int threads;
    private final List<Member> members = new CopyOnWriteArrayList<>();
    private final ThreadPoolExecutor workers;
    private final Signal signal = new Signal();
    private volatile boolean stopping;

    /** What it runs. One thread at a time calls it, but not always the same. */
    interface Task {
        /**
         * Whether it may have work. It is asked often, so it must be cheap.
         *
         * @param delayNs how long it should let new entries wait, if its own tables are quiet
         */
        boolean isDue(long nowNs, long delayNs);

        /** Does a bounded amount of work, and tells whether there may be more at once. It throws nothing. */
        boolean doWork();

        /** Ends any wait of its own. Any thread may call it. */
        void stop();

        void close();
    }

    public ReconcilePool() {
        this(Math.max(2, Runtime.getRuntime().availableProcessors()));
    }

    ReconcilePool(int threads) {
        this.threads = threads;
        workers = new ThreadPoolExecutor(
                threads,
                threads,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                Daemons.named("reconcile"),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    synchronized void add(Task stage) {
        members.add(new Member(stage));
        if (members.size() == 1) {
            Daemons.start("reconcile-poll", this::poll);
        }
    }

    /** Has it look for due stages at once. */
    public void wake() {
        signal.raise();
    }

    private void poll() {
        while (!stopping) {
            long nowNs = System.nanoTime();
            long delayNs = DELAY_NS_PER_MEMBER * members.size();
            int blocked = 0;
            for (Member member : members) {
                if (member.queued) {
                    blocked += member.running && nowNs - member.turnNs >= BLOCKED_NS ? 1 : 0;
                } else if (member.stage.isDue(nowNs, delayNs)) {
                    member.queued = true;
                    workers.execute(member);
                }
            }
            resize(threads + blocked);
            signal.await(POLL_NS);
        }
    }

    /** The maximum moves too, since only that ends a thread that keeps finding work. */
    private void resize(int size) {
        if (size > workers.getCorePoolSize()) {
            workers.setMaximumPoolSize(size);
            workers.setCorePoolSize(size);
        } else if (size < workers.getCorePoolSize()) {
            workers.setCorePoolSize(size);
            workers.setMaximumPoolSize(size);
        }
    }

    /** Ends and closes every stage, and tells whether they have all let go of the journals. */
    public boolean stop() {
        stopping = true;
        signal.raise();
        members.forEach(member -> member.stage.stop());
        workers.shutdown();
        try {
            workers.awaitTermination(STOP_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        List<Member> ended = members.stream().filter(member -> !member.running).toList();
        CloseHelper.closeAll(
                ended.stream().<AutoCloseable>map(member -> member.stage::close).toList());
        return ended.size() == members.size();
    }

    private final class Member implements Runnable {
        private final Task stage;
        /** While it is set the workers have the stage, and otherwise the polling thread. */
        private volatile boolean queued;

        private volatile boolean running;
        private volatile long turnNs;

        Member(Task stage) {
            this.stage = stage;
        }

        @Override
        public void run() {
            turnNs = System.nanoTime();
            running = true;
            boolean more = true;
            while (more && !stopping && System.nanoTime() - turnNs < TURN_NS) {
                more = stage.doWork();
            }
            running = false;
            if (more) {
                workers.execute(this);
            } else {
                queued = false;
            }
        }
    }
}
