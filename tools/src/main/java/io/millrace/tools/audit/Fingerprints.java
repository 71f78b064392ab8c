package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.write.Hashing;
import io.millrace.sinks.destination.MirrorReader.Place;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Hashes of places and of values, by which an audit remembers them. */
final class Fingerprints {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private Fingerprints() {}

    static long of(Place place) {
        byte[] member = place.member();
        long key = of(0, place.key());
        return member == null ? key : of(key, member);
    }

    static long of(long seed, byte[] bytes) {
        return of(seed, bytes, 0, bytes.length);
    }

    static long of(long seed, byte[] bytes, int from, int to) {
        long hash = Hashing.mix(seed, to - from);
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            hash = Hashing.mix(hash, (long) WORDS.get(bytes, at));
        }
        long rest = 0;
        for (; at < to; at++) {
            rest = rest << Byte.SIZE | (bytes[at] & 0xff);
        }
        return Hashing.mix(hash, rest);
    }

    /** Of {@link io.millrace.engine.write.HashFields}, in any order. */
    static long ofFields(byte[] fields) {
        long sum = 0;
        for (ByteReader in = new ByteReader().wrap(fields); in.remaining() > 0; ) {
            long name = of(0, fields, in.skip(in.i32()), in.position());
            sum += of(name, fields, in.skip(in.i32()), in.position());
        }
        return sum;
    }

    /** Redis gives -0 back as 0. */
    static long ofScore(double score) {
        return Double.doubleToLongBits(score + 0.0);
    }

    /** Of what the JSON means, whatever its spaces, escapes, spelling of numbers and order of members. */
    static long ofMeaning(byte[] json) {
        try (JsonParser parser = JSON.createParser(json)) {
            long hash = parser.nextToken() == null ? 0 : meaning(parser);
            return parser.nextToken() == null ? hash : of(0, json);
        } catch (IOException | NumberFormatException | ArithmeticException notJson) {
            return of(0, json);
        }
    }

    private static long meaning(JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        long hash = 0;
        if (token == JsonToken.START_OBJECT) {
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                json.nextToken();
                hash += of(meaning(json), name.getBytes(UTF_8));
            }
        } else if (token == JsonToken.START_ARRAY) {
            while (json.nextToken() != JsonToken.END_ARRAY) {
                hash = Hashing.mix(hash, meaning(json));
            }
        } else if (token.isNumeric()) {
            return of(1, json.getDecimalValue().stripTrailingZeros().toString().getBytes(UTF_8));
        } else {
            hash = of(0, json.getText().getBytes(UTF_8));
        }
        return Hashing.mix(hash, token.id());
    }

    /** The JSON of the row that a change leaves; null if it is no such change. */
    static byte @Nullable [] rowAfter(byte[] change) {
        try (JsonParser json = JSON.createParser(change)) {
            byte[] row = null;
            if (json.nextToken() == JsonToken.START_OBJECT) {
                for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                    boolean isRow = json.nextToken() == JsonToken.START_OBJECT && name.equals("after");
                    int start = isRow ? (int) json.currentTokenLocation().getByteOffset() : 0;
                    json.skipChildren();
                    if (isRow) {
                        row = Arrays.copyOfRange(
                                change, start, (int) json.currentLocation().getByteOffset());
                    }
                }
            }
            return row;
        } catch (IOException notJson) {
            return null;
        }
    }
}
