package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.write.Write;
import io.netty.buffer.ByteBuf;

/** Encodes commands into Netty's buffer, and counts them. The connection's event loop owns it. */
final class Resp {
    private static final int STAGED_BYTES = 32 << 10;

    private final ByteBuf out;
    /** Netty checks each call, which costs more than copying the few bytes of a header. */
    private final ByteWriter staged;

    private final byte[] digits = new byte[24];
    private int commands;

    Resp(ByteBuf out, ByteWriter staged) {
        this.out = out;
        this.staged = staged.clear();
    }

    /** Moves all that is encoded into the buffer. It must follow the last command. */
    void flush() {
        out.writeBytes(staged.array(), 0, staged.size());
        staged.clear();
    }

    int commands() {
        return commands;
    }

    /** Makes room at once, since a buffer that grows step by step is copied at each. */
    void reserve(long bytes) {
        out.ensureWritable((int) Math.min(bytes, out.maxWritableBytes()));
    }

    /** Starts a command, which that many arguments must follow. */
    Resp begin(byte[] name, int arguments) {
        commands++;
        header('*', arguments + 1);
        return bulk(name);
    }

    Resp command(String name, String... arguments) {
        begin(name.getBytes(UTF_8), arguments.length);
        for (String argument : arguments) {
            bulk(argument.getBytes(UTF_8));
        }
        return this;
    }

    Resp key(Write write) {
        return bulk(write.bytes(), write.keyOffset(), write.keyLength());
    }

    Resp value(Write write) {
        return bulk(write.bytes(), write.valueOffset(), write.valueLength());
    }

    /** Redis refuses a TTL that overflows its clock, and would do so when other writes are already stored. */
    Resp ttl(Write write) {
        int start = format(Math.max(0, Math.min(write.ttlMs(), Long.MAX_VALUE / 2)));
        int length = digits.length - 2 - start;
        staged.putByte('$').putDigits(length).putByte('\r').putByte('\n').put(digits, start, length + 2);
        return this;
    }

    Resp bulk(byte[] bytes) {
        return bulk(bytes, 0, bytes.length);
    }

    private Resp bulk(byte[] bytes, int offset, int length) {
        header('$', length);
        if (length > STAGED_BYTES - staged.size()) {
            flush();
            out.writeBytes(bytes, offset, length);
        } else {
            staged.put(bytes, offset, length);
        }
        staged.putByte('\r').putByte('\n');
        return this;
    }

    private void header(char type, int number) {
        int start = format(number) - 1;
        digits[start] = (byte) type;
        staged.put(digits, start, digits.length - start);
    }

    /** Puts the number and a line end at the end of the scratch space, and returns where it starts. */
    private int format(long number) {
        int at = digits.length;
        digits[--at] = '\n';
        digits[--at] = '\r';
        long rest = number;
        do {
            digits[--at] = (byte) ('0' + rest % 10);
            rest /= 10;
        } while (rest > 0);
        return at;
    }
}
