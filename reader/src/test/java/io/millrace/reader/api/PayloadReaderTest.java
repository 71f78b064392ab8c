package io.millrace.reader.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadReaderTest {
    private static final String JSON = "{\"city\":\"上海\"}";

    @ParameterizedTest
    @ValueSource(strings = {"zstd", "lz4", "gzip", "none"})
    void readsTextAndTombstones(String format) throws IOException {
        PayloadReader reader = new PayloadReader();
        assertThat(reader.read(stored(format, JSON))).hasValue(JSON);
        assertThat(reader.read(stored(format, "7"))).hasValue("7");
        assertThat(reader.read(stored(format, "null"))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"zstd", "lz4", "gzip"})
    void refusesAFrameThatIsCutShortOrTooLarge(String format) throws IOException {
        byte[] frame = stored(format, JSON);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new PayloadReader().read(Arrays.copyOf(frame, frame.length - 5)))
                .withMessageContaining(format + " frame");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new PayloadReader(5).read(frame))
                .withMessageContaining("more than 5 bytes");
    }

    private static byte[] stored(String format, String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = switch (format) {
            case "zstd" -> new ZstdOutputStream(bytes);
            case "lz4" -> new LZ4FrameOutputStream(bytes);
            case "gzip" -> new GZIPOutputStream(bytes);
            default -> bytes;
        }) {
            out.write(text.getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }
}
