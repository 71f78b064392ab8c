package io.millrace.tools.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisCluster;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeadLettersIT {
    private static final String LOG = "name: log, table: DB.t, key: log, as: list";
    private static final String ALL = "name: all, table: DB.t, key: all, as: list";
    private static final String ROW = "name: row, table: DB.t, key: 'row:${row.id}'";
    private static final String FAILS_ON_ZERO = ROW + ", when: '10 / row.n >= 0'";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Rig rig;

    @BeforeEach
    void makeRig(@TempDir Path folder) {
        rig = SERVERS.rig(folder);
        rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)");
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @Test
    void aRejectedAppendArrivesOnceAfterItsKeyIsMendedAndOnceAfterARewrite() {
        rig.top("dataDir", "d".repeat(120)).rules(LOG, ALL).redis("SET", "log", "text");
        rig.run().kill();
        rig.run();
        insert(1, 2);
        rig.awaitLength("all", 2);

        JsonNode letter = letters().succeeded().json().get(0);
        assertThat(letter.get("rule").asText()).isEqualTo("log");
        assertThat(letter.get("sink").asText()).isEqualTo("cache");
        assertThat(letter.get("reason").asText()).contains("WRONGTYPE");
        assertThat(letter.at("/change/after/id").intValue()).isEqualTo(1);
        Millrace.Result tooEarly = letters("--retry");
        assertThat(results(tooEarly)).containsExactly("kept", "kept");
        assertThat(tooEarly.exitCode()).isEqualTo(1);

        rig.redis("DEL", "log");
        insert(3);
        rig.awaitLength("all", 3);
        assertThat(results(letters("--retry").succeeded())).containsExactly("written", "written");
        assertThat(rig.ids("log")).containsExactly(3, 1, 2);
        assertThat(rig.ids("all")).containsExactly(1, 2, 3);

        rig.redis("FLUSHALL");
        rig.awaitLength("all", 3);
        assertThat(letters("--retry").succeeded().lines()).isEmpty();
        assertThat(rig.ids("log")).containsExactly(1, 2, 3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRetryUsesTheCurrentRulesAndLeavesAloneKeysWrittenSince(boolean running) {
        Millrace.Running pipeline = rig.rules(FAILS_ON_ZERO, ALL).run();
        rig.sql(
                "INSERT INTO DB.t VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)",
                "UPDATE DB.t SET n = 7 WHERE id IN (2, 3)",
                "DELETE FROM DB.t WHERE id = 3",
                "UPDATE DB.t SET n = 0 WHERE id = 2",
                "DELETE FROM DB.t WHERE id = 4");
        rig.awaitLength("all", 10);
        if (!running) {
            pipeline.kill();
        }

        rig.rules(ROW + ", when: 'row.id != 5'", ALL);
        assertThat(results(letters("--retry").succeeded()))
                .containsExactly("written", "superseded", "superseded", "written", "unmatched", "written", "written");
        assertThat(rig.redis("KEYS", "row:*")).hasSize(2);
        assertThat(rig.payloads("row:1").get(0).get("op").asText()).isEqualTo("insert");
        assertThat(rig.payloads("row:2").get(0).at("/before/n").intValue()).isEqualTo(7);
        assertThat(rig.length("all")).isEqualTo(10);
        assertThat(letters().succeeded().lines()).isEmpty();
    }

    @Test
    void aLaterLetterThatWasRetriedFirstCountsAsAWrite() {
        String other = FAILS_ON_ZERO.replace("name: row", "name: other") + ", ops: [update]";
        rig.rules(FAILS_ON_ZERO + ", ops: [insert]", other, ALL).run();
        rig.sql("INSERT INTO DB.t VALUES (1, 0)", "UPDATE DB.t SET id = 2");
        rig.awaitLength("all", 2);

        rig.rules("name: other, table: DB.t, key: same, ops: [update]");
        assertThat(results(letters("--retry", "--rule", "other").succeeded())).containsExactly("written");
        rig.rules("name: row, table: DB.t, key: same, ops: [insert]");
        assertThat(results(letters("--retry").succeeded())).containsExactly("superseded");
        assertThat(rig.payloads("same").get(0).get("op").asText()).isEqualTo("update");
    }

    @Test
    void keepsALetterThatTheJournalNoLongerReachesAndDiscardsByRule() {
        Millrace.Running pipeline = rig.rules(FAILS_ON_ZERO, ALL).run();
        rig.sql("INSERT INTO DB.t VALUES (1, 0)", "UPDATE DB.t SET n = 1");
        rig.awaitLength("all", 2);
        pipeline.terminate().succeeded();
        IoUtil.delete(rig.dataDir().resolve("journal").toFile(), false);
        rig.run();
        rig.sql("TRUNCATE DB.t");
        insert(2);
        rig.awaitLength("all", 3);

        rig.rules(ROW);
        assertThat(letters("--retry").json())
                .extracting(line -> line.get("reason").asText())
                .satisfiesExactly(
                        reason -> assertThat(reason).contains("no longer reaches back"),
                        reason -> assertThat(reason).contains("truncated"),
                        reason -> assertThat(reason).contains("no longer has that rule"));
        assertThat(rig.payloads("row:1").get(0).at("/after/n").intValue()).isEqualTo(1);
        assertThat(letters("--discard", "--rule", "row").succeeded().stderr()).contains("discarded: 2");
        assertThat(letters().json())
                .extracting(line -> line.get("rule").asText())
                .containsExactly("all");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRetryThatIsKilledHalfWayWritesOnce(boolean writeLands) throws Exception {
        rig.rules(LOG, ALL).redis("SET", "log", "text");
        Millrace.Running pipeline = rig.run();
        insert(1);
        rig.awaitLength("all", 1);
        pipeline.kill();
        rig.redis("DEL", "log");

        rig.redis("CLIENT", "PAUSE", "60000", "WRITE");
        try (RedisAdmin admin = new RedisAdmin();
                Millrace.Running retry = Rig.JAR.start("dead-letters", rig.config(), "--retry")) {
            rig.awaitThat(
                    "held write",
                    () -> admin.text(SERVERS.redis(), "INFO", "clients").contains("blocked_clients:1"));
            if (writeLands) {
                assertThat(new ProcessBuilder("sh", "-c", "kill -STOP " + retry.pid())
                                .start()
                                .waitFor())
                        .isZero();
                rig.awaitThat("stopped threads", () -> isStopped(retry.pid()));
                rig.redis("CLIENT", "UNPAUSE");
                rig.awaitLength("log", 1);
            }
            retry.kill();
            rig.awaitThat(
                    "closed link",
                    () -> admin.text(SERVERS.redis(), "INFO", "clients").contains("blocked_clients:0"));
        } finally {
            rig.redis("CLIENT", "UNPAUSE");
        }
        assertThat(rig.length("log")).isEqualTo(writeLands ? 1 : 0);

        assertThat(results(letters("--retry").succeeded())).containsExactly("written");
        assertThat(rig.ids("log")).containsExactly(1);
    }

    /** A signal arrives some time after it is sent. */
    private static boolean isStopped(long pid) {
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + pid + "/task"))) {
            for (Path thread : threads.toList()) {
                if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
                    return false;
                }
            }
            return true;
        } catch (IOException threadEnded) {
            return false;
        }
    }

    @Test
    void aRewriteDoublesNoLetterAndBringsBackOneWhoseRetryWasLost() {
        String mended = "name: log, table: DB.t, key: log, as: list";
        String broken = mended + ", when: '10 / row.n >= 0'";
        Millrace.Running pipeline = rig.rules(broken, ALL).run();
        rig.sql("INSERT INTO DB.t VALUES (1, 0)");
        rig.awaitLength("all", 1);
        rig.redis("FLUSHALL");
        rig.awaitLength("all", 1);
        rig.rules(mended, ALL);
        assertThat(results(letters("--retry").succeeded())).containsExactly("written");

        // The retry made the mended rule the live one. A rewrite under the broken one cannot deliver the change.
        Rig.JAR.run("reload", rig.rules(broken, ALL).config()).succeeded();
        rig.redis("FLUSHALL");
        pipeline.awaitLog("has lost the writes of 1 retried dead letters");
        rig.awaitLength("all", 1);
        rig.rules(mended, ALL);
        assertThat(results(letters("--retry").succeeded())).containsExactly("written");
        assertThat(rig.ids("log")).containsExactly(1);

        // Under the mended one it does, and leaves nothing to retry.
        rig.redis("FLUSHALL");
        rig.awaitLength("all", 1);
        assertThat(results(letters("--retry").succeeded())).isEmpty();
        assertThat(rig.ids("log")).containsExactly(1);
    }

    @Test
    void retriesOnAClusterWhoseSlotsHavePassedTheLetters() {
        try (RedisCluster cluster = RedisCluster.start();
                RedisAdmin admin = new RedisAdmin()) {
            // These hash tags lie in the slots 15495 and 3300.
            RedisServer first = cluster.primary(cluster.shardOf(15495));
            RedisServer second = cluster.primary(cluster.shardOf(3300));
            admin.call(first, "SET", "{a}", "text");
            admin.call(second, "SET", "{b}", "text");
            rig.sink("uri", "'" + cluster.uri() + "'").sink("cluster", true);
            rig.rules(
                    "name: a, table: DB.t, key: '{a}', as: list",
                    "name: b, table: DB.t, key: '{b}', as: list",
                    "name: all, table: DB.t, key: '{b}all', as: list");
            Millrace.Running pipeline = rig.run();
            insert(1);
            rig.awaitThat("write", () -> admin.call(second, "LLEN", "{b}all").equals(List.of(1L)));

            admin.call(first, "DEL", "{a}");
            assertThat(results(letters("--retry"))).containsExactlyInAnyOrder("written", "kept");
            pipeline.kill();
            admin.call(second, "DEL", "{b}");
            rig.run();
            insert(2);
            rig.awaitThat("write", () -> admin.call(second, "LLEN", "{b}all").equals(List.of(2L)));
            assertThat(results(letters("--retry").succeeded())).containsExactly("written");
            assertThat(admin.call(first, "LLEN", "{a}")).containsExactly(2L);
            assertThat(admin.call(second, "LLEN", "{b}")).containsExactly(2L);
        }
    }

    @Test
    void refusesARenamedSinkWithoutItsDataDirButNotOneThatIsAddedOrRemoved() throws IOException {
        String other = "{ type: redis, uri: '" + SERVERS.redis().uri() + "' }";
        Millrace.Running pipeline = rig.rules(ALL).run();
        insert(1);
        rig.awaitLength("all", 1);
        pipeline.terminate().succeeded();

        Path file = rig.top("dataDir", "fresh").config();
        String original = Files.readString(file);
        Files.writeString(file, original.replace("cache", "renamed"));
        Millrace.Result refused = Rig.JAR.run("run", file);
        assertThat(refused.exitCode()).isEqualTo(2);
        assertThat(refused.stderr()).contains("sink cache", "change the name back");

        pipeline = rig.otherSink("added", other).run();
        insert(2);
        rig.awaitLength("all", 2);
        pipeline.terminate().succeeded();
        for (String yaml : List.of(original, original.replace("sinks:\n", "sinks:\n  later: " + other + "\n"))) {
            try (Millrace.Running running = Rig.JAR.start("run", Files.writeString(file, yaml))) {
                running.awaitReady(Rig.NAME).terminate().succeeded();
            }
        }
    }

    private void insert(int... ids) {
        for (int id : ids) {
            rig.sql("INSERT INTO DB.t VALUES (" + id + ", 1)");
        }
    }

    private Millrace.Result letters(String... options) {
        return Rig.JAR.run(Stream.concat(Stream.of("dead-letters", rig.config()), Stream.of(options))
                .toArray());
    }

    private static List<String> results(Millrace.Result retry) {
        return retry.json().stream().map(line -> line.get("result").asText()).toList();
    }
}
