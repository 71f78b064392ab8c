package io.millrace.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.servers.TcpProxy;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code wait} and {@code purge}. Redis is read once after each, and never polled. */
class WaitIT {
    private static final String TABLE = "CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)";
    private static final String MIRROR = "name: row, table: DB.t, mirror: true, key: 'row:${row.id}'";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    @TempDir
    Path folder;

    @Test
    void waitsForAStartASnapshotAnEditALoadAndASourceThatIsAway() {
        try (Rig rig = SERVERS.rig(folder);
                TcpProxy proxy = TcpProxy.start(SERVERS.database().port())) {
            rig.sql(TABLE, "INSERT INTO DB.t SELECT seq, 0 FROM DB.seq_1_to_300");
            rig.source("port", proxy.port()).source("snapshot", true).source("snapshotRate", 300);
            rig.rules(MIRROR);
            assertFails(Rig.JAR.run("wait", rig.config(), "--timeout", "100ms"), 1, "is not running");
            assertFails(Rig.JAR.run("wait", rig.config(), "--timeout", "soon"), 2, "such as 30s");

            rig.launch(Rig.JAR);
            await(rig);
            assertThat(count(rig, "row:*")).isEqualTo(300);

            rig.rules(MIRROR, "name: log, table: DB.t, ops: [insert], as: list, key: log");
            await(rig);
            AtomicInteger inserted = new AtomicInteger();
            AtomicBoolean loading = new AtomicBoolean(true);
            CompletableFuture<Void> load = CompletableFuture.runAsync(() -> {
                while (loading.get()) {
                    rig.sql("INSERT INTO DB.t VALUES (%d, 1)".formatted(1000 + inserted.get()));
                    inserted.incrementAndGet();
                }
            });
            try {
                rig.awaitThat("a load", () -> inserted.get() > 0);
                for (int round = 0; round < 5; round++) {
                    int before = inserted.get();
                    await(rig);
                    assertThat(rig.length("log")).isGreaterThanOrEqualTo(before);
                }
            } finally {
                loading.set(false);
                load.join();
            }

            proxy.freeze();
            proxy.cut();
            rig.sql("INSERT INTO DB.t VALUES (0, 2)");
            assertFails(Rig.JAR.run("wait", rig.config(), "--timeout", "500ms"), 1, "waiting for source shop");
            try (Millrace.Running waiting = Rig.JAR.start("wait", rig.config())) {
                proxy.thaw();
                waiting.awaitExit().succeeded();
            }
            assertThat(rig.length("log")).isEqualTo(inserted.get() + 1);
        }
    }

    @Test
    void waitsForResyncsAndPurgesAMirrorThatWasRemoved() {
        try (Rig rig = SERVERS.rig(folder);
                TcpProxy proxy = TcpProxy.start(SERVERS.redis().port())) {
            String old = "name: old, table: DB.t, mirror: true, key: 'old:${row.id}'";
            rig.sql(TABLE);
            rig.sink("uri", "'redis://127.0.0.1:" + proxy.port() + "'").rules(MIRROR, old);
            rig.run();
            rig.sql(
                    "INSERT INTO DB.t SELECT seq, 0 FROM DB.seq_1_to_50",
                    "TRUNCATE DB.t",
                    "INSERT INTO DB.t VALUES (7, 0), (8, 0)");
            await(rig);
            assertThat(count(rig, "row:*")).isEqualTo(2);

            rig.redis("FLUSHALL");
            await(rig);
            assertThat(count(rig, "row:*")).isEqualTo(2);

            assertFails(Rig.JAR.run("purge", rig.config(), "--rule", "old"), 2, "still runs");
            rig.redis("SET", "old:theirs", "1");
            rig.rules(MIRROR);
            await(rig);
            assertThat(status(rig)).startsWith("Millrace is keeping up.\n\n").contains("purge CONFIG --rule old");
            assertFails(Rig.JAR.run("purge", rig.config(), "--rule", "olf"), 2, "can be purged: old.");
            Rig.JAR.run("purge", rig.config(), "--rule", "old").succeeded();
            assertThat(count(rig, "old:*")).isOne();
            assertThat(count(rig, "row:*")).isEqualTo(2);
            assertThat(status(rig)).doesNotContain("purge");

            proxy.freeze();
            rig.sql("DELETE FROM DB.t");
            assertFails(Rig.JAR.run("wait", rig.config(), "--timeout", "500ms"), 1, "for sink cache");
            proxy.thaw();
        }
    }

    private static void await(Rig rig) {
        assertThat(Rig.JAR.run("wait", rig.config()).succeeded().stderr()).isEmpty();
    }

    private static String status(Rig rig) {
        return Rig.JAR.run("status", rig.config()).succeeded().stdout();
    }

    private static long count(Rig rig, String pattern) {
        return (Long) rig.redis("EVAL", "return #redis.call('KEYS', ARGV[1])", 0, pattern)
                .get(0);
    }

    private static void assertFails(Millrace.Result result, int exitCode, String message) {
        assertThat(result.stderr()).contains(message);
        assertThat(result.exitCode()).isEqualTo(exitCode);
    }
}
