package io.millrace.tools.resync;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Mirrors and lists in a Redis that is flushed, goes back, or evicts. */
class LossIT {
    private static final String MIRROR =
            "name: row, table: DB.t, key: 'row:${row.id}', value: '${row.n}', mirror: true";
    private static final String LOG = "name: log, table: DB.e, key: log, as: list, value: '${row.id}'";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Rig rig;

    @BeforeEach
    void createTables(@TempDir Path folder) {
        rig = SERVERS.rig(folder);
        rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n TEXT)", "CREATE TABLE DB.e (id INT PRIMARY KEY)");
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    private void deliver(String... statements) {
        rig.sql(statements);
        Rig.JAR.run("wait", rig.config()).succeeded();
    }

    private JsonNode verdict() {
        return Rig.JAR
                .run("status", "--json", rig.config())
                .succeeded()
                .json()
                .get(0)
                .get("verdict");
    }

    private void assertRows(String... values) {
        assertThat(rig.redis("KEYS", "row:*").stream()
                        .map(key -> key + "=" + rig.redis("GET", key).get(0)))
                .containsExactlyInAnyOrder(values);
    }

    @Test
    void mirrorsReturnFromTheirTablesInEveryLaneWhateverTheirHistory() {
        rig.sink("lanes", "[{ name: bulk, when: 'txn.rows > 1' }]");
        Millrace.Running first = rig.rules(MIRROR, LOG).run();
        deliver(
                "INSERT INTO DB.t VALUES (1, 'old'), (2, 'old'), (3, 'old')",
                "UPDATE DB.t SET n = 'new' WHERE id = 1",
                "DELETE FROM DB.t WHERE id = 3",
                "INSERT INTO DB.e VALUES (1), (2)",
                "ALTER TABLE DB.t ADD hidden INT NOT NULL DEFAULT 0");
        Rig.JAR
                .run(
                        "reload",
                        rig.rules(MIRROR + ", when: 'row.hidden == 0'", LOG).config())
                .succeeded();
        deliver();
        first.terminate().succeeded();

        rig.redis("FLUSHALL");
        Millrace.Running second = rig.run();
        deliver("INSERT INTO DB.e VALUES (3)");
        assertRows("row:1=new", "row:2=old");
        assertThat(rig.redis("LRANGE", "log", 0, -1)).containsExactly("1", "2", "3");

        // With mirrors alone, no lane reads its history.
        Rig.JAR
                .run("reload", rig.rules(MIRROR + ", when: 'row.hidden == 0'").config())
                .succeeded();
        rig.redis("FLUSHALL");
        rig.redis("SET", "row:3", "foreign");
        deliver("INSERT INTO DB.t (id, n) VALUES (4, 'live')");
        assertRows("row:1=new", "row:2=old", "row:3=foreign", "row:4=live");
        assertThat(verdict().get("level").asText()).isEqualTo("ok");
        assertThat(second.log()).contains("has lost data").doesNotContain("dead letter");
    }

    @Test
    void anOlderRedisLosesDeletedRowsAndGetsWhatItsHistoryCannotGive() {
        Millrace.Running pipeline = rig.rules(MIRROR).run();
        deliver("INSERT INTO DB.t VALUES (1, 'old'), (2, 'old')");
        rig.redis("SAVE");
        deliver(
                "UPDATE DB.t SET n = 'new' WHERE id = 1",
                "DELETE FROM DB.t WHERE id = 2",
                "ALTER TABLE DB.t ADD hidden INT NOT NULL DEFAULT 0");
        Rig.JAR
                .run("reload", rig.rules(MIRROR + ", when: 'row.hidden == 0'").config())
                .succeeded();
        deliver();

        SERVERS.redis().kill();
        SERVERS.redis().restart();
        deliver();

        assertRows("row:1=new");
        assertThat(verdict().get("level").asText()).isEqualTo("ok");
        assertThat(pipeline.log()).containsOnlyOnce("on which rule row fails").doesNotContain("dead letter");
    }

    @Test
    void aRebuildThatEvictsStartsNoOtherAndTheVerdictNamesTheRiskToAList() {
        Millrace.Running pipeline = rig.rules(MIRROR, LOG).run();
        deliver("INSERT INTO DB.t SELECT seq, REPEAT('x', 2000) FROM DB.seq_1_to_20000");
        rig.redis("FLUSHALL");
        rig.redis("CONFIG", "SET", "maxmemory-policy", "allkeys-random");
        rig.redis("CONFIG", "SET", "maxmemory", "12mb");
        try {
            deliver();
            rig.redis("DEL", "millrace:orders:cache:default:progress");
            rig.redis("CONFIG", "SET", "maxmemory", "1gb");
            deliver("INSERT INTO DB.t VALUES (0, 'live')", "INSERT INTO DB.e VALUES (1)");

            assertThat(rig.redis("GET", "row:0")).isEqualTo(List.of("live"));
            assertThat(rig.redis("KEYS", "row:*")).hasSizeBetween(100, 10_000);
            assertThat(rig.redis("LRANGE", "log", 0, -1)).containsExactly("1");
            assertThat(pipeline.log()).containsOnlyOnce("has lost data");
            assertThat(verdict().get("reasons").toString()).contains("Sink cache can evict a list or stream");
            assertThat(Rig.JAR.run("check", rig.config()).succeeded().stderr())
                    .contains("maxmemory-policy allkeys-random can evict a list or stream of 'log'");
        } finally {
            rig.redis("CONFIG", "SET", "maxmemory", 0);
        }
    }
}
