package io.millrace.engine.binlog;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.mysql.position.Gtid;
import io.millrace.engine.mysql.position.GtidSet;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A reusable reader of the event that starts a transaction, in each server's form. One thread owns it. */
public final class GtidEvent {
    private static final int UUID_BYTES = 16;
    private static final int TIMESTAMP_BYTES = 7;
    private static final long HAS_ORIGINAL_TIMESTAMP = 1L << 55;
    private static final int MARIADB_STANDALONE = 1;
    private static final int MARIADB_WAITED = 16;
    private static final int TAGGED_SET_FORMAT = 1;

    private final byte[] uuid = new byte[UUID_BYTES];
    private String origin = "";
    private long mariaDbOrigin = -1;
    private boolean originIsUuid;
    private @Nullable Gtid gtid;
    private long commitMicros;
    private boolean opensTransaction;
    private boolean waited;

    public static boolean isOne(int type) {
        return type == EventType.GTID
                || type == EventType.ANONYMOUS_GTID
                || type == EventType.TAGGED_GTID
                || type == EventType.MARIADB_GTID;
    }

    public void read(Event event) {
        ByteReader in = event.body();
        commitMicros = 0;
        opensTransaction = false;
        waited = false;
        switch (event.type()) {
            case EventType.MARIADB_GTID -> readMariaDb(in, event.serverId());
            case EventType.TAGGED_GTID -> readTagged(in);
            default -> readMySql(in, event.type() == EventType.ANONYMOUS_GTID);
        }
    }

    private void readMariaDb(ByteReader in, long serverId) {
        long number = in.i64();
        long domain = in.u32();
        int flags = in.u8();
        opensTransaction = (flags & MARIADB_STANDALONE) == 0;
        waited = (flags & MARIADB_WAITED) != 0;
        if ((domain << 32 | serverId) != mariaDbOrigin) {
            mariaDbOrigin = domain << 32 | serverId;
            origin = domain + "-" + serverId;
            originIsUuid = false;
        }
        gtid = new Gtid(origin, number);
    }

    private void readMySql(ByteReader in, boolean anonymous) {
        in.skip(1);
        int at = in.skip(UUID_BYTES);
        long number = in.i64();
        if (!anonymous && !(originIsUuid && Arrays.equals(uuid, 0, UUID_BYTES, in.array(), at, at + UUID_BYTES))) {
            System.arraycopy(in.array(), at, uuid, 0, UUID_BYTES);
            origin = uuidText(uuid);
            originIsUuid = true;
            mariaDbOrigin = -1;
        }
        gtid = anonymous ? null : new Gtid(origin, number);
        int logicalClockBytes = 1 + 2 * Long.BYTES;
        if (in.remaining() >= logicalClockBytes + TIMESTAMP_BYTES) {
            in.skip(logicalClockBytes);
            long immediate = in.unsigned(TIMESTAMP_BYTES);
            long original = (immediate & HAS_ORIGINAL_TIMESTAMP) == 0 ? 0 : in.unsigned(TIMESTAMP_BYTES);
            setCommitTime(immediate & ~HAS_ORIGINAL_TIMESTAMP, original);
        }
    }

    /** The fields are numbered, and those that hold their default are left out. */
    private void readTagged(ByteReader in) {
        for (int header = 0; header < 3; header++) {
            varInt(in);
        }
        byte[] id = new byte[UUID_BYTES];
        long number = 0;
        String tag = "";
        long immediate = 0;
        long original = 0;
        while (in.remaining() > 0) {
            long field = varInt(in);
            if (field == 1) {
                for (int i = 0; i < UUID_BYTES; i++) {
                    id[i] = (byte) varInt(in);
                }
            } else if (field == 3) {
                tag = in.utf8(varInt(in));
            } else if (field > 7) {
                break;
            } else {
                long value = varInt(in);
                // The number is signed, with the sign in the lowest bit.
                number = field == 2 ? value >>> 1 : number;
                immediate = field == 6 ? value : immediate;
                original = field == 7 ? value : original;
            }
        }
        gtid = new Gtid(origin(id, tag), number);
        setCommitTime(immediate, original);
    }

    /** The first server's time is the same on every replica, so a failover does not change a version. */
    private void setCommitTime(long immediate, long original) {
        commitMicros = original != 0 ? original : immediate;
    }

    /** The count of low one bits in the first byte is the count of bytes that follow. */
    private static long varInt(ByteReader in) {
        int first = in.u8();
        int more = Integer.numberOfTrailingZeros(~first);
        return more == Long.BYTES ? in.i64() : (first | in.unsigned(more) << Byte.SIZE) >>> (more + 1);
    }

    private static String origin(byte[] id, String tag) {
        return tag.isEmpty() ? uuidText(id) : uuidText(id) + ":" + tag;
    }

    private static String uuidText(byte[] id) {
        ByteBuffer halves = ByteBuffer.wrap(id);
        return new UUID(halves.getLong(), halves.getLong()).toString();
    }

    /** Null if the server has GTIDs off. */
    public @Nullable Gtid gtid() {
        return gtid;
    }

    /** Zero if the event does not say. */
    public long commitMicros() {
        return commitMicros;
    }

    /** Whether it stands for BEGIN, as on MariaDB. */
    public boolean opensTransaction() {
        return opensTransaction;
    }

    /** Whether MariaDB says that the transaction has waited for another's lock on a row. */
    public boolean hasWaited() {
        return waited;
    }

    /** The transactions before a file, from the event near its start that lists them. */
    public static GtidSet before(Event event) {
        ByteReader in = event.body();
        GtidSet set = GtidSet.EMPTY;
        if (event.type() == EventType.MARIADB_GTID_LIST) {
            // A domain's last transaction comes last.
            for (int count = in.i32() & 0x0FFF_FFFF; count > 0; count--) {
                set = set.with(new Gtid(in.u32() + "-" + in.u32(), in.i64()));
            }
            return set;
        }
        long header = in.i64();
        boolean tagged = header >>> 56 == TAGGED_SET_FORMAT;
        for (long count = tagged ? header << 8 >>> 16 : header; count > 0; count--) {
            String origin = origin(in.bytes(UUID_BYTES), tagged ? in.utf8(varInt(in)) : "");
            for (long ranges = in.i64(); ranges > 0; ranges--) {
                set = set.with(origin, in.i64(), in.i64() - 1);
            }
        }
        return set;
    }
}
