package io.millrace.sinks.redis;

import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.position.SourceProgress;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How far one hash slot has come in one partition. It is a few bytes, because a cluster holds 16,384 for each partition;
 * the rest of the progress is in {@link PartitionCheckpoints}.
 *
 * @param journal the hash of the id under which the version counts
 * @param version negative if the slot has taken nothing
 */
record SlotMark(String text, int journal, long version) {
    static final SlotMark NONE = new SlotMark("", 0, -1);

    private static final int FORMAT = 1;

    private static final Pattern LAYOUT = Pattern.compile("1 (-1|\\d{1,19}) (\\p{XDigit}{8}) \\p{XDigit}{16}");

    /** The stamp makes it differ from every earlier value. */
    static SlotMark of(int journal, long version, long stamp) {
        HexFormat hex = HexFormat.of();
        return new SlotMark(
                FORMAT + " " + version + " " + hex.toHexDigits(journal) + " " + hex.toHexDigits(stamp),
                journal,
                version);
    }

    static SlotMark parse(String text, String key) {
        StoredFormat.refuseNewer("The Redis key " + key, text, "", FORMAT);
        Matcher fields = LAYOUT.matcher(text);
        if (!fields.matches() || new BigInteger(fields.group(1)).bitLength() >= Long.SIZE) {
            throw StoredProgress.foreign(key);
        }
        return new SlotMark(text, HexFormat.fromHexDigits(fields.group(2)), Long.parseLong(fields.group(1)));
    }

    /** No value, in a field that had this one until it was evicted. */
    SlotMark evicted() {
        return new SlotMark("", journal, version);
    }

    boolean exists() {
        return !text.isEmpty();
    }

    /** Null if it has taken nothing. */
    @Nullable
    SlotMark unlessEmpty() {
        return version < 0 ? null : this;
    }

    static int journalOf(String id) {
        return id.hashCode();
    }

    /** Whether it counts under the same id as that progress. */
    boolean goesWith(SourceProgress progress) {
        return version >= 0 && journal == journalOf(progress.journalId());
    }

    boolean hasTaken(String journalId, long change) {
        return version >= change && journal == journalOf(journalId);
    }
}
