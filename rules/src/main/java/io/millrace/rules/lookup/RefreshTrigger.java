package io.millrace.rules.lookup;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.PendingLookup;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Expressions;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code refreshOn}. It marks writes that only ask for documents to be rebuilt, and never reach a sink. Such
 * a write's key is what it asks, so that a batch keeps the last of equal ones, and a later one supersedes a dead letter.
 * Immutable, and shared by all threads.
 */
public final class RefreshTrigger implements PendingLookup {
    /** No template can make it, since it is not UTF-8. */
    private static final byte MARK = (byte) 0xff;

    /**
     * What the triggers of one rule rebuild.
     *
     * @param rules makes the rule's write of a row that is given as a snapshot
     */
    public record Target(String rule, TableName table, Rules rules) {}

    final Target target;

    /** Null if the arguments are themselves the key. */
    final @Nullable Query keys;

    final Arguments arguments;
    private final Arguments before;
    private final Arguments ofAimedRow;
    private final byte[] prefix;

    /** Compiles the entry, or throws a {@link RuleException}. */
    public RefreshTrigger(Target target, LookupSpec.Refresh spec, Expressions parser) {
        this.target = target;
        String sql = spec.sql();
        keys = sql == null ? null : new Query.Select(sql);
        arguments = Arguments.parse(spec.args(), parser);
        before = arguments.onRowBefore();
        ofAimedRow = arguments.onRow();
        prefix = new ByteWriter(64)
                .putByte(MARK)
                .putString(target.rule())
                .putString(sql == null ? "" : sql)
                .toArray();
    }

    /** What it reads of a change, beside its condition. */
    public List<Expression> expressions() {
        return arguments.expressions();
    }

    /** Reports each column that it reads, and that such a table does not have. */
    public void check(RowLayout layout, Consumer<String> problems) {
        arguments.expressions().forEach(argument -> argument.checkColumns(layout, problems));
    }

    /**
     * Adds the write that asks for the documents of the change's row, or of the row before an update.
     *
     * @param ifPresent whether it asks only for those that the sink has
     */
    public void write(ChangeView change, boolean oldRow, boolean ifPresent, Writes writes) {
        Arguments given = oldRow ? before : change.aim() == null ? arguments : ofAimedRow;
        Arguments.Call call = keys == null ? given.keyOf(change) : given.callOf(change);
        byte[] values = call.values().array();
        ByteWriter bytes = writes.bytes();
        int start = bytes.size();
        if (ifPresent) {
            // It must not act for one that asks for all. No rule has an empty name.
            bytes.putByte(MARK).putString("");
        }
        int valuesStart = bytes.put(prefix)
                .putString(change.source())
                .putInt(call.offset().getTotalSeconds())
                .size();
        bytes.put(values);
        writes.add(WriteKind.SET, target.rule(), start, bytes.size() - start)
                .value(valuesStart, values.length)
                .ifPresent(ifPresent)
                .draft(this);
    }

    /** That of the session in which such a write's value is to be asked. It lies just before the value. */
    static ZoneOffset offsetOf(Write write) {
        return ZoneOffset.ofTotalSeconds(new ByteReader()
                .wrap(write.bytes(), write.valueOffset() - Integer.BYTES, write.valueOffset())
                .i32());
    }

    static boolean isKeyOfOne(ByteBuffer key) {
        return key.hasRemaining() && key.get(key.position()) == MARK;
    }
}
