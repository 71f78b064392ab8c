package io.millrace.tools.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.Ports;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.regex.Pattern;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CheckIT {
    private static RedisServer redis;
    private static DatabaseServer sound;

    @TempDir
    Path folder;

    @BeforeAll
    static void startServers() {
        redis = RedisServer.start();
        sound = DatabaseServer.start(Flavor.MARIADB);
    }

    @AfterAll
    static void stopServers() {
        CloseHelper.closeAll(sound, redis);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL_8_4"})
    void reportsEverythingAtOnceWithStatementsThatMendIt(Flavor flavor) {
        try (DatabaseServer database = DatabaseServer.start(
                        flavor,
                        "--binlog-format=MIXED",
                        "--binlog-row-image=MINIMAL",
                        "--binlog-expire-logs-seconds=600");
                Rig rig = new Rig(database, redis, folder)) {
            rig.sql(
                    "CREATE TABLE DB.region (id INT PRIMARY KEY)",
                    "CREATE TABLE DB.payer (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES DB.region (id) ON DELETE CASCADE)",
                    "CREATE TABLE DB.invoice (id INT PRIMARY KEY, balance INT,"
                            + " FOREIGN KEY (id) REFERENCES DB.payer (id) ON UPDATE CASCADE)",
                    "CREATE TABLE DB.hidden (id INT PRIMARY KEY)",
                    "CREATE USER weak IDENTIFIED BY 'millrace'",
                    "CREATE ROLE reader",
                    "GRANT SELECT ON DB.invoice TO reader",
                    "GRANT SELECT ON DB.payer TO reader",
                    "GRANT reader TO weak",
                    "SET DEFAULT ROLE reader " + (flavor == Flavor.MARIADB ? "FOR" : "TO") + " weak");
            rig.source("user", "weak")
                    .otherSink("away", "{ type: redis, uri: 'redis://127.0.0.1:" + Ports.free() + "' }");
            rig.rules(
                    "name: a, table: DB.invoice, when: 'row.balanse < 0', mirror: true, key: 'a${row.id}'",
                    "name: b, table: DB.hidden, key: b",
                    "name: c, table: 'DB.invoise*', key: c");

            Millrace.Result result = Rig.JAR.run("check", rig.config());

            assertThat(result.exitCode()).isEqualTo(2);
            assertThat(result.stderr())
                    .contains(
                            "binlog_format is MIXED",
                            "binlog_row_image is MINIMAL",
                            "binlog_expire_logs_seconds is 600")
                    .contains("GRANT REPLICATION SLAVE", "GRANT REPLICATION CLIENT", "`hidden` TO 'weak'@'%'")
                    .contains("invoise* matches no table", "unreachable: sink away")
                    .containsPattern("millrace.yaml:16: error: Rule 'a', when: .* no column balanse.*balance")
                    .containsPattern(
                            "region, whose changes cascade to \\w+.payer. Run: GRANT SELECT ON `\\w+`.`region`")
                    .doesNotContain("`invoice` TO", "`payer` TO", "unseen");

            database.execute(Pattern.compile("Run: ([^;]+);")
                    .matcher(result.stderr())
                    .results()
                    .map(match -> match.group(1))
                    .toArray(String[]::new));
            Millrace.Result mended = Rig.JAR.run(
                    "check", rig.rules("name: b, table: DB.hidden, key: b").config());

            assertThat(mended.stderr().lines()).singleElement().asString().contains("unreachable: sink away");
            assertThat(mended.exitCode()).isEqualTo(1);
            assertThat(rig.dataDir()).doesNotExist();
            assertThat(rig.redis("DBSIZE")).containsExactly(0L);
        }
    }

    @Test
    void findsWhatAFailoverAStartOrASinkWouldTripOver() {
        try (DatabaseServer old = DatabaseServer.start(Flavor.MYSQL_5_7, "--gtid-mode=OFF", "--binlog-do-db=other");
                DatabaseServer unlogged = DatabaseServer.start(Flavor.MARIADB, "--skip-log-bin");
                Rig rig = new Rig(old, redis, folder)) {
            rig.sql(
                    "CREATE TABLE DB.coin (id INT PRIMARY KEY)",
                    "FLUSH BINARY LOGS",
                    "PURGE BINARY LOGS TO 'binlog.000002'");
            rig.redis("ACL", "SETUSER", "narrow", "on", ">secret", "~*", "+@all", "-rpush");
            rig.source("host", null)
                    .source("port", null)
                    .source("hosts", "['%s', '%s']".formatted(old.endpoint(), unlogged.endpoint()))
                    .source("start", "binlog.000001:4")
                    .sink("uri", "'" + redis.uri().replace("://", "://narrow:secret@") + "'")
                    .rules("name: coins, table: DB.coin, key: coins");

            Millrace.Result result = Rig.JAR.run("check", rig.config());

            assertThat(result.exitCode()).isEqualTo(2);
            assertThat(result.stderr())
                    .contains("gtid_mode is OFF", "log_slave_updates is OFF", "binlog_do_db is other", "log_bin is OFF")
                    .contains("may have been purged", "mixes MySQL and MariaDB", "'rpush'")
                    .doesNotContain("secret");
            assertThat(rig.redis("DBSIZE")).containsExactly(0L);
        }
    }

    @Test
    void findsTheRedisCommandsThatTheRulesShapesNeed() {
        try (Rig rig = new Rig(sound, redis, folder)) {
            rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY)");
            rig.redis(
                    "ACL", "SETUSER", "plain", "on", ">secret", "~*", "+@all", "-xadd", "-hset", "-srem", "-zadd",
                    "-zrem", "-ltrim");
            rig.sink("uri", "'" + redis.uri().replace("://", "://plain:secret@") + "'");
            rig.rules(
                    "name: list, table: DB.t, key: a, as: list",
                    "name: set, table: DB.t, key: b, as: set, member: m, ops: insert");
            assertThat(LiveCheck.run(ConfigLoader.load(rig.config()))).isEmpty();

            rig.rules(
                    "name: list, table: DB.t, key: a, as: list, maxLen: 9",
                    "name: set, table: DB.t, key: b, as: set, member: m",
                    "name: zset, table: DB.t, key: c, as: zset, member: m, score: row.id",
                    "name: hash, table: DB.t, key: d, as: hash",
                    "name: stream, table: DB.t, key: e, as: stream");

            assertThat(LiveCheck.run(ConfigLoader.load(rig.config())))
                    .singleElement()
                    .asString()
                    .contains("error", "'ltrim'", "'srem'", "'zadd'", "'zrem'", "'hset'", "'xadd'");
            assertThat(rig.redis("DBSIZE")).containsExactly(0L);
        }
    }

    @Test
    void checkAndAReloadRefuseWhatTheTypesRuleOutButNotWhatRanBefore() throws IOException {
        try (Rig rig = new Rig(sound, redis, folder)) {
            rig.sql("CREATE TABLE DB.o (id INT PRIMARY KEY, code CHAR(9) UNIQUE, shop INT, st ENUM('NEW', 'PAID'))");
            rig.redis("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru");
            String paid =
                    "name: paid, table: DB.o, when: \"row.st == 'PAID'\", key: paid, as: list, value: '${row.id}'";
            String byCode = "name: code, table: DB.o, key: 'c${row.code}', mirror: true";
            String byShop = "name: shop, table: DB.o, key: 's${row.shop}', mirror: true";
            String[] warnings = {
                "Rule 'shop', key: (shop) is not unique",
                "evict a list or stream of 'paid'",
                "evict the keys of 'code', 'shop'"
            };
            Millrace.Running first = rig.rules(paid, byCode, byShop).run().awaitLog(warnings[2]);
            assertThat(first.log()).contains(warnings).doesNotContain("Rule 'code'");
            rig.awaitThat("accepted rules", () -> Files.exists(rig.dataDir().resolve("accepted-rules")));

            rig.rules(
                    paid,
                    byCode,
                    byShop,
                    "name: bad, table: DB.o, when: \"row.id == '7' || row.st == 'PAYED'\", key: b");
            for (String command : List.of("check", "reload")) {
                Millrace.Result refused = Rig.JAR.run(command, rig.config());
                assertThat(refused.exitCode()).isEqualTo(2);
                assertThat(refused.stderr())
                        .containsPattern("millrace.yaml:18: .*Rule 'bad', when: Cannot compare row.id .*Write 7")
                        .contains("is never 'PAYED'. Did you mean 'PAID'?");
            }
            first.terminate().succeeded();

            rig.sql(
                    "INSERT INTO DB.o VALUES (1, 'a', 1, 'PAID')",
                    "UPDATE DB.o SET st = 'NEW'",
                    "ALTER TABLE DB.o MODIFY st ENUM('NEW')");
            Millrace.Running behind = rig.rules(paid, byCode, byShop).run().awaitLog("It ran before, so it is kept");
            rig.awaitLength("paid", 1);
            behind.terminate().succeeded();

            Path config = Files.writeString(rig.config(), """
                    reconcile:
                      - name: r
                        left: { table: %1$s.o, key: '${row.id}' }
                        right: { table: %1$s.o, key: '${row.id}' }
                        within: 1s
                        confirm: { sql: 'SELECT nope FROM %1$s.o WHERE id = ?', args: [left.id] }
                        alerts: [{ sink: cache, key: a }]
                    """.formatted(rig.db()), StandardOpenOption.APPEND);
            assertThat(Rig.JAR.run("check", config.toString()).stderr())
                    .contains(warnings)
                    .containsPattern("error: Reconciliation 'r', confirm: .*nope");
        } finally {
            try (Rig rig = new Rig(sound, redis, folder)) {
                rig.redis("CONFIG", "SET", "maxmemory", 0);
            }
        }
    }

    @Test
    void runRefusesAnUnknownColumnUnlessTheRuleRanBeforeOrSuitsAnotherTable() {
        try (Rig rig = new Rig(sound, redis, folder)) {
            rig.sql(
                    "CREATE TABLE DB.fare (id INT PRIMARY KEY, tax INT)",
                    "CREATE TABLE DB.fare_log (id INT PRIMARY KEY)");
            rig.rules("name: taxed, table: 'DB.fare*', when: 'row.tax > 0', key: fares, as: list");
            Millrace.Running first = rig.run().awaitLog("does not suit 1 of its 2 tables");
            rig.awaitThat("accepted rules", () -> Files.exists(rig.dataDir().resolve("accepted-rules")));
            first.terminate().succeeded();
            rig.sql("INSERT INTO DB.fare VALUES (1, 20)", "ALTER TABLE DB.fare DROP tax");

            Millrace.Running behind = rig.run().awaitLog("The rule ran before");
            rig.awaitLength("fares", 1);
            behind.terminate().succeeded();
            rig.rules("name: taxed, table: DB.fare, when: 'row.idd > 0', key: fares, as: list");
            Millrace.Result refused = rig.launch(Rig.JAR).awaitExit();

            assertThat(refused.exitCode()).isEqualTo(2);
            assertThat(refused.stderr()).contains("millrace.yaml:15: Rule 'taxed', when:", "no column idd");
        }
    }
}
