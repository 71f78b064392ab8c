package io.millrace.engine.binlog;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Cuts a stream of bytes into events. One thread owns it. */
public final class EventInput {
    private static final int KEEP_BYTES = 1 << 20;

    private final InputStream in;
    private final ByteWriter bytes = new ByteWriter(Event.HEADER_BYTES);

    public EventInput(InputStream in) {
        this.in = in;
    }

    /**
     * Points the event at the next one, which is valid until the next call.
     *
     * @return false at the end of the stream
     * @throws EOFException if the stream ends inside an event
     */
    public boolean next(Event event) throws IOException {
        byte[] header = bytes.clear(KEEP_BYTES).reserve(Event.HEADER_BYTES);
        int read = in.readNBytes(header, 0, Event.HEADER_BYTES);
        if (read == 0) {
            return false;
        }
        if (read < Event.HEADER_BYTES) {
            throw new EOFException();
        }
        bytes.size(read);
        long length = Integer.toUnsignedLong(ByteReader.intAt(header, Event.LENGTH_OFFSET));
        OversizedEventException.check(length);
        if (length > KEEP_BYTES && in.available() >= length - read) {
            bytes.reserve((int) length - read);
        }
        // It grows with what is really there, so that a damaged length costs no memory.
        while (bytes.size() < length) {
            int piece = (int) Math.min(length - bytes.size(), Math.max(KEEP_BYTES, bytes.size()));
            if (in.readNBytes(bytes.reserve(piece), bytes.size(), piece) < piece) {
                throw new EOFException();
            }
            bytes.size(bytes.size() + piece);
        }
        event.wrap(bytes.array(), 0, (int) length);
        return true;
    }
}
