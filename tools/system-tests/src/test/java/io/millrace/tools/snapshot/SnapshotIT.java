package io.millrace.tools.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.RedisServer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotIT {
    private static final String LOG_RULE =
            "name: log, table: 'DB.*', key: log, as: list, ops: [insert, update, delete, snapshot]";
    private static final int ROWS = 3000;
    private static DatabaseServer mariaDb;
    private static DatabaseServer mySql;
    private static RedisServer redis;

    @TempDir
    Path folder;

    @BeforeAll
    static void startServers() {
        mariaDb = DatabaseServer.start(Flavor.MARIADB);
        mySql = DatabaseServer.start(Flavor.MYSQL_8_4);
        redis = RedisServer.start();
    }

    @AfterAll
    static void stopServers() {
        CloseHelper.closeAll(mariaDb, mySql, redis);
    }

    private Rig rig(DatabaseServer database) {
        Rig rig = new Rig(database, redis, folder).rules(LOG_RULE);
        rig.sql(
                "CREATE TABLE DB.t (id INT PRIMARY KEY, n INT, pad CHAR(3) DEFAULT 'abc')",
                IntStream.rangeClosed(1, ROWS)
                        .mapToObj(id -> "(" + id + ",0)")
                        .collect(Collectors.joining(",", "INSERT INTO DB.t (id, n) VALUES ", "")));
        return rig;
    }

    private static List<Integer> allIds() {
        return IntStream.rangeClosed(1, ROWS).boxed().toList();
    }

    @Test
    void aFirstRunSendsEachRowOnceThroughKills() {
        try (Rig rig = rig(mariaDb).source("snapshot", true).source("snapshotRate", 2000)) {
            rig.sink("batch", "{ maxWrites: 7 }");
            for (int reached : List.of(300, 1200)) {
                Millrace.Running running = rig.run();
                rig.awaitLength("log", reached);
                running.kill();
                assertThat(rig.length("log")).isLessThan(ROWS);
            }
            rig.run().awaitLog("finished the snapshot").terminate().succeeded();
            rig.run();
            rig.sql("DELETE FROM DB.t WHERE id = 1");
            rig.awaitLength("log", ROWS + 1);
            assertThat(rig.ids("log").subList(0, ROWS)).isEqualTo(allIds());
            assertThat(rig.payloads("log").get(ROWS).get("op").asText()).isEqualTo("delete");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"journal", ""})
    void readsTheTableAgainWhenItsStateIsLost(String lost) {
        try (Rig rig = rig(mariaDb).source("snapshot", true).source("snapshotRate", 500)) {
            Millrace.Running running = rig.run();
            rig.awaitLength("log", 100);
            running.kill();
            IoUtil.delete(rig.dataDir().resolve(lost).toFile(), false);
            rig.source("snapshotRate", null).run().awaitLog("read again").awaitLog("finished the snapshot");
            assertThat(rig.ids("log")).hasSizeGreaterThan(ROWS).endsWith(allIds().toArray(Integer[]::new));
        }
    }

    @ParameterizedTest
    @CsvSource({"true, FULL", "true, MINIMAL", "false, FULL"})
    void everySnapshotRowIsTheRowAsTheChangesBeforeItLeftIt(boolean onMariaDb, String image) throws Exception {
        raceWithWriter(onMariaDb ? mariaDb : mySql, image);
    }

    @Test
    void holdsOnMySqlWithoutGtids() throws Exception {
        try (DatabaseServer plain = DatabaseServer.start(Flavor.MYSQL_8_4, "--gtid-mode=OFF")) {
            raceWithWriter(plain, "FULL");
            IoUtil.delete(folder.resolve("data").toFile(), false);
            raceWithoutKey(plain);
        }
    }

    @Test
    void aTableWithNoKeyGivesEachCopyOfARowThroughWritesAndAKill() throws Exception {
        raceWithoutKey(mariaDb);
    }

    private void raceWithoutKey(DatabaseServer database) throws Exception {
        try (Rig rig = new Rig(database, redis, folder).rules(LOG_RULE).source("snapshotRate", 2000);
                MysqlConnection writer = database.connect()) {
            int values = ROWS / 3;
            Map<Integer, Integer> copies = new HashMap<>();
            allIds().forEach(id -> copies.merge(id % values, 1, Integer::sum));
            rig.sql(
                    // The writer's zone gives the virtual column another value than the snapshot's.
                    "CREATE TABLE DB.heap (n INT, note TEXT, at TIMESTAMP DEFAULT '2020-01-01 12:00:00',"
                            + " h INT AS (HOUR(at)) VIRTUAL, KEY (n))",
                    allIds().stream()
                            .map(id -> "(" + id % values + ")")
                            .collect(Collectors.joining(",", "INSERT INTO DB.heap (n) VALUES ", "")));
            Millrace.Running running = rig.source("snapshot", true).run();
            rig.awaitLength("log", 100);
            running.kill();
            running = rig.launch(Rig.JAR);
            writer.query("USE " + rig.db());
            writer.query("SET time_zone = '+08:00'");
            Random random = new Random(5);
            long deadlineNs = System.nanoTime() + Rig.PATIENCE.toNanos();
            while (!running.log().contains("finished the snapshot") && System.nanoTime() - deadlineNs < 0) {
                // The upper half stays as it is.
                int n = random.nextInt(values / 2);
                writer.query("UPDATE heap SET n = %d WHERE n = %d LIMIT 1".formatted(random.nextInt(values / 2), n));
            }
            assertThat(running.log()).contains("finished the snapshot");

            Map<Integer, Integer> original = new HashMap<>(copies);
            Map<Integer, Integer> sent = new HashMap<>();
            for (JsonNode change : rig.payloads("log")) {
                int n = change.at("/after/n").asInt();
                if (change.get("op").asText().equals("update")) {
                    int old = change.at("/before/n").asInt();
                    original.compute(old, (value, left) -> Math.max(0, left - 1));
                    copies.merge(old, -1, Integer::sum);
                    copies.merge(n, 1, Integer::sum);
                } else {
                    assertThat(copies.get(n)).as("copies of %d", n).isPositive();
                    sent.merge(n, 1, Integer::sum);
                }
            }
            original.forEach((n, left) -> assertThat(sent.getOrDefault(n, 0))
                    .as("copies sent of %d", n)
                    .isBetween(left, n < values / 2 ? ROWS : left));
            assertThat(rig.dataDir().resolve("snapshots/shop.rows")).doesNotExist();
        }
    }

    private void raceWithWriter(DatabaseServer database, String image) throws Exception {
        try (Rig rig = rig(database).source("snapshotRate", 3000);
                MysqlConnection writer = database.connect()) {
            rig.run();
            writer.query("SET binlog_row_image = " + image);
            writer.query("USE " + rig.db());
            Random random = new Random(4);
            try (Millrace.Running command = Rig.JAR.start("snapshot", rig.config(), rig.db() + ".t")) {
                for (int n = 1; command.isAlive(); n++) {
                    int id = 1 + random.nextInt(ROWS);
                    writer.query(
                            n % 40 == 0
                                    ? "DELETE FROM t WHERE id = " + id
                                    : "UPDATE t SET n = " + n + " WHERE id = " + id);
                }
                command.awaitExit().succeeded();
            }
            Map<Integer, Integer> rows = new HashMap<>();
            allIds().forEach(id -> rows.put(id, 0));
            Set<Integer> sent = new HashSet<>();
            for (JsonNode change : rig.payloads("log")) {
                int id = change.at("/before/id").asInt(change.at("/after/id").asInt());
                int n = change.at("/after/n").asInt();
                switch (change.get("op").asText()) {
                    case "delete" -> rows.remove(id);
                    case "update" -> rows.put(id, n);
                    default -> {
                        assertThat(n).as("row %d", id).isEqualTo(rows.get(id));
                        assertThat(change.at("/after/pad").asText()).isEqualTo("abc");
                        assertThat(sent.add(id)).isTrue();
                    }
                }
            }
            assertThat(sent).containsAll(rows.keySet());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void pagesByEveryKindOfKey(boolean onMariaDb) {
        List<List<String>> keys = List.of(
                List.of("VARCHAR(9) COLLATE utf8mb4_unicode_ci", "'a'", "'B'", "'ä1'", "'c'''", "'Z\\\\'", "''"),
                List.of("CHAR(3) CHARACTER SET latin1 COLLATE latin1_german2_ci", "'ü'", "'ud'", "'Uf'", "'z'"),
                List.of("VARCHAR(3) CHARACTER SET utf16", "'b'", "'A'", "'é'"),
                List.of("VARBINARY(3)", "X'00'", "X'0000'", "X'FF'", "X'20'", "''"),
                List.of("DECIMAL(30,10)", "-1.5", "12345678901234567890.0000000001", "12345678901234567890.0000000002"),
                List.of("BIGINT UNSIGNED", "0", "18446744073709551614", "18446744073709551615"),
                List.of("ENUM('z','2','a')", "1", "2", "3"),
                List.of("SET('z','a')", "0", "1", "2", "3"),
                List.of("BIT(9)", "0", "49", "256"),
                List.of("FLOAT", "0.1", "0.2", "1e-30", "-3e38"),
                List.of("TIME(2)", "'-1:00:00.01'", "'-0:00:00.01'", "'100:00:00'"),
                List.of("TIMESTAMP(6)", "'2020-01-01 00:00:00.000001'", "'2020-01-01 00:00:00.000002'"),
                List.of("YEAR", "0", "1901", "2000"));
        // At this rate every page is one row.
        try (Rig rig = new Rig(onMariaDb ? mariaDb : mySql, redis, folder).source("snapshotRate", 19)) {
            int rows = 0;
            for (List<String> key : keys) {
                String table = "DB.k" + keys.indexOf(key);
                rig.sql("CREATE TABLE %s (n INT, k %s, PRIMARY KEY (k, n))".formatted(table, key.get(0)));
                for (String value : key.subList(1, key.size())) {
                    rig.sql("INSERT INTO %s VALUES (%d, %s)".formatted(table, ++rows, value));
                }
                rig.sql("INSERT INTO %s VALUES (%d, %s)".formatted(table, ++rows, key.get(1)));
            }
            rig.rules(LOG_RULE).run();
            Rig.JAR.run("snapshot", rig.config(), rig.db() + ".k*").succeeded();
            assertThat(rig.payloads("log").stream()
                            .map(change -> change.at("/after/n").asInt()))
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.rangeClosed(1, rows).boxed().toList());
        }
    }

    @Test
    void followsAnAlterAndEndsAtATruncate() {
        try (Rig rig = rig(mariaDb).source("snapshot", true).source("snapshotRate", 500)) {
            Millrace.Running running = rig.run();
            rig.awaitLength("log", 50);
            rig.sql("ALTER TABLE DB.t DROP n, ADD added INT DEFAULT 9 FIRST");
            rig.awaitLength("log", rig.length("log") + 200);
            rig.sql("TRUNCATE DB.t");
            running.awaitLog("finished the snapshot");
            List<JsonNode> rows = rig.payloads("log");
            assertThat(rig.ids("log")).hasSizeLessThan(ROWS).isEqualTo(allIds().subList(0, rows.size()));
            assertThat(rows.get(rows.size() - 1).get("after").toString()).startsWith("{\"added\":9,\"id\":");
        }
    }

    @Test
    void theCommandFillsAListOnlyIfItIsAskedToAndKeepsItsAimThroughAKill() {
        try (Rig rig = rig(mariaDb).source("snapshotRate", 4000)) {
            rig.sql("CREATE TABLE DB.few (id INT PRIMARY KEY)", "INSERT INTO DB.few VALUES (1), (2)");
            rig.rules(
                    "name: log, table: 'DB.*', key: 'log:${table}', as: list",
                    "name: asks, table: DB.few, key: asks, as: list, ops: [snapshot]",
                    "name: news, table: DB.few, key: news, as: stream, ops: [insert]",
                    "name: ids, table: 'DB.*', key: 'ids:${table}', as: set, member: '${row.id}'");
            Millrace.Running running = rig.run();
            String few = rig.db() + ".few";
            String t = rig.db() + ".t";
            Map.of(
                            List.of("--rule", "idz"), "no rule idz, so nothing is queued. Did you mean 'ids'?",
                            List.of("--rule", "news"), "Rule news takes no snapshot",
                            List.of("--rule", "asks", t), t + " matches no table that a named rule",
                            List.of("--rule", "asks", "--rule", "ids", t), "Rule asks is on none of the tables")
                    .forEach((arguments, error) -> {
                        Millrace.Result refused =
                                Rig.JAR.run(Stream.concat(Stream.of("snapshot", rig.config()), arguments.stream())
                                        .toArray());
                        assertThat(refused.exitCode()).isEqualTo(2);
                        assertThat(refused.stderr()).contains(error);
                        assertThat(refused.stdout()).isEmpty();
                    });

            Millrace.Result plain = Rig.JAR.run("snapshot", rig.config(), few);
            assertThat(plain.exitCode()).isZero();
            assertThat(plain.stderr()).contains("Left out", ": log. ", "--rule");
            assertThat(rig.ids("asks")).containsExactly(1, 2);
            assertThat(rig.redis("SCARD", "ids:few")).containsExactly(2L);
            assertThat(rig.length("log:few")).isZero();

            try (Millrace.Running command = Rig.JAR.start("snapshot", rig.config(), "--rule", "log")) {
                rig.awaitLength("log:t", 100);
                running.kill();
                assertThat(command.awaitExit().stdout()).contains("queued " + few, "queued " + t);
            }
            rig.run().awaitLog("finished the snapshot of " + t);
            assertThat(rig.ids("log:t")).isEqualTo(allIds());
            assertThat(rig.ids("log:few")).containsExactly(1, 2);
            assertThat(rig.length("asks")).isEqualTo(2);
            assertThat(rig.redis("EXISTS", "ids:t", "news")).containsExactly(0L);
        }
    }

    @Test
    void theCommandSaysWhatItDidAndWhatItCannot() {
        try (Rig rig = rig(mariaDb)) {
            rig.sql("CREATE TABLE DB.heap (n INT)", "INSERT INTO DB.heap VALUES (NULL), (NULL)");
            rig.sql("CREATE TABLE DB.lost (n INT) ENGINE = MERGE UNION = (DB.missing)");
            rig.sql("CREATE TABLE DB.wide (id INT PRIMARY KEY, b LONGBLOB)");
            rig.sql("INSERT INTO DB.wide SELECT seq, REPEAT('x', 400000) FROM DB.seq_1_to_20");
            rig.run().expectError("gave up the snapshot of " + rig.db() + ".lost");
            Millrace.Result unknown = Rig.JAR.run("snapshot", rig.config(), rig.db() + ".t", "no.such");
            assertThat(unknown.exitCode()).isEqualTo(2);
            assertThat(unknown.stderr()).contains("no.such matches no table");
            assertThat(rig.length("log")).isZero();

            Millrace.Result all = Rig.JAR.run("snapshot", "--source", "shop", rig.config(), "*");
            assertThat(all.exitCode()).isEqualTo(1);
            assertThat(all.stderr().lines()).singleElement().asString().contains(".lost", "gave up");
            assertThat(all.lines())
                    .contains(
                            "queued " + rig.db() + ".t of source shop",
                            "sent 3000 rows of " + rig.db() + ".t of source shop",
                            "sent 2 rows of " + rig.db() + ".heap of source shop",
                            "sent 20 rows of " + rig.db() + ".wide of source shop");
            assertThat(rig.length("log")).isEqualTo(ROWS + 22);
        }
    }
}
