package io.millrace.engine.format.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.PartCache;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.MessageChange;
import io.millrace.engine.message.MessageReader;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.message.UnreadableMessageException;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Span;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.SchemaCodec;
import io.millrace.engine.schema.TableSchema;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads a relay's records from their {@link RelayHeader} alone. It decodes no value. One thread owns it. */
public final class RelayReader implements MessageReader {
    private static final int MAX_ORIGINS = 1024;
    private static final int MAX_LAYOUTS = 8192;
    private static final long MAX_CACHED_BYTES = 8 << 20;

    private final PartCache<RelayOrigin> origins = new PartCache<>(RelayOrigin::decode, MAX_ORIGINS, MAX_CACHED_BYTES);
    private final PartCache<RowLayout> layouts = new PartCache<>(RelayReader::layout, MAX_LAYOUTS, MAX_CACHED_BYTES);
    private final ByteReader in = new ByteReader();
    private final RowChange rows = new RowChange();
    private byte[] lastStatementBytes = {};
    private @Nullable String lastStatement;

    @Override
    public List<MessageChange> read(Message message) {
        byte[] typed = message.typed();
        if (typed == null || RelayHeader.marksResync(message)) {
            throw new UnreadableMessageException(
                    "The message has no header named millrace, so no relay wrote it in the format millrace. Set the"
                            + " source's format to the one that the topic holds.");
        }
        try {
            in.wrap(typed);
            require(in.u16() == RelayHeader.MAGIC);
            int format = in.u8();
            if (format > RelayHeader.FORMAT) {
                throw new UnreadableMessageException(
                        "The message has format %d, and this Millrace reads up to %d. Upgrade the workers before the relay."
                                .formatted(format, RelayHeader.FORMAT));
            }
            require(format > 0);
            return List.of(readChange());
        } catch (UnreadableMessageException e) {
            throw e;
        } catch (RuntimeException damaged) {
            // Whatever the bytes make a decoder throw, it is one message's fault, and the text may quote them.
            throw new UnreadableMessageException(
                    "The message's header millrace is damaged, or describes a column that this Millrace does not know."
                            + " Run the relay's version on the workers, and let nothing rewrite its records.");
        }
    }

    private MessageChange readChange() {
        int flags = in.u8();
        PartitionMove half = switch (flags & ~(RelayHeader.OUT_OF_ORDER | RelayHeader.RESYNC)) {
            case 0 -> PartitionMove.WHOLE;
            case RelayHeader.LEAVING -> PartitionMove.LEAVING;
            case RelayHeader.ARRIVING -> PartitionMove.ARRIVING;
            default -> throw new IllegalArgumentException("unknown flags");
        };
        Provenance place = readProvenance((flags & RelayHeader.OUT_OF_ORDER) == 0);
        Provenance provenance = (flags & RelayHeader.RESYNC) == 0 ? place : place.ofResync();
        String statement = readStatement();
        int code = in.u8();
        if (code == RelayHeader.TRUNCATE) {
            return new MessageChange.Truncate(in.string(), in.string(), provenance);
        }
        RowsKind kind = RowsKind.of(code);
        require(half == PartitionMove.WHOLE || kind.op() == Op.UPDATE);
        RowLayout layout = layouts.read(in);
        int body = in.skip(layout.bitmapsLength(kind));
        require(rows.wrap(layout, kind, in.array(), body, in.position(), in.limit()) == in.limit());
        return new MessageChange.Row(layout, kind, in.array(), body, in.limit(), statement, half, provenance);
    }

    private Provenance readProvenance(boolean inOrder) {
        RelayOrigin origin = origins.read(in);
        long seriesIndex = in.i64();
        long idNumber = in.i64();
        long firstVersion = in.i64();
        long changes = in.i64();
        long commitMicros = in.i64();
        Span span = origin.series().span(seriesIndex, idNumber, in.i64(), in.i64());
        long version = in.i64();
        require(commitMicros >= 0 && changes > 0 && version >= 0);
        Transaction transaction = new Transaction(
                origin.source(),
                origin.journalId(),
                firstVersion,
                changes,
                commitMicros,
                commitMicros,
                span,
                RelayHeader.PHASES.get(in.u8()),
                null);
        SourceProgress through = transaction.progressAt(version);
        return new Provenance(
                commitMicros,
                changes,
                span.shownStart(),
                span.id(),
                new Provenance.Relayed(origin.stream(), origin.source(), through, inOrder));
    }

    private @Nullable String readStatement() {
        int from = in.skip(in.i32());
        if (!Arrays.equals(lastStatementBytes, 0, lastStatementBytes.length, in.array(), from, in.position())) {
            byte[] bytes = Arrays.copyOfRange(in.array(), from, in.position());
            lastStatement = bytes.length == 0 ? null : statement(new ByteReader().wrap(bytes));
            lastStatementBytes = bytes;
        }
        return lastStatement;
    }

    private static String statement(ByteReader part) {
        int form = part.u8();
        if (form == RelayHeader.PLAIN) {
            return part.utf8(part.remaining());
        }
        int length = part.i32();
        require(form == RelayHeader.PACKED && length >= 0 && length <= RelayHeader.MAX_PACKED_BYTES);
        return new String(Zstd.decompress(part.bytes(part.remaining()), length), UTF_8);
    }

    private static RowLayout layout(ByteReader part) {
        TableSchema schema = SchemaCodec.read(part);
        schema.primaryKey()
                .forEach(column -> Objects.checkIndex(column, schema.columns().size()));
        return new RowLayout(schema);
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException("not a typed form");
        }
    }
}
