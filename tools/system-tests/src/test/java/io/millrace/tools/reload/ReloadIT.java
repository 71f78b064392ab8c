package io.millrace.tools.reload;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlReply;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.servers.TcpProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ReloadIT {
    private static final String ALL = "name: all, table: DB.t, key: all, as: list";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Path folder;
    private Rig rig;

    @BeforeEach
    void makeRig(@TempDir Path temporary) {
        folder = temporary;
        rig = SERVERS.rig(folder);
        rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)", "CREATE TABLE DB.u (id INT PRIMARY KEY)");
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    private Millrace.Result command(Object... words) {
        List<Object> all = new ArrayList<>(List.of(words));
        all.add(1, folder.resolve("millrace.yaml"));
        return Rig.JAR.run(all.toArray());
    }

    /** What {@code status --json} prints, without a process for each look. */
    private JsonNode status() throws IOException {
        StringBuilder json = new StringBuilder();
        ControlClient.call(rig.dataDir(), "status", List.of("--json"), new ControlReply() {
            @Override
            public void out(String line) {
                json.append(line);
            }

            @Override
            public void err(String line) {
                throw new AssertionError(line);
            }
        });
        return new ObjectMapper().readTree(json.toString());
    }

    private JsonNode rule(String name) throws IOException {
        return status().get("rules").findParents("name").stream()
                .filter(rule -> rule.get("name").asText().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void takesAGoodSetAndKeepsTheOldOneOverABadOne() throws IOException {
        Millrace.Running pipeline = rig.rules(ALL).run();
        rig.sql("INSERT INTO DB.u VALUES (1)", "INSERT INTO DB.t VALUES (1, 1)");
        rig.awaitLength("all", 1);

        rig.rules("name: bad, table: DB.t, key: bad, when: 'row.idd > 0'").config();
        Millrace.Result refused = command("reload");
        assertThat(refused.exitCode()).isEqualTo(2);
        assertThat(refused.stderr()).containsPattern("millrace.yaml:\\d+: .*idd.*Did you mean.*id");
        rig.sql("INSERT INTO DB.t VALUES (2, 1)");
        rig.awaitLength("all", 2);

        rig.rules(ALL + ", when: 'row.n > 5'", "name: u, table: DB.u, key: u, as: list")
                .config();
        command("reload").succeeded();
        rig.sql("INSERT INTO DB.t VALUES (3, 1), (4, 9)", "INSERT INTO DB.u VALUES (2)");
        rig.awaitLength("u", 1);
        assertThat(rig.ids("u")).containsExactly(2);
        assertThat(rig.ids("all")).containsExactly(1, 2, 4);
        assertThat(rule("all").get("matches").asInt()).isEqualTo(3);

        rig.top("workers", 7).config();
        pipeline.awaitLog("workers has changed, which needs a restart");
        rig.awaitThat("no lag", () -> status().at("/lanes/0/lagMs").asInt(-1) == 0);
        assertThat(command("status").succeeded().stdout()).contains("streaming", "running", "all", "was refused");
    }

    @Test
    void noticesASwappedLinkToTheFolderOfRules() throws IOException {
        Path first = Files.createDirectory(folder.resolve("first"));
        Path second = Files.createDirectory(folder.resolve("second"));
        Files.writeString(
                second.resolve("team.yaml"), "- { name: u, table: " + rig.db() + ".u, sink: cache, key: u }\n");
        Path link = Files.createSymbolicLink(folder.resolve("rules"), first);
        Millrace.Running pipeline = rig.top("rulesDir", "rules").rules(ALL).run();

        Files.move(Files.createSymbolicLink(folder.resolve("next"), second), link, StandardCopyOption.ATOMIC_MOVE);

        pipeline.awaitLog("rules reloaded: 2 now run");
        rig.sql("INSERT INTO DB.u VALUES (1)");
        rig.awaitKey("u");
    }

    private void writeCheck(String body) throws IOException {
        Files.writeString(folder.resolve("Slow.java"), """
                public class Slow implements io.millrace.rules.api.Check {
                    public boolean matches(io.millrace.engine.api.Change change) {
                        int n = ((Number) change.row().get("n")).intValue();
                        %s
                        return true;
                    }
                }
                """.formatted(body));
    }

    @Test
    void suspendsARuleThatHangsUntilItIsMendedAndLetsTheOthersWriteOnce() throws IOException {
        writeCheck("""
                if (n == 1) { return matches(change); }
                while (n == 2) { try { Thread.sleep(100_000); } catch (InterruptedException e) {} }
                """);
        Millrace.Running pipeline = rig.top("ruleTimeout", "500ms")
                .rules(
                        ALL,
                        "name: slow, table: DB.t, key: slow, as: list, when: 'row.n < 9', java: Slow.java",
                        "name: after, table: DB.t, key: after, as: list")
                .run()
                .expectError("rule slow: The rule is suspended");
        rig.sql("INSERT INTO DB.t VALUES (1, 0)");
        Stream.of(1, 2, 3, 9).forEach(n -> rig.sql("UPDATE DB.t SET n = " + n));

        rig.awaitLength("after", 5);
        assertThat(List.of(rig.length("all"), rig.length("slow"), rig.length("after")))
                .containsExactly(5L, 1L, 5L);
        assertThat(status().at("/lanes/0/deadLetters").asInt()).isEqualTo(3);
        assertThat(status().at("/rules/0/name").asText()).isEqualTo("slow");
        assertThat(rule("slow").get("suspensions").asInt()).isOne();
        assertThat(rule("all").get("matches").asInt()).isEqualTo(5);
        Millrace.Result replay = command("replay", "--rule", "slow");
        assertThat(replay.exitCode()).isEqualTo(1);
        assertThat(replay.stderr())
                .containsOnlyOnce("failed on version")
                .containsPattern("slow +\\d+ +1 +3 .*suspended");

        writeCheck("");
        pipeline.awaitLog("rules reloaded");
        assertThat(rule("slow").get("suspensions").asInt()).isZero();
        command("dead-letters", "--retry").succeeded();
        assertThat(rig.length("slow")).isEqualTo(4);
        assertThat(pipeline.terminate().exitCode()).isZero();
    }

    @Test
    void eachRuleHasItsOwnTimeoutAndASuspensionEndsByItself() throws IOException {
        writeCheck("try { Thread.sleep(n); } catch (InterruptedException e) { return false; }");
        Millrace.Running pipeline = rig.top("ruleTimeout", "300ms")
                .rules(
                        "name: hasty, table: DB.t, key: hasty, as: list, java: Slow.java, timeout: 20ms, when: row.id != 2",
                        "name: patient, table: DB.t, key: patient, as: list, java: Slow.java, timeout: 30s")
                .run()
                .expectError("rule hasty: The rule is suspended");
        rig.sql("INSERT INTO DB.t VALUES (1, 250), (2, 600), (3, 0)");
        rig.awaitLength("patient", 3);
        assertThat(pipeline.log()).contains("longer than its timeout (20 ms)");

        rig.awaitThat("the pause's end", () -> !rule("hasty").get("suspended").asBoolean());
        rig.sql("INSERT INTO DB.t VALUES (4, 0)");
        rig.awaitLength("patient", 4);
        assertThat(rig.ids("hasty")).containsExactly(4);
        assertThat(command("dead-letters").json())
                .extracting(letter -> letter.at("/change/after/id").asInt())
                .containsExactly(1, 3);
    }

    @Test
    void showsTheLagBehindARateLimitAndAnUnreachableSource() throws IOException {
        try (TcpProxy proxy = TcpProxy.start(SERVERS.database().port())) {
            Millrace.Running pipeline = rig.source("port", proxy.port())
                    .sink("maxRate", "1/h")
                    .rules(ALL)
                    .run();
            rig.sql("INSERT INTO DB.t SELECT seq, 0 FROM DB.seq_1_to_20000");
            rig.awaitLength("all", 1);

            rig.awaitThat("the lag", () -> status().at("/lanes/0/lagChanges").asInt() == 19_999);
            assertThat(status().at("/lanes/0/state").asText()).isEqualTo("throttled");
            assertThat(status().at("/lanes/0/lagMs").asInt()).isPositive();
            assertThat(status().at("/sources/0/position").asText()).contains("binlog.");
            proxy.silence();
            rig.awaitThat(
                    "the source's lag", () -> status().at("/sources/0/lagMs").asInt() > 0);
            assertThat(pipeline.terminate().exitCode()).isZero();
            assertThat(rig.length("all")).isOne();
        }
    }
}
