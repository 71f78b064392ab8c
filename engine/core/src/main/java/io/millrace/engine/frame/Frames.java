package io.millrace.engine.frame;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;

/**
 * The frames of the journal's format. Each is a type (1 byte), the length of its body (4), and the body.
 * {@code docs/reference/formats.md} lists the bodies.
 */
final class Frames {
    static final int HEADER_BYTES = 5;

    /** Starts every segment. Table ids are forgotten here. */
    static final int CHECKPOINT = 1;
    /** The position has moved without a transaction. */
    static final int POSITION = 2;
    /** Gives a schema its id, before the first rows that need it. */
    static final int TABLE = 3;
    /** Starts a committed transaction. Its changes follow. */
    static final int TRANSACTION = 4;
    /** Row images, as the server logged them. */
    static final int ROWS = 5;
    /** The SQL that made the rows that follow. */
    static final int STATEMENT = 6;

    static final int TRUNCATE = 7;
    static final int DDL = 8;
    /** Starts a prepared XA transaction. Its changes follow, for the binlog reader's own recovery: no reader sees them. */
    static final int PREPARED = 9;
    /** A prepared transaction has been committed or rolled back. */
    static final int RESOLVED = 10;

    /** Starts a page of a snapshot, which may be empty, and says how far that has come. Its rows follow. */
    static final int SNAPSHOT = 16;

    /** Sets or removes one of the binlog reader's {@link JournalMetadata}. */
    static final int NOTE = 20;

    /** No transaction that follows was committed before this time. */
    static final int CLOCK = 21;

    /** The commit time of the next transaction does not move the source's time. It was no later than this. */
    static final int DOUBT = 22;

    /** Transactions that were committed before this time may be missing here. */
    static final int GAP = 23;

    /** The rules that are to take the rows that follow in this page. */
    static final int AIM = 24;

    /** Tables have changed without row events. In a transaction, it comes before the statement's own change. */
    static final int TABLE_EVENT = 25;

    /** The table id, the kind and the count that come before the row images. */
    static final int ROWS_PREFIX_BYTES = 9;

    private Frames() {}

    /** Starts a frame, and returns what {@link #end} needs. */
    static int begin(ByteWriter out, int type) {
        return out.putByte(type).putInt(0).size();
    }

    static void end(ByteWriter out, int bodyStart) {
        out.buffer().putInt(bodyStart - Integer.BYTES, out.size() - bodyStart, LITTLE_ENDIAN);
    }

    /** The length of the frame that starts there, with its header. */
    static int lengthAt(byte[] bytes, int offset) {
        return HEADER_BYTES + ByteReader.intAt(bytes, offset + 1);
    }
}
