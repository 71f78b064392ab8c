package io.millrace.tools.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/** Builds a plug-in as a user would. */
public final class PluginJar {
    private PluginJar() {}

    /** Compiles one class into {@code folder/plugins/NAME.jar}, beside a resource {@code note.txt}. */
    public static Path build(Path folder, String name, String source) throws IOException {
        Path work = Files.createTempDirectory(folder, "classes");
        Path file = Files.writeString(work.resolve(name + ".java"), source);
        Files.writeString(work.resolve("note.txt"), "noted");
        Path jar = Files.createDirectories(folder.resolve("plugins")).resolve(name + ".jar");
        run("javac", "-proc:none", "-cp", System.getProperty("java.class.path"), "-d", work + "", file + "");
        run("jar", "cf", jar + "", "-C", work + "", ".");
        return jar;
    }

    private static void run(String tool, String... arguments) {
        assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }
}
