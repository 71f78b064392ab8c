package io.millrace.engine.write;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.message.ChangeOrigin;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps a mirrored row from removing a key or member that another row has taken earlier in the same transaction, as when
 * one statement swaps two rows' values in a column with no unique index. It must see the writes in commit order. One
 * thread owns it.
 */
public final class KeyTakeoverFilter {
    /** At this many, a transaction's claims are forgotten, so that its removals are simply made. */
    private static final int MAX_CLAIMS = 1 << 17;

    private static final long NOBODY = HolderTable.NOBODY;

    private final Map<String, Claims> bySource = new HashMap<>();

    /** For one transaction, the holder of each target that it has written, both as hashes. */
    private static final class Claims {
        final HolderTable holders = new HolderTable();
        long transaction;
    }

    /** Whether the write is to be made. */
    public boolean admits(Write write) {
        return write.holder() == NOBODY || admitsMirrored(write);
    }

    private boolean admitsMirrored(Write write) {
        ChangeView change = write.change();
        Claims claims = bySource.computeIfAbsent(change.source(), source -> new Claims());
        long transaction = transactionOf(change);
        if (claims.transaction != transaction || claims.holders.size() == MAX_CLAIMS) {
            claims.transaction = transaction;
            claims.holders.clear();
        }
        long target = targetOf(write);
        if (!write.vacates()) {
            claims.holders.put(target, write.holder());
            return true;
        }
        long holder = claims.holders.get(target);
        if (holder == write.holder()) {
            claims.holders.put(target, NOBODY);
        }
        return holder == NOBODY || holder == write.holder() || isOfUnknownRow(change);
    }

    /** Without a primary key, the few columns of a resync's DELETE do not tell whether its row is the one that took the key. */
    private static boolean isOfUnknownRow(ChangeView change) {
        return change.isOfResync() && change.rows().layout().primaryKey().length == 0;
    }

    /** A relay sends each change of a transaction as a message of its own. */
    private static long transactionOf(ChangeView change) {
        ChangeOrigin changeOrigin = change.changeOrigin();
        if (changeOrigin == null || changeOrigin.provenance().relayed() == null || change.op() == Op.SNAPSHOT) {
            return change.transaction().firstVersion();
        }
        byte[] place = changeOrigin.provenance().position().getBytes(StandardCharsets.UTF_8);
        return hash(changeOrigin.origin().hashCode(), place, 0, place.length);
    }

    private static long targetOf(Write write) {
        long hash = hash(0, write.bytes(), write.keyOffset(), write.keyLength());
        return write.effect() == Effect.MEMBER
                ? hash(hash, write.bytes(), write.valueOffset(), write.valueLength())
                : hash;
    }

    private static long hash(long seed, byte[] bytes, int offset, int length) {
        long hash = Hashing.mix(seed, length);
        for (int i = offset; i < offset + length; i++) {
            hash = Hashing.mix(hash, bytes[i]);
        }
        return hash;
    }
}
