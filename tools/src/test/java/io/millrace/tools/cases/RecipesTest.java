package io.millrace.tools.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;

/** The manual's recipes are the examples, whose cases pass. */
class RecipesTest {
    static List<Path> configurations() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../examples/recipes"))) {
            return files.filter(file -> file.getFileName().toString().matches("[\\w-]+\\.yaml"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("configurations")
    void everyCasePassesWithNoWarning(Path file) {
        Suite suite = Suite.load(file, List.of(Path.of(file.toString().replace(".yaml", ".test.yaml"))));

        assertThat(suite.warnings()).isEmpty();
        assertThat(suite.cases())
                .isNotEmpty()
                .allSatisfy(each ->
                        assertThat(each.run(suite.config())).as(each.title()).isEmpty());
    }

    @Test
    void everyRuleAndReconciliationOfTheManualIsInAnExample() throws IOException {
        List<Object> shipped = new ArrayList<>();
        for (Path file : configurations()) {
            shipped.addAll(entriesOf(Files.readString(file)));
        }
        List<Object> shown = Pattern.compile("(?s)```yaml\n(.*?) *```")
                .matcher(Files.readString(Path.of("../docs/recipes.md")))
                .results()
                .flatMap(block -> entriesOf(block.group(1)).stream())
                .toList();

        assertThat(shown).hasSizeGreaterThanOrEqualTo(8).isSubsetOf(shipped);
    }

    /** A block of the manual is a configuration, or entries to add to one. */
    private static List<Object> entriesOf(String yaml) {
        Object top = new Yaml().load(yaml);
        List<Object> entries = new ArrayList<>();
        for (Object each : top instanceof Map<?, ?> keys
                ? Stream.of("rules", "reconcile").map(keys::get).toList()
                : List.of(top)) {
            if (each instanceof List<?> list) {
                entries.addAll(list);
            }
        }
        return entries;
    }
}
