package io.millrace.tools.lanes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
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

class LanesIT {
    private static final String MIRROR = "name: row, table: DB.t, key: 'k:${row.k}', value: '${row.n}', mirror: true";
    private static final String MEMBERS =
            "name: ids, table: DB.t, key: ids, as: set, member: '${row.id}', mirror: true";
    private static final String LOG = "name: log, table: DB.t, key: log, as: list";
    private static final String BULK = "row.origin == 'import' || txn.rows > 100";
    private static final String FILL = "INSERT INTO DB.t SELECT seq, seq, 0, 'user' FROM DB.seq_1_to_300";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Rig rig;

    @BeforeEach
    void makeRig(@TempDir Path folder) {
        rig = SERVERS.rig(folder);
        rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, k INT, n INT, origin TEXT)");
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    /** A slow lane makes its first write, and then none for an hour. */
    private Rig lane(String name, String when, boolean slow) {
        return rig.sink("lanes", "[{ name: %s, when: \"%s\"%s }]".formatted(name, when, slow ? ", maxRate: 1/h" : ""));
    }

    private String value(int key) {
        List<Object> reply = rig.redis("GET", "k:" + key);
        return reply.isEmpty() || reply.get(0) == null ? "" : String.valueOf(reply.get(0));
    }

    private void awaitValue(int key, String value) {
        rig.awaitThat("k:" + key + " = " + value, () -> value(key).equals(value));
    }

    private void awaitKeys(int count) {
        rig.awaitThat(count + " keys", () -> rig.redis("KEYS", "k:*").size() == count);
    }

    private JsonNode lanes() {
        return Rig.JAR
                .run("status", "--json", rig.config())
                .succeeded()
                .json()
                .get(0)
                .get("lanes");
    }

    @Test
    void editsOvertakeABulkLaneThatNeverUndoesThemAfterAKillOrARestoreOrAFlush() {
        Millrace.Running first = lane("bulk", BULK, true)
                .top("latency", "{ interval: 1s }")
                .rules(MIRROR + ", compression: none", MEMBERS, LOG)
                .run();
        rig.sql(
                FILL,
                "UPDATE DB.t SET n = 1 WHERE id = 200",
                "DELETE FROM DB.t WHERE id = 201",
                "UPDATE DB.t SET k = 1202 WHERE id = 202",
                // One statement, two lanes: each row takes the key that the other leaves.
                "UPDATE DB.t SET k = 421 - k, n = id, origin = IF(id = 210, 'import', 'user') WHERE id IN (210, 211)");
        awaitValue(210, "211");
        assertThat(value(200)).isEqualTo("1");
        assertThat(rig.redis("KEYS", "k:*")).hasSizeLessThan(10);
        assertThat(rig.length("log")).isEqualTo(305);
        JsonNode lanes = lanes();
        assertThat(lanes.findValuesAsText("name")).containsExactly("default", "bulk");
        assertThat(lanes.at("/0/lagChanges").asInt()).isZero();
        assertThat(lanes.at("/1/lagChanges").asInt()).isGreaterThan(290);
        String progress = "millrace:orders:cache:bulk:progress";
        rig.redis("COPY", progress, "early");

        first.kill();
        lane("bulk", BULK, false).run();
        assertCaughtUp();

        rig.awaitThat("forgetting", () -> {
            try (Stream<Path> files = Files.list(rig.dataDir().resolve("lanes/cache/gate/sources/shop"))) {
                return files.findAny().isEmpty();
            }
        });
        rig.redis("DEL", "k:211");
        rig.redis("RENAME", "early", progress);
        assertCaughtUp();

        rig.redis("FLUSHALL");
        assertCaughtUp();
        assertThat(rig.dataDir().resolve("latency")).isDirectoryContaining("glob:**/cache.bulk-*.hlog");
    }

    private void assertCaughtUp() {
        awaitValue(211, "210");
        awaitValue(210, "211");
        rig.awaitLength("log", 305);
        awaitValue(300, "0");
        awaitKeys(299);
        rig.awaitThat("the members", () -> rig.redis("SMEMBERS", "ids").size() == 299);
        assertThat(Stream.of(200, 201, 202, 1202, 300).map(this::value)).containsExactly("1", "", "", "0", "0");
        assertThat(rig.redis("KEYS", "k:*")).hasSize(299);
        assertThat(rig.redis("SMEMBERS", "ids")).hasSize(299).doesNotContain("201");
        assertThat(rig.length("log")).isEqualTo(305);
    }

    @Test
    void lanesAreAddedRenamedAndRemovedWhileBehindAndNothingIsLostOrRepeated() {
        Millrace.Running pipeline = rig.rules(MIRROR + ", compression: none").run();
        rig.sql(FILL);
        awaitKeys(300);
        pipeline.terminate().succeeded();
        rig.redis("SET", "k:1", "not written again");

        pipeline = lane("bulk", "txn.statement =~ /.*cleanup.*/", true).run();
        rig.sql("UPDATE /* cleanup */ DB.t SET n = 1 WHERE id > 1", "UPDATE DB.t SET n = 2 WHERE id = 300");
        awaitValue(300, "2");
        assertThat(value(299)).isEqualTo("0");
        pipeline.kill();

        rig.sql("UPDATE DB.t SET n = 3 WHERE id BETWEEN 2 AND 150");
        pipeline = lane("heavy", BULK, true).run();
        awaitValue(299, "1");
        assertThat(value(150)).isEqualTo("1");
        pipeline.kill();

        pipeline = rig.sink("lanes", "[]").run();
        awaitValue(150, "3");
        rig.sql("UPDATE DB.t SET n = 4 WHERE id = 2");
        awaitValue(2, "4");
        assertThat(Stream.of(1, 151, 300).map(this::value)).containsExactly("not written again", "1", "2");
        pipeline.terminate().succeeded();

        rig.run();
        assertThat(lanes().findValuesAsText("name")).containsExactly("default");
        assertThat(rig.dataDir().resolve("lanes/cache/gate")).doesNotExist();
        assertThat(rig.logs()).doesNotContain("lost data");
    }

