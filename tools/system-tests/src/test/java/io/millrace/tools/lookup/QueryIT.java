package io.millrace.tools.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.lookup.Parameters;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.query.QueryConnections;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.sql.TableName;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What look-ups read, on both kinds of server. MySQL runs without GTIDs, until a test turns them on. */
@TestMethodOrder(MethodOrderer.MethodName.class)
class QueryIT {
    @AutoClose
    static final DatabaseServer MARIADB = DatabaseServer.start(DatabaseServer.Flavor.MARIADB);

    @AutoClose
    static final DatabaseServer MYSQL = DatabaseServer.start(DatabaseServer.Flavor.MYSQL_8_4, "--gtid-mode=OFF");

    @AutoClose
    static final RedisServer REDIS = RedisServer.start();

    private static final List<String> KEYS = List.of("big", "z", "name", "b", "day", "dt", "at", "t", "y", "kind", "d");

    @TempDir
    Path folder;

    static Stream<DatabaseServer> servers() {
        return Stream.of(MARIADB, MYSQL);
    }

    private static List<QueryResult> ask(QueryClient database, Query question, List<byte[]> calls) {
        return database.ask(question, calls, null, 8 << 20);
    }

    private static QueryClient connect(DatabaseServer server) {
        return new QueryConnections.Address("shop", List.of(server.endpoint()), false).newClient();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void aTransactionThatFallsSilentLetsDdlThrough(DatabaseServer server) throws IOException {
        server.execute("CREATE DATABASE silent", "CREATE TABLE silent.t (id INT PRIMARY KEY)");
        try (MysqlConnection connection = server.connect()) {
            connection.begin("START TRANSACTION", Duration.ofSeconds(30));
            connection.commit();
            assertThat(connection.value("SELECT @@session.wait_timeout")).isEqualTo("28800");

            connection.begin("START TRANSACTION", Duration.ofSeconds(5));
            connection.query("SELECT * FROM silent.t");
            server.execute("SET lock_wait_timeout = 60", "DROP DATABASE silent");

            assertThat(server.query("SHOW DATABASES LIKE 'silent'")).isEmpty();
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void aValueIsTheSameFromTheBinlogALookupAndARefresh(DatabaseServer server) {
        try (Rig rig = new Rig(server, REDIS, folder)) {
            rig.sql("""
                    CREATE TABLE DB.t (id INT(8) ZEROFILL PRIMARY KEY, tiny TINYINT, mid MEDIUMINT, big BIGINT UNSIGNED, f FLOAT,
                      g FLOAT(7,2), d DOUBLE, z DECIMAL(12,3) ZEROFILL, wide DECIMAL(65,30), name CHAR(9), old TEXT CHARSET latin1,
                      b BINARY(4), bit1 BIT, bits BIT(64), place GEOMETRY, day DATE, dt DATETIME(6), at TIMESTAMP(3) NULL, y YEAR,
                      t TIME(1), kind ENUM('a', 'é'), tags SET('x', 'y'), doc JSON, secret INT INVISIBLE DEFAULT 7)""", "CREATE TABLE DB.poke (id INT PRIMARY KEY)");
            String same = KEYS.stream().map(key -> key + " <=> ?").collect(Collectors.joining(" AND "));
            String args = KEYS.stream().map(key -> "row." + key).collect(Collectors.joining(", "));
            rig.sink("compression", "none")
                    .rules(
                            "name: plain, table: DB.t, mirror: true, key: 'plain:${row.id}'",
                            "name: joined, table: DB.t, mirror: true, key: 'joined:${row.id}', columns: id, lookups: { self:"
                                    + " { sql: 'SELECT *, secret FROM DB.t WHERE " + same + "', args: [" + args
                                    + "] } }",
                            "name: fresh, table: DB.t, mirror: true, ops: [update, delete], key: 'fresh:${row.id}',"
                                    + " refreshOn: [{ table: DB.poke, sql: 'SELECT id FROM DB.t' }]")
                    .run();
            rig.sql(
                    "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:30'",
                    """
                    INSERT INTO DB.t VALUES (1, -128, -8388608, ~0, 16777216.5, 1.23, -1.2345678901234567e-300, 4.5, -1.5, 'o''😀?  ',
                      'café', 'a', 1, ~0, POINT(1.5, 2), '2020-02-29', '2024-03-04 05:06:07.000089', '2024-03-04 05:06:07.089', 2155,
                      '-838:59:58.9', 'é', 'x,y', JSON_OBJECT('a', JSON_ARRAY(1e-4, 1.50, 'q"\\n', NULL)))""",
                    """
                    INSERT INTO DB.t VALUES (2, 0, 0, 0, 0, 0, 0, 0, 0, '', '', '', 0, 0, NULL, '2020-01-01', '2020-01-01', '2020-01-01',
                      1901, 0, 'a', '', 'null')""",
                    "INSERT INTO DB.t (id) VALUES (3)",
                    "INSERT INTO DB.poke VALUES (1)");
            for (int id = 1; id <= 3; id++) {
                rig.awaitKey("fresh:" + id);
                rig.awaitKey("plain:" + id);
                Object logged = rig.redis("GET", "plain:" + id).get(0);
                assertThat(rig.redis("GET", "fresh:" + id)).containsExactly(logged);
                assertThat(rig.redis("GET", "joined:" + id))
                        .containsExactly("{\"id\":" + id + ",\"self\":" + logged + "}");
            }
        }
    }

    /** Java does not know the zone's name, so it is found by its offsets, as SYSTEM is. */
    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void conditionsAndQueriesAreInTheServersZone(DatabaseServer server) {
        server.execute(
                "INSERT INTO mysql.time_zone VALUES (9999, 'N')",
                "INSERT INTO mysql.time_zone_name VALUES ('Test/Zone', 9999)",
                "INSERT INTO mysql.time_zone_transition_type VALUES (9999, 0, 19800, 0, 'TZ')",
                "SET GLOBAL time_zone = 'Test/Zone'");
        try (Rig rig = new Rig(server, REDIS, folder)) {
            rig.sql(
                    "CREATE TABLE DB.t (id INT PRIMARY KEY, dt DATETIME, at TIMESTAMP(3) NULL)",
                    "CREATE TABLE DB.poke (id INT PRIMARY KEY, dt DATETIME)");
            String when = "when: \"row.at == row.dt && row.at == '2026-12-25 02:00:00'\"";
            rig.sink("compression", "none")
                    .rules(
                            "name: joined, table: DB.t, mirror: true, key: joined, columns: id, " + when
                                    + ", lookups: { self:"
                                    + " { sql: 'SELECT at, DATE(at) day FROM DB.t WHERE at = ? AND dt = ?', args: [row.dt, row.at] } }",
                            "name: fresh, table: DB.t, mirror: true, ops: [update, delete], key: fresh, " + when
                                    + ", refreshOn: [{ table: DB.poke, sql: 'SELECT id FROM DB.t WHERE at = ?', args: [row.dt] }]")
                    .run();
            rig.sql(
                    "SET time_zone = 'Test/Zone', @t = '2026-12-25 02:00:00'",
                    "INSERT INTO DB.t VALUES (1, @t, @t)",
                    "INSERT INTO DB.poke VALUES (1, @t)");
            rig.awaitKey("fresh");
            rig.awaitKey("joined");
            assertThat(rig.redis("GET", "joined"))
                    .containsExactly(
                            "{\"id\":1,\"self\":{\"at\":\"2026-12-24T20:30:00.000Z\",\"day\":\"2026-12-25\"}}");
        } finally {
            server.execute("SET GLOBAL time_zone = DEFAULT");
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void eachOfManyCallsHasItsOwnAnswer(DatabaseServer server) {
        List<byte[]> calls = LongStream.range(0, 5000)
                .mapToObj(n -> Parameters.of(new Object[] {n, n}))
                .toList();
        try (QueryClient database = connect(server)) {
            List<QueryResult> answers = ask(
                    database,
                    new Query.Select(
                            "SELECT CAST(? AS SIGNED) n, (SELECT 1 UNION SELECT 2 FROM DUAL WHERE ? = 77) one"),
                    calls);
            for (int n = 0; n < calls.size(); n++) {
                assertThat(json(answers.get(n))).contains(n == 77 ? "more than 1 row" : "{\"n\":" + n + ",\"one\":1}");
            }
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void keysThatAreAskedTogetherHaveTheAnswersOfEachAlone(DatabaseServer server) {
        server.execute(
                "CREATE DATABASE merged",
                """
                CREATE TABLE merged.t (id INT PRIMARY KEY, tiny TINYINT, small SMALLINT UNSIGNED, big BIGINT UNSIGNED, y YEAR,
                  name VARCHAR(9), bits BIT(9), amount DECIMAL(9,2), body LONGTEXT, KEY (tiny))""",
                IntStream.range(0, 200)
                        .mapToObj(n -> "(%d, %d, %d, %s, %d, '0%d', %d, %s, %s)"
                                .formatted(
                                        n,
                                        n % 40 - 20,
                                        n % 3 == 0 ? 65_535 : n,
                                        n % 2 == 0 ? "~0" : n,
                                        2000 + n % 9,
                                        n % 7,
                                        n,
                                        n % 5 == 0 ? "NULL" : n,
                                        n < 3 ? "REPEAT('x', 2200000)" : "NULL"))
                        .collect(Collectors.joining(", ", "INSERT INTO merged.t VALUES ", "")));
        List<byte[]> calls = Stream.concat(
                        Stream.of(null, 65_535L, 5L, 5L),
                        LongStream.range(-20, 40).boxed())
                .map(key -> Parameters.of(new Object[] {key}))
                .toList();
        Map<String, Boolean> merges = Map.of(
                "SELECT id, y, name, bits, tiny, amount FROM merged.t WHERE tiny = ? ORDER BY id DESC", true,
                "select a.name as id from merged.t a where a.`small`=? and amount is not null order by id, a.id;", true,
                "SELECT id FROM merged.t WHERE big = ? AND name <> '03' ORDER BY id", true,
                "SELECT id FROM merged.t WHERE name = ? ORDER BY id", false,
                "SELECT id FROM merged.t WHERE y = ? ORDER BY id", false,
                "SELECT * FROM merged.t WHERE id = ?", false,
                "SELECT id FROM merged.t WHERE tiny = ? ORDER BY id LIMIT 1", false,
                "SELECT COUNT(*) FROM merged.t WHERE tiny = ?", false);
        try (QueryClient database = connect(server)) {
            merges.forEach((sql, merged) -> {
                Query question = new Query.Select(sql);
                long before = executions(database);
                List<QueryResult> together = ask(database, question, calls);
                assertThat(executions(database) - before < calls.size()).as(sql).isEqualTo(merged);
                for (int i = 0; i < calls.size(); i++) {
                    QueryResult.Rows alone = (QueryResult.Rows)
                            ask(database, question, List.of(calls.get(i))).get(0);
                    QueryResult.Rows rows = (QueryResult.Rows) together.get(i);
                    assertThat(rows.layout().schema())
                            .as(sql)
                            .isEqualTo(alone.layout().schema());
                    assertThat(rows.count()).as(sql).isEqualTo(alone.count());
                    assertThat(rows.isSame(alone)).as(sql).isTrue();
                }
            });
        }
    }

    private static long executions(QueryClient database) {
        Query status = new Query.Select("SHOW SESSION STATUS LIKE 'Com_stmt_execute'");
        return Long.parseLong(
                json(ask(database, status, List.of(new byte[0])).get(0)).replaceAll("\\D", ""));
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void resultsAreBoundedAndNothingIsWritten(DatabaseServer server) {
        server.execute(
                "CREATE DATABASE writable",
                "CREATE TABLE writable.t (id INT)",
                "GRANT INSERT ON writable.* TO millrace");
        Query text = new Query.Select("SELECT REPEAT('x', ?) AS x");
        List<byte[]> sizes = Stream.of(5L << 20, 1L, 3L << 20, 3L << 20, 3L << 20, 3L << 20)
                .map(size -> Parameters.of(new Object[] {size}))
                .toList();
        try (QueryClient database = connect(server)) {
            List<QueryResult> answers = ask(database, text, sizes);
            assertThat(json(answers.get(0))).contains("more than 4 MiB");
            assertThat(json(answers.get(1))).isEqualTo("{\"x\":\"x\"}");
            assertThat(answers.get(5)).isEqualTo(new QueryResult.Unread());

            Query insert = new Query.Select("INSERT INTO writable.t VALUES (1)");
            assertThat(json(ask(database, insert, List.of(new byte[0])).get(0))).contains("READ ONLY");
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void aComputedBitIsRightOrRefused(DatabaseServer server) {
        server.execute("CREATE DATABASE bits", "CREATE TABLE bits.t (b BIT(9))", "INSERT INTO bits.t VALUES (300)");
        try (QueryClient database = connect(server)) {
            for (String value : List.of("MAX(b)", "IFNULL(b, b)", "(SELECT b FROM bits.t)", "IF(b, b, NULL)")) {
                String select = "SELECT " + value + " AS x FROM bits.t";
                for (String sql : List.of(select, "SELECT * FROM (" + select + ") d", select + " UNION " + select)) {
                    assertThat(json(ask(database, new Query.Select(sql), List.of(new byte[0]))
                                    .get(0)))
                            .as(sql)
                            .containsAnyOf("{\"x\":300}", "Add + 0");
                }
            }
        }
    }

    /** An ALTER that waits for a lock runs just before the read that queues behind it, and after any look at the columns. */
    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void aRowIsReadWithTheColumnsThatItsTableHasByThen(DatabaseServer server) throws Exception {
        server.execute(
                "CREATE DATABASE altered",
                "CREATE TABLE altered.t (id INT PRIMARY KEY, a INT, b INT) SELECT 1 id, 2 a, 3 b");
        Query row = new Query.RowByKey(new TableName("altered", "t"), 1);
        List<byte[]> key = List.of(Parameters.of(new Object[] {1L}));
        Map<String, String> rowAfter = new LinkedHashMap<>();
        rowAfter.put("DROP a", "{\"id\":1,\"b\":3}");
        rowAfter.put("CHANGE b c INT", "{\"id\":1,\"c\":3}");
        rowAfter.put("ADD d INT DEFAULT 4", "{\"id\":1,\"c\":3,\"d\":4}");
        try (MysqlConnection holder = MysqlConnection.open(server.endpoint(), Rig.PATIENCE);
                QueryClient database = connect(server)) {
            for (Map.Entry<String, String> step : rowAfter.entrySet()) {
                holder.query("BEGIN");
                holder.query("SELECT * FROM altered.t");
                CompletableFuture<?> altered = CompletableFuture.runAsync(
                        () -> server.execute("ALTER TABLE altered.t " + step.getKey()),
                        task -> new Thread(task).start());
                awaitLockWaiters(server, 1);
                CompletableFuture<List<QueryResult>> asked =
                        CompletableFuture.supplyAsync(() -> ask(database, row, key), task -> new Thread(task).start());
                awaitLockWaiters(server, 2);
                holder.query("COMMIT");
                altered.join();
                assertThat(json(asked.join().get(0))).isEqualTo(step.getValue());
            }
            // A refusal leaves no lock behind, or the table could not be dropped.
            assertThat(json(ask(database, new Query.RowByKey(new TableName("altered", "t"), 2), key)
                            .get(0)))
                    .contains("2 values are given");
            server.execute("SET lock_wait_timeout = 5", "DROP TABLE altered.t");
            assertThat(json(ask(database, row, key).get(0))).contains("doesn't exist");
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void aQuestionThatFallsBetweenTwoDdlStatementsIsAskedAgain(DatabaseServer server) throws IOException {
        server.execute("CREATE DATABASE gap", "CREATE TABLE gap.t (id INT PRIMARY KEY, a INT) SELECT 1 id, 2 a");
        Query select = new Query.Select("SELECT id, a FROM gap.t WHERE id = ?");
        List<byte[]> key = List.of(Parameters.of(new Object[] {1L}));
        String prepares = "SHOW GLOBAL STATUS LIKE 'Com_stmt_prepare'";
        try (QueryClient database = connect(server);
                MysqlConnection ddl = server.connect()) {
            for (List<String> steps : List.of(
                    List.of("RENAME TABLE gap.t TO gap.old", "RENAME TABLE gap.old TO gap.t"),
                    List.of("ALTER TABLE gap.t CHANGE a b INT", "ALTER TABLE gap.t CHANGE b a INT"))) {
                assertThat(json(ask(database, select, key).get(0))).isEqualTo("{\"id\":1,\"a\":2}");
                ddl.query(steps.get(0));
                long before = Long.parseLong(ddl.query(prepares).get(0).get(1));
                CompletableFuture<List<QueryResult>> asked = CompletableFuture.supplyAsync(
                        () -> ask(database, select, key), task -> new Thread(task).start());
                await().pollInSameThread()
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> Long.parseLong(ddl.query(prepares).get(0).get(1)) > before + 1);
                ddl.query(steps.get(1));
                assertThat(json(asked.join().get(0))).isEqualTo("{\"id\":1,\"a\":2}");
            }
        }
    }

    private static void awaitLockWaiters(DatabaseServer server, int count) {
        String waiters = "SELECT id FROM information_schema.processlist WHERE state LIKE '%metadata lock'";
        await().atMost(Rig.PATIENCE).until(() -> server.query(waiters).size() == count);
    }

    /** To a reader, a commit that is logged but not visible is like an open transaction. */
    @Test
    void aStreamInDoubtGivesTheRowsOfBothReads() throws IOException {
        MYSQL.execute(
                "CREATE DATABASE doubt",
                "CREATE TABLE doubt.t (id INT)",
                "INSERT INTO doubt.t VALUES (1)",
                "GRANT UPDATE ON doubt.* TO millrace");
        Transaction fresh = new Transaction(
                "shop", "j", 1, 1, 0, Long.MAX_VALUE / 2, new PartitionPosition("log", 0, 0).span(0, 0, null));
        Query ids = new Query.Select("SELECT id FROM doubt.t");
        try (MysqlConnection writer = MysqlConnection.open(MYSQL.endpoint(), Rig.PATIENCE);
                QueryClient database = connect(MYSQL)) {
            writer.query("BEGIN");
            writer.query("UPDATE doubt.t SET id = 2");
            List<Long> seen = new ArrayList<>();
            database.stream(
                    ids,
                    List.of(new byte[0]),
                    fresh,
                    (call, row) -> seen.add(row.row().getLong(0)));
            assertThat(seen).containsExactlyInAnyOrder(1L, 2L);
            assertThat(json(ask(database, ids, List.of(new byte[0])).get(0))).isEqualTo("{\"id\":1}");
        }
    }

    /** Semi-synchronous replication holds a commit after it has been sent to replicas, and so to Millrace. */
    @ParameterizedTest(autoCloseArguments = false)
    @CsvSource({"mariadb", "mysql", "mysql with GTIDs"})
    void waitsForATransactionThatIsLoggedButNotVisible(String kind) {
        DatabaseServer server = kind.equals("mariadb") ? MARIADB : MYSQL;
        String prefix = "SET GLOBAL rpl_semi_sync_" + (kind.equals("mariadb") ? "master" : "source");
        if (kind.equals("mysql")) {
            server.execute("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
        } else if (kind.endsWith("GTIDs")) {
            server.execute(
                    "SET GLOBAL enforce_gtid_consistency = ON",
                    "SET GLOBAL gtid_mode = OFF_PERMISSIVE",
                    "SET GLOBAL gtid_mode = ON_PERMISSIVE",
                    "SET GLOBAL gtid_mode = ON");
        }
        try (Rig rig = new Rig(server, REDIS, folder)) {
            Shop shop = new Shop(rig, server);
            rig.sink("compression", "none").run();
            rig.sql("INSERT INTO DB.orders VALUES (1, 1, 1, 1, '')");
            shop.settle();
            // Without GTIDs, it outlasts the time for which any commit is doubted.
            String timeout = "_timeout = " + (kind.equals("mysql") ? 3000 : 500);
            server.execute(prefix + "_wait_point = AFTER_SYNC", prefix + timeout, prefix + "_enabled = ON");
            rig.sql("INSERT INTO DB.items VALUES (1, 1, 5)");
            server.execute(prefix + "_enabled = OFF");
            shop.settle();
            assertThat(shop.stored()).hasSize(1).isEqualTo(shop.joined());
            if (kind.equals("mysql")) {
                LookupIT.converges(shop, 3);
            }
        }
    }

    private static String json(QueryResult answer) {
        if (!(answer instanceof QueryResult.Rows rows)) {
            return answer.toString();
        }
        RowChange row = new RowChange();
        row.wrap(rows.layout(), RowsKind.SNAPSHOT, rows.body(), 0, rows.start(), rows.body().length);
        ByteWriter json = new ByteWriter(0);
        row.row().writeJson(json, null);
        return json.toString();
    }
}
