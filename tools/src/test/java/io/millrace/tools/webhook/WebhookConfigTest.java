package io.millrace.tools.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.servers.Receiver;
import io.millrace.tools.wiring.Wiring;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From the file to the request, with the manual's own recipes. */
class WebhookConfigTest {
    private static final String SECRET = "SEChunter2";

    @TempDir
    private Path folder;

    private final Receiver receiver = Receiver.plain();

    @AfterEach
    void stop() {
        receiver.close();
    }

    private Config load(String sinks, String writers) throws IOException {
        String text = "name: orders\nsources: { shop: { type: mysql, host: db1, user: u } }\n" + sinks + "\n" + writers;
        return ConfigLoader.load(Files.writeString(
                folder.resolve("m.yaml"), text.replace("HOOK", receiver.uri().toString())));
    }

    /** Posts an alert with that key so many times. */
    private void post(String sinks, String key, int times) throws IOException {
        Config config = load(sinks, """
                reconcile:
                  - { name: paid, left: { table: a.b, key: k }, right: { table: a.c, key: k }, within: 1s, alerts: [{ sink: chat }] }
                """);
        Alert alert = new Alert(7, "id7", "paid", Alert.Kind.MISSING, key, "{\"amount\":\"12.50\"}", null, 1_000_000);
        Writes writes = new Writes(AlertTable.changeOf(alert));
        config.ruleSet().forSink("chat").newEvaluator().evaluate(writes.change(), writes);
        assertThat(writes.failures()).isEmpty();
        List<Write> batch = Collections.nCopies(times, writes.get(0));
        try (LaneSink sink = Wiring.sink(config, config.sinks().get(0), "test")) {
            assertThat(sink.apply(batch)).isEmpty();
        }
    }

    private static String sink(String settings) {
        return "sinks: { chat: { type: webhook, " + settings + " } }";
    }

    private static String recipe(String service) throws IOException {
        String page = Files.readString(Path.of("../docs/reference/sinks.md"));
        String section = page.split("### " + service + "\n", -1)[1];
        return section.split("```(yaml)?", -1)[1]
                .replaceFirst("\\$\\{env:\\w+_HOOK}", "HOOK")
                .replaceFirst("\\$\\{env:\\w+_SECRET}", SECRET)
                .replaceFirst("maxRate: .*", "maxRate: 2/m");
    }

    private static String hmac(String key, String text) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key.getBytes(UTF_8), "HmacSHA256"));
        return Base64.getEncoder().encodeToString(mac.doFinal(text.getBytes(UTF_8)));
    }

    @Test
    void valuesStayTextAtAnyDepth() throws IOException {
        String key = "\",\"admin\":true}\n\\ ${alert.id} <b> \u4e2d\u6587";
        post(sink("""
                uri: HOOK, headers: { X-Token: abc }, body: { "a\\"b": [{ key: "${alert.key}" }, 1.50, "2", true, null, [], 007],
                  rows: "${alert.left} ${alert.right} $${x}", amount: "${alert.left.amount}" }"""), key, 1);

        Receiver.Request request = receiver.requests().get(0);
        JsonNode body = request.body();
        assertThat(body.at("/a\"b/0/key").textValue()).isEqualTo(key);
        assertThat(body.get("a\"b").toString()).endsWith("},1.5,\"2\",true,null,[],\"007\"]");
        assertThat(body.get("rows").textValue()).isEqualTo("{\"amount\":\"12.50\"} null ${x}");
        assertThat(body.get("amount").textValue()).isEqualTo("12.50");
        assertThat(body).hasSize(3);
        assertThat(request.header("X-Token")).isEqualTo("abc");
        assertThat(request.header("Content-Type")).startsWith("application/json");
    }

    @Test
    void withoutABodyTheAlertItselfIsPostedAndALoginBecomesAHeader() throws IOException {
        post(sink("uri: '" + receiver.uri().toString().replace("//", "//me:p%40ss@") + "'"), "k", 1);

        Receiver.Request request = receiver.requests().get(0);
        assertThat(request.body().fieldNames())
                .toIterable()
                .containsExactly(
                        "id",
                        "name",
                        "kind",
                        "key",
                        "left",
                        "right",
                        "deadline",
                        "leftRows",
                        "rightRows",
                        "leftCount",
                        "rightCount",
                        "owner",
                        "severity",
                        "resolves",
                        "reason");
        assertThat(request.header("Authorization")).isEqualTo("Basic bWU6cEBzcw==");
    }

    @Test
    void aRowCannotPingASlackChannel() throws IOException {
        post(recipe("Slack"), "<!channel> & co", 4);

        assertThat(receiver.texts("/text"))
                .containsExactly(
                        "Millrace: paid is missing for &lt;!channel&gt; &amp; co",
                        "Millrace: ... is ... for ...\n3 more messages were folded into this summary: 3 paid missing.");
    }

    @Test
    void signsForDingTalkAndKeepsItsShapeAndKeywordInASummary() throws Exception {
        post(recipe("DingTalk"), "7", 4);

        assertThat(receiver.texts("/msgtype")).containsExactly("text", "text");
        assertThat(receiver.texts("/text/content").get(1))
                .startsWith("Millrace")
                .contains("3 paid missing");
        String query = receiver.requests().get(0).uri().getRawQuery();
        String timestamp = query.replaceFirst("timestamp=(\\d{13})&.*", "$1");
        assertThat(query).endsWith("&sign=" + URLEncoder.encode(hmac(SECRET, timestamp + "\n" + SECRET), UTF_8));
    }

    @Test
    void signsForFeishuAndBreaksUpAMention() throws Exception {
        post(recipe("Feishu"), "<at user_id=\"all\">x</at>", 4);

        assertThat(receiver.texts("/msg_type")).containsExactly("text", "text");
        assertThat(receiver.texts("/content/text").get(0)).contains("user_id").doesNotContain("<at");
        assertThat(receiver.texts("/content/text").get(1)).contains("3 paid missing");
        String timestamp = receiver.texts("/timestamp").get(0);
        assertThat(timestamp).hasSize(10);
        assertThat(receiver.texts("/sign").get(0)).isEqualTo(hmac(timestamp + "\n" + SECRET, ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            uri: 'https://h/hunter2 x'                        |            | uri is not valid
            uri: 'ftp://h/hunter2'                            |            | uri is not valid
            uri: HOOK, headers: { 'A:Bearer hunter2' }        |            | A header is not valid
            uri: HOOK, headers: { A: "hunter2\\nB: c" }       |            | A header is not valid
            uri: HOOK, headers: { Host: hunter2 }             |            | HTTP client's own
            uri: HOOK, secret: hunter2                        |            | service: dingtalk or feishu
            uri: 'https://hooks.slack.com/hunter2'            |            | Add a body
            uri: HOOK, tls: { ca: ca.pem }                    |            | https://
            uri: HOOK, body: hello                            |            | must be a mapping
            uri: HOOK, body: &b { a: *b }                     |            | nested too deeply
            uri: HOOK, body: { a: '${row.id' }                |            | never closed
            uri: HOOK, body: { a: '${alert.key}' }            |            | alert
            uri: HOOK, compression: zstd                      |            | Unknown key
            uri: HOOK                                         | , ttl: 1h  | does not go with a webhook
            uri: HOOK, body: { a: b }                         | , payload: row | takes its place
            """)
    void refusesWithoutQuotingASecret(String settings, String rule, String problem) {
        String rules = "rules: [{ name: r, table: a.b, sink: chat" + (rule == null ? "" : rule) + " }]";
        assertThatThrownBy(() -> load(sink(settings), rules))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("hunter2");
    }
}
