package io.millrace.tools.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.write.Writes;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.ruleset.BodyWriter;
import io.millrace.tools.wiring.Wiring;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReconcileSettingsTest {
    /** Without rules. The reconciliation starts on line 13. */
    private static final String TEXT = Sample.TEXT.substring(0, Sample.TEXT.indexOf("rules:")) + """
            reconcile:
              - name: paid
                left: { table: shop.orders, when: "row.status == 'PAID'", key: "${row.id}" }
                right: { table: pay.payments, key: "${row.order_id}" }
                within: 60s
                expect: "left.amount == right.amount"
                alerts: [{ sink: cache, key: alerts, as: list }]
            """;

    private static final ChangeView ALERT = AlertTable.changeOf(
            new Alert(5, "x", "paid", Alert.Kind.MISSING, "7\"é", "{\"amount\":\"12.50\"}", null, 1_500_000));

    @TempDir
    Path folder;

    private static String with(String old, String replacement) {
        assertThat(TEXT).contains(old);
        return TEXT.replace(old, replacement);
    }

    private Config load(String text) {
        return new Sample(folder).load(text);
    }

    @Test
    void needsNoRulesAndFillsInTheDefaults() {
        Config config = load(TEXT);

        ReconcileSpec spec = config.reconciliations().get(0).compiled().spec();
        assertThat(spec.within()).isEqualTo(Duration.ofMinutes(1));
        assertThat(spec.requireBoth()).isFalse();
        assertThat(spec.left().ops()).containsExactlyInAnyOrder(Op.INSERT, Op.UPDATE);
        assertThat(config.rules()).isEmpty();
        assertThat(config.resolved().get("reconcile").toString())
                .contains("require=left")
                .doesNotContain("payload");
    }

    @Test
    void readsOnlyTheSourcesThatItsSidesName() {
        String two = with("sinks:", "  other: { type: mysql, host: db2, user: u }\nsinks:");

        assertThat(load(two).reconciliations().get(0).sources()).containsExactly("shop", "other");
        assertThat(load(two.replace("{ table:", "{ source: other, table:"))
                        .reconciliations()
                        .get(0)
                        .sources())
                .containsExactly("other");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            within: 60s    | within: 60                  | 16: within '60' is not valid
            within: 60s    | witin: 60s                  | 16: Unknown key 'witin'. Did you mean 'within'?
            within: 60s    | require: right              | 16: require 'right' is not valid
            name: paid     | name: ../paid               | 13: name '../paid' is not valid
            right: {       | rihgt: {                    | 13: 'right' is missing
            right: {       | right: { source: sohp,      | 15: source 'sohp' is not valid. There is no such source
            right: {       | right: { ops: [snapshot],   | 15: ops 'snapshot' is not valid
            right: {       | right: { cancelWhen: '1 +', | 15: Reconciliation 'paid', right.cancelWhen: Syntax error
            row.status     | alert.status                | 14: Reconciliation 'paid', left.when: There is no variable alert.status
            left.amount    | row.amount                  | 17: Reconciliation 'paid', expect: There is no variable row.amount
            key: alerts    | key: '${alert.knid}'        | 18: Reconciliation 'paid', alerts.key: millrace.alerts has no column knid
            key: alerts    | key: '${row.id}'            | 18: Reconciliation 'paid', alerts.key: There is no variable row.id
            sink: cache    | sink: cahce                 | 18: sink 'cahce' is not valid
            as: list       | omit: [card]                | 18: omit is for rows, and this writes alerts. Move it to left or right.
            as: list       | mirror: true                | 18: mirror is for rows
            reconcile:     | ~rules: [{ name: paid, table: a.b, sink: cache, key: k }]\\nreconcile:~ | 14: There is already a rule named 'paid'
            """)
    void namesTheLineOfEachMistake(String old, String replacement, String problem) {
        assertThat(new Sample(folder).problems(with(old, replacement.replace("\\n", "\n"))))
                .anyMatch(found -> found.startsWith(problem));
    }

    @Test
    void aChangeNeedsNoRestartAndAReloadTellsWhetherThereIsOne() {
        assertThat(Differences.needingRestart(load(TEXT), load(with("60s", "30s"))))
                .isEmpty();
        Object definition = Wiring.pipeline(load(TEXT)).reconciliations().get(0).definition();
        assertThat(Wiring.pipeline(load(with("60s", "1m")))
                        .reconciliations()
                        .get(0)
                        .definition())
                .isEqualTo(definition);
        assertThat(Wiring.pipeline(load(with("60s", "30s")))
                        .reconciliations()
                        .get(0)
                        .definition())
                .isNotEqualTo(definition);
    }

    @Test
    void aWebhooksBodySeesTheAlert() {
        Config config = load(
                with("{ sink: cache, key: alerts, as: list }", "{ sink: chat }")
                        .replace(
                                "sinks:",
                                "sinks:\n  chat: { type: webhook, uri: 'http://127.0.0.1/', body: { text: '${alert.kind} ${alert.key}' } }"));
        Writes writes = new Writes(ALERT);

        config.ruleSet().forSink("chat").newEvaluator().evaluate(ALERT, writes);

        assertThat(writes.get(0).copyOfValue()).asString(UTF_8).isEqualTo("{\"text\":\"missing 7\\\"é\"}");
        assertThat(config.writers().get(0).output().body().withNote("9 more", BodyWriter::withDots))
                .asString(UTF_8)
                .isEqualTo("{\"text\":\"... ...\\n9 more\"}");
    }

    @Test
    void writesTheAlertAloneAndHidesItFromRules() {
        Config config =
                load(with("key: alerts, as: list", "key: 'a:${alert.kind}:${alert.left.amount}', compression: none")
                        + "rules: [{ name: all, table: '*.*', sink: cache, key: all }]");
        Writes writes = new Writes(ALERT);

        config.ruleSet().forSink("cache").newEvaluator().evaluate(ALERT, writes);

        assertThat(writes.size()).isOne();
        assertThat(writes.get(0).keyText()).isEqualTo("a:missing:12.50");
        assertThat(new String(writes.get(0).copyOfValue(), UTF_8)).isEqualTo("""
                {"id":"x","name":"paid","kind":"missing","key":"7\\"é","left":{"amount":"12.50"},"right":null,\
                "deadline":"1970-01-01T00:00:01.500000Z",\
                "leftRows":[{"amount":"12.50"}],"rightRows":[],"leftCount":1,"rightCount":0,\
                "owner":null,"severity":null,"resolves":null,"reason":null}""");
    }
}
