package io.millrace.engine.deadletter;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.JsonText;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Writes dead letters as JSON. One for each thread. */
public final class LetterJson {
    private final ChangeJson changes = new ChangeJson();

    /** Appends the letter. Columns that cannot be decoded, which may be why it is one, are named instead of shown. */
    public void write(DeadLetter letter, String sink, ByteWriter out) {
        JsonText.write(letter.rule(), out.putUtf8("{\"rule\":"));
        JsonText.write(sink, out.putUtf8(",\"sink\":"));
        JsonText.write(letter.at().toString(), out.putUtf8(",\"time\":"));
        JsonText.write(letter.reason(), out.putUtf8(",\"reason\":"));
        ChangeView change = letter.change();
        if (!tryToWrite(change, null, out)) {
            writeReadable(change, out);
        }
        out.putByte('}');
    }

    private void writeReadable(ChangeView change, ByteWriter out) {
        BitSet readable = new BitSet();
        int start = out.putUtf8(",\"unreadable\":[").size();
        for (int column = 0; column < change.rows().layout().columnCount(); column++) {
            BitSet alone = new BitSet();
            alone.set(column);
            if (tryToWrite(change, alone, new ByteWriter(0))) {
                readable.set(column);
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
