package io.millrace.tools.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.tools.console.Mask;
import java.io.IOException;

/** Shows what a rule has written, which may be any text, as JSON on one line. Any thread may call it. */
public final class PayloadJson {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private PayloadJson() {}

    /** As {@link #write(byte[], ByteWriter)}, for a value that may hold what came from a variable. */
    public static void write(byte[] payload, Mask mask, ByteWriter out) {
        write(mask.isEmpty() ? payload : mask.apply(new String(payload, UTF_8)).getBytes(UTF_8), out);
    }

    /** Appends a decompressed value: as it is if it is JSON, and else as a string. */
    public static void write(byte[] payload, ByteWriter out) {
        if (!isJson(payload)) {
            writeString(new String(payload, UTF_8), out);
            return;
        }
        int start = out.size();
        byte[] bytes = out.put(payload).array();
        for (int i = start; i < out.size(); i++) {
            // Valid JSON has line ends only between its tokens.
            if (bytes[i] == '\n' || bytes[i] == '\r') {
                bytes[i] = ' ';
            }
        }
    }

    public static void writeString(String text, ByteWriter out) {
        out.putByte('"').put(JsonStringEncoder.getInstance().quoteAsUTF8(text)).putByte('"');
    }

    private static boolean isJson(byte[] payload) {
        try (JsonParser parser = JSON.createParser(payload)) {
            return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
        } catch (IOException notJson) {
            return false;
        }
    }
}
