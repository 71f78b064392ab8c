package io.millrace.tools.shapes;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** After any inserts, updates and deletes, every mirrored shape equals the table. */
class MirrorIT {
    private static final int IDS = 24;
    private static final int ROUNDS = 12;
    private static final int STATEMENTS = 40;
    private static final String MIRROR = "table: DB.t, mirror: true, ";

    /** Each key of the rules, with its fields, members or value as sorted text. */
    private static final String DUMP = """
            local all = {}
            for _, key in ipairs(redis.call('KEYS', 'm:*')) do
              local kind, parts = redis.call('TYPE', key).ok, {}
              if kind == 'string' then parts = {redis.call('GET', key)}
              elseif kind == 'set' then parts = redis.call('SMEMBERS', key)
              else
                local flat = kind == 'hash' and redis.call('HGETALL', key) or redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
                for i = 1, #flat, 2 do parts[#parts + 1] = flat[i] .. '=' .. flat[i + 1] end
              end
              for _, part in ipairs(parts) do all[#all + 1] = key .. ' ' .. part end
            end
            all[#all + 1] = 'end of dump'
            return all
            """;

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    @ParameterizedTest(name = "maxWrites {0}, seed {1}")
    @CsvSource({"2000, 1", "1, 2"})
    void redisEqualsTheTable(int maxWrites, long seed, @TempDir Path folder) {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql(
                    "CREATE TABLE DB.t (id INT PRIMARY KEY, email VARCHAR(20) UNIQUE, seat INT, team INT, points INT)",
                    "CREATE TABLE DB.rounds (id INT PRIMARY KEY)");
            rig.sink("batch", "{ maxWrites: " + maxWrites + " }").sink("compression", "none");
            rig.rules(
                    MIRROR + "name: id, key: 'm:id:${row.id}', columns: [id, points]",
                    MIRROR + "name: email, key: 'm:email:${row.email}', value: '${row.id}', when: 'row.team != 1'",
                    MIRROR + "name: seat, key: 'm:seat:${row.seat}', value: '${row.id}/${row.team}'",
                    MIRROR + "name: low, key: 'm:level:${row.id}', value: low, when: 'row.points < 5'",
                    MIRROR + "name: high, key: 'm:level:${row.id}', value: high, when: 'row.points >= 5'",
                    MIRROR + "name: hash, key: 'm:hash:${row.email}', as: hash, omit: seat, when: 'row.points > 2'",
                    MIRROR + "name: set, key: 'm:team:${row.team}', as: set, member: '${row.email}'",
                    MIRROR + "name: seats, key: 'm:seats', as: zset, member: '${row.seat}', score: row.id",
                    MIRROR + "name: zset, key: 'm:top:${row.team}', as: zset, member: '${row.id}',"
                            + " score: '${row.points}', when: 'string.length(row.email) > 2'",
                    "name: round, table: DB.rounds, key: 'round:${row.id}'");
            rig.run();
            Random random = new Random(seed);
            int compared = 0;
            for (int round = 0; round < ROUNDS; round++) {
                List<String> statements = new ArrayList<>();
                for (int i = 0; i < STATEMENTS; i++) {
                    statements.add(statement(random, round * STATEMENTS + i));
                }
                if (random.nextBoolean()) {
                    statements.add(0, "BEGIN");
                    statements.add("COMMIT");
                }
                statements.add("INSERT INTO DB.rounds VALUES (" + round + ")");
                rig.sql(statements.toArray(String[]::new));
                rig.awaitKey("round:" + round);
                List<Object> expected = expected(rig);
                assertThat(rig.redis("EVAL", DUMP, 0))
                        .as("round %d", round)
                        .containsExactlyInAnyOrderElementsOf(expected);
                compared += expected.size();
            }
            assertThat(compared).isGreaterThan(300);
            assertThat(Rig.JAR.run("dead-letters", rig.config()).succeeded().stdout())
                    .isEmpty();
        }
    }

    @Test
    void aValueThatCannotBeBuiltGoesUntilItsRetryAndADeleteAlwaysRemoves(@TempDir Path folder) {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)", "CREATE TABLE DB.rounds (id INT PRIMARY KEY)");
            String share = MIRROR + "name: share, key: 'm:share:${row.id}', when: 'row.n < 100', value: ";
            String round = "name: round, table: DB.rounds, key: 'round:${row.id}'";
            rig.rules(share + "'${12 / row.n}'", round).run();
            rig.sql("INSERT INTO DB.t VALUES (1, 3), (2, 100)");
            rig.awaitKey("m:share:1");
            rig.redis("SET", "m:share:2", "of an earlier condition");

            rig.sql(
                    "UPDATE DB.t SET n = 0 WHERE id = 1",
                    "DELETE FROM DB.t WHERE id = 2",
                    "INSERT INTO DB.rounds VALUES (1)");
            rig.awaitKey("round:1");

            assertThat(rig.redis("EVAL", DUMP, 0)).containsExactly("end of dump");
            assertThat(Rig.JAR.run("dead-letters", rig.config()).json()).hasSize(1);

            rig.rules(share + "'${12 + row.n}'", round);
            Rig.JAR.run("dead-letters", rig.config(), "--retry").succeeded();

            rig.awaitKey("m:share:1");
            assertThat(rig.redis("EVAL", DUMP, 0)).containsExactly("m:share:1 12", "end of dump");
        }
    }

    @Test
    void aResyncsRowsReachOnlyItsRulesAndReplayButNotTail(@TempDir Path folder) {
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)");
            rig.rules(
                            MIRROR + "name: row, key: 'm:row:${row.id}'",
                            "name: drop, table: DB.t, key: 'm:app:${row.id}', as: invalidate, when: 'changed(\"n\")'",
                            "name: log, table: DB.t, key: 'events', as: list")
                    .run();
            rig.sql("INSERT INTO DB.t VALUES (1, 3)");
            rig.awaitKey("m:row:1");
            rig.redis("SET", "m:app:1", "cached");

            rig.sql("TRUNCATE DB.t");
            Rig.JAR.run("wait", rig.config()).succeeded();

            assertThat(rig.redis("EVAL", DUMP, 0)).containsExactly("end of dump");
            assertThat(rig.redis("LRANGE", "events", 0, -1)).hasSize(1);
            assertThat(Rig.JAR.run("dead-letters", rig.config()).json())
                    .map(letter -> letter.get("rule").asText())
                    .containsExactly("log");
            assertThat(Rig.JAR.run("replay", rig.config(), "--rule", "row").json())
                    .map(write -> write.get("action").asText())
                    .startsWith("set")
                    .endsWith("delete");
            assertThat(Rig.JAR
                            .run("tail", rig.dataDir().resolve("journal/shop"))
                            .succeeded()
                            .json())
                    .filteredOn(change -> change.path("table").asText().equals("t"))
                    .map(change -> change.get("op").asText())
                    .containsExactly("insert", "truncate");
        }
    }

    /** No two rows share a seat between statements, but with no unique index they do within one. */
    private static String statement(Random random, int number) {
        int id = random.nextInt(IDS);
        String email = random.nextInt(5) == 0 ? "NULL" : "'e" + random.nextInt(IDS) + "'";
        String values =
                "(%d, %s, %d, %s, %s)".formatted(id, email, -2 * number - 2, small(random, 3), small(random, 10));
        return switch (random.nextInt(12)) {
            case 0, 1, 2 -> "INSERT IGNORE INTO DB.t VALUES " + values;
            case 3 -> "REPLACE INTO DB.t VALUES " + values;
            case 4 -> "DELETE FROM DB.t WHERE id = " + id;
            case 5 -> "UPDATE IGNORE DB.t SET id = %d WHERE id = %d".formatted(random.nextInt(IDS), id);
            case 6, 7 -> "UPDATE IGNORE DB.t SET email = %s WHERE id = %d".formatted(email, id);
            case 8 -> "UPDATE DB.t SET team = %s WHERE id %% 8 = %d".formatted(small(random, 3), id % 8);
            case 9, 10 -> "UPDATE DB.t SET points = %s WHERE id %% 8 = %d".formatted(small(random, 10), id % 8);
            default ->
                random.nextBoolean()
                        ? "UPDATE DB.t SET seat = seat + 2"
                        : "UPDATE DB.t SET seat = seat + 1 - 2 * ABS(seat % 2)";
        };
    }

    private static String small(Random random, int bound) {
        return random.nextInt(6) == 0 ? "NULL" : Integer.toString(random.nextInt(bound));
    }

    private static List<Object> expected(Rig rig) {
        List<Object> lines = new ArrayList<>(List.of("end of dump"));
        for (String line : List.of(
                "'m:id:', id, ' {\"id\":', id, ',\"points\":', IFNULL(points, 'null'), '}') FROM T",
                "'m:email:', email, ' ', id) FROM T WHERE NOT team <=> 1",
                "'m:seat:', seat, ' ', id, '/', team) FROM T",
                "'m:level:', id, IF(points < 5, ' low', ' high')) FROM T WHERE points IS NOT NULL",
                "'m:hash:', email, ' id=', id) FROM T WHERE points > 2",
                "'m:hash:', email, ' email=', email) FROM T WHERE points > 2",
                "'m:hash:', email, ' team=', team) FROM T WHERE points > 2",
                "'m:hash:', email, ' points=', points) FROM T WHERE points > 2",
                "'m:team:', team, ' ', email) FROM T",
                "'m:seats ', seat, '=', id) FROM T",
                "'m:top:', team, ' ', id, '=', points) FROM T WHERE LENGTH(email) > 2")) {
            SERVERS.database().query("SELECT CONCAT(" + line.replace("FROM T", "FROM " + rig.db() + ".t")).stream()
                    .map(row -> row.get(0))
                    .filter(text -> text != null)
                    .forEach(lines::add);
        }
        return lines;
    }
}
