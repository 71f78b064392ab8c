package io.millrace.tools.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.rules.api.Check;
import io.millrace.tools.config.Additions.Setting;
import io.millrace.tools.harness.PluginJar;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JavaSettingsTest {
    private static final String HEAD = "import io.millrace.engine.api.*; import io.millrace.rules.api.*;\n";
    private static final String MATCHES = " public boolean matches(Change change) { return true; } }";

    @TempDir
    Path folder;

    private Config load(String text) {
        return new Sample(folder).load(text);
    }

    private List<String> problems(String text) {
        return new Sample(folder).problems(text);
    }

    private static String withCheck(String java) {
        return Sample.TEXT + "    java: " + java + "\n";
    }

    private static Check check(Config config) {
        return config.java().checks().get("paid").get();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            public class A implements Check { int x = nope;                         | A.java:2: cannot find symbol; symbol: variable nope
            public class A {                                                        | has no public class that implements
            public class A implements Check { A(int x) {}                           | public constructor without parameters
            public class A implements Check { int x = Integer.parseInt("q");        | threw java.lang.NumberFormatException at A.java:2
            public class A implements Check { static int x = Integer.parseInt("q"); | threw java.lang.NumberFormatException at A.java:2
            """)
    void aWrongSourceFileIsAProblemOfItsRule(String start, String expected) throws IOException {
        Files.writeString(folder.resolve("A.java"), HEAD + start + MATCHES);
        assertThat(problems(withCheck("A.java")))
                .singleElement()
                .asString()
                .startsWith("17: Rule 'paid', java: ")
                .contains(expected);
    }

    @Test
    void whatIsMissingOrIsNoJarIsAProblem() throws IOException {
        assertThat(problems(withCheck("Gone.java")).get(0)).contains("There is no file");
        assertThat(problems(withCheck("com.example.Gone")).get(0)).contains("There is no class com.example.Gone");
        assertThat(problems(withCheck("java.lang.String")).get(0)).contains("does not implement");
        assertThat(problems(Sample.TEXT + "plugins: gone").get(0)).contains("no readable jar or folder");
        Files.writeString(folder.resolve("half.jar"), "PK");
        assertThat(problems(Sample.TEXT + "plugins: [half.jar]").get(0)).contains("half.jar cannot be loaded");
    }

    @Test
    void aSourceFileUsesAPluginThatMayThenBeOverwritten() throws IOException {
        Path jar = PluginJar.build(folder, "Notes", """
                package lib;
                public class Notes {
                    public static boolean found() {
                        try (var in = Notes.class.getResourceAsStream("/note.txt")) {
                            return new String(in.readAllBytes()).equals("noted");
                        } catch (java.io.IOException e) {
                            return false;
                        }
                    }
                }""");
        Path source = Files.writeString(folder.resolve("large-order.java"), "package team;" + HEAD + """
                public class Large implements Check {
                    record Answer(boolean yes) {}
                    public boolean matches(Change change) { return new Answer(lib.Notes.found()).yes(); }
                }""");
        Config config = load(withCheck("large-order.java") + "plugins: plugins");
        assertThat(config.java().files()).containsExactly(jar.getParent(), jar, source);

        Files.writeString(jar, "no longer a jar");
        assertThat(check(config).matches(null)).isTrue();

        WeakReference<ClassLoader> plugins =
                new WeakReference<>(check(config).getClass().getClassLoader().getParent());
        config = null;
        await().until(() -> {
            System.gc();
            return plugins.get() == null;
        });
    }

    @Test
    void aJavaSinkTakesOnlyWhatItCanDo() {
        String text = Sample.TEXT
                .replace("type: redis", "type: java")
                .replace("uri: redis://127.0.0.1:6379", "class: java.lang.String\n    options: { a: [1] }");
        assertThat(problems(text + "    as: hash\n"))
                .satisfiesExactly(
                        problem -> assertThat(problem).contains("does not implement io.millrace.sinks.api.Sink"),
                        problem -> assertThat(problem).contains("a takes one value"),
                        problem -> assertThat(problem).contains("Use value, list or invalidate"));
    }

    @Test
    void codeIsLaidOverAFile() throws IOException {
        Path file = Files.writeString(folder.resolve("m.yaml"), Sample.TEXT);
        Additions additions = new Additions(
                List.of(
                        new Setting("sinks", Map.of("my.sink", Map.of("type", "java"))),
                        new Setting("sinks.my.sink.batch.maxWrites", 5),
                        new Setting("sources.shop.port", 3307)),
                List.of(List.of(
                        new Setting("name", "added"),
                        new Setting("table", List.of("a.b", "a.c")),
                        new Setting("sink", "my.sink"),
                        new Setting("key", "${row.id}"))),
                Map.of(),
                Map.of("my.sink", batch -> {}));
        Config config = ConfigLoader.load(file, additions, input -> {});
        assertThat(config.rules()).extracting(rule -> rule.name()).containsExactly("paid", "added");
        assertThat(config.sinks()).extracting(SinkConfig::name).containsExactly("cache", "my.sink");
        assertThat(config.sinks().get(1).lane().maxWrites()).isEqualTo(5);
        assertThat(config.sources().get(0).hosts().get(0).port()).isEqualTo(3307);
    }
}
