package io.millrace.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
    private static final Path ROOT = Path.of("..");
    private static final Path DOCS = ROOT.resolve("docs");
    private static final Pattern FENCED = Pattern.compile("(?ms)^ *```.*?^ *```");
    private static final Pattern CODE = Pattern.compile("`[^`\n]*`");
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!\\w+:)([^)\\s]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    @Test
    void everyLinkLeadsToAFileAndAHeading() throws IOException {
        List<String> broken = new ArrayList<>();
        for (List<Path> pages : List.of(pages(ROOT, 1), manual(), pages(ROOT.resolve("perf"), 1))) {
            for (Path page : pages) {
                brokenLinks(page).forEach(link -> broken.add(page + ": " + link));
            }
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void theIndexNamesEveryPage() throws IOException {
        assertThat(manual().stream().map(page -> DOCS.relativize(page).toString()))
                .filteredOn(name -> !name.equals("README.md"))
                .contains("reference/configuration.md")
                .isSubsetOf(links(DOCS.resolve("README.md")));
    }

    @Test
    void noticesAMissingFileOrHeading(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(folder.resolve("a.md"), """
                # Canal's `gtid_mode`, and more
                [a](#canals-gtid_mode-and-more) [b](b.md) [c](a.md#comment) [d](https://example.com) `e[0](f)`
                ```sh
                # comment
                ```
                """);
        assertThat(brokenLinks(page)).containsExactly("b.md", "a.md#comment");
    }

    private static List<Path> manual() throws IOException {
        return pages(DOCS, Integer.MAX_VALUE);
    }

    private static List<Path> pages(Path folder, int depth) throws IOException {
        try (Stream<Path> files = Files.walk(folder, depth)) {
            return files.filter(file -> file.toString().endsWith(".md")).toList();
        }
    }

    private static List<String> brokenLinks(Path page) throws IOException {
        List<String> broken = new ArrayList<>();
        for (String link : links(page)) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            if (!Files.exists(target) || (parts.length > 1 && !anchors(target).contains(parts[1]))) {
                broken.add(link);
            }
        }
        return broken;
    }

    private static List<String> links(Path page) throws IOException {
        return LOCAL_LINK
                .matcher(CODE.matcher(prose(page)).replaceAll(""))
                .results()
                .map(link -> link.group(1))
                .toList();
    }

    /** As GitHub makes them of headings. */
    private static Set<String> anchors(Path page) throws IOException {
        Set<String> anchors = new HashSet<>();
        HEADING.matcher(prose(page))
                .results()
                .forEach(heading -> anchors.add(heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-')));
        return anchors;
    }

    private static String prose(Path page) throws IOException {
        return FENCED.matcher(Files.readString(page)).replaceAll("");
    }
}
