package io.millrace.tools.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.RuleFileStatus.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LastGoodFilesTest {
    private static final String BASE = """
            name: orders
            sources:
              shop: { type: mysql, host: db, user: u, password: secret }
            sinks:
              cache: { type: redis, uri: 'redis://cache' }
            rulesDir: rules
            """;
    private static final String PAID = """
            reconcile:
              - name: paid
                within: 5s
                left: { table: a.orders, key: '${row.id}' }
                right: { table: a.payments, key: '${row.id}' }
                alerts: [{ sink: cache, key: alerts, as: list }]
            """;
    private static final String CHECK = """
            public class C implements io.millrace.rules.api.Check {
                public C() throws Exception { %s }
                public boolean matches(io.millrace.engine.api.Change change) { return true; }
            }
            """;

    @TempDir
    Path folder;

    private final Map<String, String> variables = new HashMap<>();
    private Duration limit = Duration.ofMinutes(1);
    private Path file;
    private Config config;

    @BeforeEach
    void writeConfiguration() throws IOException {
        Files.createDirectories(folder.resolve("rules"));
        Files.createDirectories(folder.resolve("data"));
        file = Files.writeString(folder.resolve("millrace.yaml"), BASE);
    }

    private static String rule(String name, String more) {
        return "- { name: " + name + ", table: a.b, sink: cache, key: k" + more + " }\n";
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(folder.resolve("rules").resolve(name), text);
    }

    private void reload() throws IOException {
        config = ConfigLoader.loadAfter(new YamlDocument(file, variables::get), config, limit);
        config.ruleFiles().store(config.dataDir());
    }

    private void restart() {
        config = ConfigLoader.load(file, Additions.NONE, input -> {});
    }

    private List<String> rules() {
        return config.rules().stream().map(RuleSpec::name).toList();
    }

    private Map<String, State> refused() {
        return config.ruleFiles().refused().stream()
                .collect(Collectors.toMap(RuleFileStatus::name, RuleFileStatus::state));
    }

    private String problems() {
        return String.join("\n", config.ruleFiles().problems());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "- {",
                "",
                "# Payments\n",
                "rules:\n",
                "\0\0\0",
                "some text",
                "rule: []\n",
                "- name: a\n  table: a.b\n  sink: cache\n  key: ord",
                "- { name: a, table: a.b, sink: cache, key: k, wen: x }\n",
                "- { name: a, table: a.b, sink: cash, key: k }\n",
                "- { name: a, table: a.b, sink: cache, key: k, when: 'row.n >' }\n",
                "- { name: a, table: a.b, sink: cache, key: '${env:MILLRACE_UNSET}' }\n",
                "- { name: a, table: a.b, sink: cache, key: k, java: Absent.java }\n",
                "- { name: b, table: a.b, sink: cache, key: k }\n",
                "reconcile: [{ name: paid }]\n"
            })
    void aBadFileKeepsItsLastGoodVersionWhileAnotherIsEditedAlsoAfterARestart(String bad) throws IOException {
        write("a.yaml", "- name: a\n  table: a.b\n  sink: cache\n  key: order\n");
        write("b.yaml", rule("b", ""));
        reload();

        write("a.yaml", bad);
        write("b.yaml", rule("b", "") + rule("c", ""));
        reload();
        assertThat(rules()).containsExactly("a", "b", "c");
        restart();

        assertThat(rules()).containsExactly("a", "b", "c");
        assertThat(config.rules().get(0).key()).isEqualTo("order");
        assertThat(refused()).isEqualTo(Map.of("a.yaml", State.LAST_GOOD));
        assertThat(problems()).startsWith(folder.resolve("rules/a.yaml") + ":");
    }

    @Test
    void aBrokenLinkKeepsItsEntriesWhichGoWithTheFileOrAnEmptyList() throws IOException {
        Path target = Files.writeString(folder.resolve("target"), rule("a", ""));
        Path link = Files.createSymbolicLink(folder.resolve("rules/a.yaml"), target);
        write("b.yaml", rule("b", ""));
        reload();
        Files.delete(target);
        reload();
        assertThat(rules()).containsExactly("a", "b");

        Files.delete(link);
        write("b.yaml", "rules: []\n");
        reload();

        assertThat(rules()).isEmpty();
        assertThat(refused()).isEmpty();
    }

    @Test
    void aRuleThatMovesToABadFileStaysWhereItWasUntilThatIsMended() throws IOException {
        write("old.yaml", rule("r", ""));
        reload();
        Files.delete(folder.resolve("rules/old.yaml"));
        write("new.yaml", "- { name: 'r', table: [");
        reload();
        restart();
        assertThat(rules()).containsExactly("r");
        assertThat(refused()).isEqualTo(Map.of("old.yaml", State.LAST_GOOD, "new.yaml", State.NOT_RUNNING));

        write("new.yaml", rule("r", ""));
        reload();

        assertThat(rules()).containsExactly("r");
        assertThat(config.ruleFiles().all()).extracting(RuleFileStatus::name).containsExactly("new.yaml");
    }

    @Test
    void theConfigurationFileCanNeitherTakeANameNorLoseAnEntryToABadFile() throws IOException {
        write("a.yaml", PAID);
        Files.writeString(file, BASE + "rules:\n" + rule("own", ""));
        reload();

        Files.writeString(file, BASE + PAID.replace("paid", "Paid"));
        assertThatThrownBy(this::reload).hasMessageContainingAll("millrace.yaml:8: ", "named 'paid'", "a.yaml:2");
        Files.writeString(file, BASE);
        write("b.yaml", rule("own", ", wen: x"));
        assertThatThrownBy(this::reload).hasMessageContaining("'own' has moved from here to b.yaml");
    }

    @Test
    void randomEditsNeverDoubleARuleNorLoseOneThatItsFileOrABadOneNames() throws IOException {
        Random random = new Random(19);
        Map<String, List<String>> names = new HashMap<>();
        reload();
        for (int step = 0; step < 300; step++) {
            Map<String, String> homes = homes();
            for (int edit = random.nextInt(3); edit >= 0; edit--) {
                String name = "f" + random.nextInt(4) + ".yaml";
                List<String> own = IntStream.range(0, 6)
                        .filter(any -> random.nextInt(5) == 0)
                        .mapToObj(i -> "r" + i)
                        .toList();
                names.put(name, own);
                String text = own.stream().map(each -> rule(each, "")).collect(Collectors.joining());
                if (own.isEmpty()) {
                    Files.deleteIfExists(folder.resolve("rules").resolve(name));
                } else {
                    write(name, text + List.of("", "", "- {", "- { name: x }\n").get(random.nextInt(4)));
                }
            }
            reload();

            assertThat(rules()).as("step %d", step).doesNotHaveDuplicates();
            Map<String, String> now = homes();
            homes.forEach((rule, home) -> {
                if (names.get(home).contains(rule)) {
                    assertThat(now).containsEntry(rule, home);
                } else if (names.values().stream().anyMatch(each -> each.contains(rule))) {
                    assertThat(now).containsKey(rule);
                }
            });
            if (step % 10 == 0) {
                restart();
                assertThat(homes()).as("step %d", step).isEqualTo(now);
            }
        }
    }

    private Map<String, String> homes() {
        return rules().stream()
                .collect(Collectors.toMap(
                        rule -> rule,
                        rule -> config.ruleFiles().fileAt(config.places().ofRule(rule, "name"))));
    }

    @Test
    void keepsTheJavaSourceAndMakesTheCheckOfAnUnchangedFileOnce() throws IOException {
        Path made = folder.resolve("made");
        write(
                "C.java",
                CHECK.formatted(
                        "try (var out = new java.io.FileOutputStream(\"" + made + "\", true)) { out.write(1); }"));
        write("a.yaml", rule("a", ", java: C.java"));
        reload();
        write("b.yaml", rule("b", ""));
        reload();
        write("C.java", "class {");
        reload();
        assertThat(made).hasSize(1);

        restart();

        assertThat(made).hasSize(2);
        assertThat(config.java().checks()).containsOnlyKeys("a");
        assertThat(problems()).contains("C.java:1: ");
    }

    @Test
    void aConstructorThatHangsIsWaitedForOnce() throws IOException {
        Files.writeString(file, BASE + "ruleTimeout: 10ms\n");
        write("a.yaml", rule("a", ""));
        reload();
        write("C.java", CHECK.formatted("Thread.sleep(600_000);"));
        write("a.yaml", rule("a", ", java: C.java"));
        limit = Duration.ofMillis(10);
        reload();

        limit = Duration.ofDays(1);
        write("b.yaml", rule("b", ""));
        reload();

        assertThat(rules()).containsExactly("a", "b");
        assertThat(problems()).contains("a.yaml:1: Rule 'a', java: Its constructor did not return");
        assertThat(LastGoodFiles.read(config.dataDir(), "orders").hung()).hasSize(1);
        write("a.yaml", rule("a", ""));
        reload();
        assertThat(refused()).isEmpty();
    }

    @Test
    void storesNoVariableAndAwaitsTheEntriesOfAFileThatCannotRunWithoutIt() throws IOException {
        variables.put("MILLRACE_UNSET", "hunter2-hunter2");
        write("a.yaml", PAID + "rules:\n" + rule("a", ", value: '${env:MILLRACE_UNSET}'"));
        reload();
        assertThat(folder.resolve("data/rule-files")).content().contains("paid").doesNotContain("hunter2");

        write("0.yaml", rule("a", ""));
        restart();

        assertThat(refused()).isEqualTo(Map.of("0.yaml", State.NOT_RUNNING, "a.yaml", State.NOT_RUNNING));
        assertThat(List.of("a", "paid")).allMatch(config.ruleFiles()::awaits);
        assertThat(config.ruleFiles().storedText()).contains("MILLRACE_UNSET");
    }

    @Test
    void aCommandThatAsksNoServerGoesByTheirLastRefusal() throws IOException {
        write("a.yaml", rule("a", ""));
        reload();
        write("a.yaml", rule("a", ", when: 'row.nots > 0'"));
        restart();
        config.ruleFiles()
                .refusingForServers(Map.of("a.yaml", List.of("no column nots")))
                .ruleFiles()
                .store(config.dataDir());

        assertThat(ConfigLoader.load(file).rules().get(0).when()).isNull();
        write("a.yaml", rule("a", ", when: 'row.notes > 0'"));
        assertThat(ConfigLoader.load(file).rules().get(0).when()).contains("notes");
    }

    @Test
    void refusesANewerFormatAndDoesWithoutADamagedOrAnotherPipelinesFile() throws IOException {
        write("a.yaml", rule("a", ""));
        reload();
        write("a.yaml", "- {");
        Path stored = folder.resolve("data/rule-files");
        String text = Files.readString(stored);

        for (String unusable : List.of("", "null", "{}", text.substring(0, 50), text.replace("orders", "other"))) {
            Files.writeString(stored, unusable);
            restart();
            assertThat(refused()).isEqualTo(Map.of("a.yaml", State.NOT_RUNNING));
        }
        Files.writeString(stored, text.replace("\"format\":1", "\"format\":2"));
        assertThatThrownBy(this::restart).hasMessageContaining("has format 2");
    }

    @Test
    void aFilesOwnerIsThatOfItsEntriesThatNameNone() throws IOException {
        Files.writeString(file, BASE + "owner: platform\nrules:\n" + rule("own", ""));
        write("a.yaml", "owner: payments\n" + PAID + "rules:\n" + rule("a", "") + rule("b", ", owner: fraud"));
        write("b.yaml", rule("c", ""));
        reload();

        assertThat(config.rules()).extracting(RuleSpec::owner).containsExactly("platform", "payments", "fraud", "");
        assertThat(config.reconciliations().get(0).compiled().spec().owner()).isEqualTo("payments");
        assertThat(config.places().shownSettings().toString()).contains("name=paid", "owner=fraud");
    }
}
