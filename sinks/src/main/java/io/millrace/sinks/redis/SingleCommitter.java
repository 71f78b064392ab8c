package io.millrace.sinks.redis;

import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.util.List;

/** Commits to one primary, under one progress key. One thread at a time owns it. */
final class SingleCommitter implements ProgressStore {
    private final WriterFence fence;
    private final Transactions transactions;
    private final EvictionWatch watch;

    SingleCommitter(SingleServer server, OwnKeys keys, String instance, EvictionWatch watch) {
        this.watch = watch;
        fence = new WriterFence(server, instance, keys.progress());
        transactions = new Transactions(server, fence::next);
    }

    @Override
    public Progress open(EvictedProgress evicted) {
        transactions.reverseFailed();
        fence.acquire(watch.hasEvicted());
        if (!fence.expected().exists() && !evicted.stored().equals(Progress.NONE) && evicted.claim(0)) {
            fence.assumeEvicted(evicted.stored());
        }
        return resumePoint();
    }

    @Override
    public Outcome commit(List<Write> writes, Progress progress) {
        return hidesFlush()
                ? Outcome.DIVERGED
                : fence.replace(progress, swap -> transactions.commit(writes, List.of(swap)));
    }

    /** A key that is expected to be missing would not show one. */
    private boolean hidesFlush() {
        return fence.expected().isEvicted() && !watch.confirms(List.of(0));
    }

    @Override
    public Outcome amend(List<Write> writes) {
        return commit(writes, resumePoint());
    }

    @Override
    public boolean hasTaken(Write write) {
        return write.change().isTakenBy(resumePoint());
    }

    @Override
    public Outcome probe() {
        if (fence.expected().isEvicted()) {
            return hidesFlush() ? Outcome.DIVERGED : fence.heartbeat(true);
        }
        return fence.expected().exists() ? fence.heartbeat(true) : fence.probeUnwritten();
    }

    @Override
    public Progress resumePoint() {
        return fence.expected().progress();
    }
}
