package io.millrace.engine.mysql;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that the server has prepared. It lasts as long as its connection, whose thread owns it. */
public final class Prepared {
    /** A longer row is passed over. */
    public static final int MAX_ROW_BYTES = 4 << 20;

    private static final int COM_STMT_PREPARE = 0x16;
    private static final int COM_STMT_EXECUTE = 0x17;
    private static final int EXECUTE_BYTES = 10;
    private static final int MAX_DEFINITION_BYTES = 64 << 10;
    private static final int MAX_EOF_BYTES = 8;
    private static final int SKIP_BYTES = 8 << 10;

    /** Sockets buffer this much, so a write never waits for a server that waits for its answers to be read. */
    static final int WINDOW_BYTES = 32 << 10;

    /** Takes the results of executions, in order. It must not use the connection, and an exception closes that. */
    public interface Results {
        /** The list is the same object for as long as the columns stay the same. */
        void begin(int call, List<ResultColumn> columns);

        /** A row in the binary form, valid during this call; null for one that is too long. */
        void row(int call, @Nullable ByteReader row);

        /** The execution's end, with the error that ended it, if any. */
        void end(int call, @Nullable ServerError error) throws IOException;
    }

    private final PacketSocket wire;
    private final int id;
    private final int parameters;
    private ByteWriter definitions = new ByteWriter(0);
    private ByteWriter lastDefinitions = new ByteWriter(0);
    private List<ResultColumn> columns = List.of();

    Prepared(PacketSocket wire, String sql) throws IOException {
        this.wire = wire;
        wire.command(new ByteWriter(sql.length() + 1)
                .putByte(COM_STMT_PREPARE)
                .putUtf8(sql)
                .toArray());
        ByteReader reply = wire.read(MAX_DEFINITION_BYTES);
        reply.skip(1);
        id = reply.i32();
        int columnCount = reply.u16();
        parameters = reply.u16();
        readDefinitions(parameters);
        readDefinitions(columnCount);
    }

    /** How many {@code ?} marks it has. */
    public int parameters() {
        return parameters;
    }

    /** As the server last described them. */
    public List<ResultColumn> columns() {
        return columns;
    }

    void execute(List<byte[]> calls, Results results) throws IOException {
        ByteWriter window = new ByteWriter(64);
        for (int answered = 0, sent = 0; answered < calls.size(); ) {
            window.clear();
            do {
                byte[] arguments = calls.get(sent++);
                window.putInt(EXECUTE_BYTES + arguments.length).putByte(COM_STMT_EXECUTE);
                window.putInt(id).putByte(0).putInt(1).put(arguments); // no cursor, one iteration
            } while (sent < calls.size() && window.size() + calls.get(sent).length < WINDOW_BYTES);
            wire.writePackets(window);
            for (; answered < sent; answered++) {
                results.end(answered, readResult(answered, results));
            }
        }
    }

    private @Nullable ServerError readResult(int call, Results results) throws IOException {
        try {
            ByteReader first = wire.read(MAX_DEFINITION_BYTES);
            if (PacketSocket.kind(first) == PacketSocket.OK) {
                return null;
            }
            readDefinitions((int) first.packed());
            results.begin(call, columns);
            while (true) {
                int length = wire.readHeader();
                ByteReader row = length > MAX_ROW_BYTES ? skip(length) : wire.readMessage(length, MAX_ROW_BYTES);
                if (row != null && PacketSocket.kind(row) == PacketSocket.EOF && row.remaining() <= MAX_EOF_BYTES) {
                    return null;
                }
                results.row(call, row);
            }
        } catch (ServerError e) {
            return e;
        }
    }

    private @Nullable ByteReader skip(int firstLength) throws IOException {
        for (int length = firstLength; ; length = wire.readHeader()) {
            for (int left = length; left > 0; left -= SKIP_BYTES) {
                wire.take(Math.min(left, SKIP_BYTES));
            }
            if (length < PacketSocket.FULL_PACKET_BYTES) {
                return null;
            }
        }
    }

    /** Every result repeats them, since a table may have been altered. They are parsed only when they differ. */
    private void readDefinitions(int count) throws IOException {
        ByteWriter read = definitions.clear();
        for (int i = 0; i < count; i++) {
            ByteReader definition = wire.read(MAX_DEFINITION_BYTES);
            read.putInt(definition.remaining()).put(definition.array(), definition.position(), definition.remaining());
        }
        if (count > 0 && PacketSocket.kind(wire.read(MAX_DEFINITION_BYTES)) != PacketSocket.EOF) {
            throw wire.violation("more columns than it announced");
        }
        if (!Arrays.equals(read.array(), 0, read.size(), lastDefinitions.array(), 0, lastDefinitions.size())) {
            List<ResultColumn> parsed = new ArrayList<>();
            for (ByteReader all = new ByteReader().wrap(read.array(), 0, read.size()); all.remaining() > 0; ) {
                parsed.add(ResultColumn.read(new ByteReader().wrap(all.bytes(all.i32()))));
            }
            columns = List.copyOf(parsed);
            definitions = lastDefinitions;
            lastDefinitions = read;
        }
    }
}