    @Test
    void aRemovedLanesBacklogOutlivesTheDataDirAndARestoreOfTheSink() {
        Millrace.Running pipeline =
                lane("bulk", BULK, true).rules(MIRROR + ", compression: none").run();
        rig.sql("INSERT INTO DB.t VALUES (0, 0, 0, 'import')");
        awaitValue(0, "0");
        rig.sql(FILL, "UPDATE DB.t SET n = 1 WHERE id = 200");
        awaitValue(200, "1");
        pipeline.kill();
        List<Object> backup = rig.redis("KEYS", "*");
        backup.forEach(key -> rig.redis("COPY", key, "backup:" + key));

        IoUtil.delete(rig.dataDir().toFile(), false);
        pipeline = rig.sink("lanes", "[]").run();
        awaitKeys(301);
        pipeline.terminate().succeeded();

        pipeline = rig.run();
        assertThat(lanes().findValuesAsText("name")).containsExactly("default");
        pipeline.terminate().succeeded();
        rig.redis("KEYS", "k:*").forEach(key -> rig.redis("DEL", key));
        backup.forEach(key -> rig.redis("RENAME", "backup:" + key, key));
        rig.run();
        awaitKeys(301);
        assertThat(value(200)).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRetryNeitherUndoesAnotherLanesWriteNorIsUndoneByIt(boolean running) {
        String rule = "name: row, table: DB.t, key: 'k:${row.k}', value: '${row.n}', compression: none";
        String imports = "row.origin == 'import'";
        Millrace.Running pipeline = lane("bulk", imports, true)
                .rules(rule + ", when: '10 / (row.n - 7) != 99'")
                .run();
        // A letter in each lane for one key: the later has not been written, so it supersedes nothing.
        rig.sql("INSERT INTO DB.t VALUES (5, 5, 7, 'user')", "UPDATE DB.t SET origin = 'import' WHERE id = 5");
        rig.sql("INSERT INTO DB.t VALUES (1, 1, 7, 'import')", "INSERT INTO DB.t VALUES (2, 2, 0, 'import')");
        awaitValue(2, "0");
        rig.sql(
                "INSERT INTO DB.t VALUES (3, 3, 0, 'import')",
                "UPDATE DB.t SET n = 7, origin = 'user' WHERE id = 3",
                "UPDATE DB.t SET n = 1, origin = 'user' WHERE id = 1");
        awaitValue(1, "1");
        if (!running) {
            pipeline.kill();
        }

        List<JsonNode> results = Rig.JAR
                .run("dead-letters", "--retry", rig.rules(rule).config())
                .succeeded()
                .json();
        assertThat(results)
                .extracting(line ->
                        line.get("sink").asText() + " " + line.get("result").asText())
                .containsExactly("cache written", "cache written", "cache.bulk written", "cache.bulk superseded");
        pipeline.kill();
        lane("bulk", imports, false).run();
        rig.sql("INSERT INTO DB.t VALUES (4, 4, 0, 'import')");
        awaitValue(4, "0");
        assertThat(Stream.of(1, 3, 5).map(this::value)).containsExactly("1", "7", "7");
    }

    @Test
    void checkNamesATermThatSuitsNoTableAndAServerThatLogsNoStatements() {
        rig.sql("CREATE TABLE DB.plain (id INT PRIMARY KEY)", "SET GLOBAL binlog_annotate_row_events = OFF");
        try {
            rig.rules("name: all, table: 'DB.*', key: '${table}:${row.id}'");
            Millrace.Result fine = Rig.JAR.run(
                    "check",
                    lane("bulk", BULK + " || txn.statement == 'x'", false).config());
            assertThat(fine.succeeded().stdout() + fine.stderr())
                    .contains("binlog_annotate_row_events is OFF")
                    .doesNotContain("origin");
        } finally {
            rig.sql("SET GLOBAL binlog_annotate_row_events = ON");
        }
        Millrace.Result wrong = Rig.JAR.run(
                "check", lane("bulk", "row.orign == 'import'", false).config());
        assertThat(wrong.exitCode()).isEqualTo(2);
        assertThat(wrong.stdout() + wrong.stderr()).contains("Lane 'bulk'", "has no column orign");
    }

    @Test
    void aLiveChangeWaitsBehindFewRowsOfASnapshotIntoASlowSink() {
        rig.sql("INSERT INTO DB.t SELECT seq, seq, 0, 'user' FROM DB.seq_1_to_20000");
        rig.source("snapshot", true).sink("maxRate", "200/s").rules(LOG).run();
        rig.awaitLength("log", 200);
        rig.sql("INSERT INTO DB.t VALUES (0, 0, 0, 'user')");
        long before = rig.length("log");
        rig.awaitLength("log", before + 200);
        assertThat(rig.ids("log").indexOf(0)).isBetween(0, (int) before + 150);
    }
}
