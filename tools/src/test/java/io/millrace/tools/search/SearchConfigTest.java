package io.millrace.tools.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.write.Writes;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.ConfigLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchConfigTest {
    private static final String SINK = "type: elasticsearch, uri: 'http://127.0.0.1:9200'";

    @TempDir
    private Path folder;

    private Config load(String sink, String writers) throws IOException {
        return ConfigLoader.load(Files.writeString(
                folder.resolve("m.yaml"),
                "name: p\nsources: { shop: { type: mysql, host: db1, user: u } }\nsinks: { s: { " + sink + " } }\n"
                        + writers));
    }

    private static String rule(String settings) {
        return "rules: [{ name: r, table: a.b, sink: s, key: k, " + settings + " }]";
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            user: u                                 | index: i                      | needs both user and password
            apiKey: hunter2, user: u, password: x   | index: i                      | Remove one login
            apiKey: 'ApiKey hunter2'                | index: i                      | the encoded key alone
            tls: { ca: ca.pem }                     | index: i                      | Start the uri with https://
            compression: zstd                       | index: i                      | compression does not go with a search sink
            timeout: 1s                             | mirror: true                  | 'index' is missing
            timeout: 1s                             | index: Orders                 | no capitals
            timeout: 1s                             | index: 'a/${row.id}'          | An index's name
            timeout: 1s                             | index: 'a${row.id +}'         | Rule 'r', index:
            timeout: 1s                             | index: 'a${op}', mirror: true | A mirror follows what a row is
            timeout: 1s                             | index: i, ttl: 1h             | ttl does not go with a search sink
            timeout: 1s                             | index: i, as: list            | one document for each key
            """)
    void namesWhatIsWrong(String sink, String rule, String remedy) {
        assertThatThrownBy(() -> load(SINK + ", " + sink, rule(rule)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(remedy)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void refusesALoginInTheAddressAndAnIndexInRedis() {
        assertThatThrownBy(() -> load("type: opensearch, uri: 'https://u:hunter2@h'", rule("index: i")))
                .hasMessageContaining("not in the uri")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> load("type: redis, uri: 'redis://h'", rule("index: i")))
                .hasMessageContaining("index is for a sink of type opensearch");
    }

    @Test
    void writesAnAlertAsADocumentAndLetsNoValueEndTheIndexsName() throws IOException {
        Config config = load(SINK, """
                reconcile:
                  - { name: paid, left: { table: a.b, key: k }, right: { table: a.c, key: k }, within: 1s,
                      alerts: [{ sink: s, index: "alerts${alert.key}-1", key: "${alert.key}" }] }
                """);
        Writes writes =
                new Writes(AlertTable.changeOf(new Alert(7, "id7", "paid", Alert.Kind.MISSING, "/x", "{}", null, 1)));
        config.ruleSet().forSink("s").newEvaluator().evaluate(writes.change(), writes);
        writes.get(0).makeValue();

        assertThat(writes.get(0).keyText()).isEqualTo("alerts\\x-1//x");
        assertThat(new String(writes.get(0).copyOfValue(), UTF_8))
                .startsWith("{")
                .contains("\"id7\"");
    }

    @Test
    void loadsTheManualsExample() throws IOException {
        String page = Files.readString(Path.of("../docs/reference/sinks.md"));
        String example = page.split("## Search indexes\n", -1)[1].split("```(yaml)?", -1)[1];
        Config config = ConfigLoader.load(Files.writeString(
                folder.resolve("m.yaml"),
                "name: p\nsources: { shop: { type: mysql, host: db1, user: u } }"
                        + example.replace("${env:SEARCH_PASSWORD}", "hunter2")));

        assertThat(config.resolved().toString()).contains("index=orders").doesNotContain("hunter2");
    }
}
