package io.millrace.engine.snapshot;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * How far every job has been read, as the journal keeps it with each page.
 *
 * @param snapshots one position serves all that users asked for, since those are read in the order of their ids
 * @param resyncs those give way to others, so each has its own; the one that moved last comes last
 */
record SnapshotPlaces(SnapshotPosition snapshots, List<SnapshotPosition> resyncs) {
    /** No job has this id, with which a single position would begin. */
    private static final long SEVERAL = -1;

    /** Every page repeats them. A job whose position is dropped is read again. */
    private static final int MAX_RESYNCS = 16;

    static SnapshotPlaces read(byte[] bytes) {
        ByteReader in = new ByteReader().wrap(bytes);
        if (bytes.length == 0 || in.i64() != SEVERAL) {
            return new SnapshotPlaces(SnapshotPosition.read(bytes), List.of());
        }
        List<SnapshotPosition> all = new ArrayList<>();
        while (in.remaining() > 0) {
            all.add(SnapshotPosition.read(in.bytes(in.i32())));
        }
        return new SnapshotPlaces(all.get(0), all.subList(1, all.size()));
    }

    /** The job's own; or else that of an earlier job if it has not begun, and of a later one if it has ended. */
    SnapshotPosition of(SnapshotJob job) {
        if (!job.isResync()) {
            return snapshots;
        }
        return resyncs.stream()
                .filter(position -> position.job() == job.id)
                .findFirst()
                .orElse(SnapshotPosition.startOf(0));
    }

    /** With that job moved on, and without the resyncs that are no longer queued. */
    SnapshotPlaces with(SnapshotJob job, SnapshotPosition to, LongPredicate isQueued) {
        List<SnapshotPosition> kept = new ArrayList<>(resyncs);
        kept.removeIf(position -> position.job() == job.id || !isQueued.test(position.job()));
        if (!job.isResync()) {
            return new SnapshotPlaces(to, kept);
        }
        if (kept.size() >= MAX_RESYNCS) {
            kept.remove(
                    kept.stream().filter(SnapshotPosition::ended).findFirst().orElse(kept.get(0)));
        }
        kept.add(to);
        return new SnapshotPlaces(snapshots, kept);
    }

    byte[] toBytes() {
        if (resyncs.isEmpty()) {
            return snapshots.toBytes();
        }
        ByteWriter out = new ByteWriter(256).putLong(SEVERAL);
        put(snapshots, out);
        resyncs.forEach(position -> put(position, out));
        return out.toArray();
    }

    private static void put(SnapshotPosition position, ByteWriter out) {
        byte[] bytes = position.toBytes();
        out.putInt(bytes.length).put(bytes);
    }
}
