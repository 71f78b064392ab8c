package io.millrace.tools.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a file of bounded size in any of the encodings that editors save YAML in. */
final class TextFile {
    static final int MAX_BYTES = 16 << 20;
    private static final char BYTE_ORDER_MARK = 0xFEFF;

    private TextFile() {}

    /** The text, with {@code \n} for every line end. */
    static String read(Path file, Problems problems) {
        byte[] bytes = bytes(file, problems);
        CharBuffer chars = CharBuffer.allocate(bytes.length);
        boolean malformed = charset(bytes)
                .newDecoder()
                .decode(ByteBuffer.wrap(bytes), chars, true)
                .isError();
        String text = chars.flip().toString().replace("\r\n", "\n").replace('\r', '\n');
        if (malformed) {
            throw problems.fatal(lineAt(text, text.length()), "This line is not UTF-8. Save the file as UTF-8.");
        }
        return !text.isEmpty() && text.charAt(0) == BYTE_ORDER_MARK ? text.substring(1) : text;
    }

    static int lineAt(String text, int index) {
        return 1 + (int) text.chars().limit(index).filter(c -> c == '\n').count();
    }

    private static byte[] bytes(Path file, Problems problems) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw problems.fatal(
                        0, "The file is larger than 16 MiB. Use anchors for what repeats, or split the pipeline.");
            }
            return bytes;
        } catch (NoSuchFileException e) {
            throw problems.fatal(0, "There is no such file. Give the path of a YAML configuration.");
        } catch (AccessDeniedException e) {
            throw problems.fatal(0, "This user may not read the file. Change its permissions.");
        } catch (IOException e) {
            throw problems.fatal(0, "It cannot be read (" + e.getMessage() + "). Give the path of a YAML file.");
        }
    }

    private static Charset charset(byte[] bytes) {
        if (bytes.length < 2) {
            return UTF_8;
        }
        if (bytes[0] == 0 || (bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF)) {
            return StandardCharsets.UTF_16BE;
        }
        if (bytes[1] == 0 || (bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE)) {
            return StandardCharsets.UTF_16LE;
        }
        return UTF_8;
    }
}
