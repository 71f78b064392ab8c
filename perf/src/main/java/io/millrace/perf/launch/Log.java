package io.millrace.perf.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that takes both outputs of one process after another. Any thread may read it. */
final class Log {
    private static final int TAIL_BYTES = 3000;

    private final Path file;

    Log(Path folder) {
        file = folder.resolve("output.log");
    }

    Redirect appending() {
        return Redirect.appendTo(file.toFile());
    }

    /** Its present end, for {@link #since}. */
    long mark() {
        return file.toFile().length();
    }

    String since(long mark) {
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(mark);
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String tail() {
        return since(Math.max(0, mark() - TAIL_BYTES));
    }
}
