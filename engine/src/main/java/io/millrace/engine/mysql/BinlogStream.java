package io.millrace.engine.mysql;

import java.io.IOException;

/** SKELETON: the events that a server sends to a replica. The puller's thread owns it. */
public final class BinlogStream {
    /** Whether the events before the first format description end in a checksum. */
    public boolean startsWithChecksums() {
        throw new UnsupportedOperationException();
    }

    /**
     * Waits for the next event, which is then at {@link #offset} of {@link #bytes}, from its header to its checksum,
     * until the next call.
     *
     * @throws EventTooLargeException if its header gives more than {@code maxBytes}
     */
    public void next(int maxBytes) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Whether {@link #next} can be expected to return without waiting for the server. */
    public boolean hasPending() throws IOException {
        throw new UnsupportedOperationException();
    }

    public byte[] bytes() {
        throw new UnsupportedOperationException();
    }

    public int offset() {
        throw new UnsupportedOperationException();
    }

    public int length() {
        throw new UnsupportedOperationException();
    }
}
