package io.millrace.rules.ruleset;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.JsonBody;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Relay;
import io.millrace.engine.output.Shape;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Hashing;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Turns one rule's matches into writes, for one op on one table layout. Immutable, and shared by all threads. It does
 * not keep the layout alive.
 *
 * <p>To a mirror, an update is the old row leaving and the new one coming. Each has a writer and a condition of its own,
 * so both are indexed; where they name the same key or member, the removal is taken back.
 */
final class RuleWriter {
    private static final String PARTIAL_ROW =
            "The server logged only a part of the row, which must not replace the key's value."
                    + " Set binlog_row_image=FULL on the source.";

    private final CompiledRule rule;
    private final String name;
    private final boolean oldRow;
    private final boolean removes;
    private final boolean fixedIndex;
    private final boolean removesOnNull;
    private final WriteKind kind;
    private final WriteKind removal;

    /** Null for a refresher, whose templates are about another table. */
    private final Template.@Nullable Bound key;

    /** The member, or the value where that is plain text. */
    private final Template.@Nullable Bound text;

    private final @Nullable BodyWriter body;

    /** Whether it is a mirror with a {@code value} whose key another row could hold too. */
    private final boolean sharesValues;

    private final boolean forAlerts;
    private final boolean briefAlert;
    private final Template.@Nullable Bound score;
    private final Template.@Nullable Bound oldKey;
    private final @Nullable RowIdentityHash holder;
    private final @Nullable RecordWriter records;
    private final Payload payload;
    private final @Nullable Payload tombstone;
    private final long ttlMs;
    private final long jitterMs;
    private final long tombstoneTtlMs;
    private final long maxLen;

    /**
     * For those changes.
     *
     * @param oldRow whether it removes what a mirror wrote for the row before an update
     * @param resync whether they are a resync's rows, which stand for any change that a row may have had
     */
    RuleWriter(CompiledRule rule, RowLayout layout, Op op, boolean oldRow, boolean resync) {
        Output output = rule.spec.output();
        Shape as = output.as();
        this.rule = rule;
        this.oldRow = oldRow;
        name = rule.spec.name();
        kind = as.kind();
        // A sink watches a fixed index for losses, and a former mirror's is likely to be deleted.
        fixedIndex = output.index() != null && !rule.choosesIndex() && !rule.former;
        // For a mirror's update, the row before has been removed already.
        removesOnNull = !output.mirror() || resync || (op == Op.SNAPSHOT && rule.ownsKeys(layout));
        removal = as.removal();
        removes = oldRow || as == Shape.INVALIDATE || (op == Op.DELETE && kind.effect() != Effect.APPEND);
        // A user's own message has no row before, so it replaces whatever its own key holds.
        boolean before = oldRow && !layout.isOpen();
        key = resync && as == Shape.INVALIDATE
                ? requireNonNull(rule.templates.get(Templates.KEY)).onRow().bind(layout, op)
                : bind(Templates.KEY, layout, op, before);
        text = bind(kind.effect() == Effect.MEMBER ? Templates.MEMBER : Templates.VALUE, layout, op, before);
        sharesValues = output.mirror() && text != null && kind.effect() != Effect.MEMBER && !rule.ownsKeys(layout);
        JsonBody typed = output.body();
        body = typed == null ? null : new BodyWriter(typed, rule.templates.body(), layout, op);
        forAlerts = rule.spec.isForAlerts();
        briefAlert = output.payload() == Content.BRIEF_ALERT;
        score = bind(Templates.SCORE, layout, op, false);
        oldKey = as == Shape.INVALIDATE && op == Op.UPDATE ? bind(Templates.KEY, layout, op, true) : null;
        // A former mirror is another holder, so that it leaves alone what its successor has written for the same row.
        String holderName = rule.former ? name + "\0" : name;
        holder = output.mirror() ? new RowIdentityHash(holderName, layout, before ? Side.BEFORE : Side.ROW) : null;
        Relay relay = output.relay();
        records = relay == null ? null : new RecordWriter(rule, relay, layout, op);
        Payload.Form json =
                output.payload() == Content.ROW || rule.spec.isForAlerts() ? Payload.Form.ROW : Payload.Form.CHANGE;
        payload = payload(as == Shape.HASH ? Payload.Form.FIELDS : json, layout);
        tombstoneTtlMs = millis(output.tombstoneTtl());
        tombstone = tombstoneTtlMs == 0 ? null : payload(Payload.Form.TOMBSTONE, layout);
        ttlMs = millis(output.ttl());
        jitterMs = (long) (ttlMs * output.jitter());
        maxLen = output.maxLen();
    }

