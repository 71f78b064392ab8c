package io.millrace.tools.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.compress.Payloads;
import io.millrace.sinks.redis.RedisSettings;
import io.millrace.sinks.redis.RedisSinks;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the corpus's scripts on a live server, and compares each row's snapshot with its last logged image. */
class SnapshotValuesIT {
    private static final Path CORPUS = Path.of("../../engine/mysql/src/test/resources/corpus");
    private static final Pattern CHANGE = Pattern.compile(
            "\\{\"op\":\"(\\w+)\",\"source\":\"shop\",(.*?),\"before\":(null|\\{.*}),\"after\":(null|\\{.*}),\"version\":.*",
            Pattern.DOTALL);
    private static final String CORNERS = """
            CREATE DATABASE corners; USE corners; SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:30';
            CREATE TABLE mixed (id INT(8) ZEROFILL PRIMARY KEY, f FLOAT, g FLOAT(7,2), d DOUBLE, e DOUBLE(9,3),
                z DECIMAL(12,3) ZEROFILL, c CHAR(9), b BINARY(4), bits BIT(64), place GEOMETRY, day DATE, at TIMESTAMP(3) NULL,
                y YEAR, t TIME(1), doc JSON, secret INT INVISIBLE DEFAULT 7, twice DOUBLE AS (d / 2) VIRTUAL);
            INSERT INTO mixed (id, f, g, d, e, z, c, b, bits, place, day, at, y, t, doc) VALUES
                (1, 16777216.5, 1.23, -1.2345678901234567e-300, 1.1, 4.5, 'a  ', 'a', ~0, POINT(1.5, 2), '2020-02-31',
                    '2024-03-04 05:06:07.089', 0, '-00:00:00.1', JSON_ARRAY(1e-4, 0.0001, 123456789e0, 1e15, 1e20, 1.5e-15, 1e-16,
                    1234567890123456.5e0, -0e0, 1.50, TIME'1:2:3', REPEAT(X'FF', 0), 'a"b\\\\c\\n\\Z')),
                (2, 1.17549435e-38, 0, -0e0, 0, 0, '', '', 0, NULL, '0000-00-00', 0, 2155, '838:59:59', 'null');
            CREATE TABLE years (id INT PRIMARY KEY, y YEAR /*M! (2) */);
            INSERT INTO years VALUES (1, 1950), (2, 2000), (3, '0000'), (4, 2100), (5, NULL);
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "MARIADB, mariadb1011-full-charsets mariadb1011-full-compressed mariadb1011-full-enum-set"
                + " mariadb1011-full-generated mariadb1011-full-numeric mariadb1011-full-temporal"
                + " mariadb1011-full-uuid-inet",
        "MYSQL_8_4, mysql84-full-charsets mysql84-full-decimal mysql84-full-enum-set mysql84-full-generated mysql84-full-json"
                + " mysql84-full-json-large mysql84-full-keys mysql84-full-numeric mysql84-full-temporal"
                + " mysql96-full-blobs-geometry mysql96-full-wide"
    })
    void aSnapshotRowHasTheJsonOfItsLoggedRow(Flavor flavor, String cases) throws Exception {
        try (DatabaseServer database = DatabaseServer.start(flavor);
                RedisServer redis = RedisServer.start();
                Rig rig = new Rig(database, redis, folder)) {
            List<String> scripts = new ArrayList<>(List.of(CORNERS));
            for (String name : cases.split(" ", -1)) {
                String script = Files.readString(CORPUS.resolve(name).resolve("case.sql"));
                // A later ALTER changes rows without logging them.
                scripts.add(
                        script.split("ALTER TABLE person", -1)[0].replaceAll("\\b(\\w+_db)\\b", "$1" + scripts.size()));
            }
            for (String script : scripts) {
                database.execute(script.lines()
                        .filter(line -> !line.startsWith("--"))
                        .collect(Collectors.joining("\n"))
                        .strip()
                        .split(";\\s*\n|; (?=USE|SET sql)"));
            }
            rig.source("start", "earliest")
                    .rules("name: all, table: '*.*', excludeTables: 'mysql.*', key: log, as: list")
                    .run();
            Millrace.Result result = Rig.JAR.run("snapshot", rig.config(), "--rule", "all");
            assertThat(result.stderr().lines()).allMatch(line -> line.contains("no primary key"));
            compare(redis);
        }
    }

    /** As text, since a parser would hide a difference in digits. */
    private static void compare(RedisServer redis) {
        Map<String, List<String>> logged = new TreeMap<>();
        Map<String, List<String>> selected = new TreeMap<>();
        RedisSinks.read(new RedisSettings(redis.uri(), false, null, null, null), "log", stored -> {
            Matcher change = CHANGE.matcher(new String(Payloads.decompress(stored), UTF_8));
            assertThat(change.matches()).isTrue();
            List<String> rows = (change.group(1).equals("snapshot") ? selected : logged)
                    .computeIfAbsent(change.group(2), table -> new ArrayList<>());
            rows.remove(change.group(3));
            if (!change.group(4).equals("null")) {
                rows.add(change.group(4));
            }
        });
        logged.entrySet()
                .removeIf(table ->
                        table.getKey().endsWith("[]") || table.getValue().isEmpty());
        assertThat(selected.keySet()).hasSizeGreaterThan(8).isEqualTo(logged.keySet());
        SoftAssertions.assertSoftly(softly -> selected.forEach((table, rows) ->
                softly.assertThat(rows).as(table).containsExactlyInAnyOrderElementsOf(logged.get(table))));
    }
}
