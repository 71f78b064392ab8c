package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;

/**
 * Each source's tasks, in queues. Beside those named here, each {@link Edition} that is no longer in force has a queue, by
 * its id, for the keys that it leaves. Whoever holds the index's lock owns it.
 */
final class TaskQueues {
    static final int READY = 0;

    /** Those that wait until the lanes have made a removal. */
    static final int RECLAIMS = -1;

    /** Those whose row could not be read, or not for certain, and that are tried again a little later. */
    static final int BLOCKED = -2;

    /** Those whose page waits in the journal for a sink that is down. They are ready again when the index is next opened. */
    static final int OWED = -3;

    private static final int MAX_BYTES_AT_ONCE = 1 << 20;

    /**
     * A task in its queue.
     *
     * @param number rises with each task, in whichever queue
     * @param key that of its row, or only {@link RowNames#prefix} of its table
     * @param sinceMs when it first became due
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Queued(long number, byte[] key, long sinceMs, Task task) {}

    private final IndexFile file;
    private final Layouts layouts;
    private final Clock clock;
    private final InsertBatch added;

    TaskQueues(IndexFile file, Layouts layouts, Clock clock) {
        this.file = file;
        this.layouts = layouts;
        this.clock = clock;
        added = new InsertBatch(file, "INSERT INTO tasks (source, queue, key, body)", 4);
    }

    void add(String source, int queue, byte[] key, Task task) {
        add(source, queue, new Queued(0, key, clock.millis(), task));
    }

    /** Adds it anew, at the end. */
    void add(String source, int queue, Queued task) {
        added.add(source, queue, task.key, body(task.sinceMs, task.task));
    }

    /** Adds the task for each row that has the link, and tells whether there is any. */
    boolean addForLinked(String source, long link, Task task) {
        flush();
        return 0
                < file.update(
                        "INSERT INTO tasks (source, queue, key, body) SELECT ?, ?, key, ? FROM links WHERE link = ?",
                        source,
                        READY,
                        body(clock.millis(), task),
                        link);
    }

    /** Comes before a commit. */
    void flush() {
        added.flush();
    }

    private byte[] body(long sinceMs, Task task) {
        ByteWriter out = new ByteWriter(64).putLong(sinceMs);
        task.write(layouts, out);
        return out.toArray();
    }

    /** Up to that many, and fewer if they are large. */
    List<Queued> after(String source, int queue, long number, int limit) {
        flush();
        List<Queued> tasks = new ArrayList<>();
        long[] bytes = {0};
        file.query(
                "SELECT number, key, body FROM tasks WHERE source = ? AND queue = ? AND number > ? ORDER BY number LIMIT ?",
                row -> {
                    ByteReader in = new ByteReader().wrap(row.getBytes(3));
                    bytes[0] += in.remaining();
                    tasks.add(new Queued(row.getLong(1), row.getBytes(2), in.i64(), Task.read(layouts, in)));
                    return bytes[0] < MAX_BYTES_AT_ONCE;
                },
                source,
                queue,
                number,
                limit);
        return tasks;
    }

    /** How many follow that one, up to the limit. */
    long countAfter(String source, int queue, long number, int limit) {
        flush();
        return file.number(
                "SELECT COUNT(*) FROM (SELECT 1 FROM tasks WHERE source = ? AND queue = ? AND number > ? LIMIT ?)",
                source,
                queue,
                number,
                limit);
    }

    /** The number of the queue's first; {@link Long#MAX_VALUE} if it is empty. */
    long first(String source, int queue) {
        flush();
        long first = file.number("SELECT MIN(number) FROM tasks WHERE source = ? AND queue = ?", source, queue);
        return first == 0 ? Long.MAX_VALUE : first;
    }

    boolean isEmpty(String source, int queue) {
        return first(source, queue) == Long.MAX_VALUE;
    }

    /** No task has a higher number. */
    long last() {
        flush();
        return file.number("SELECT MAX(number) FROM tasks");
    }

    void moveThrough(String source, int queue, long number, int to) {
        flush();
        file.update(
                "UPDATE tasks SET queue = ? WHERE source = ? AND queue = ? AND number <= ?", to, source, queue, number);
    }

    void removeAll(int queue) {
        flush();
        file.update("DELETE FROM tasks WHERE queue = ?", queue);
    }

    void removeThrough(String source, int queue, long number) {
        flush();
        file.update("DELETE FROM tasks WHERE source = ? AND queue = ? AND number <= ?", source, queue, number);
    }
}
