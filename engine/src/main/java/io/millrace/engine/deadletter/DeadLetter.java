package io.millrace.engine.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Transaction;
import java.time.Instant;
import java.util.UUID;

/** One change that one rule could not deliver. Immutable: it holds a copy of the change. */
public final class DeadLetter {
    private final String rule;
    private final String reason;
    private final Instant at;
    private final byte[] change;
    private final long id;

    private DeadLetter(long id, String rule, String reason, Instant at, byte[] change) {
        this.id = id;
        this.rule = rule;
        this.reason = reason;
        this.at = at;
        this.change = change;
    }

    public static DeadLetter of(ChangeView change, String rule, String reason) {
        Transaction transaction = change.transaction();
        Object place = transaction.gtid() != null ? transaction.gtid() : transaction.start();
        long row = change.version() - transaction.firstVersion();
        String name = String.join("\n", change.source(), place.toString(), Long.toString(row), rule);
        UUID hash = UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
        long id = hash.getMostSignificantBits() ^ hash.getLeastSignificantBits();
        return new DeadLetter(id, rule, reason, Instant.now(), StoredChange.encode(change));
    }

    static DeadLetter read(ByteReader in) {
        return new DeadLetter(
                in.i64(), in.string(), in.string(), Instant.ofEpochMilli(in.i64()), in.bytes(in.remaining()));
    }

    void write(ByteWriter out) {
        out.putLong(id)
                .putString(rule)
                .putString(reason)
                .putLong(at.toEpochMilli())
                .put(change);
    }

    /** The same whenever this rule fails on this change, whichever journal it came from. */
    public long id() {
        return id;
    }

    public String rule() {
        return rule;
    }

    public String reason() {
        return reason;
    }

    public Instant at() {
        return at;
    }

    /** A view of its own, which stays valid. */
    public ChangeView change() {
        return StoredChange.decode(change);
    }
}
