package io.millrace.tools.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.api.Check;
import io.millrace.rules.ruleset.RuleSet;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What rules that tell somebody of an event are given by default. */
class EventRulesTest {
    private static final String HEAD = """
            name: orders
            sources: { shop: { type: mysql, host: db1, user: u } }
            sinks:
              cache: { type: redis, uri: "redis://127.0.0.1", compression: none }
              hook: { type: webhook, uri: "http://127.0.0.1/" }
              index: { type: opensearch, uri: "http://127.0.0.1:9200" }
              topic: { type: kafka, servers: "k:1", topic: t }
            """;

    @TempDir
    Path folder;

    private Config load(String rule) {
        return new Sample(folder).load(HEAD + "rules: [{ name: r, table: a.b, " + rule + " }]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            false; sink: cache, key: k, when: "row.s == 1 && before.s != 1"
            false; sink: cache, key: k, when: "!changed('s')"
            false; sink: cache, key: k, when: "row.a == 1 ? str(before['s']) == 'x' : false"
            false; sink: cache, key: "k${before.id}"
            false; sink: cache, key: k, as: list, value: "${changed('s')}"
            false; sink: cache, key: k, as: set, member: "${before.doc.a}"
            false; sink: cache, key: k, as: zset, member: m, score: "row.n - before.n"
            false; sink: index, key: k, index: "i${before.n}"
            false; sink: topic, when: "changed('s')"
            false; sink: hook
            true;  sink: hook, ops: [insert, snapshot]
            true;  sink: cache, key: k, when: "before.s != 1", ops: snapshot
            true;  sink: cache, key: k, mirror: true, value: "${row.s}${changed('s')}"
            true;  sink: cache, key: "before.${row.before}", when: "row.changed == 'before.s' && after.s == 1"
            true;  sink: topic
            """)
    void onlyARuleThatNamesSnapshotsOrDescribesTheRowTakesThem(boolean takes, String rule) {
        Config config = load(rule);

        assertThat(config.ruleSet().forSink(config.rules().get(0).sink()).takesSnapshot("shop", "a", "b"))
                .isEqualTo(takes);
    }

    @Test
    void aJavaCheckThatAsksWhatChangedPassesOverSnapshotRows() {
        String rule = "sink: cache, key: k, as: list, value: v";
        Check ofEvents = change -> change.before() == null;

        assertThat(writes(rule, ofEvents, RowsKind.SNAPSHOT)).isZero();
        assertThat(writes(rule, change -> !change.changed("id"), RowsKind.SNAPSHOT))
                .isZero();
        assertThat(writes(rule, change -> change.before().has("id"), RowsKind.SNAPSHOT))
                .isZero();
        assertThat(writes(rule, ofEvents, RowsKind.INSERT)).isOne();
        assertThat(writes(rule + ", ops: snapshot", ofEvents, RowsKind.SNAPSHOT))
                .isOne();
        assertThat(writes(rule, change -> change.row().has("id"), RowsKind.SNAPSHOT))
                .isOne();
    }

    private int writes(String rule, Check check, RowsKind kind) {
        RowLayout layout =
                new RowLayout(new TableSchema("a", "b", List.of(Column.of("id", ColumnType.INT)), List.of(0)));
        byte[] body = new ByteWriter(0).putByte(1).putByte(0).putInt(7).toArray();
        ChangeView change = new ChangeView();
        change.place(
                new Transaction("shop", "j", 100, 1, 0, 0, new PartitionPosition("log", 0, 0).span(4, 90, null)),
                100,
                null);
        change.wrapRow(layout, kind, body, 0, 1, body.length);
        return evaluate(
                        RuleSet.compile(load(rule).rules(), Map.of("r", () -> check), problem -> {})
                                .forSink("cache"),
                        change)
                .size();
    }

    private static Writes evaluate(Rules rules, ChangeView change) {
        Writes writes = new Writes(change);
        rules.newEvaluator().evaluate(change, writes);
        assertThat(writes.failures()).isEmpty();
        return writes;
    }

    @Test
    void onlyAWebhookWithoutABodyGetsAnAlertsBriefRows() {
        Config config = new Sample(folder).load(HEAD + """
                reconcile:
                  - { name: paid, left: { table: a.b, key: k }, right: { table: a.c, key: k }, within: 1s,
                      alerts: [{ sink: hook }, { sink: cache, key: k, as: list }] }
                """);
        ChangeView alert = AlertTable.changeOf(new Alert(
                7, "i", "paid", Alert.Kind.MISSING, "k", "{\"id\":1,\"card\":\"4111\"}", null, 0, "{\"id\":1}", null));
        String json = """
                {"id":"i","name":"paid","kind":"missing","key":"k","left":%1$s,"right":null,"deadline":"1970-01-01T00:00:00.000000Z",\
                "leftRows":[%1$s],"rightRows":[],"leftCount":1,"rightCount":0,\
                "owner":null,"severity":null,"resolves":null,"reason":null}""";

        assertThat(evaluate(config.ruleSet().forSink("hook"), alert).get(0).copyOfValue())
                .asString(UTF_8)
                .isEqualTo(json, "{\"id\":1}");
        assertThat(evaluate(config.ruleSet().forSink("cache"), alert).get(0).copyOfValue())
                .asString(UTF_8)
                .isEqualTo(json, "{\"id\":1,\"card\":\"4111\"}");
    }
}
