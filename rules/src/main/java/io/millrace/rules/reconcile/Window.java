package io.millrace.rules.reconcile;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.rules.expr.Side;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is known about one key. With no row, it stands for a key that has no window. The reconciler's thread owns it. */
final class Window {
    static final long NEVER = Long.MIN_VALUE;

    /** Its objects, and its entries in the cache. */
    private static final int OVERHEAD_BYTES = 400;

    private static final int ID_BYTES = 40;

    // The first two are only in format 1.
    private static final int HAS_LEFT = 1;
    private static final int HAS_RIGHT = 2;
    // In format 2, the first means this.
    private static final int HAS_FORGOTTEN = 1;
    private static final int OPEN = 4;
    private static final int REPORTED = 8;
    private static final int COUNTED = 16;
    private static final int FAULTY = 32;
    private static final int HAS_TEXT = 64;
    private static final int FORMAT_2 = 128;

    /**
     * The alerts of a key that no {@code resolved} has ended. The rest describes the latest.
     *
     * @param digest of the rows, as far as {@code expect} reads them
     */
    record Report(List<UUID> ids, Alert.Kind kind, long deadlineMicros, long digest) {
        /** Format 1 kept no id. */
        static final UUID UNKNOWN_ID = new UUID(0, 0);

        private static Report read(ByteReader in) {
            List<UUID> ids = new ArrayList<>();
            for (int left = in.i32(); left > 0; left--) {
                ids.add(new UUID(in.i64(), in.i64()));
            }
            return new Report(ids, AlertRecord.KINDS.get(in.u8()), in.i64(), in.i64());
        }

        private void write(ByteWriter out) {
            out.putInt(ids.size());
            ids.forEach(id -> out.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits()));
            out.putByte(AlertRecord.KINDS.indexOf(kind)).putLong(deadlineMicros).putLong(digest);
        }

