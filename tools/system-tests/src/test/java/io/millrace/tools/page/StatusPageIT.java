package io.millrace.tools.page;

import static io.millrace.tools.harness.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.api.Rule;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.servers.Ports;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The page in a real browser, over a real pipeline. */
class StatusPageIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String ROW_VALUE = "a-private-note";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    @TempDir
    Path folder;

    @Test
    void showsAPipelineThatKeepsUpFallsBehindLosesASinkAndEnds() throws IOException {
        try (Rig rig = SERVERS.rig(folder);
                RedisServer feed = RedisServer.start();
                Browser browser = new Browser(folder.resolve("profile"))) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, note TEXT)",
                    "CREATE TABLE DB.`" + MARKUP + "` (id INT PRIMARY KEY)",
                    "INSERT INTO DB.`" + MARKUP + "` SELECT seq FROM DB.seq_1_to_1000",
                    "ANALYZE TABLE DB.`" + MARKUP + "`");
            rig.top("http", "{ listen: '127.0.0.1:0' }")
                    .top("latency", "{ interval: 200ms }")
                    .otherSink("feed", "{ type: redis, uri: '" + feed.uri() + "', maxRate: 100/s }")
                    .rules(
                            "name: all-orders, table: DB.orders, key: 'order:${row.id}', mirror: true",
                            "name: first-order, table: DB.orders, when: 'row.id == 1', key: first",
                            "name: to-feed, table: 'DB.*', when: 'row.id != 2', sink: feed, key: 'order:${row.id}'");
            Millrace.Running pipeline = rig.run();
            String url = pipeline.pageUrl();
            browser.emulate(1200, 900, "light");
            browser.open(url);

            rig.sql(insert(1, 5));
            drawsTheFlow(browser);
            sortsTheRules(browser);

            rig.sql(insert(6, 9000));
            marksTheBottleneck(browser, rig);

            feed.kill();
            eventually(() -> assertThat(browser.texts(".sink.stopped h3")).containsExactly("feed"));
            assertThat(browser.texts("#headline").get(0)).endsWith("part of it has stopped.");
            assertThat(browser.texts(".lane.stopped .bottleneck")).containsExactly("Sink: bottleneck");
            assertThat(browser.texts(".lane.stopped dd")).contains("not catching up");
            keepsNamesAsText(browser, rig);
            rig.rules("name: to-feed, table: 'DB.*', sink: feed, key: 'order:${row.id}'");
            Rig.JAR.run("reload", rig.config()).succeeded();
            eventually(() -> assertThat(browser.texts("#resyncs td"))
                    .contains("all-orders", "removed", "Its keys stay until millrace purge CONFIG --rule all-orders"));
            browser.emulate(1200, 1100, "dark");
            browser.screenshot("sink-down");
            browser.emulate(375, 1500, "light");
            assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                    .isEqualTo(375);
            browser.screenshot("phone");

            pipeline.kill();
            eventually(() -> assertThat(browser.texts("#contact"))
                    .singleElement()
                    .asString()
                    .contains("Lost contact"));
            assertThat(browser.requests()).contains(url + "status.json").allMatch(request -> request.startsWith(url));
            assertThat(browser.errors()).isEmpty();
        }
    }

    private static void drawsTheFlow(Browser browser) throws IOException {
        eventually(() -> {
            assertThat(browser.texts("#headline")).containsExactly("Millrace is keeping up.");
            assertThat(browser.texts("#rules td:nth-child(5)")).containsExactlyInAnyOrder("5", "4", "1");
            assertThat(browser.evaluate("document.querySelector('#chart .p99')?.getAttribute('d')")
                            .asText())
                    .startsWith("M");
        });
        assertThat(browser.texts(".source.ok h3")).containsExactly("shop");
        assertThat(browser.texts(".lane.ok h3")).containsExactly("cache", "feed");
        assertThat(browser.texts(".sink.ok h3")).containsExactly("cache", "feed");
        assertThat(browser.texts(".journal").get(0)).containsPattern("Journal: [\\d.]+ K?i?B of 50.0 GiB");
        assertThat(browser.texts(".bottleneck")).isEmpty();
        browser.screenshot("healthy");
    }

    private static void sortsTheRules(Browser browser) {
        browser.click("#rules button", "Matches");
        assertThat(browser.texts("#rules td:first-child")).containsExactly("all-orders", "to-feed", "first-order");
        browser.click("#rules button", "Matches");
        assertThat(browser.texts("#rules td:first-child")).containsExactly("first-order", "to-feed", "all-orders");
        browser.click("#rules button", "Rule");
        assertThat(browser.texts("#rules td:first-child")).containsExactly("all-orders", "first-order", "to-feed");
    }

    private static void marksTheBottleneck(Browser browser, Rig rig) throws IOException {
        eventually(() -> {
            assertThat(browser.texts(".lane.behind h3")).containsExactly("feed");
            assertThat(browser.texts(".bottleneck")).containsExactly("Rate limit: bottleneck");
        });
        assertThat(browser.texts("#reasons").get(0)).contains("Sink feed is", "its maxRate holds it");
        browser.screenshot("behind");
        assertThat(Rig.JAR.run("status", rig.config()).succeeded().stdout())
                .containsPattern("^Millrace is \\d+ s behind")
                .contains("its maxRate holds it")
                .containsPattern("(?m)^feed .* throttled ");
    }

    /** The snapshot stays part read, since one of its sinks is down. */
    private static void keepsNamesAsText(Browser browser, Rig rig) {
        try (Millrace.Running snapshot = Rig.JAR.start("snapshot", rig.config(), rig.db() + ".<*")) {
            eventually(() -> assertThat(browser.texts("#snapshots td:first-child"))
                    .as(snapshot.log())
                    .containsExactly(rig.db() + "." + MARKUP));
            eventually(
                    () -> assertThat(browser.texts("#snapshots td:nth-child(5)").get(0))
                            .matches("about \\d+%"));
        }
        assertThat(browser.evaluate("document.querySelectorAll('main img').length")
                        .asInt(-1))
                .isZero();
        assertThat(browser.evaluate("fetch('status.json').then(reply => reply.text())")
                        .asText())
                .contains("verdict")
                .doesNotContain(ROW_VALUE, "password");
    }

    @Test
    void anEmbeddedPipelineServesThePageAndNamesEachLanesBottleneck() throws Exception {
        AtomicBoolean slow = new AtomicBoolean(true);
        Runnable dawdle = () -> LockSupport.parkNanos(slow.get() ? 50_000_000 : 0);
        int port = Ports.free();
        try (Rig rig = SERVERS.rig(folder);
                Browser browser = new Browser(folder.resolve("profile"))) {
            rig.sql(
                    "CREATE TABLE DB.orders (id INT PRIMARY KEY, note TEXT)",
                    "CREATE TABLE DB.pause SELECT 0.05 AS seconds");
            rig.top("http", "{ listen: " + port + " }")
                    .top("workers", 1)
                    .top("ruleTimeout", "1m")
                    .sink("batch", "{ maxWrites: 1 }")
                    .rules(
                            "name: doc, table: DB.orders, mirror: true, key: 'o:${row.id}',"
                                    + " lookups: { rest: { sql: 'SELECT SLEEP(seconds) + ? AS n FROM DB.pause', args: [row.id] } }");
            try (var embedded = io.millrace.tools.api.Millrace.fromFile(rig.config())
                    .javaSink("checked", batch -> {})
                    .javaSink("patient", batch -> {})
                    .javaSink("sluggish", batch -> dawdle.run())
                    .set("sinks.patient.batch.maxDelay", "1m")
                    .set("sinks.sluggish.batch.maxWrites", 1)
                    .rule(toSink(rig, "checked").check(change -> {
                        dawdle.run();
                        return true;
                    }))
                    .rule(toSink(rig, "patient").when("row.id == 1"))
                    .rule(toSink(rig, "sluggish"))
                    .start()) {
                embedded.awaitReady(Rig.PATIENCE);
                browser.open("http://127.0.0.1:" + port + "/");

                // A commit that says it is a minute old is what a slow network or a late replica delivers.
                AtomicInteger id = new AtomicInteger(1000);
                eventually(() -> {
                    rig.sql("SET timestamp = UNIX_TIMESTAMP() - 60", insert(id.incrementAndGet(), id.get()));
                    assertThat(browser.texts(".bottleneck")).hasSize(4).containsOnly("Source: bottleneck");
                    assertThat(browser.texts("#reasons li"))
                            .singleElement()
                            .asString()
                            .startsWith("Source shop is 6");
                });

                rig.sql(insert(1, 900));
                eventually(() -> {
                    assertThat(browser.texts(".lane.ok h3")).containsExactly("patient");
                    assertThat(browser.texts(".lane.behind h3")).containsExactly("cache", "checked", "sluggish");
                    assertThat(browser.texts(".bottleneck"))
                            .containsExactly("Look-ups: bottleneck", "Rules: bottleneck", "Sink: bottleneck");
                });
                slow.set(false);
                rig.sql("UPDATE DB.pause SET seconds = 0");
            }
        }
    }

    private static Rule toSink(Rig rig, String sink) {
        return Rule.on(sink, rig.db() + ".orders").writeTo(sink, "${row.id}");
    }

    @Test
    void aPortInUseStopsTheStartWithAClearError() throws IOException {
        try (Rig rig = SERVERS.rig(folder);
                ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            rig.top("http", "{ listen: " + taken.getLocalPort() + " }").rules("name: all, table: 'DB.*', key: k");

            Millrace.Result result = Rig.JAR.run("run", rig.config());

            assertThat(result.exitCode()).isEqualTo(1);
            assertThat(result.stderr()).contains("http.listen cannot use port " + taken.getLocalPort());
        }
    }

    private static String insert(int first, int last) {
        return "INSERT INTO DB.orders SELECT seq, '%s' FROM DB.seq_%d_to_%d".formatted(ROW_VALUE, first, last);
    }
}
