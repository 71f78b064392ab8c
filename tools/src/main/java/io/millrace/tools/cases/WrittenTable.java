package io.millrace.tools.cases;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.settings.Spelling;
import io.millrace.tools.config.YamlData;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Turns the rows that a test file writes out for one table into images, as a server logs them. One thread owns it. */
final class WrittenTable {
    private static final Set<ColumnType> ADDRESSES = Set.of(ColumnType.UUID, ColumnType.INET4, ColumnType.INET6);

    private final List<Column> declared;
    private final Map<String, Integer> indexes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final RowEncoder encoder;
    private final RowLayout layout;
    private final ZoneId zone;

    WrittenTable(TableSchema table, ZoneId zone) {
        this.zone = zone;
        declared = table.columns().stream()
                .filter(column -> !column.is(Column.Flag.HIDDEN))
                .toList();
        List<Column> stored =
                table.columns().stream().map(WrittenTable::asStored).toList();
        encoder = new RowEncoder(new TableSchema(table.db(), table.table(), stored, table.primaryKey()));
        TableSchema encoded = encoder.layout().schema();
        List<Column> read = new ArrayList<>(encoded.columns());
        for (int i = 0; i < declared.size(); i++) {
            indexes.put(declared.get(i).name(), i);
            if (ADDRESSES.contains(declared.get(i).type())
                    || !declared.get(i).labels().isEmpty()) {
                read.set(i, declared.get(i));
            }
        }
        layout = new RowLayout(new TableSchema(table.db(), table.table(), read, encoded.primaryKey(), zone));
    }

    /**
     * The column that the encoder writes. It is given an address as bytes and a label as its number. Text is kept as UTF-8,
     * whatever its character set, and reads the same.
     */
    private static Column asStored(Column column) {
        CharacterSet charset = column.charset();
        if (ADDRESSES.contains(column.type())) {
            return column.withType(ColumnType.CHAR, column.length(), 0);
        } else if (charset == CharacterSet.BINARY || charset.isUtf8()) {
            return column.withLabels(column.labels().stream().map(label -> "").toList());
        }
        int length = column.type() == ColumnType.BLOB ? Integer.BYTES : column.length() / charset.maxBytes() * 4;
        return column.withType(column.type(), length, 0).withCharset(CharacterSet.UTF8MB4);
    }

    RowLayout layout() {
        return layout;
    }

    /** A rows body of that kind with those images. It reports what is wrong with them, and is then of no use. */
    byte[] body(RowsKind kind, List<YamlData> images, boolean logged) {
        ByteWriter body = new ByteWriter(256);
        while (body.size() < layout.bitmapsLength(kind)) {
            body.put(encoder.bitmap());
        }
        images.forEach(image -> put(image, new ColumnValues(zone, logged), body));
        return body.toArray();
    }

    private void put(YamlData row, ColumnValues values, ByteWriter body) {
        Map<Integer, YamlData> given = byColumn(row);
        int image = encoder.begin(body);
        for (int i = 0; i < declared.size(); i++) {
            YamlData value = given.get(i);
            byte[] text = null;
            try {
                text = value == null || value.isNull() ? null : values.read(declared.get(i), value);
            } catch (IllegalArgumentException e) {
                YamlData wrong = given.getOrDefault(i, row);
                wrong.problem("%s does not fit %s.%s. %s"
                        .formatted(
                                wrong.isScalar() ? wrong.quoted() : "The value",
                                layout.schema().qualifiedName(),
                                declared.get(i).name(),
                                e.getMessage()));
            }
            if (text == null) {
                RowEncoder.putNull(image, i, body);
            } else {
                encoder.put(i, text, 0, text.length, body);
            }
        }
    }

    private Map<Integer, YamlData> byColumn(YamlData row) {
        if (!row.isMapping()) {
            row.problem("Expected a row. Write its columns as { id: 7, status: NEW }.");
        }
        Map<Integer, YamlData> given = new TreeMap<>();
        row.entries().forEach((name, value) -> {
            Integer index = indexes.get(name);
            if (index == null) {
                value.problem("%s has no column '%s'. %s"
                        .formatted(layout.schema().qualifiedName(), name, Spelling.remedy(name, layout.names())));
            } else if (given.put(index, value) != null) {
                value.problem("The column " + declared.get(index).name() + " is given twice. Keep one of the two.");
            }
        });
        return given;
    }
}
