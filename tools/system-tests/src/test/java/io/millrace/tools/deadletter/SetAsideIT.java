package io.millrace.tools.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class SetAsideIT {
    private static final String ALL = "name: all, table: DB.t, key: all, as: list";
    private static final String LOG = "name: log, table: DB.t, key: log, as: list, owner: billing";
    private static final String ROW = "name: row, table: DB.t, key: 'row:${row.id}'";
    private static final String MIRROR = "name: copy, table: DB.t, key: 'copy:${row.id}', mirror: true";
    private static final String FAILS_ON_ZERO = ", when: '10 / row.n >= 0'";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Rig rig;

    @BeforeEach
    void makeRig(@TempDir Path folder) {
        rig = SERVERS.rig(folder);
        rig.top("deadLetters", "{ maxSize: 2KiB }").expectError("is set aside");
        rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)");
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @Test
    void aRejectedRuleIsSetAsideThroughAKillAndGetsEverythingOnceAndInOrderUnderLoad() {
        rig.rules(LOG, ALL).redis("SET", "log", "text");
        Millrace.Running pipeline = rig.run();
        insert(1, 3, 1);
        pipeline.awaitLog("rule log is set aside");
        insert(4, 500, 1);
        rig.awaitLength("all", 500);
        pipeline.kill();
        rig.run();
        insert(501, 600, 1);
        rig.awaitLength("all", 600);

        assertThat(status().at("/verdict/reasons").toString())
                .contains("Rule log", "billing", "597 changes", "WRONGTYPE");
        List<JsonNode> listed = letters().succeeded().json();
        assertThat(listed)
                .hasSize(4)
                .allMatch(line -> line.get("owner").asText().equals("billing"));
        assertThat(listed.get(3).at("/setAside/changes").asInt()).isEqualTo(597);
        Millrace.Result tooEarly = letters("--retry");
        assertThat(tooEarly.exitCode()).isOne();
        assertThat(tooEarly.lines()).hasSize(5).last().asString().contains("stays set aside");

        rig.redis("DEL", "log");
        CompletableFuture<Millrace.Result> retry = CompletableFuture.supplyAsync(() -> letters("--retry"));
        int last = 600;
        for (int after = 0; after < 5; after += retry.isDone() ? 1 : 0) {
            insert(++last, last, 1);
        }
        retry.join().succeeded();
        rig.awaitLength("log", last);
        assertThat(rig.ids("log"))
                .isEqualTo(IntStream.rangeClosed(1, last).boxed().toList());
        assertThat(letters().succeeded().lines()).isEmpty();
    }

    @Test
    void aStoppedRetryTakesEachLanesOwnChangesAndLeavesAloneKeysWrittenSince() {
        String rival = "name: rival, table: DB.t, key: 'row:${row.id}', when: 'row.n == 9'";
        rig.sink("lanes", "[{ name: bulk, when: 'txn.rows > 3' }]")
                .rules(ROW + ", when: '10 / row.n >= 0 && row.n != 9'", LOG + FAILS_ON_ZERO, rival, ALL);
        Millrace.Running pipeline = rig.run();
        insert(1, 4, 0);
        pipeline.awaitLog("rule row is set aside in sink cache.bulk").awaitLog("rule log is set aside");
        insert(5, 8, 1);
        insert(9, 9, 1);
        insert(10, 13, 1);
        rig.sql("UPDATE DB.t SET n = 2 WHERE id = 5", "UPDATE DB.t SET n = 9 WHERE id = 6");
        rig.awaitLength("all", 15);
        Rig.JAR.run("wait", rig.config()).succeeded();
        assertThat(rig.redis("KEYS", "row:*")).hasSize(3);
        pipeline.terminate().succeeded();

        rig.rules(ROW + ", when: 'row.n != 9'", LOG, rival, ALL);
        assertThat(letters("--retry").succeeded().stderr()).contains("25 written, 2 superseded");
        assertThat(rig.ids("log")).isEqualTo(rig.ids("all"));
        assertThat(rig.redis("KEYS", "row:*")).hasSize(13);
        assertThat(Stream.of("row:5", "row:6").map(this::valueOf)).containsExactly(2, 9);
        assertThat(letters().succeeded().lines()).isEmpty();
    }

    @Test
    void aMirrorLosesItsKeysWhileSetAsideAndADiscardHasItResynced() {
        rig.rules(MIRROR + FAILS_ON_ZERO, ALL);
        Millrace.Running pipeline = rig.run();
        insert(1, 2, 1);
        rig.awaitKey("copy:2");
        insert(3, 5, 0);
        pipeline.awaitLog("rule copy is set aside");
        rig.sql("UPDATE DB.t SET n = 2 WHERE id = 1", "UPDATE DB.t SET n = 3 WHERE id IN (3, 4)");
        rig.awaitLength("all", 8);
        assertThat(rig.redis("KEYS", "copy:*")).hasSize(1);

        assertThat(letters("--discard").succeeded().stderr()).contains("discarded: 6");
        Rig.JAR.run("wait", rig.config()).succeeded();
        assertThat(Stream.of("copy:1", "copy:2", "copy:3", "copy:4").map(this::valueOf))
                .containsExactly(2, 1, 3, 3);
        Rig.eventually(
                () -> assertThat(status().at("/verdict/reasons").toString()).contains("Rule copy lacks keys"));
    }

    private int valueOf(String key) {
        JsonNode payload = rig.payloads(key).get(0);
        return payload.has("op")
                ? payload.at("/after/n").asInt()
                : payload.get("n").asInt();
    }

    private void insert(int first, int last, int n) {
        rig.sql(IntStream.rangeClosed(first, last)
                .mapToObj(id -> "(" + id + ", " + n + ")")
                .collect(Collectors.joining(", ", "INSERT INTO DB.t VALUES ", "")));
    }

    private JsonNode status() {
        return Rig.JAR.run("status", rig.config(), "--json").json().get(0);
    }

    private Millrace.Result letters(String... options) {
        return Rig.JAR.run(Stream.concat(Stream.of("dead-letters", rig.config()), Stream.of(options))
                .toArray());
    }
}
