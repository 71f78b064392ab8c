package io.millrace.engine.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.change.StoredChange;
import io.millrace.engine.position.Transaction;
import java.time.Instant;
import java.util.Objects;
import java.util.UUID;

/** One change that one rule could not deliver. Immutable: it holds a copy of the change. */
public final class DeadLetter {
    private final long id;
    private final String rule;
    private final String reason;
    private final Instant at;
    private final byte[] change;

    private DeadLetter(long id, String rule, String reason, Instant at, byte[] change) {
        this.id = id;
        this.rule = rule;
        this.reason = reason;
        this.at = at;
        this.change = change;
    }

    public static DeadLetter of(ChangeView change, String rule, String reason) {
        return new DeadLetter(idOf(change, rule), rule, reason, Instant.now(), StoredChange.encode(change));
    }

    /** Another rule's letter of the same change, which shares this one's copy of it. */
    public DeadLetter alsoFor(ChangeView same, String otherRule, String otherReason) {
        return new DeadLetter(idOf(same, otherRule), otherRule, otherReason, at, change);
    }

    /** The same whenever this rule fails on this change, whichever journal it came from. */
    public static long idOf(ChangeView change, String rule) {
        Transaction transaction = change.transaction();
        Object place = Objects.requireNonNullElseGet(transaction.span().id(), transaction::start);
        long row = change.version() - transaction.firstVersion();
        // With the time, because a source whose binlog was reset gives the same places out again.
        String name = change.source() + "\n" + place + "\n" + transaction.commitMicros() + "\n" + row + "\n" + rule;
        UUID hash = UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
        return hash.getMostSignificantBits() ^ hash.getLeastSignificantBits();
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

    /** The same letter, after it has failed again. */
    public DeadLetter withReason(String newReason) {
        return new DeadLetter(id, rule, newReason, at, change);
    }

    public long id() {
        return id;
    }

    public String rule() {
        return rule;
    }

    public String reason() {
        return reason;
    }

    /** About what it counts as. */
    public int sizeBytes() {
        return Math.max(DeadLetterIndex.MIN_LETTER_BYTES, change.length);
    }

    /** When it first failed. */
    public Instant at() {
        return at;
    }

    /** A view of its own, which stays valid. */
    public ChangeView change() {
        return StoredChange.decode(change);
    }

    StoredChange.Place place() {
        return StoredChange.placeOf(change);
    }
}
