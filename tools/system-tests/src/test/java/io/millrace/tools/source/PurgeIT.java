package io.millrace.tools.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import io.millrace.tools.servers.RedisServer;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PurgeIT {
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL_8_4"})
    void stopsAtAPurgedPositionAndGoesOnByTheStepsThatItOffers(Flavor flavor, @TempDir Path folder) {
        try (RedisServer redis = RedisServer.start();
                DatabaseServer database = DatabaseServer.start(flavor, "--binlog-row-metadata=MINIMAL");
                Rig rig = new Rig(database, redis, folder)) {
            rig.sql("CREATE TABLE DB.coin (id INT PRIMARY KEY)");
            rig.rules("name: coins, table: DB.coin, key: coins, as: list");
            // The position of another gap allows nothing.
            rig.source("acceptGapAfter", "binlog.000001:4");
            Millrace.Running first = rig.run();
            rig.sql("INSERT INTO DB.coin VALUES (1)");
            rig.awaitLength("coins", 1);
            first.terminate().succeeded();
            rig.sql("INSERT INTO DB.coin VALUES (2)", "ALTER TABLE DB.coin ADD worth INT DEFAULT 7");
            // A server keeps a file for as long as it has not noticed that its reader is gone.
            rig.awaitThat("the purge", () -> {
                database.execute("FLUSH BINARY LOGS");
                List<List<String>> files = database.query("SHOW BINARY LOGS");
                database.execute(
                        "PURGE BINARY LOGS TO '" + files.get(files.size() - 1).get(0) + "'");
                return database.query("SHOW BINARY LOGS").size() == 1;
            });

            Millrace.Result stopped = rig.launch(Rig.JAR).awaitExit();

            assertThat(stopped.exitCode()).isEqualTo(1);
            assertThat(stopped.stderr()).contains("was purged", "millrace snapshot");
            Matcher offer = Pattern.compile("acceptGapAfter: (\"[^\"]+\")").matcher(stopped.stderr());
            assertThat(offer.find()).isTrue();
            rig.source("acceptGapAfter", offer.group(1)).run();
            rig.sql("INSERT INTO DB.coin VALUES (3, 8)");
            rig.awaitLength("coins", 2);
            Rig.JAR.run("snapshot", rig.config(), "--rule", "coins").succeeded();
            rig.awaitLength("coins", 5);
            assertThat(rig.ids("coins")).containsExactly(1, 3, 1, 2, 3);
            assertThat(rig.payloads("coins").get(1).at("/after/worth").intValue())
                    .isEqualTo(8);
        }
    }
}