    private Template.@Nullable Bound bind(String setting, RowLayout layout, Op op, boolean before) {
        Template template = rule.trigger == null ? rule.templates.get(setting) : null;
        return template == null ? null : (before ? template.onRowBefore() : template).bind(layout, op);
    }

    private Payload payload(Payload.Form form, RowLayout layout) {
        Output output = rule.spec.output();
        // A document is compressed once its look-ups have joined it.
        boolean draft = form != Payload.Form.TOMBSTONE && rule.document != null;
        DictionaryUse dictionary = form == Payload.Form.TOMBSTONE || draft ? null : rule.dictionary;
        return new Payload(
                form,
                draft ? Compression.NONE : output.compression(),
                dictionary,
                output.selection(),
                output.index() != null,
                layout,
                rule.meter.errors::increment);
    }

    private static long millis(Duration duration) {
        return duration.isZero() ? 0 : Math.max(1, duration.toMillis());
    }

    /** Whether its rule removes keys that an updated row leaves. */
    boolean followsKeys() {
        return holder != null || oldKey != null;
    }

    /** Whether it is about the row before an update, which is no match of the rule. */
    boolean isForOldRow() {
        return oldRow;
    }

    /**
     * Adds the writes of a match.
     *
     * @param ifPresent whether a value or member is only for a sink that has it already
     * @throws RuleException if one cannot be made; those before it stay
     */
    void write(ChangeView change, boolean ifPresent, Writes writes) {
        if (forAlerts && !AlertTable.isFor(change.rows(), rule.spec.sink())) {
            return;
        }

        try {
            if (records != null) {
                if (!records.write(change, writes)) {
                    rule.meter.nullKeys.increment();
                }
            } else if (key == null) {
                requireNonNull(rule.trigger).write(change, oldRow, ifPresent, writes);
            } else if (!(removes ? remove(change, ifPresent, writes) : put(change, ifPresent, writes)) && !oldRow) {
                rule.meter.nullKeys.increment();
            }
        } catch (MillraceException e) {
            throw new RuleException(String.valueOf(e.getMessage()));
        }
    }

    /** For a mirror, removes the row's key or member if that can be worked out. It leaves no tombstone. */
    void discard(ChangeView change, Writes writes) {
        if (holder == null) {
            return;
        }
        try {
            if (remove(requireNonNull(key), oldRow, null, change, writes) != null) {
                writes.dropNeedlessRemoval();
            }
        } catch (RuntimeException | StackOverflowError e) {
            // A row whose key cannot be worked out has never held one.
        }
    }

    /** Adds a mirror's write for the row, with no value but a member and its score. */
    void locate(ChangeView change, Writes writes) {
        ByteWriter bytes = writes.bytes();
        int keyOffset = bytes.size();
        if (!requireNonNull(key).write(change, bytes)) {
            return;
        }
        int keyEnd = bytes.size();
        if (kind.effect() == Effect.MEMBER && !requireNonNull(text).write(change, bytes)) {
            return;
        }
        if (sharesValues && hasNullValue(change, bytes)) {
            return;
        }
        int textEnd = bytes.size();
        if (score != null && !score.write(change, bytes)) {
            return;
        }
        double points = score == null ? 0 : number(bytes, textEnd);
        long row = requireNonNull(holder).of(change.rows());
        Write write = writes.add(kind, name, keyOffset, keyEnd - keyOffset).fixedIndex(fixedIndex);
        write.ttlMs(jitterMs == 0 ? ttlMs : spreadTtlMs(write))
                .value(keyEnd, textEnd - keyEnd)
                .score(points)
                .takenBy(row);
    }

    /** Adds a mirror's removal of what a deleted row held, and counts nothing. */
    void locateRemoval(ChangeView change, Writes writes) {
        remove(requireNonNull(key), false, null, change, writes);
    }

    /** Such a row writes nothing, so it must not keep another row from removing the key. One that fails removes it itself. */
    private boolean hasNullValue(ChangeView change, ByteWriter scratch) {
        int start = scratch.size();
        try {
            return !requireNonNull(text).write(change, scratch);
        } catch (RuleException | MillraceException e) {
            return false;
        } finally {
            scratch.size(start);
        }
    }

