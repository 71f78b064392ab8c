package io.millrace.tools.resync;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the search after a lost {@code dataDir} must leave alone, and what must not keep it from its end. */
class KeySearchIT {
    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Rig rig;
    private Path folder;

    @BeforeEach
    void createTables(@TempDir Path folder) {
        this.folder = folder;
        rig = SERVERS.rig(folder);
        rig.sql("CREATE TABLE DB.t1 (id INT PRIMARY KEY, sku VARCHAR(9))");
        Stream.of("t2", "t3", "gone").forEach(name -> rig.sql("CREATE TABLE DB." + name + " LIKE DB.t1"));
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    private static String mirror(String name, String table, String key) {
        return "name: %s, table: 'DB.%s', key: '%s', mirror: true, payload: row".formatted(name, table, key);
    }

    private void settle() {
        Rig.JAR.run("wait", rig.config()).succeeded();
    }

    private void runAndLoseDataDir() {
        Millrace.Running first = rig.run();
        rig.sql(
                "INSERT INTO DB.t1 VALUES (1, 'a')",
                "INSERT INTO DB.t2 VALUES (2, 'b')",
                "INSERT INTO DB.t3 VALUES (3, 'c')",
                "INSERT INTO DB.gone VALUES (4, 'd')");
        settle();
        first.terminate();
        IoUtil.delete(rig.dataDir().toFile(), false);
    }

    private List<Object> keys() {
        return rig.redis("KEYS", "[^m]*");
    }

    @Test
    void keysOfRowsThatItCannotSeeStayAndCachedRowsBesideAMirrorGo() {
        rig.sql(
                "CREATE USER few IDENTIFIED BY 'few'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO few",
                "GRANT SELECT ON DB.t1 TO few",
                "GRANT SELECT ON DB.t2 TO few",
                "GRANT SELECT ON DB.gone TO few");
        rig.source("user", "few").source("password", "few");
        rig.otherSink(
                "twin",
                "{ type: redis, uri: '%s' }".formatted(SERVERS.redis().uri().replace("127.0.0.1", "localhost")));
        List<String> kept = List.of(
                mirror("rows", "t*", "row:${row.id}"),
                mirror("changes", "t*", "change:${row.id}").replace("payload: row", "payload: change"),
                mirror("here", "t1", "two:${row.id}"),
                mirror("there", "t2", "two:${row.id}") + ", sink: twin",
                mirror("stays", "t1", "shared:${row.id}"),
                mirror("upper", "t1", "upper:${upper(row.sku)}"),
                mirror("item", "gone", "item:${row.id}"),
                "name: page, table: DB.gone, key: 'item:${row.id}:page', as: invalidate",
                "name: named, table: DB.gone, key: 'named:${row.sku}', as: invalidate");
        rig.rules(Stream.concat(kept.stream(), Stream.of(mirror("removed", "t2", "shared:${row.id}")))
                .toArray(String[]::new));
        runAndLoseDataDir();
        rig.sql("TRUNCATE DB.gone");
        rig.redis("COPY", "upper:A", "upper:A:copy");
        rig.redis("MSET", "item:4:page", "cached", "named:d", "cached");

        rig.rules(kept.toArray(String[]::new)).run();
        settle();
        assertThat(keys())
                .contains("row:3", "change:3", "two:1", "two:2", "shared:2", "upper:A:copy", "named:d")
                .doesNotContain("item:4", "item:4:page");

        rig.rules(kept.stream()
                .map(rule -> rule.replace("name: named", "name: renamed"))
                .toArray(String[]::new));
        settle();
        assertThat(Rig.JAR.run("status", rig.config()).stdout()).contains("--repair --rule renamed");
    }

    @Test
    void keysOfARefusedFileAndOfASourceThatHasLeftStay() throws IOException {
        Path file = Files.createDirectory(folder.resolve("rules")).resolve("team.yaml");
        Files.writeString(
                file,
                "rules: [{ %s, sink: cache }]"
                        .formatted(mirror("theirs", "t2", "k:${row.id}").replace("DB", rig.db())));
        rig.top("rulesDir", "rules").rules(mirror("ours", "t1", "k:${row.id}"));
        runAndLoseDataDir();
        Files.writeString(file, "rules: [");
        // As after an upgrade, no note names the mirrors.
        rig.redis("DEL", "millrace:orders:cache:resync");
        rig.redis("SET", "k:9", """
                {"source":"left","db":"%s","table":"t1","primaryKey":["id"],"after":{"id":9},"version":1}""".formatted(rig.db()));

        Millrace.Running second = rig.expectError("team.yaml").run();
        settle();
        assertThat(keys()).containsExactlyInAnyOrder("k:1", "k:2", "k:9");

        second.terminate();
        IoUtil.delete(rig.dataDir().toFile(), false);
        Files.delete(file);
        rig.run();
        settle();
        assertThat(keys()).containsExactlyInAnyOrder("k:1", "k:9");
    }

    @Test
    void aTableThatIsDroppedLateInTheBacklogLosesItsCachedRows() {
        rig.sql("CREATE DATABASE unwatched");
        rig.rules(
                "name: page, table: 'DB.t*', key: 'page:${row.id}', as: invalidate",
                "name: kept, table: DB.t1, key: 'kept:${row.id}', as: invalidate");
        runAndLoseDataDir();
        rig.redis("MSET", "page:3", "cached", "kept:1", "cached");
        rig.sql("CREATE TABLE DB.backlog (n TEXT)", "INSERT INTO DB.backlog VALUES (REPEAT('x', 20000))");
        IntStream.range(0, 10).forEach(i -> rig.sql("INSERT INTO DB.backlog SELECT * FROM DB.backlog"));
        rig.sql("DROP TABLE DB.t3", "DROP DATABASE unwatched");

        rig.run();
        settle();
        assertThat(keys()).containsExactly("kept:1");
    }

    @Test
    void aNewTableIsNoReasonToDeleteOtherTablesCachedRows() {
        rig.rules("name: page, table: 'DB.t*', key: 'page:${row.id}', as: invalidate");
        rig.run();
        rig.sql("INSERT INTO DB.gone VALUES (1, 'a')");
        settle();
        rig.redis("SET", "page:7", "cached");

        rig.sql("DROP TABLE IF EXISTS DB.t4");
        settle();
        rig.sql(
                "CREATE TABLE DB.t4 (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES DB.gone (id) ON DELETE CASCADE)",
                "INSERT INTO DB.t4 VALUES (8, 1)");
        settle();
        rig.redis("SET", "page:8", "cached");
        rig.sql("DELETE FROM DB.gone");
        settle();
        assertThat(keys()).containsExactly("page:7");
    }

    @Test
    void itKeepsToTheRateOverSmallTablesWhileOtherRulesAreReloaded() {
        String all = mirror("all", "t*", "k:${row.id}");
        rig.rules(all);
        runAndLoseDataDir();
        rig.redis("SET", "k:9", "{\"id\":9,\"sku\":null}");

        rig.source("snapshotRate", 1).run();
        rig.awaitThat("the tables are adopted", () -> rig.logs().split("has resynced").length > 3);
        long startNs = System.nanoTime();
        AtomicInteger edits = new AtomicInteger();
        rig.awaitThat("the stale key is gone", () -> {
            rig.rules(all, "name: other, table: DB.gone, as: list, key: list" + edits.incrementAndGet());
            Rig.JAR.run("wait", rig.config(), "--timeout", "500ms");
            return !keys().contains("k:9");
        });
        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofSeconds(2));
    }
}
