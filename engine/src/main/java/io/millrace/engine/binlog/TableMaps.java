package io.millrace.engine.binlog;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.schema.TableSchema;

/** SKELETON: reads table map events. */
public final class TableMaps {
    private TableMaps() {}

    /**
     * What a table map says.
     *
     * @param fullMetadata whether it names its columns; if not, the schema calls them {@code @1}, {@code @2} and so on
     */
    public record Parsed(TableSchema schema, boolean fullMetadata) {}

    /** Reads an event from its database name (after the table id and flags) to its end, without the checksum. */
    public static Parsed parse(ByteReader in, boolean mariaDb) {
        throw new UnsupportedOperationException();
    }
}
