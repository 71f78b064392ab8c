package io.millrace.engine.format.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.position.SnapshotPhase;
import io.millrace.engine.position.Span;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.Narrowing;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.SchemaCodec;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Writes the {@link RelayHeader} of changes. One thread at a time owns it. */
public final class RelayWriter {
    private static final int KEEP_BYTES = 64 << 10;
    private static final int PACK_FROM_BYTES = 512;
    private static final byte[] NO_STATEMENT = {};

    private final ByteWriter out = new ByteWriter(1024);
    private final Map<RowLayout, Map<Optional<BitSet>, Table>> tables = new WeakHashMap<>();
    private final Map<String, Encoded> originOfSource = new HashMap<>();
    private @Nullable String lastStatement;
    private byte[] lastStatementBytes = NO_STATEMENT;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Table(byte[] schema, @Nullable Narrowing narrowing) {}

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Encoded(RelayOrigin origin, byte[] bytes) {}

    /**
     * The header of a row change or a TRUNCATE.
     *
     * @param columns those to let out; null for all. The statement is let out only with all, since it quotes values.
     * @param stream see {@link Provenance.Relayed}, also for {@code inOrder}
     */
    public byte[] write(
            ChangeView change, @Nullable BitSet columns, PartitionMove half, String stream, boolean inOrder) {
        int flags = switch (half) {
            case WHOLE -> 0;
            case LEAVING -> RelayHeader.LEAVING;
            case ARRIVING -> RelayHeader.ARRIVING;
        };
        out.clear().putByte(RelayHeader.MAGIC).putByte(RelayHeader.MAGIC >> 8);
        boolean resync = isResync(change, inOrder);
        out.putByte(resync ? RelayHeader.FORMAT : RelayHeader.FIRST_FORMAT);
        out.putByte(flags | (inOrder ? 0 : RelayHeader.OUT_OF_ORDER) | (resync ? RelayHeader.RESYNC : 0));
        ChangeOrigin changeOrigin = change.changeOrigin();
        Transaction transaction =
                changeOrigin == null ? change.transaction() : shown(change.committedIn(), changeOrigin);
        putSized(origin(stream, transaction));
        putPlace(transaction, change.shownVersion());
        putSized(statement(columns == null ? change.statement() : null));
        if (change.hasRows()) {
            putRows(change.rows(), columns);
        } else {
            out.putByte(RelayHeader.TRUNCATE).putString(change.db()).putString(change.table());
        }
        byte[] header = out.toArray();
        out.clear(KEEP_BYTES);
        return header;
    }

    /** The header of a record in another producer's format; null unless it is part of a resync. */
    public static byte @Nullable [] mark(ChangeView change, boolean inOrder) {
        return isResync(change, inOrder) ? RelayHeader.resyncMark() : null;
    }

    /** Deletes follow a TRUNCATE only in the journal's own order, and not when it is replayed. A worker passes the mark on. */
    private static boolean isResync(ChangeView change, boolean inOrder) {
        ChangeOrigin changeOrigin = change.changeOrigin();
        if (changeOrigin != null) {
            return changeOrigin.provenance().resync();
        }
        Aim aim = change.aim();
        return change.hasRows() ? aim != null && aim.isResync() : inOrder;
    }

    /** A worker passes on where its change was committed, and not where it lay in the topic. */
    private static Transaction shown(Transaction committed, ChangeOrigin changeOrigin) {
        Provenance provenance = changeOrigin.provenance();
        boolean relayed = provenance.relayed() != null;
        String position = provenance.position();
        long startOffset =
                relayed && !position.isEmpty() ? Long.parseLong(position.substring(position.lastIndexOf(':') + 1)) : 0;
        long changes = Math.max(1, provenance.transactionRows());
        return new Transaction(
                committed.source(),
                committed.journalId(),
                changeOrigin.version() - changes + 1,
                changes,
                committed.commitMicros(),
                committed.receivedMicros(),
                committed.start().span(startOffset, committed.span().endOffset(), relayed ? provenance.gtid() : null));
    }

    private void putSized(byte[] bytes) {
        out.putInt(bytes.length).put(bytes);
    }

    private byte[] origin(String stream, Transaction transaction) {
        RelayOrigin origin = RelayOrigin.of(stream, transaction);
        Encoded last = originOfSource.get(origin.source());
        if (last == null || !last.origin().equals(origin)) {
            last = new Encoded(origin, origin.encode());
            originOfSource.put(origin.source(), last);
        }
        return last.bytes();
    }

    private void putPlace(Transaction transaction, long version) {
        Span span = transaction.span();
        out.putLong(span.seriesIndex()).putLong(span.idNumber());
        out.putLong(transaction.firstVersion()).putLong(transaction.changes()).putLong(transaction.commitMicros());
        out.putLong(span.startOffset()).putLong(span.endOffset()).putLong(version);
        out.putByte(RelayHeader.PHASES.indexOf(transaction.isSnapshot() ? SnapshotPhase.PAGE : transaction.phase()));
    }

    /** Each of a statement's rows repeats it, so a long one is compressed once for all of them. */
    private byte[] statement(@Nullable String statement) {
        if (statement == null) {
            return NO_STATEMENT;
        }
        if (!statement.equals(lastStatement)) {
            byte[] text = statement.getBytes(UTF_8);
            ByteWriter part = new ByteWriter(0);
            if (text.length < PACK_FROM_BYTES || text.length > RelayHeader.MAX_PACKED_BYTES) {
                part.putByte(RelayHeader.PLAIN).put(text);
            } else {
                part.putByte(RelayHeader.PACKED).putInt(text.length).put(Zstd.compress(text, 1));
            }
            lastStatementBytes = part.toArray();
            lastStatement = statement;
        }
        return lastStatementBytes;
    }

    private void putRows(RowChange rows, @Nullable BitSet columns) {
        Table table = tables.computeIfAbsent(rows.layout(), layout -> new HashMap<>())
                .computeIfAbsent(Optional.ofNullable(columns), unused -> table(rows.layout(), columns));
        out.putByte(rows.kind().code());
        putSized(table.schema());
        Narrowing narrowing = table.narrowing();
        if (narrowing == null) {
            rows.copyBodyTo(out);
        } else {
            narrowing.copyBody(rows, out);
        }
    }

    private static Table table(RowLayout layout, @Nullable BitSet columns) {
        Narrowing narrowing = columns == null ? null : new Narrowing(layout, columns);
        ByteWriter schema = new ByteWriter(1024);
        SchemaCodec.write(narrowing == null ? layout.schema() : narrowing.schema(), schema);
        return new Table(schema.toArray(), narrowing);
    }
}
