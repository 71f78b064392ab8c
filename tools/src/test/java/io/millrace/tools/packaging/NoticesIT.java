package io.millrace.tools.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class NoticesIT {
    private static final Path JAR = Path.of(System.getProperty("millrace.jar"));
    private static final Path PROJECT = JAR.getParent().getParent().getParent();
    private static final Pattern ROW = Pattern.compile("(?m)^\\| `(\\S+):(\\S+)` \\| (\\S+) \\| \\S.* \\|$");

    @Test
    void listsExactlyTheLibrariesInTheJar() throws IOException {
        List<Path> listed = ROW.matcher(packed("THIRD-PARTY-NOTICES.md"))
                .results()
                .map(row -> Path.of(row.group(1).replace('.', '/'), row.group(2), row.group(3)))
                .toList();
        List<Path> bundled = bundledLibraryFolders();

        assertThat(bundled).isNotEmpty();
        assertThat(bundled.stream().filter(folder -> listed.stream().noneMatch(folder::endsWith)))
                .as("in the jar, but not in THIRD-PARTY-NOTICES.md")
                .isEmpty();
        assertThat(listed.stream().filter(row -> bundled.stream().noneMatch(folder -> folder.endsWith(row))))
                .as("in THIRD-PARTY-NOTICES.md, but not in the jar")
                .isEmpty();
    }

    @Test
    void carriesTheLicenceTexts() throws IOException {
        assertThat(packed("LICENSE")).isEqualTo(Files.readString(PROJECT.resolve("LICENSE")));
        assertThat(packed("META-INF/licenses/LGPL-2.1.txt")).contains("GNU LESSER GENERAL PUBLIC LICENSE");
        assertThat(packed("META-INF/LICENSE")).contains("Redis Ltd.", "Java Native Access");
        assertThat(packed("META-INF/LICENSE.txt")).contains("Gil Tene", "QOS.ch");
    }

    private static String packed(String name) throws IOException {
        try (ZipFile jar = new ZipFile(JAR.toFile())) {
            ZipEntry entry = jar.getEntry(name);
            assertThat(entry).as(name).isNotNull();
            return new String(jar.getInputStream(entry).readAllBytes(), UTF_8);
        }
    }

    /** The folders, which end in group, artifact and version, of the class path's libraries that the jar holds. */
    private static List<Path> bundledLibraryFolders() throws IOException {
        List<Path> folders = new ArrayList<>();
        try (ZipFile jar = new ZipFile(JAR.toFile())) {
            for (String element : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                Path path = Path.of(element);
                if (element.endsWith(".jar")
                        && !path.getFileName().toString().startsWith("millrace")
                        && holdsPartOf(jar, path)) {
                    folders.add(path.getParent());
                }
            }
        }
        return folders;
    }

    private static boolean holdsPartOf(ZipFile jar, Path library) throws IOException {
        try (ZipFile zip = new ZipFile(library.toFile())) {
            return zip.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(ZipEntry::getName)
                    .filter(name -> name.contains("/") && !name.startsWith("META-INF/"))
                    .anyMatch(name -> jar.getEntry(name) != null);
        }
    }
}
