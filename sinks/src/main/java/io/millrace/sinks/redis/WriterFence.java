package io.millrace.sinks.redis;

import io.millrace.engine.error.FencedException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/**
 * This process's claim to be a lane's writer. It only decides who gives way: comparing the stored value is what keeps
 * two writers from both committing. Instances that share a lease give one name as their instance,
 * so none watches another: the lease has already done that. One thread at a time owns it.
 */
final class WriterFence {
    /** A live writer changes its key about once a second. */
    private static final Duration SILENCE = Duration.ofSeconds(4);

    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Servers servers;
    private final String instance;
    private final String key;
    private final String token = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());

    /** It starts at the time, so that it also passes the epochs of a Redis that was emptied and is then restored. */
    private long epoch = Instant.now().getEpochSecond();

    private long count;
    private boolean held;
    private long storedNs;
    private String silentStamp = "";

    /** What the key should hold. Any thread may read it. */
    private volatile StoredProgress expected = StoredProgress.NOTHING;

    WriterFence(Servers servers, String instance, String key) {
        this.servers = servers;
        this.instance = instance;
        this.key = key;
    }

    /** A value that no writer has stored before. */
    StoredProgress next(Progress progress) {
        return StoredProgress.of(token, ++count, instance, epoch, progress);
    }

    StoredProgress expected() {
        return expected;
    }

    /** Has the function swap the key's value for one with that progress, and expects the new one if that is done. */
    Outcome replace(Progress progress, Function<CommitScript.Swap, Outcome> store) {
        CommitScript.Swap swap = new CommitScript.Swap(key, expected, next(progress));
        return settle(swap, store.apply(swap));
    }

    /**
     * Changes the key's stamp alone, which shows that this writer lives and has not been replaced.
     *
     * @param idle whether no write follows, so that it can wait while Redis is full
     */
    Outcome heartbeat(boolean idle) {
        int slot = Request.slotOf(key);
        CommitScript.Swap swap = new CommitScript.Swap(key, expected, next(expected.progress()));
        Object reply = servers.call(CommitScript.request(slot, List.of(), List.of(swap.guard()), ""));
        return idle && CommitScript.isFull(reply)
                ? Outcome.DONE
                : settle(swap, CommitScript.outcome(servers, slot, List.of(), reply));
    }

    private Outcome settle(CommitScript.Swap swap, Outcome outcome) {
        if (outcome instanceof Outcome.Done) {
            expected = swap.next();
            storedNs = System.nanoTime();
            held = true;
        }
        return outcome;
    }

    /** The probe of a lane that has stored nothing yet. It writes nothing either. */
    Outcome probeUnwritten() {
        return StoredProgress.read(servers, key).exists() ? Outcome.DIVERGED : Outcome.DONE;
    }

    /** Takes the missing key to have held that progress. */
    void assumeEvicted(Progress progress) {
        expected = StoredProgress.evicted(progress);
    }

    /** Reads the key, and from then on expects that value, unless this writer is fenced. */
    void acquire(boolean mayBeEvicted) {
        StoredProgress stored = mayBeEvicted ? readOnceRestored() : StoredProgress.read(servers, key);
        long changedNs = System.nanoTime();
        int changes = 0;
        while (mustWatch(stored) && System.nanoTime() - changedNs < SILENCE.toNanos()) {
            LockSupport.parkNanos(POLL_NS);
            StoredProgress now = StoredProgress.read(servers, key);
            if (!now.stamp().equals(stored.stamp())) {
                // One change may be the last commit of a dead writer, landing late.
                if (++changes > 1 && mustWatch(now)) {
                    throw fenced("is writing to", now);
                }
                stored = now;
                changedNs = System.nanoTime();
            }
        }
        if (stored.token().equals(token)) {
            held = true;
        } else {
            silentStamp = stored.stamp();
            epoch = Math.max(epoch, stored.epoch() + 1);
        }
        expected = stored;
    }

    /** A live writer puts an evicted key back. None can have taken over unless this one has been silent. */
    private StoredProgress readOnceRestored() {
        long startNs = System.nanoTime();
        boolean mayBeAnothers = !held || startNs - storedNs >= SILENCE.toNanos();
        StoredProgress stored = StoredProgress.read(servers, key);
        while (mayBeAnothers && !stored.exists() && System.nanoTime() - startNs < SILENCE.toNanos()) {
            LockSupport.parkNanos(POLL_NS);
            stored = StoredProgress.read(servers, key);
        }
        return stored;
    }

    private boolean mustWatch(StoredProgress stored) {
        if (!stored.exists() || stored.token().equals(token)) {
            return false;
        }
        if (held && stored.epoch() > epoch) {
            throw fenced("has taken over", stored);
        }
        return !stored.instance().equals(StoredProgress.encoded(instance))
                && !stored.stamp().equals(silentStamp);
    }

    private FencedException fenced(String what, StoredProgress other) {
        return new FencedException(("This Millrace is fenced: another one (instance %s, epoch %d) %s the Redis key %s."
                        + " Run only one of them, or give each pipeline its own name.")
                .formatted(other.instance(), other.epoch(), what, key));
    }
}
