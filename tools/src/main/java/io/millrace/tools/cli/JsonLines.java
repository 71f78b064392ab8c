package io.millrace.tools.cli;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.tools.console.Mask;
import io.millrace.tools.json.PayloadJson;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Locale;

/** Buffered lines of UTF-8 on standard output. Only whole lines leave it. The command's thread owns it. */
final class JsonLines implements AutoCloseable {
    private static final int FLUSH_BYTES = 64 << 10;

    /** The reader has closed the pipe, as {@code head} does. That is no failure. */
    static final class ReaderGone extends RuntimeException {}

    private final OutputStream out;
    private final ByteWriter buffer = new ByteWriter(2 * FLUSH_BYTES);

    private int wholeBytes;
    private boolean hasLines;

    JsonLines() {
        this(new FileOutputStream(FileDescriptor.out));
    }

    JsonLines(OutputStream out) {
        this.out = out;
    }

    /** Prints a command's whole output, and a line end. */
    static void print(String text) {
        try (JsonLines out = new JsonLines()) {
            out.raw(text).endLine();
        }
    }

    /** Where the current line is appended. */
    ByteWriter line() {
        return buffer;
    }

    JsonLines raw(String text) {
        buffer.putUtf8(text);
        return this;
    }

    JsonLines string(String text) {
        PayloadJson.writeString(text, buffer);
        return this;
    }

    /** Appends a decompressed value, which may hold what came from a variable. */
    JsonLines text(byte[] payload, Mask mask) {
        PayloadJson.write(payload, mask, buffer);
        return this;
    }

    JsonLines text(byte[] payload) {
        PayloadJson.write(payload, buffer);
        return this;
    }

    boolean hasLines() {
        return hasLines;
    }

    void endLine() {
        hasLines = true;
        wholeBytes = buffer.putByte('\n').size();
        if (wholeBytes >= FLUSH_BYTES) {
            flush();
        }
    }

    @Override
    public void close() {
        flush();
    }

    private void flush() {
        int length = wholeBytes;
        wholeBytes = 0;
        try {
            // In pieces, because the stream copies what it is given outside the heap.
            for (int from = 0; from < length; from += 2 * FLUSH_BYTES) {
                out.write(buffer.array(), from, Math.min(2 * FLUSH_BYTES, length - from));
            }
        } catch (IOException e) {
            if (String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT).contains("pipe")) {
                throw new ReaderGone();
            }
            throw new MillraceException(
                    "Cannot write to standard output: " + e.getMessage() + ". Send it elsewhere.", e);
        }
        buffer.clear(16 * FLUSH_BYTES);
    }
}
