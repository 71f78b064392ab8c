package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Encodes writes as ordinary commands. One thread at a time owns it. */
final class PlainCommands {
    private static final int OVERHEAD_BYTES = 64;
    private static final int MAX_GROUP = 500;
    private static final byte[] MSET = "MSET".getBytes(US_ASCII);
    private static final byte[] PSETEX = "PSETEX".getBytes(US_ASCII);
    private static final byte[] DEL = "DEL".getBytes(US_ASCII);
    private static final byte[] EMPTY = {};

    private final List<Write> sets = new ArrayList<>();
    private long[] seen = new long[0];

    /** Whether no write can fail or depend on what its key holds, so that a transaction of them is all or nothing. */
    static boolean areUntyped(List<Write> writes) {
        for (Write write : writes) {
            if (write.kind() == WriteKind.SET ? write.isIfPresent() : write.kind() != WriteKind.DELETE) {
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

    /** The kind's command on that key, with no value. An ACL's selector may allow a key to one command only. */
    static Resp trial(WriteKind kind, byte[] key, Resp resp) {
        return switch (kind) {
            case SET -> trial("SET", key, 1, resp);
            case DELETE -> trial("DEL", key, 0, resp);
            case APPEND -> trial("RPUSH", key, 1, resp);
            case STREAM_ADD -> trial("XADD", key, 3, resp);
            case HASH -> trial("HSET", key, 2, resp);
            case SET_ADD -> trial("SADD", key, 1, resp);
            case SET_REMOVE -> trial("SREM", key, 1, resp);
            case ZSET_ADD -> trial("ZADD", key, 2, resp);
            case ZSET_REMOVE -> trial("ZREM", key, 1, resp);
        };
    }

    private static Resp trial(String command, byte[] key, int arguments, Resp resp) {
        resp.begin(command.getBytes(US_ASCII), 1 + arguments).bulk(key);
        for (int i = 0; i < arguments; i++) {
            resp.bulk(EMPTY);
        }
        return resp;
    }

    /** The command that {@link #encode} uses for that write, on a copy of its key and with no value. */
    static Consumer<Resp> keptTrial(Write write) {
        byte[] key = write.copyOfKey().array();
        if (write.kind() == WriteKind.DELETE) {
            return resp -> resp.begin(DEL, 1).bulk(key);
        }
        return write.ttlMs() > 0
                ? resp -> resp.begin(PSETEX, 3).bulk(key).bulk(EMPTY).bulk(EMPTY)
                : resp -> resp.begin(MSET, 2).bulk(key).bulk(EMPTY);
    }

    /**
     * Encodes untyped writes, and then the swaps' new values, for one transaction. Values with no TTL are gathered into
     * MSETs, which cost Redis a third less. They pass other writes only if no key comes twice.
     */
    void encode(List<Write> writes, List<CommitScript.Swap> swaps, Resp resp) {
        resp.reserve(bytes(writes));
        boolean inOrder = mayRepeatKey(writes);
        sets.clear();
        for (Write write : writes) {
            if (write.kind() == WriteKind.SET && write.ttlMs() <= 0) {
                if (sets.size() == MAX_GROUP) {
                    flush(resp, 0);
                }
                sets.add(write);
                continue;
            }
            if (inOrder) {
                flush(resp, 0);
            }
            if (write.kind() == WriteKind.SET) {
                resp.begin(PSETEX, 3).key(write).ttl(write).value(write);
            } else {
                resp.begin(DEL, 1).key(write);
            }
        }
        List<CommitScript.Swap> changed =
                swaps.stream().filter(CommitScript.Swap::changes).toList();
        if (sets.isEmpty()) {
            changed.forEach(swap -> resp.command("SET", swap.key(), swap.next().text()));
        } else {
            // A transaction goes on after a failure. In one command, the progress cannot land without these values.
            flush(resp, changed.size());
            changed.forEach(swap -> resp.bulk(swap.key().getBytes(UTF_8))
                    .bulk(swap.next().text().getBytes(UTF_8)));
        }
    }

    /** That many more keys and values must follow. */
    private void flush(Resp resp, int more) {
        if (!sets.isEmpty()) {
            resp.begin(MSET, 2 * (sets.size() + more));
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
