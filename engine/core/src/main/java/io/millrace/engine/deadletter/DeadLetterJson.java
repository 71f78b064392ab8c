package io.millrace.engine.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.JsonText;
import io.millrace.engine.row.RowLayout;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes dead letters as JSON. One for each thread. */
public final class DeadLetterJson {
    private final ChangeJson changes = new ChangeJson();

    /**
     * Appends the letter. Columns that cannot be decoded, which may be why it is one, are named instead of shown.
     *
     * @param owner empty if nobody is named
     * @param selection gives the columns of a table that may be shown, or null for all
     */
    public void write(
            DeadLetter letter,
            String sink,
            String owner,
            Function<RowLayout, @Nullable BitSet> selection,
            ByteWriter out) {
        writeHead(letter.rule(), sink, owner, letter.at(), letter.reason(), out);
        ChangeView change = letter.change();
        Transaction transaction = change.transaction();
        for (Map.Entry<String, Object> field : transaction.sourceKind().locate(transaction)) {
            JsonText.write(field.getKey(), out.putByte(','));
            if (field.getValue() instanceof String text) {
                JsonText.write(text, out.putByte(':'));
            } else {
                out.putUtf8(":" + field.getValue());
            }
        }
        ChangeOrigin.Unreadable unreadable = change.unreadable();
        if (unreadable != null) {
            writePart("key", unreadable.message().key(), out.putUtf8(",\"message\":{"));
            writePart("value", unreadable.message().value(), out.putByte(','));
            out.putUtf8("},\"change\":null}");
            return;
        }
        BitSet shown = change.hasRows() ? selection.apply(change.rows().layout()) : null;
        if (!tryToWrite(change, shown, out)) {
            writeReadable(change, shown, out);
        }
        out.putByte('}');
    }

    /** Appends what a rule has missed while it was set aside, with that text for its reason. */
    public static void write(SetAside rule, String sink, String owner, String reason, ByteWriter out) {
        writeHead(rule.rule(), sink, owner, rule.since(), reason, out);
        out.putUtf8(",\"setAside\":{\"changes\":" + rule.changes() + ",\"lost\":" + rule.lost() + ",\"stretches\":[");
        String separator = "";
        for (Stretch stretch : rule.stretches()) {
            JsonText.write(stretch.source(), out.putUtf8(separator + "{\"source\":"));
            out.putUtf8(",\"firstVersion\":" + (stretch.after().version() + 1) + ",\"lastVersion\":"
                    + stretch.last().version() + "}");
            separator = ",";
        }
        out.putUtf8("]},\"change\":null}");
    }

    private static void writeHead(String rule, String sink, String owner, Instant time, String reason, ByteWriter out) {
        JsonText.write(rule, out.putUtf8("{\"rule\":"));
        JsonText.write(sink, out.putUtf8(",\"sink\":"));
        if (!owner.isEmpty()) {
            JsonText.write(owner, out.putUtf8(",\"owner\":"));
        }
        JsonText.write(time.toString(), out.putUtf8(",\"time\":"));
        JsonText.write(reason, out.putUtf8(",\"reason\":"));
    }

    /** As text where it is UTF-8, so that it can be read, and else so that no byte is lost. */
    private static void writePart(String name, byte @Nullable [] bytes, ByteWriter out) {
        if (bytes == null) {
            out.putUtf8("\"" + name + "\":null");
        } else if (Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes)) {
            JsonText.write(bytes, 0, bytes.length, out.putUtf8("\"" + name + "\":"));
        } else {
            JsonText.write(Base64.getEncoder().encodeToString(bytes), out.putUtf8("\"" + name + "Base64\":"));
        }
    }

    private void writeReadable(ChangeView change, @Nullable BitSet shown, ByteWriter out) {
        BitSet readable = new BitSet();
        int start = out.putUtf8(",\"unreadable\":[").size();
        for (int column = 0; column < change.rows().layout().columnCount(); column++) {
            BitSet alone = new BitSet();
            alone.set(column, shown == null || shown.get(column));
            if (tryToWrite(change, alone, new ByteWriter(0))) {
                readable.or(alone);
            } else {
                String name =
                        change.rows().layout().schema().columns().get(column).name();
                JsonText.write(name, out.size() > start ? out.putByte(',') : out);
            }
        }
        if (!tryToWrite(change, readable, out.putByte(']'))) {
            out.putUtf8(",\"change\":null");
        }
    }

    private boolean tryToWrite(ChangeView change, @Nullable BitSet columns, ByteWriter out) {
        int start = out.size();
        try {
            changes.write(change, columns, out.putUtf8(",\"change\":"));
            return true;
        } catch (RuntimeException undecodable) {
            out.size(start);
            return false;
        }
    }
}
