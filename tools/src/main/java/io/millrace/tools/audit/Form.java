package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.Hashing;
import io.millrace.engine.write.Write;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.TemplateScanner;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.sinks.destination.MirrorReader.Stored;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** What a mirror stores for a row, and so how two values are compared. */
enum Form {
    /** A template's text, byte for byte. */
    TEXT,
    /** The row's JSON, in any compression. */
    ROW,
    /** A change, of which only the row after it counts. */
    CHANGE,
    FIELDS,
    SCORE,
    /** A set's member, or a value that its template makes from more than the row. */
    PRESENCE;

    private static final byte[] TOMBSTONE = "null".getBytes(US_ASCII);

    static Form of(Output output) {
        String template = output.as() == Shape.ZSET ? output.score() : output.value();
        if (template != null
                && describesChange(
                        output.as() != Shape.ZSET || template.contains("${") ? template : "${" + template + "}")) {
            return PRESENCE;
        }
        return switch (output.as()) {
            case HASH -> FIELDS;
            case SET -> PRESENCE;
            case ZSET -> SCORE;
            default -> template != null ? TEXT : output.payload() == Content.ROW ? ROW : CHANGE;
        };
    }

    private static boolean describesChange(String template) {
        List<String> pieces = TemplateScanner.split(template);
        return IntStream.range(0, pieces.size() / 2)
                .anyMatch(
                        i -> Expression.parse(pieces.get(2 * i + 1)).beyondRow().isPresent());
    }

    static boolean isTombstone(Stored stored, MirrorReader reader) {
        return Arrays.equals(reader.decompress(stored.value()), TOMBSTONE);
    }

    /** Whether two values may differ in their bytes and still be the same. */
    boolean isJson() {
        return this == ROW || this == CHANGE;
    }

    /** Of a write of an audit's rules, whose payload is always the row's plain JSON. */
    long fingerprint(Write write) {
        return Hashing.mix(
                name().hashCode(),
                switch (this) {
                    case TEXT, ROW, CHANGE ->
                        Fingerprints.of(
                                0, write.bytes(), write.valueOffset(), write.valueOffset() + write.valueLength());
                    case FIELDS -> Fingerprints.ofFields(write.copyOfValue());
                    case SCORE -> Fingerprints.ofScore(write.score());
                    case PRESENCE -> 0;
                });
    }

    /** The same for what the sink has, which is present. */
    long fingerprint(Stored stored, MirrorReader reader) {
        return Hashing.mix(
                name().hashCode(),
                switch (this) {
                    case TEXT -> Fingerprints.of(0, stored.value());
                    case ROW, CHANGE -> Fingerprints.of(0, row(stored, reader));
                    case FIELDS -> Fingerprints.ofFields(stored.value());
                    case SCORE -> score(stored);
                    case PRESENCE -> 0;
                });
    }

    /** For a form that {@link #isJson}, a slower fingerprint that any spelling of the same row has. */
    long meaning(byte[] row) {
        return Hashing.mix(-1L - name().hashCode(), Fingerprints.ofMeaning(row));
    }

    /** Empty if it holds none. */
    byte[] row(Stored stored, MirrorReader reader) {
        byte[] json = reader.decompress(stored.value());
        return requireNonNullElse(json != null && this == CHANGE ? Fingerprints.rowAfter(json) : json, new byte[0]);
    }

    private static long score(Stored stored) {
        try {
            return Fingerprints.ofScore(Double.parseDouble(new String(stored.value(), US_ASCII)));
        } catch (NumberFormatException infinite) {
            return Fingerprints.ofScore(Double.NaN);
        }
    }
}
