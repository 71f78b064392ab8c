package io.millrace.perf.search;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.perf.index.Index;
import io.millrace.perf.launch.Host;
import io.millrace.tools.servers.DatabaseServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.HdrHistogram.Histogram;

/**
 * Single-row edits that are due at even intervals, whatever became of those before them, and how long each takes from its
 * due time into the index. A thread of its own commits them, and the main thread watches the index.
 */
final class Edits {
    static final int PER_SECOND = 50;

    private static final int POLL_MS = 5;
    private static final int OLDEST_WATCHED = 100;

    /** The index is asked less often as the oldest edit ages, which adds at most this part to a latency. */
    private static final int PARTS_OF_AGE = 50;

    private record Edit(long id, int number, long dueNs) {}

    private final DatabaseServer database;
    private final Index index;
    private final int rows;
    private final Random random = new Random(1);
    private final Queue<Edit> awaited = new ConcurrentLinkedQueue<>();
    private int lastNumber;
    private volatile boolean enough;

    /** The edits go to random rows of {@code bench.articles}, but never to the last. */
    Edits(DatabaseServer database, Index index, int rows) {
        this.database = database;
        this.index = index;
        this.rows = rows;
    }

    /** Edits from now until the condition holds, waits for them all, and gives their latencies in nanoseconds. */
    Histogram until(BooleanSupplier condition, Runnable check) {
        Histogram latencies = new Histogram(3);
        enough = false;
        long startNs = System.nanoTime();
        CompletableFuture<Void> committing =
                CompletableFuture.runAsync(() -> commit(startNs), task -> new Thread(task, "edits").start());
        try {
            while (!committing.isDone() || !awaited.isEmpty()) {
                check.run();
                if (!enough && condition.getAsBoolean()) {
                    enough = true;
                }
                watch(latencies);
            }
        } finally {
            enough = true;
        }
        committing.join();
        return latencies;
    }

    private void commit(long startNs) {
        try (MysqlConnection connection = database.connect()) {
            for (long dueNs = startNs; !enough; dueNs += TimeUnit.SECONDS.toNanos(1) / PER_SECOND) {
                while (dueNs - System.nanoTime() > 0) {
                    LockSupport.parkNanos(dueNs - System.nanoTime());
                }
                Edit edit = new Edit(1L + random.nextInt(rows - 1), ++lastNumber, dueNs);
                connection.query("UPDATE bench.articles SET edit = " + edit.number() + " WHERE id = " + edit.id());
                awaited.add(edit);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An edit that overtook a hundred others would be seen late, so this can only err against Millrace. */
    private void watch(Histogram latencies) {
        List<Edit> oldest = awaited.stream().limit(OLDEST_WATCHED).toList();
        if (oldest.isEmpty()) {
            Host.hold(POLL_MS);
            return;
        }
        List<JsonNode> documents = index.get(oldest.stream().map(Edit::id).toList());
        long nowNs = System.nanoTime();
        int before = (int) latencies.getTotalCount();
        for (int i = 0; i < oldest.size(); i++) {
            Edit edit = oldest.get(i);
            if (documents.get(i).path("edit").asInt() >= edit.number()) {
                latencies.recordValue(nowNs - edit.dueNs());
                awaited.remove(edit);
            }
        }
        if (latencies.getTotalCount() == before) {
            Host.hold(Math.max(
                    POLL_MS, TimeUnit.NANOSECONDS.toMillis(nowNs - oldest.get(0).dueNs()) / PARTS_OF_AGE));
        }
    }
}
