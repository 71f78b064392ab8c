package io.millrace.tools.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.rules.ruleset.RuleSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RuleFilesTest {
    private static final String BASE = """
            name: orders
            sources:
              shop: { type: mysql, host: db, user: u, password: secret }
            sinks:
              cache: { type: redis, uri: 'redis://cache' }
            rulesDir: rules
            """;

    @TempDir
    Path folder;

    private static String rule(String name, String more) {
        return "- { name: " + name + ", table: a.b, sink: cache, key: k" + more + " }\n";
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(Files.createDirectories(folder.resolve("rules")).resolve(name), text);
    }

    private Config load(String text) throws IOException {
        Files.createDirectories(folder.resolve("rules"));
        return ConfigLoader.load(Files.writeString(folder.resolve("millrace.yaml"), text));
    }

    @Test
    void takesTheYamlFilesInNameOrderAfterTheFilesOwnRules() throws IOException {
        write("b.yml", "rules:\n" + rule("b", ""));
        write("a.yaml", rule("a", ""));
        write("c.yaml", "# none yet\n");
        write(".#a.yaml", "{");
        write("a.yaml~", "{");

        assertThat(load(BASE + "rules:\n" + rule("own", "")).rules())
                .extracting(RuleSpec::name)
                .containsExactly("own", "a", "b");
    }

    @Test
    void theEndingsCaseDoesNotMatterAndWhatIsPassedOverIsNamed() throws IOException {
        write("a.YAML", rule("a", ""));
        write("b.Yml", rule("b", ""));
        write("c.yaml.txt", rule("c", ""));
        write(".d.yaml", rule("d", ""));
        write(".gitkeep", "");
        Files.createDirectory(folder.resolve("rules/e.yaml"));

        Config config = load(BASE);

        assertThat(config.rules()).extracting(RuleSpec::name).containsExactly("a", "b");
        assertThat(config.places().passedOver())
                .satisfiesExactly(
                        note -> assertThat(note).contains(".d.yaml is passed over", "hidden"),
                        note -> assertThat(note).contains("c.yaml.txt is passed over", "rename it"),
                        note -> assertThat(note).contains("e.yaml is passed over", "subfolders"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "name: a\ndataDir: ${env:MILLRACE_UNSET}/a",
                "name: a\ndataDir: ${env:MILLRACE_UNSET}\nrules: [",
                "name: a\ndataDir: [a, b]",
                "name: a\ndataDir: ''",
                "name: a\ndataDir: a\ndataDir: b",
                "name: a\ndatadir: a",
                "name: a\ndatDir: a",
                "name: a\njournal:\n  dataDir: a",
                "{ \"name\": \"a\", \"dataDir\": \"a\", ",
                "rules: []",
                "some text"
            })
    void neverGuessesADataDir(String text) throws IOException {
        Path file = Files.writeString(folder.resolve("m.yaml"), text);

        assertThatThrownBy(() -> DataDirSetting.read(file)).isInstanceOf(ConfigException.class);
    }

    @Test
    void theDefaultDataDirIsNotTakenFromAnotherPipeline() throws IOException {
        Path instance = Files.createDirectory(folder.resolve("data")).resolve("instance");
        Files.writeString(instance, "pipeline=orders\n");
        assertThat(DataDirSetting.of(load(BASE))).isEqualTo(folder.resolve("data"));

        Files.writeString(instance, "pipeline=other\n");
        assertThatThrownBy(() -> DataDirSetting.of(load(BASE))).hasMessageContaining("belongs to the pipeline other");
        assertThatThrownBy(() -> DataDirSetting.read(folder.resolve("millrace.yaml")))
                .hasMessageContaining("belongs to the pipeline other");
    }

    @Test
    void aFileThatNamesNoDataDirHasTheDefaultWhateverElseIsWrong() throws IOException {
        for (String text : List.of("name: a\nrules: [", "name: a\n# dataDir: b\nworkers: ${env:MILLRACE_UNSET}")) {
            assertThat(DataDirSetting.read(Files.writeString(folder.resolve("m.yaml"), text)))
                    .isEqualTo(folder.resolve("data"));
        }
    }

    @Test
    void eachProblemNamesItsOwnFile() throws IOException {
        write("a.yaml", rule("a", "") + rule("x", ", wen: 'true'"));
        write("b.yaml", "- {");
        write("d.yaml", rule("d", ""));
        write("e.yaml", rule("d", ""));
        Config config = load(BASE);

        assertThat(config.rules()).extracting(RuleSpec::name).containsExactly("d");
        assertThat(String.join("\n", config.ruleFiles().problems()))
                .contains(
                        "a.yaml:2: Unknown key 'wen'",
                        "'when'",
                        "b.yaml:1: ",
                        "e.yaml:1: There is already",
                        "d.yaml:1.");
    }

    @Test
    void anythingButTheRulesNeedsARestart() throws IOException {
        Config running = load(BASE);

        assertThat(Differences.needingRestart(running, load(BASE + "rules:\n" + rule("a", ""))))
                .isEmpty();
        assertThat(Differences.needingRestart(running, load(BASE.replace("host: db", "host: other"))))
                .anyMatch(problem ->
                        problem.contains("millrace.yaml:2: sources.shop.host has changed, which needs a restart"));
        assertThat(Differences.needingRestart(running, load(BASE.replace("secret", "hunter2"))))
                .singleElement()
                .asString()
                .contains("needs a restart")
                .doesNotContain("hunter2");
    }

    @Test
    void readsRatesAndFindsTheDataDirOfABrokenFile() throws IOException {
        assertThat(load(BASE.replace("type: redis", "type: redis, maxRate: 30/m"))
                        .sinks()
                        .get(0)
                        .lane()
                        .maxRate())
                .isEqualTo(0.5);
        assertThatThrownBy(() -> load(BASE.replace("type: redis", "type: redis, maxRate: 0/s")))
                .hasMessageContaining("5000/s");
        assertThat(DataDirSetting.read(Files.writeString(folder.resolve("broken.yaml"), "dataDir: 'd' # x\nrules: [")))
                .isEqualTo(folder.resolve("d"));
    }
}
