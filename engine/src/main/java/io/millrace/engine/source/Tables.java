package io.millrace.engine.source;

import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.RowsEvent;
import io.millrace.engine.binlog.TableMaps;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns table maps into layouts. A server repeats the map before every statement, so each is parsed once. */
final class Tables {
    private static final Logger LOG = LoggerFactory.getLogger(Tables.class);

    /** A server gives a table a new id each time it opens it, so ids pile up. */
    private static final int MAX_KNOWN = 16_384;

    private record Mapped(byte[] map, TableRef table) {}

    private final FrameWriter writer;
    private final Policy policy;
    private final Long2ObjectHashMap<Mapped> byId = new Long2ObjectHashMap<>();
    private final Map<TableSchema, TableRef> bySchema = new HashMap<>();

    Tables(FrameWriter writer, Policy policy) {
        this.writer = writer;
        this.policy = policy;
    }

    void map(Event event) {
        ByteReader in = event.body();
        long id = RowsEvent.tableId(event, in);
        in.skip(2);
        Mapped known = byId.get(id);
        if (known == null
                || !Arrays.equals(known.map(), 0, known.map().length, in.array(), in.position(), in.limit())) {
            byte[] map = in.bytes(in.remaining());
            byId.put(id, new Mapped(map, resolve(TableMaps.parse(new ByteReader().wrap(map), event.isMariaDb()))));
        }
    }

    private TableRef resolve(TableMaps.Parsed parsed) {
        TableSchema schema = parsed.schema();
        TableRef known = bySchema.get(schema);
        if (known != null) {
            return known;
        }
        if (!parsed.fullMetadata() && !policy.strict()) {
            LOG.warn(
                    "The binlog does not name the columns of {}, so they are called @1, @2, …", schema.qualifiedName());
        } else if (!parsed.fullMetadata() && policy.watched().test(new TableName(schema.db(), schema.table()))) {
            throw new UnreadableException(
                    "Its rows of %s were logged without column names. Run SET GLOBAL binlog_row_metadata = FULL on the server."
                            .formatted(schema.qualifiedName()));
        }
        TableRef table = writer.newTable(new RowLayout(schema));
        bySchema.put(schema, table);
        return table;
    }

    @Nullable
    TableRef find(long id) {
        Mapped mapped = byId.get(id);
        return mapped == null ? null : mapped.table();
    }

    /** Called where no rows event can refer to an earlier map. */
    void betweenTransactions() {
        if (byId.size() > MAX_KNOWN || bySchema.size() > MAX_KNOWN) {
            byId.clear();
            bySchema.clear();
        }
    }
}
