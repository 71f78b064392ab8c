package io.millrace.engine.format;

import io.millrace.engine.format.millrace.RelayHeader;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.MessageChange;
import io.millrace.engine.message.MessageReader;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads Canal's flat messages, and those of the tools that copy its format. One thread owns it. */
public final class CanalReader implements MessageReader {
    private static final Logger LOG = LoggerFactory.getLogger(CanalReader.class);
    private static final Set<String> ROWLESS = Set.of(
            "CREATE",
            "ALTER",
            "ERASE",
            "QUERY",
            "RENAME",
            "CINDEX",
            "DINDEX",
            "GTID",
            "XACOMMIT",
            "XAROLLBACK",
            "MHEARTBEAT",
            "TIDB_WATERMARK");

    private final MessageTableCache tables = new MessageTableCache();
    private final ProducerSettings producer;
    private final ServerTables server;
    private boolean toldOfZone;

    public CanalReader(ProducerSettings producer) {
        this(producer, ServerTables.of(producer));
    }

    CanalReader(ProducerSettings producer, ServerTables server) {
        this.producer = producer;
        this.server = server;
    }

    @Override
    public List<MessageChange> read(Message message) {
        return RecordEvents.read("canal", message, flat -> read(message, flat));
    }

    private List<MessageChange> read(Message message, MessageFields flat) {
        String type = flat.text("type").toUpperCase(Locale.ROOT);
        if (type.equals("TRUNCATE")) {
            TableName table = producer.tableOf(message, flat, flat, "database");
            return List.of(new MessageChange.Truncate(table.db(), table.table(), origin(message, flat, 1)));
        }
        if (ROWLESS.contains(type) || Boolean.TRUE.equals(flat.values().get("isDdl"))) {
            return List.of();
        }
        RowsKind kind = switch (type) {
            case "INSERT" -> RelayHeader.marksResync(message) ? RowsKind.SNAPSHOT : RowsKind.INSERT;
            case "UPDATE" -> RowsKind.UPDATE;
            case "DELETE" -> RowsKind.DELETE;
            case "INIT" -> RowsKind.SNAPSHOT;
            default -> throw flat.unreadable("its type is none of Canal's");
        };
        MessageFields tidb = flat.optionalObject("_tidb");
        if (tidb != null
                && (Boolean.TRUE.equals(tidb.values().get("onlyHandleKey"))
                        || tidb.optionalText("claimCheckLocation") != null)) {
            throw flat.unreadable("it stands for a row that was too large for TiCDC to send, and holds only the key");
        }
        return changes(message, flat, kind);
    }

    private List<MessageChange> changes(Message message, MessageFields flat, RowsKind kind) {
        List<MessageFields> data = flat.objects("data");
        // Some producers send a deleted row as old.
        List<MessageFields> rows = data.isEmpty() && kind == RowsKind.DELETE ? flat.objects("old") : data;
        List<MessageFields> old = kind == RowsKind.UPDATE ? flat.objects("old") : List.of();
        if (rows.isEmpty() || (!old.isEmpty() && old.size() != rows.size())) {
            throw flat.unreadable(rows.isEmpty() ? "it has no data" : "its old and its data differ in length");
        }
        TableName table = producer.tableOf(message, flat, flat, "database");
        List<String> key = flat.texts("pkNames");
        MessageFields declared = flat.optionalObject("mysqlType");
        Provenance provenance = origin(message, flat, rows.size());
        String statement = flat.optionalText("sql");
        List<MessageChange> changes = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            MessageFields row = rows.get(i).withColumnsOf(old.isEmpty() ? null : old.get(i));
            Map<?, ?> before = old.isEmpty() ? Map.of() : row.before(old.get(i));
            MessageTable.Name name = new MessageTable.Name(table, row.names(), key);
            MessageTable holder = declared == null || declared.values().isEmpty()
                    ? tables.untyped(name, rows.get(i).otherNames(), before, row.values())
                    : typed(message, name, declared, before, row.values());
            changes.add(holder.change(kind, before, row.values(), statement, provenance));
        }
        return changes;
    }

    private static Provenance origin(Message message, MessageFields flat, int rows) {
        // Its gtid is the set of all transactions so far, which does not say which one this is.
        Provenance provenance = Provenances.of(message, flat.number("es", -1), rows, null, null);
        return RelayHeader.marksResync(message) ? provenance.ofResync() : provenance;
    }

    private MessageTable typed(
            Message message, MessageTable.Name name, MessageFields declared, Map<?, ?> before, Map<?, ?> row) {
        List<String> types = new ArrayList<>(name.columns().size());
        for (String column : name.columns()) {
            String type = Objects.requireNonNullElse(declared.optionalText(column), "");
            boolean bare = type.equalsIgnoreCase("enum") || type.equalsIgnoreCase("set");
            types.add(
                    bare
                            ? withLabels(
                                    type,
                                    server.definition(name.table(), message).declared(column))
                            : type);
        }
        return tables.get(List.of(name, types), () -> newTable(name, types), before, row);
    }

    /** The table's type, if it is the same kind. */
    private static String withLabels(String bare, String ofTable) {
        return ofTable.regionMatches(true, 0, bare + "(", 0, bare.length() + 1) ? ofTable : bare;
    }

    private MessageTable newTable(MessageTable.Name name, List<String> types) {
        List<ColumnDecoder> cells = new ArrayList<>();
        for (int i = 0; i < types.size(); i++) {
            SqlType type = SqlType.parse(types.get(i));
            String field = name.columns().get(i);
            ColumnDecoder decoder = type.labels().stream().anyMatch(label -> label.contains("?"))
                    ? CanalTypes.withExactLabels(type, () -> server.labels(name.table(), field))
                    : CanalTypes.cellOf(type, producer.timeZone());
            String column = name.table() + "." + field;
            producer.warnings().clear(column);
            cells.add(type.lacksLabels() ? warningOfNumbers(decoder, column) : decoder);
            if (!toldOfZone && producer.timeZone() == null && type.name().equals("timestamp")) {
                toldOfZone = true;
                LOG.info(
                        "Canal does not say in which zone it prints a TIMESTAMP, so {} and others are read as times"
                                + " without a zone. Give the source that zone as timeZone.",
                        column);
            }
        }
        return new MessageTable(name, cells, MessageTable.OtherNames.UNKNOWN);
    }

    /** Only a value shows whether the producer sends numbers or labels. */
    private ColumnDecoder warningOfNumbers(ColumnDecoder decoder, String column) {
        String warning =
                "The messages give %s as a number, and do not list its labels. %s, or set TiCDC's content-compatible=true."
                        .formatted(
                                column,
                                server.hasServer()
                                        ? "Let the user select that table on lookupHost"
                                        : "Give the source a lookupHost, to read them from the table");
        return decoder.after(value -> {
            if (CanalTypes.isNumber(value.toString())) {
                producer.warnings().raise(column, warning);
            }
            return value;
        });
    }

    @Override
    public void onFetch() {
        server.onFetch();
    }

    @Override
    public void close() {
        server.close();
    }
}
