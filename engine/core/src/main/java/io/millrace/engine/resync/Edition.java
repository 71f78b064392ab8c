package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A tracked rule for as long as its definition stays the same. Whoever holds the index's lock owns it. */
final class Edition {
    /** The index stores the name. */
    enum State {
        IN_FORCE,
        /** A mirror that was edited or purged. Its keys go. */
        RETIRED,
        /** A mirror that has left the configuration. Its keys stay. */
        REMOVED
    }

    /** What is to be done for it once a source's tables are listed. The index stores the name. */
    enum Need {
        /** It is not known yet whether the sink has keys from before the index. */
        UNDECIDED,
        /** Its rows are to be found by reading the tables. */
        ADOPTION,
        /** It is to get every row, if the source has {@code snapshot: true}. */
        FILL
    }

    /** Among the {@link #lastEntries}: a refresh may still give it later rows, or an adoption find them. */
    static final long OPEN = Long.MAX_VALUE - 1;

    final int id;
    final String sink;
    final int entry;
    final TrackedRule.Kind kind;
    final String definition;
    String name;
    String content;
    State state = State.IN_FORCE;

    /** The shortest life of the keys that it writes now; 0 for no limit. */
    long ttlMs;

    /** Keys that were written before this may have expired under an earlier, shorter life. By the wall clock. */
    long expiredBeforeMs;

    /** By source. */
    final Map<String, Need> needs = new TreeMap<>();

    /** For one that is no longer in force, the last entry of each source's journal that a lane may have given it. */
    final Map<String, Long> lastEntries = new TreeMap<>();

    /** Why its needs have arisen, or why its keys go. */
    String cause = "";

    /** Why it could not build a value in a resync; else empty. */
    String failure = "";

    /** Whether an audit has begun since that last arose. It is not stored. */
    boolean auditBegun;

    private @Nullable TrackedRule rule;
    private Rules.@Nullable Locator locator;

    Edition(int id, TrackedRule rule) {
        this(id, rule.sink(), rule.entry(), rule.kind(), rule.definition(), rule.name(), rule.content());
        ttlMs = rule.ttl().toMillis();
    }

    private Edition(
            int id, String sink, int entry, TrackedRule.Kind kind, String definition, String name, String content) {
        this.id = id;
        this.sink = sink;
        this.entry = entry;
        this.kind = kind;
        this.definition = definition;
        this.name = name;
        this.content = content;
    }

    /** Those in force share their sink's locator. */
    void bind(TrackedRule compiled, Rules.Locator its) {
        rule = compiled;
        locator = its;
    }

    TrackedRule rule() {
        return requireNonNull(rule);
    }

    Rules.Locator locator() {
        return requireNonNull(locator);
    }

    boolean isMirror() {
        return kind == TrackedRule.Kind.MIRROR;
    }

    boolean isInForce() {
        return state == State.IN_FORCE;
    }

    /** Takes over from the rule as it was until now. */
    void follow(Edition earlier, long nowMs) {
        expiredBeforeMs = Math.max(earlier.expiredBeforeMs, earlier.ttlMs == 0 ? 0 : nowMs - earlier.ttlMs);
        ttlMs = rule().ttl().toMillis();
    }

    boolean isOpen() {
        return lastEntries.containsValue(OPEN);
    }

    boolean expires() {
        return isMirror() && !rule().ttl().isZero();
    }

    /** Whether the sink is known to have the row's key at that time, unless it has lost data. */
    boolean surelyHas(IndexedRow row, IndexedRow.Hold hold, long nowMicros) {
        long writtenMs = row.writtenSeconds() * 1000;
        return hold.certain() && (!expires() || (writtenMs >= expiredBeforeMs && nowMicros / 1000 < writtenMs + ttlMs));
    }

    /** See {@link #lastEntries}. A journal that was begun anew may be shorter. */
    long lastEntryIn(ResyncSource source) {
        return Math.min(
                lastEntries.getOrDefault(source.name(), 0L), source.journal().committedSequence());
    }

    Aim.Target target(boolean ifPresent) {
        return new Aim.Target(sink, name, entry, ifPresent, "");
    }

    /** For a mirror's DELETE. */
    Aim.Target removal() {
        return isInForce()
                ? new Aim.Target(sink, name, entry, false, "", definition.hashCode())
                : new Aim.Target(sink, name, entry, false, definition);
    }

    ByteWriter toBytes() {
        ByteWriter out = new ByteWriter(256).putInt(id).putString(sink).putInt(entry);
        out.putString(kind.name()).putString(definition).putString(name).putString(content);
        out.putString(state.name()).putString(cause).putString(failure);
        Packing.putNumber(out.putLong(ttlMs).putLong(expiredBeforeMs), needs.size());
        needs.forEach((source, need) -> out.putString(source).putString(need.name()));
        lastEntries.forEach((source, last) -> out.putString(source).putLong(last));
        return out;
    }

    static Edition read(ByteReader in) {
        Edition edition = new Edition(
                in.i32(),
                in.string(),
                in.i32(),
                TrackedRule.Kind.valueOf(in.string()),
                in.string(),
                in.string(),
                in.string());
        edition.state = State.valueOf(in.string());
        edition.cause = in.string();
        edition.failure = in.string();
        edition.ttlMs = in.i64();
        edition.expiredBeforeMs = in.i64();
        for (int left = Packing.count(in); left > 0; left--) {
            edition.needs.put(in.string(), Need.valueOf(in.string()));
        }
        while (in.remaining() > 0) {
            edition.lastEntries.put(in.string(), in.i64());
        }
        return edition;
    }
}
