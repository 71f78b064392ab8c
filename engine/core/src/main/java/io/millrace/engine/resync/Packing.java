package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Hashing;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Writes numbers, byte strings and names compactly, for the row index. */
final class Packing {
    private Packing() {}

    /** Seven bits to a byte, lowest first. */
    static ByteWriter putNumber(ByteWriter out, long value) {
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            out.putByte((int) rest | 0x80);
        }
        return out.putByte((int) rest);
    }

    static long number(ByteReader in) {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            int part = in.u8();
            value |= (long) (part & 0x7f) << shift;
            if (part < 0x80) {
                return value;
            }
        }
    }

    static int count(ByteReader in) {
        return (int) number(in);
    }

    static ByteWriter putFlag(ByteWriter out, boolean flag) {
        return out.putByte(flag ? 1 : 0);
    }

    static boolean flag(ByteReader in) {
        return in.u8() != 0;
    }

    static ByteWriter putBytes(ByteWriter out, byte[] bytes) {
        return putNumber(out, bytes.length).put(bytes);
    }

    static byte[] bytes(ByteReader in) {
        return in.bytes(number(in));
    }

    static ByteWriter putNames(ByteWriter out, Collection<String> names) {
        putNumber(out, names.size());
        names.forEach(out::putString);
        return out;
    }

    static List<String> names(ByteReader in) {
        List<String> names = new ArrayList<>();
        for (int left = count(in); left > 0; left--) {
            names.add(in.string());
        }
        return names;
    }

    static ByteWriter putName(ByteWriter out, TableName name) {
        return out.putString(name.db()).putString(name.table());
    }

    static TableName name(ByteReader in) {
        return new TableName(in.string(), in.string());
    }

    /** The same in every process and release. */
    static long hash(long seed, byte[] bytes) {
        long hash = Hashing.mix(seed, bytes.length);
        for (int at = 0; at < bytes.length; at += Long.BYTES) {
            long word = 0;
            for (int i = Math.min(bytes.length, at + Long.BYTES) - 1; i >= at; i--) {
                word = word << 8 | (bytes[i] & 0xff);
            }
            hash = Hashing.mix(hash, word);
        }
        return hash;
    }
}