        /** The same, after those earlier alerts. */
        Report after(@Nullable Report earlier) {
            return earlier == null
                    ? this
                    : new Report(
                            Stream.concat(earlier.ids.stream(), ids.stream()).toList(), kind, deadlineMicros, digest);
        }
    }

    final JoinKey key;
    final RowSet left = new RowSet(Side.LEFT);
    final RowSet right = new RowSet(Side.RIGHT);

    /** The key as a row has spelled it, which is how alerts show it. */
    JoinKey spelling;

    /** Whether it is judged at its deadline. Any other window ends unseen. */
    boolean open;
    /** Whether it is open because something is wrong, and not as a right that waits for a left. */
    boolean faulty;
    /** Whether the figures have its outcome, so that it does not count as matched again. */
    boolean counted;

    @Nullable
    Report report;

    /** Since it was last sound. With any, even a window that has no row exists until it is due. */
    ForgottenRows forgotten = ForgottenRows.NONE;

    long deadlineMicros;
    /** The last moment at which it exists: its deadline if it is open, and else the end of the retention. */
    long dueMicros = NEVER;
    /** When its first row came. */
    long sinceMicros;
    /** The change that set its deadline was committed no later. */
    long openedMicros;

    /** A hash of where in the binlog its first left is, or else its first row, and of how many alerts it has had since. */
    long origin;

    // How Windows has filed it.
    long storedDueMicros = NEVER;
    long cachedBytes;
    boolean countedOpen;

    @Nullable
    WindowDeadline queuedAt;

    Window(JoinKey key) {
        this.key = key;
        spelling = key;
    }

    static Window read(JoinKey key, long dueMicros, ByteReader in) {
        Window window = new Window(key);
        int flags = in.u8();
        window.open = (flags & OPEN) != 0;
        window.faulty = (flags & FAULTY) != 0;
        window.counted = (flags & COUNTED) != 0;
        window.deadlineMicros = in.i64();
        window.sinceMicros = in.i64();
        window.openedMicros = in.i64();
        window.origin = in.i64();
        if ((flags & FORMAT_2) == 0) {
            window.readFormat1(flags, in);
        } else {
            window.spelling = (flags & HAS_TEXT) == 0 ? key : new JoinKey(in.bytes(in.i32()));
            window.report = (flags & REPORTED) == 0 ? null : Report.read(in);
            window.forgotten = (flags & HAS_FORGOTTEN) == 0 ? ForgottenRows.NONE : new ForgottenRows(in.u8());
            window.left.read(in);
            window.right.read(in);
        }
        window.dueMicros = dueMicros;
        window.storedDueMicros = dueMicros;
        window.countedOpen = window.open;
        return window;
    }

    /** It has a row a side at most, with no time. */
    private void readFormat1(int flags, ByteReader in) {
        CommitTime arrival = new CommitTime(sinceMicros, sinceMicros);
        if ((flags & HAS_LEFT) != 0) {
            left.add(HeldRow.readFormat1(in, arrival));
        }
        if ((flags & HAS_RIGHT) != 0) {
            right.add(HeldRow.readFormat1(in, arrival));
        }
        faulty = open;
        if ((flags & REPORTED) != 0) {
            Alert.Kind kind = isPaired() ? Alert.Kind.MISMATCH : Alert.Kind.MISSING;
            report = new Report(List.of(Report.UNKNOWN_ID), kind, deadlineMicros, 0);
        }
    }

    void write(ByteWriter out) {
        boolean respelled = !spelling.equals(key);
        out.putByte(FORMAT_2
                | (open ? OPEN : 0)
                | (faulty ? FAULTY : 0)
                | (counted ? COUNTED : 0)
                | (report == null ? 0 : REPORTED)
                | (forgotten.any() ? HAS_FORGOTTEN : 0)
                | (respelled ? HAS_TEXT : 0));
        out.putLong(deadlineMicros).putLong(sinceMicros).putLong(openedMicros).putLong(origin);
        if (respelled) {
            out.putInt(spelling.bytes.length).put(spelling.bytes);
        }
        if (report != null) {
            report.write(out);
        }
        if (forgotten.any()) {
            out.putByte(forgotten.bits());
        }
        left.write(out);
        right.write(out);
    }

    RowSet rows(Side side) {
        return side == Side.LEFT ? left : right;
    }

    RowSet rowsOpposite(Side side) {
        return side == Side.LEFT ? right : left;
    }

    boolean isEmpty() {
        return left.isEmpty() && right.isEmpty();
    }

    /** Whether it has matched, and is kept only for a late change. */
    boolean isQuiet() {
        return !open && report == null;
    }

    boolean isPaired() {
        return !left.isEmpty() && !right.isEmpty();
    }

    /** Takes on all that is known in the other, with each side's rows as its function gives them. It stays filed as it is. */
    void become(Window other, UnaryOperator<HeldRow> ofLeft, UnaryOperator<HeldRow> ofRight) {
        end();
        left.addAll(other.left, ofLeft);
        right.addAll(other.right, ofRight);
        spelling = other.spelling;
        open = other.open;
        faulty = other.faulty;
        counted = other.counted;
        report = other.report;
        forgotten = other.forgotten;
        deadlineMicros = other.deadlineMicros;
        dueMicros = other.dueMicros;
        sinceMicros = other.sinceMicros;
        openedMicros = other.openedMicros;
        origin = other.origin;
    }

    /** Takes in the window of what has turned out to be the same key. The two are judged as one, at that time or later. */
    void merge(Window other, long nowMicros) {
        if (isEmpty()) {
            become(other, UnaryOperator.identity(), UnaryOperator.identity());
            return;
        }
        left.addAll(other.left, UnaryOperator.identity());
        right.addAll(other.right, UnaryOperator.identity());
        spelling = report == null && other.report != null ? other.spelling : spelling;
        report = report == null ? other.report : report.after(other.report);
        counted |= other.counted;
        forgotten = new ForgottenRows(forgotten.bits() | other.forgotten.bits());
        sinceMicros = Math.min(sinceMicros, other.sinceMicros);
        openedMicros = Math.max(openedMicros, other.openedMicros);
        origin += other.origin;
        deadlineMicros = Math.max(nowMicros, Math.max(deadlineMicros, other.deadlineMicros));
        dueMicros = deadlineMicros;
        open = true;
        faulty = true;
    }

    /** Forgets all about the key. */
    void end() {
        left.clear();
        right.clear();
        open = false;
        faulty = false;
        counted = false;
        report = null;
        forgotten = ForgottenRows.NONE;
        dueMicros = NEVER;
    }

    WindowDeadline due() {
        return new WindowDeadline(dueMicros, key);
    }

    long sizeBytes() {
        return OVERHEAD_BYTES
                + 2L * key.bytes.length
                + left.sizeBytes()
                + right.sizeBytes()
                + (report == null ? 0 : (long) ID_BYTES * report.ids().size());
    }
}
