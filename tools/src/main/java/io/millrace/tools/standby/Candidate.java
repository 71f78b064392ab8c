package io.millrace.tools.standby;

import io.millrace.engine.error.Outage;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.pipeline.PipelineSettings;
import io.millrace.engine.standby.ReplicatedState;
import io.millrace.sinks.redis.LeaseKeys;
import io.millrace.sinks.redis.LeaseValue;
import io.millrace.sinks.redis.RedisSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An instance that wants the lease. It takes one whose holder has been silent while Redis has answered, by its own clock,
 * so an outage of Redis deposes nobody. The running thread owns it, apart from what it tells of the holder.
 */
public final class Candidate implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Candidate.class);
    private static final Duration POLL = Duration.ofMillis(200);
    /** A holder has stopped writing well before. */
    private static final Duration SILENCE = Lease.VALID.plusSeconds(2);
    /** A holder whose lease was flushed away a moment ago puts it back within this. */
    private static final Duration FIRST_GRACE = Lease.BEAT.multipliedBy(2);

    private static final long STATE_INTERVAL_NS = TimeUnit.SECONDS.toNanos(2);

    private final LeaseKeys keys;
    private final String pipeline;
    private final Path dataDir;
    private final Supplier<PipelineSettings> settings;
    private final Consumer<ReplicatedState> onState;
    private final String instance;
    private final String self = hostName() + ":" + ProcessHandle.current().pid();
    private final String token = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
    private final Outage outage;

    /** Null while Redis has not answered. */
    private @Nullable LeaseValue seen;
    /** The last that existed. */
    private volatile LeaseValue known = LeaseValue.NONE;
    /** Kept in case Redis loses it together with the holder. */
    private ReplicatedState replicated = ReplicatedState.NONE;

    private long seenSinceNs;
    private long stateDueNs = System.nanoTime();
    private long count;
    /** Whether all that it has met since the start of the process is the value that it sees. */
    private boolean fresh = true;

    private boolean announced;
    private volatile String problem = "";

    /**
     * For the {@code dataDir} with that id, which this process has locked. Does not connect.
     *
     * @param settings gives the newest
     * @param onState is shown what another instance has left, from time to time and before a takeover
     */
    public Candidate(
            RedisSettings redis,
            Supplier<PipelineSettings> settings,
            String instance,
            Consumer<ReplicatedState> onState) {
        pipeline = settings.get().name();
        dataDir = settings.get().dataDir();
        keys = new LeaseKeys(redis, pipeline);
        this.settings = settings;
        this.onState = onState;
        this.instance = instance;
        outage = new Outage(LOG, "the lease of pipeline " + pipeline);
    }

    /** Without a look-up, which can take seconds. */
    private static String hostName() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException notLinux) {
            try {
                return InetAddress.getLocalHost().getHostName();
            } catch (UnknownHostException e) {
                return "unknown";
            }
        }
    }

    /** {@code HOST:PID} of the instance that was last seen with the lease; empty if there is none. */
    public String active() {
        LeaseValue last = known;
        return last.released() ? "" : last.holder();
    }

    /** Why the lease cannot be read or taken; empty if it can. */
    public String problem() {
        return problem;
    }

    /** Waits for the lease, and makes the {@code dataDir} ready for it. Null if the latch opens first. */
    public @Nullable Lease await(CountDownLatch stop) throws InterruptedException {
        seen = null;
        announced = false;
        for (Duration pause = Duration.ZERO; !stop.await(pause.toNanos(), TimeUnit.NANOSECONDS); pause = POLL) {
            try {
                Lease lease = attempt();
                outage.end();
                problem = "";
                if (lease != null) {
                    return lease;
                }
            } catch (UnavailableException e) {
                seen = null;
                fresh = false;
                problem = String.valueOf(e.getMessage());
                outage.failed(problem);
            }
        }
        return null;
    }

    private @Nullable Lease attempt() {
        long askedNs = System.nanoTime();
        LeaseValue found = keys.lease();
        if (!found.equals(seen)) {
            fresh &= seen == null;
            seen = found;
            seenSinceNs = System.nanoTime();
            known = found.exists() ? found : known;
        }
        boolean free = Math.max(0, askedNs - seenSinceNs) >= patience(found).toNanos();
        if (free || askedNs - stateDueNs >= 0) {
            stateDueNs = askedNs + STATE_INTERVAL_NS;
            ReplicatedState stored = ReplicatedState.fromFields(keys.state(), keys.stateName());
            replicated = stored.epoch() >= replicated.epoch() ? stored : replicated;
            if (replicated.epoch() > ReplicatedState.epochOf(dataDir)) {
                onState.accept(replicated);
            }
        }
        if (free) {
            return take(found);
        }
        if (!announced && found.exists()) {
            announced = true;
            LOG.info("pipeline {} waits as a standby: {} is active", pipeline, found.holder());
        }
        return null;
    }

    /** For how long that value must stay the same. */
    private Duration patience(LeaseValue found) {
        if (!found.exists()) {
            return known.token().equals(token) ? Duration.ZERO : fresh ? FIRST_GRACE : SILENCE;
        }
        // An earlier process in this dataDir is dead, or this one would not have the lock.
        boolean own = found.token().equals(token) || (fresh && found.instance().equals(instance));
        return own || found.released() ? Duration.ZERO : SILENCE;
    }

    private @Nullable Lease take(LeaseValue found) {
        // It starts at the time, so that it also passes the epochs of a Redis that was emptied.
        long epoch = LongStream.of(
                        known.epoch(),
                        replicated.epoch(),
                        ReplicatedState.epochOf(dataDir),
                        Instant.now().getEpochSecond())
                .max()
                .orElseThrow();
        LeaseValue own = new LeaseValue(token, ++count, epoch + 1, false, instance, self);
        long sentNs = System.nanoTime();
        if (!keys.swap(found, own, Map.of(), false)) {
            return null;
        }
        known = own;
        fresh = false;
        Lease lease = new Lease(keys, settings.get(), own, sentNs, other -> known = other);
        try {
            if (replicated.settle(settings.get().names(), own.epoch())) {
                LOG.info("pipeline {} has the lease, and takes over from another instance", pipeline);
            } else {
                LOG.info("pipeline {} has the lease", pipeline);
            }
        } catch (RuntimeException e) {
            lease.close();
            throw e;
        }
        lease.settled();
        return lease;
    }

    @Override
    public void close() {
        keys.close();
    }
}
