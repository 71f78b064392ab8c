package io.millrace.perf.guarantees.rig;

import io.lettuce.core.RedisException;
import io.millrace.perf.guarantees.history.History.Sighting;
import io.millrace.perf.launch.Host;
import io.millrace.tools.servers.RedisServer;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps reading the value keys and the mirror's keys of the hot rows on a thread of its own. Any thread may call it. */
final class ValueWatch implements AutoCloseable {
    private static final int INTERVAL_MS = 8;

    private final Redis redis;
    private final RedisReader reader;
    private final Thread thread = new Thread(this::run, "value-watch");
    private final Queue<Sighting> sightings = new ConcurrentLinkedQueue<>();

    /** Odd while the key's server is being made to lose data. */
    private final AtomicIntegerArray eras = new AtomicIntegerArray(Table.HOT_IDS);

    private volatile boolean closed;
    private volatile @Nullable RuntimeException failure;

    ValueWatch(Redis redis, RedisReader reader) {
        this.redis = redis;
        this.reader = reader;
        thread.setDaemon(true);
        thread.start();
    }

    private void run() {
        for (int id = 0; !closed; id = (id + 1) % Table.HOT_IDS) {
            int era = eras.get(id);
            try {
                long stamp = reader.stamp(id);
                long mirrored = reader.mirroredStamp(id);
                if (era % 2 == 0 && era == eras.get(id)) {
                    sightings.add(new Sighting(RedisReader.valueKey(id), era, stamp));
                    sightings.add(new Sighting(RedisReader.mirrorKey(id), era, mirrored));
                }
                Host.hold(INTERVAL_MS);
            } catch (RedisException down) {
                Host.hold(10 * INTERVAL_MS);
            } catch (RuntimeException e) {
                failure = e;
                return;
            }
        }
    }

    /** Begins a new era for the keys of that server alone: the others must still not go back. */
    void excusing(RedisServer server, Runnable loss) {
        int[] ids = IntStream.range(0, Table.HOT_IDS)
                .filter(id -> redis.primaryOf(RedisReader.valueKey(id)).equals(server))
                .toArray();
        Arrays.stream(ids).forEach(eras::incrementAndGet);
        loss.run();
        Arrays.stream(ids).forEach(eras::incrementAndGet);
    }

    /** Throws if the watch has ended early, since what it did not see would pass. */
    List<Sighting> sightings() {
        RuntimeException cause = failure;
        if (cause != null) {
            throw new IllegalStateException("The watch of the value keys failed", cause);
        }
        return List.copyOf(sightings);
    }

    @Override
    public void close() {
        closed = true;
        Host.await("the watch to end", () -> !thread.isAlive());
    }
}
