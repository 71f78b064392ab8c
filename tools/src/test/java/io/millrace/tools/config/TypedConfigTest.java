package io.millrace.tools.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypedConfigTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            hunter #2                ; true
            `#hunter2`               ; true
            hunter#2                 ; false
            'hunter #2' # quoted     ; false
            ${env:DB_PASSWORD} # set ; false
            """)
    void knowsWhereACommentMayHaveCutAPassword(String typed, boolean cut) {
        String hint =
                new Sample(folder).load(Sample.with("hunter2", typed)).places().passwordHint("shop");
        assertThat(hint.contains("m.yaml:7, YAML took")).isEqualTo(cut);
        assertThat(hint).doesNotContain("hunter");
    }

    @Test
    void namesAMissingTlsFile() throws IOException {
        Files.createFile(folder.resolve("ca.pem"));
        Config config =
                new Sample(folder).load(Sample.with("db1", "db1|    tls: {ca: ca.pem, cert: ca.pem, key: gone.pem}"));
        ConfigException refusal = catchThrowableOfType(ConfigException.class, config.places()::requireFiles);
        assertThat(refusal.problems()).singleElement().asString().contains("m.yaml:6: key names no file");
    }

    @Test
    void namesANoBreakSpaceAboveComments() {
        assertThat(new Sample(folder).problems(Sample.with("name: orders", "name:\u00A0orders|# a||# b")))
                .singleElement()
                .asString()
                .startsWith("1: This line has a no-break");
    }

    @Test
    void namesAPastedCodeFence() {
        assertThat(new Sample(folder).problems("```yaml\n" + Sample.TEXT + "```\n"))
                .singleElement()
                .asString()
                .startsWith("1: This line is a Markdown code fence");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsRuleFilesAsEditorsSaveThem(String charset) throws IOException {
        Path file = Files.createDirectory(folder.resolve("more")).resolve("a.yaml");
        String rule = "\uFEFF- name: é\r\n  table: a.b\r\n  sink: cache\r\n  key: k\r\n  ttl: 1H\r\n  mirror: no\r\n";
        String text = Sample.TEXT + "rulesDir: more\n";
        Files.write(file, rule.getBytes(charset));
        assertThat(new Sample(folder).load(text).resolved().toString()).contains("name=é", "ttl=1h");

        Files.write(file, (rule + "  ttl: 60 s\r\n").getBytes(charset));
        assertThat(new Sample(folder).load(text).ruleFiles().problems().get(0)).contains("a.yaml:7: ");
        Files.write(file, "[".repeat(100_000).getBytes(UTF_8));
        assertThat(new Sample(folder).load(text).ruleFiles().problems().get(0)).contains("a.yaml:1: This is nested");
    }
}
