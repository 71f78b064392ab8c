package io.millrace.tools.reload;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class RuleFilesIT {
    private static final String PAY = """
            owner: payments
            rules:
              - { name: pay, table: DB.t, sink: cache, key: pay, as: list, when: 'row.n > 0' }
              - { name: row, table: DB.t, sink: cache, key: 'row:${row.id}', mirror: true }
            """;

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Path folder;
    private Rig rig;

    @BeforeEach
    void makeRig(@TempDir Path temporary) throws IOException {
        folder = temporary;
        Files.createDirectory(folder.resolve("rules"));
        rig = SERVERS.rig(folder).top("rulesDir", "rules").expectError(".yaml");
        rig.sql("CREATE TABLE DB.t (id INT PRIMARY KEY, n INT)");
        write("pay.yaml", PAY);
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(folder.resolve("rules").resolve(name), text.replace("DB.", rig.db() + "."));
    }

    @Test
    void checkReloadAndAStartRefuseTheSameFilesAndRunTheirLastGoodVersions() throws IOException {
        rig.redis("ACL", "SETUSER", "plain", "on", ">secret", "~*", "+@all", "-xadd");
        rig.sink("uri", "'" + SERVERS.redis().uri().replace("://", "://plain:secret@") + "'");
        Path config = rig.config();
        Millrace.Running first = rig.run();

        write("pay.yaml", PAY.replace("row.n >", "row.nots >").replace("name: row", "name: renamed"));
        write("log.yaml", "- { name: log, table: DB.t, sink: cache, key: log, as: stream }\n");
        write("web.yaml", "- { name: web, table: DB.t, sink: cache, key: web, as: list }\n");
        Millrace.Result reload = Rig.JAR.run("reload", config);
        Millrace.Result check = Rig.JAR.run("check", config);

        assertThat(reload.exitCode()).isEqualTo(2);
        assertThat(reload.stderr()).contains("pay.yaml:3: ", "nots", "log.yaml is refused", "'xadd'");
        assertThat(check.exitCode()).isEqualTo(2);
        assertThat(check.stderr())
                .contains("refuse pay.yaml, and run its last good version", "refuse log.yaml, and run nothing")
                .doesNotContain("web.yaml");
        rig.sql("INSERT INTO DB.t VALUES (1, 1)");
        rig.awaitLength("web", 1);

        first.kill();
        rig.run();
        rig.sql("INSERT INTO DB.t VALUES (2, 1)");
        rig.awaitLength("pay", 2);
        rig.awaitKey("row:2");
        JsonNode status =
                Rig.JAR.run("status", config, "--json").succeeded().json().get(0);
        assertThat(status.get("ruleFiles").findValuesAsText("state"))
                .containsExactly("not_running", "last_good", "loaded");
        assertThat(status.get("verdict").toString()).contains("pay.yaml (owner: payments) is refused");
        assertThat(status.get("resyncs").findValuesAsText("state")).doesNotContain("removed");
        assertThat(status.get("rules").findValuesAsText("owner")).containsExactlyInAnyOrder("payments", "payments", "");
    }

    @Test
    void aFileThatCouldNotRunLosesNoChangeAndNoKey() throws IOException {
        write("pay.yaml", PAY.replace("key: pay", "key: '${env:PAY_KEY}', omit: [n]"));
        Millrace jar = Rig.JAR.withEnv("PAY_KEY", "pay-list");
        Path config = rig.config();
        Millrace.Running first = rig.launch(jar).awaitReady(Rig.NAME);
        rig.sql("INSERT INTO DB.t VALUES (1, 1), (2, 1), (3, 1)");
        rig.awaitKey("row:3");
        first.terminate();

        Millrace.Running without = rig.run();
        rig.sql("DELETE FROM DB.t WHERE id = 2; UPDATE DB.t SET n = 2 WHERE id = 3; INSERT INTO DB.t VALUES (4, 0)"
                .split(";"));
        Rig.JAR.run("wait", config).succeeded();
        assertThat(Rig.JAR.run("dead-letters", config, "--rule", "pay").stdout())
                .contains("file could not be loaded", "payments")
                .doesNotContain("\"n\":");
        without.terminate();

        rig.launch(jar).awaitReady(Rig.NAME);
        jar.run("wait", config).succeeded();
        assertThat(rig.redis("KEYS", "row:*")).hasSize(2);
        assertThat(rig.redis("EXISTS", "row:1", "row:3")).containsExactly(2L);
        jar.run("dead-letters", config, "--retry").succeeded();

        assertThat(rig.length("pay-list")).isEqualTo(5);
        rig.awaitKey("row:4");
        jar.run("audit", config).succeeded();
    }

    @Test
    void anEditThatItsSourceCouldNotJudgeIsRefusedOnceThatAnswers() throws IOException {
        rig.sql(
                "CREATE USER locked IDENTIFIED BY 'locked-password'",
                "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO locked");
        rig.source("user", "locked").source("password", "locked-password");
        Millrace.Running running = rig.run();
        rig.sql("ALTER USER locked ACCOUNT LOCK");
        write("pay.yaml", PAY.replace("row.n >", "row.nots >"));
        running.awaitLog("rules reloaded");

        rig.sql("ALTER USER locked ACCOUNT UNLOCK");

        running.awaitLog("its last good version runs");
        rig.sql("INSERT INTO DB.t VALUES (1, 1)");
        rig.awaitLength("pay", 1);
    }

    @Test
    void aStandbyThatNeverSawTheGoodVersionTakesOverWithIt() throws IOException {
        rig.top("standby", true).top("dataDir", "one");
        Path one = Files.move(rig.config(), folder.resolve("one.yaml"), StandardCopyOption.REPLACE_EXISTING);
        try (Millrace.Running active = Rig.JAR.start("run", one).expectError(".yaml")) {
            active.awaitReady(Rig.NAME);
            write("pay.yaml", "");
            Millrace.Running standby = rig.top("dataDir", "two").launch(Rig.JAR).awaitLog("waits as a standby");

            active.terminate().succeeded();
            rig.sql("INSERT INTO DB.t VALUES (1, 1)");

            standby.awaitLog("its last good version runs");
            rig.awaitLength("pay", 1);
        }
    }
}