    /** False if a part is NULL. */
    private boolean put(ChangeView change, boolean ifPresent, Writes writes) {
        ByteWriter bytes = writes.bytes();
        int keyOffset = bytes.size();
        if (!requireNonNull(key).write(change, bytes)) {
            return false;
        }
        int keyEnd = bytes.size();
        if (text == null
                && kind.effect() == Effect.REPLACE
                && !payload.isWhole(change.rows().row())) {
            throw new RuleException(PARTIAL_ROW);
        }
        if (text != null && !text.write(change, bytes)) {
            return kind == WriteKind.SET && removeStale(change, writes);
        }
        if (body != null) {
            body.write(change, bytes);
        } else if (briefAlert) {
            AlertTable.writeBrief(change.rows(), bytes);
        }
        int textEnd = bytes.size();
        if (score != null && !score.write(change, bytes)) {
            return removeStale(change, writes);
        }
        double points = score == null ? 0 : number(bytes, textEnd);
        long row = holder == null ? 0 : holder.of(change.rows());
        Write write = writes.add(kind, name, keyOffset, keyEnd - keyOffset).fixedIndex(fixedIndex);
        write.ttlMs(jitterMs == 0 ? ttlMs : spreadTtlMs(write));
        if (text == null && body == null && !briefAlert) {
            write.value(payload);
        } else {
            write.value(keyEnd, textEnd - keyEnd);
        }
        if (score != null) {
            write.score(points);
        } else if (maxLen != 0) {
            write.maxLen(maxLen);
        }
        if (holder != null) {
            write.draft(rule.document).ifPresent(ifPresent).takenBy(row);
            writes.dropNeedlessRemoval();
        }
        return true;
    }

    /** A value or score that is now NULL must not leave its last one behind. */
    private boolean removeStale(ChangeView change, Writes writes) {
        if (removesOnNull) {
            remove(requireNonNull(key), false, holder == null ? tombstone : null, change, writes);
        }
        return false;
    }

    private boolean remove(ChangeView change, boolean ifPresent, Writes writes) {
        Write removed = remove(requireNonNull(key), oldRow, tombstone, change, writes);
        if (removed != null && tombstone != null) {
            removed.ifPresent(ifPresent);
        }
        if (oldKey != null && remove(oldKey, true, tombstone, change, writes) != null) {
            if (removed != null) {
                writes.dropNeedlessRemoval();
            }
            return true;
        }
        return removed != null;
    }

    /** Null if a part is NULL. */
    private @Nullable Write remove(
            Template.Bound target, boolean ofOldRow, @Nullable Payload marker, ChangeView change, Writes writes) {
        ByteWriter bytes = writes.bytes();
        int keyOffset = bytes.size();
        if (!target.write(change, bytes)) {
            return null;
        }
        int keyEnd = bytes.size();
        if (removal.effect() == Effect.MEMBER && !requireNonNull(text).write(change, bytes)) {
            return null;
        }
        long row = holder == null ? 0 : holder.of(change.rows());
        Write write = writes.add(marker == null ? removal : WriteKind.SET, name, keyOffset, keyEnd - keyOffset)
                .fixedIndex(fixedIndex);
        if (marker != null) {
            write.ttlMs(tombstoneTtlMs).value(marker);
        } else if (removal.effect() == Effect.MEMBER) {
            write.value(keyEnd, bytes.size() - keyEnd);
        }
        if (holder != null) {
            write.vacatedBy(row);
        }
        if (ofOldRow) {
            write.markOfOldRow();
        }
        return write;
    }

    /** From the key and the version, so that a replay makes the same write. */
    private long spreadTtlMs(Write write) {
        long chance = Hashing.mix(write.keyHash(), write.change().shownVersion());
        return Math.max(1, ttlMs - jitterMs + Math.floorMod(chance, 2 * jitterMs + 1));
    }

    private static double number(ByteWriter bytes, int from) {
        String digits = new String(bytes.array(), from, bytes.size() - from, ISO_8859_1);
        double number;
        try {
            // Java would also take 1d and 1f.
            number = digits.isEmpty() || digits.charAt(digits.length() - 1) > '9'
                    ? Double.NaN
                    : Double.parseDouble(digits);
        } catch (NumberFormatException e) {
            number = Double.NaN;
        }
        if (!Double.isFinite(number)) {
            throw new RuleException("The score is not a finite number. For a date or a time, use millis(row.COLUMN).");
        }
        return number;
    }
}
