package io.millrace.perf.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.IoUtil;

/** A temporary folder, which is deleted when it is closed or the JVM exits. Any thread may close it. */
public final class Scratch implements AutoCloseable {
    private final Path path;

    private Scratch(Path path) {
        this.path = path;
    }

    public static Scratch create(String name) throws IOException {
        return Leftovers.add(() -> new Scratch(Files.createTempDirectory("millrace-" + name + "-")));
    }

    public Path path() {
        return path;
    }

    @Override
    public void close() {
        IoUtil.delete(path.toFile(), true);
        Leftovers.remove(this);
    }
}
