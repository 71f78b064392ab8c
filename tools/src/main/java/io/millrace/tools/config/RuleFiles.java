package io.millrace.tools.config;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files of a {@code rulesDir}. */
public final class RuleFiles {
    private static final Pattern YAML = Pattern.compile("(?is).*\\.ya?ml");

    private RuleFiles() {}

    /** Its YAML files in any order, without the hidden ones that editors leave. It is called several times a second. */
    public static List<Path> in(Path folder) throws IOException {
        List<Path> files = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, entry -> whyNot(entry) == null)) {
            entries.forEach(files::add);
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
        return files;
    }

    /** Null if it holds rules. */
    private static @Nullable String whyNot(Path entry) {
        String name = entry.getFileName().toString();
        if (name.startsWith(".")) {
            return "it is hidden. To run its rules, take the dot from its name.";
        } else if (Files.isDirectory(entry)) {
            return "subfolders are not read. To run its rules, move their files up.";
        }
        return YAML.matcher(name).matches()
                ? null
                : "its name does not end in .yaml or .yml. To run its rules, rename it.";
    }

    /** Such as .git, an editor's swap file, and the folders behind a Kubernetes volume. */
    private static boolean belongsToATool(Path entry) {
        String name = entry.getFileName().toString();
        return name.startsWith(".") && !YAML.matcher(name).matches();
    }

    private static List<Path> entries(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted(Comparator.comparing(file -> file.getFileName().toString()))
                    .toList();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** Those of the configuration's folder, which is null if it names none. */
    static List<Path> list(YamlDocument document, Section root, @Nullable Path folder) {
        List<Path> files = new ArrayList<>();
        if (folder == null) {
            return files;
        }
        document.reading(folder);
        try {
            for (Path entry : entries(folder)) {
                String why = whyNot(entry);
                if (why == null) {
                    files.add(entry);
                } else if (!belongsToATool(entry)) {
                    document.passOver(entry, why);
                }
            }
        } catch (IOException e) {
            root.problem(
                    "rulesDir", "rulesDir " + folder + " cannot be listed. Name a folder that this user may read.");
        }
        return files;
    }
}
