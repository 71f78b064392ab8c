package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Encodes writes as ordinary commands. One thread at a time owns it. */
final class PlainCommands {
    private static final int OVERHEAD_BYTES = 64;
    private static final int MAX_GROUP = 500;
    private static final byte[] SET = "SET".getBytes(US_ASCII);
    private static final byte[] MSET = "MSET".getBytes(US_ASCII);
    private static final byte[] PSETEX = "PSETEX".getBytes(US_ASCII);
    private static final byte[] DEL = "DEL".getBytes(US_ASCII);
    private static final byte[] RPUSH = "RPUSH".getBytes(US_ASCII);

    private final List<Write> sets = new ArrayList<>();
    private long[] seen = new long[0];

    /** Whether no write can fail on what its key holds, so that a transaction of them is all or nothing. */
    static boolean areUntyped(List<Write> writes) {
        for (Write write : writes) {
            if (write.kind() != WriteKind.SET && write.kind() != WriteKind.DELETE) {
                return false;
            }
        }
        return true;
    }

    /** About how long the writes are when encoded. */
    static long bytes(List<Write> writes) {
        long bytes = 1024;
        for (Write write : writes) {
            bytes += (long) write.keyLength() + write.valueLength() + OVERHEAD_BYTES;
        }
        return bytes;
    }

    /** A command that needs the same rights to the key as the write, but carries no value. */
    static Resp trial(Write write, Resp resp) {
        return switch (write.kind()) {
            case SET, HASH -> resp.begin(SET, 2).key(write).bulk(new byte[0]);
            case DELETE -> resp.begin(DEL, 1).key(write);
            case APPEND, STREAM_ADD, SET_ADD, SET_REMOVE, ZSET_ADD, ZSET_REMOVE ->
                resp.begin(RPUSH, 2).key(write).bulk(new byte[0]);
        };
    }

    /**
     * Encodes untyped writes for one transaction. Values with no TTL are gathered into MSETs, which cost Redis a third
     * less. They pass other writes only if no key comes twice.
     */
    void encode(List<Write> writes, Resp resp) {
        resp.reserve(bytes(writes));
        boolean inOrder = mayRepeatKey(writes);
        sets.clear();
        for (Write write : writes) {
            if (write.kind() == WriteKind.SET && write.ttlMs() <= 0) {
                sets.add(write);
                if (sets.size() == MAX_GROUP) {
                    flush(resp);
                }
                continue;
            }
            if (inOrder) {
                flush(resp);
            }
            if (write.kind() == WriteKind.SET) {
                resp.begin(PSETEX, 3).key(write).ttl(write).value(write);
            } else {
                resp.begin(DEL, 1).key(write);
            }
        }
        flush(resp);
    }

    private void flush(Resp resp) {
        if (!sets.isEmpty()) {
            resp.begin(MSET, 2 * sets.size());
            for (Write write : sets) {
                resp.key(write).value(write);
            }
            sets.clear();
        }
    }

    /** Goes by hashes, so it may be wrong, but only on the safe side. */
    private boolean mayRepeatKey(List<Write> writes) {
        int size = Integer.highestOneBit(writes.size() | 1) * 4;
        if (seen.length < size) {
            seen = new long[size];
        }
        Arrays.fill(seen, 0, size, 0);
        for (Write write : writes) {
            long hash = write.keyHash() | Long.MIN_VALUE;
            int at = Long.hashCode(hash) & (size - 1);
            for (; seen[at] != 0; at = (at + 1) & (size - 1)) {
                if (seen[at] == hash) {
                    return true;
                }
            }
            seen[at] = hash;
        }
        return false;
    }
}
