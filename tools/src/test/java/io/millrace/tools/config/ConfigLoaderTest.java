package io.millrace.tools.config;

import static io.millrace.tools.config.Sample.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.TlsSettings;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.mysql.replication.Start;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.redis.RedisDestination;
import io.millrace.sinks.redis.RedisSettings;
import io.millrace.sinks.types.SinkTypes;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigLoaderTest {
    @TempDir
    Path folder;

    private Config load(String text) {
        return new Sample(folder).load(text);
    }

    @Test
    void fillsInDefaults() {
        Config config = load(Sample.TEXT);

        assertThat(config.name()).isEqualTo("orders");
        assertThat(config.dataDir()).isEqualTo(folder.resolve("data"));
        assertThat(config.journal()).isEqualTo(JournalSettings.DEFAULT);
        assertThat(config.latencyInterval()).hasSeconds(10);
        Endpoint host = new Endpoint("db1", 3306, "millrace", "hunter2", TlsSettings.DEFAULT);
        assertThat(config.sources())
                .containsExactly(new SourceSettings("shop", List.of(host), new Start.Latest(), 0, Set.of(), null));
        RedisSettings redis = new RedisSettings("redis://127.0.0.1:6379", false, null, null, null);
        assertThat(onlySink(config)).containsExactly("cache", redis, Compression.ZSTD, false, LaneSettings.DEFAULT);
        Set<Op> ops = Set.of(Op.INSERT, Op.UPDATE, Op.DELETE, Op.SNAPSHOT);
        assertThat(config.rules())
                .containsExactly(new RuleSpec(
                        "paid",
                        null,
                        List.of("shop.orders"),
                        List.of(),
                        ops,
                        null,
                        "cache",
                        "paid:${row.id}",
                        Output.of(Shape.VALUE, Duration.ZERO, Compression.ZSTD),
                        LookupSpec.NONE,
                        true,
                        true,
                        "",
                        null));
    }

    @Test
    void readsEverySetting() {
        Config config = load("""
                name: orders
                dataDir: ../state
                workers: "3"
                journal: { retain: 36 H, maxSize: 1.5GB }
                latency: { interval: 500ms }
                sources:
                  shop:
                    type: MySQL
                    hosts: [db1, "db2:3308", "[::1]:3309"]
                    port: ${env:PORT}
                    user: u
                    start: binlog.000042:1234
                    serverId: 4_000_000_000
                    tls: { ca: ca.pem, cert: c.pem, key: /k.pem }
                    skip: [0-1-77, "binlog.000007:04", "3E11FA47-71CA-11E1-9E33-C80AA9429562:tag:5"]
                sinks:
                  cache:
                    type: redis
                    uri: rediss://cache:6380
                    cluster: yes
                    tls: { ca: ca.pem }
                    compression: LZ4
                    onReset: stop
                    batch: { maxWrites: 10, maxBytes: 64 kib, maxDelay: 5ms }
                rules:
                  - { name: a, table: [s.a, "*.b*"], source: shop, excludeTables: s.b1, ops: update, when: row.n > 1,
                      sink: cache, key: k, as: list, ttl: 60 s }
                  - { name: b, table: s.a, sink: cache, key: k, compression: none }
                """);

        assertThat(config.dataDir()).isEqualTo(folder.resolveSibling("state"));
        assertThat(config.journal()).isEqualTo(new JournalSettings(Duration.ofHours(36), 1_500_000_000));
        assertThat(config.latencyInterval()).hasMillis(500);
        Path ca = folder.resolve("ca.pem");
        TlsSettings tls = new TlsSettings(TlsSettings.Mode.VERIFY_CA, ca, folder.resolve("c.pem"), Path.of("/k.pem"));
        assertThat(config.sources())
                .containsExactly(new SourceSettings(
                        "shop",
                        List.of(
                                new Endpoint("db1", 3307, "u", "", tls),
                                new Endpoint("db2", 3308, "u", "", tls),
                                new Endpoint("::1", 3309, "u", "", tls)),
                        new Start.AtFile("binlog.000042", 1234),
                        4_000_000_000L,
                        Set.of("0-1-77", "binlog.000007:4", "3e11fa47-71ca-11e1-9e33-c80aa9429562:tag:5"),
                        null));
        assertThat(onlySink(config))
                .containsExactly(
                        "cache",
                        new RedisSettings("rediss://cache:6380", true, ca, null, null),
                        Compression.LZ4,
                        false,
                        new LaneSettings(3, 10, 65_536, Duration.ofMillis(5), LaneSettings.OnReset.STOP));
        assertThat(config.rules().get(0))
                .isEqualTo(new RuleSpec(
                        "a",
                        "shop",
                        List.of("s.a", "*.b*"),
                        List.of("s.b1"),
                        Set.of(Op.UPDATE),
                        "row.n > 1",
                        "cache",
                        "k",
                        Output.of(Shape.LIST, Duration.ofMinutes(1), Compression.LZ4)));
        assertThat(config.rules().get(1).output().compression()).isEqualTo(Compression.NONE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0-1-77,1-2-5", "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:9"})
    void startsAfterAGtidSet(String gtids) {
        assertThat(load(with("host: db1", "host: db1|    start: " + gtids))
                        .sources()
                        .get(0)
                        .start())
                .isEqualTo(new Start.AfterGtids(GtidSet.parse(gtids)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0123", "1e3", "0x1F", "1_000", "no", "null", "~", "12:30", "2026-01-01", "pä$$wörd", ""})
    void keepsAPasswordAsTyped(String password) {
        assertThat(password(load(with("hunter2", password)))).isEqualTo(password);
    }

    @Test
    void takesAVariableAsTextAndOnlyOnce() {
        assertThat(password(load(with("hunter2", "${env:YAML}")))).isEqualTo(Sample.ENVIRONMENT.get("YAML"));
        assertThat(password(load(with("hunter2", "$${env:PORT}-${env:PORT}")))).isEqualTo("${env:PORT}-3307");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ${env:PORT}:${row.id}       | 3307:${row.id}
            ${env:EXPRESSION}:${row.id} | $${row.secret}:${row.id}
            ${env:DOLLAR}{row.id}       | a$${row.id}
            ${env:DOLLAR}${row.id}      | a${'$'}${row.id}
            $${env:PORT}                | $${env:PORT}
            """)
    void neverMakesAnExpressionOfAVariableInAKey(String typed, String template) {
        assertThat(load(with("paid:${row.id}", typed)).rules().get(0).key()).isEqualTo(template);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsWhatEditorsSave(String charset) {
        String text = with("hunter2", "pässword");
        String mark = charset.equals("UTF-8") ? "" : "\uFEFF";
        for (String saved : List.of(
                mark + text,
                mark + text.replace('\n', '\r'),
                "\uFEFF" + text.replace("\n", "\r\n"),
                mark + "---\n" + text + "---\n")) {
            Config config = ConfigLoader.load(new Sample(folder).document(saved.getBytes(Charset.forName(charset))));
            assertThat(password(config)).isEqualTo("pässword");
        }
    }

    @Test
    void ownKeysWinOverMergedOnesAndEarlierMergesOverLater() {
        Config config = load(Sample.TEXT + """
                  - &a { name: a, table: s.a, sink: cache, key: a, ttl: 1h }
                  - &b { <<: *a, name: b, key: b, as: list }
                  - { name: c, <<: [*a, *b], ttl: null }
                """);

        RuleSpec rule = config.rules().get(3);
        assertThat(List.of(
                        rule.name(),
                        rule.key(),
                        rule.output().as(),
                        rule.output().ttl()))
                .containsExactly("c", "a", Shape.LIST, Duration.ZERO);
    }

    @Test
    void takesTenThousandRulesAndSixtyFourShardsFromAnchors() {
        StringBuilder shards = new StringBuilder();
        for (int i = 1; i < 64; i++) {
            shards.append("  shop" + i + ": { <<: *shard, host: db" + i + " }\n");
        }
        StringBuilder text = new StringBuilder(Sample.TEXT
                .replace("  shop:", "  shop: &shard")
                .replace("sinks:", shards + "sinks:")
                .replace("- name", "- &rule\n    name"));
        for (int i = 1; i < 10_000; i++) {
            text.append("  - { <<: *rule, name: r" + i + ", when: row.city == " + i + " }\n");
        }

        Config config = load(text.toString());

        assertThat(config.sources()).hasSize(64);
        assertThat(config.sources().get(63).hosts().get(0).host()).isEqualTo("db63");
        assertThat(config.rules()).hasSize(10_000);
        assertThat(config.rules().get(9999).when()).isEqualTo("row.city == 9999");
    }

    @Test
    void showsNoSecret() {
        Config config = load(with("redis://", "redis://app:${env:DB_PASSWORD}@"));

        assertThat(((RedisDestination) config.sinks().get(0).destination())
                        .settings()
                        .uri())
                .contains("hunter2");
        assertThat(config.toString()).doesNotContain("hunter2").contains("password=***");
    }

    @Test
    void theManualsExampleLoadsAndItsTablesListExactlyTheSettings() throws IOException {
        String manual = Files.readString(Path.of("../docs/reference/configuration.md"));
        YamlDocument document = new Sample(folder).document(manual.split("```(yaml)?", -1)[1].getBytes(UTF_8));
        ConfigLoader.load(document);
        for (String type : SinkTypes.names()) {
            // A type asks for all its settings, whatever is wrong with them.
            YamlDocument sample = new Sample(folder)
                    .document((Sample.with("type: redis", "type: " + type) + "\nwrong: 1").getBytes(UTF_8));
            assertThatThrownBy(() -> ConfigLoader.load(sample)).hasMessageContaining("Unknown key 'wrong'");
            document.settings().addAll(sample.settings());
        }
        YamlDocument worker = new Sample(folder)
                .document(Sample.with("type: mysql", "type: kafka\n    format: json")
                        .getBytes(UTF_8));
        assertThatThrownBy(() -> ConfigLoader.load(worker)).hasMessageContaining("'topics' is missing");
        document.settings().addAll(worker.settings());
        // An alert is read as a rule is, but takes none of the keys that shape a row.
        document.settings()
                .removeIf(setting -> setting.matches(".*alerts\\.\\*\\.(payload|omit|columns|mirror|tombstoneTtl)"));
        assertThat(ConfigSchemaTest.paths()).containsAll(document.settings());
        assertThat(ConfigSchemaTest.paths())
                .allMatch(path ->
                        document.settings().stream().anyMatch(setting -> (setting + ".").startsWith(path + "."))
                                || path.equals("reconcile.*.alerts.*.index"));
        // The manual describes these by reference to the left side, and to rules.
        document.settings().removeIf(setting -> setting.matches("reconcile\\.\\*\\.(right|alerts)\\..*"));

        List<String> documented = Pattern.compile("(?m)^\\| `([\\w.*]+)` \\|")
                .matcher(manual)
                .results()
                .map(row -> row.group(1))
                .toList();
        List<String> settings = document.settings().stream()
                .filter(setting -> documented.contains(setting)
                        || document.settings().stream().noneMatch(other -> other.startsWith(setting + ".")))
                .toList();
        assertThat(documented).containsExactlyInAnyOrderElementsOf(settings);
    }

    private static List<Object> onlySink(Config config) {
        assertThat(config.sinks()).hasSize(1);
        SinkConfig sink = config.sinks().get(0);
        RedisDestination redis = (RedisDestination) sink.destination();
        return List.of(
                sink.name(),
                redis.settings(),
                Compression.valueOf(((Map<?, ?>) ((Map<?, ?>) config.resolved().get("sinks")).get(sink.name()))
                        .get("compression")
                        .toString()
                        .toUpperCase(Locale.ROOT)),
                redis.hasDictionary(),
                sink.lane());
    }

    private static String password(Config config) {
        return config.sources().get(0).hosts().get(0).password();
    }
}
