package io.millrace.engine.schema;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;

/** SKELETON: the stored form of a {@link TableSchema}, as the journal keeps it. */
public final class SchemaCodec {
    private SchemaCodec() {}

    public static void write(TableSchema schema, ByteWriter out) {
        throw new UnsupportedOperationException();
    }

    public static TableSchema read(ByteReader in) {
        throw new UnsupportedOperationException();
    }
}
