package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.row.PackedSchema;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.SchemaCodec;
import java.util.Map;
import java.util.WeakHashMap;
import org.agrona.collections.Int2ObjectHashMap;

/** Numbers the schemas of the index's rows, so that each is stored once. Whoever holds the index's lock owns it. */
final class Layouts {
    private final IndexFile file;
    private final Map<RowLayout, Integer> ids = new WeakHashMap<>();
    private final Int2ObjectHashMap<PackedSchema> schemas = new Int2ObjectHashMap<>();

    Layouts(IndexFile file) {
        this.file = file;
    }

    /** Above 0. */
    int idOf(RowLayout layout) {
        return ids.computeIfAbsent(layout, unknown -> {
            ByteWriter schema = new ByteWriter(256);
            SchemaCodec.write(unknown.schema(), schema);
            byte[] bytes = schema.toArray();
            file.update("INSERT OR IGNORE INTO layouts (schema) VALUES (?)", (Object) bytes);
            return (int) file.number("SELECT id FROM layouts WHERE schema = ?", (Object) bytes);
        });
    }

    RowLayout of(int id) {
        PackedSchema schema = schemas.get(id);
        if (schema == null) {
            byte[] bytes = file.list("SELECT schema FROM layouts WHERE id = ?", row -> row.getBytes(1), id)
                    .get(0);
            schema = PackedSchema.of(SchemaCodec.read(new ByteReader().wrap(bytes)));
            schemas.put(id, schema);
        }
        return schema.layout();
    }

    void write(RowCopy row, ByteWriter out) {
        Packing.putBytes(Packing.putNumber(out, idOf(row.layout())), row.body());
    }

    RowCopy read(ByteReader in) {
        return new RowCopy(of(Packing.count(in)), Packing.bytes(in));
    }
}
