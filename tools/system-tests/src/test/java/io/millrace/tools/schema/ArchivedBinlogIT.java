package io.millrace.tools.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code replay} of binlog files that name no columns. */
class ArchivedBinlogIT {
    private static final List<String> TABLES =
            List.of("kept", "indexed", "renamed", "unlogged", "relabelled", "swapped");
    private static final String ROW = "{\"id\":4000000000,\"state\":\"PAID\",\"note\":\"é\",\"net\":1,\"tax\":2}";

    @TempDir
    Path folder;

    private DatabaseServer server;

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL_8_4"})
    void takesTheServersDefinitionsOnlyWhereTheyAreSureToHold(Flavor flavor) throws IOException {
        Path first;
        try (DatabaseServer started = DatabaseServer.start(
                flavor, "--binlog-row-metadata=" + (flavor == Flavor.MARIADB ? "NO_LOG" : "MINIMAL"))) {
            server = started;
            server.execute("CREATE DATABASE shop");
            for (String table :
                    Stream.concat(TABLES.stream(), Stream.of("other")).toList()) {
                server.execute(
                        "CREATE TABLE shop.%s (id INT UNSIGNED PRIMARY KEY, state ENUM('NEW','PAID'), note VARCHAR(9) CHARSET latin1, %s)"
                                .formatted(table, table.equals("other") ? "tax INT, net INT" : "net INT, tax INT"));
            }
            archive();
            TABLES.forEach(
                    table -> server.execute("INSERT INTO shop." + table + " VALUES (4000000000, 'PAID', 'é', 1, 2)"));
            server.execute("ALTER TABLE shop.renamed CHANGE net gross INT");
            awaitNextSecond();
            first = archive();
            server.execute(
                    "ALTER TABLE shop.indexed ADD INDEX by_net (net)",
                    "ALTER TABLE shop.relabelled MODIFY state ENUM('PAID','NEW')",
                    "RENAME TABLE shop.swapped TO shop.old, shop.other TO shop.swapped",
                    "SET sql_log_bin = 0",
                    "ALTER TABLE shop.unlogged CHANGE net gross INT");
            Path second = archive();

            assertReads("kept", first);
            assertReads("indexed", first);
            assertRefuses("renamed", "DDL at " + first.getFileName(), first);
            assertRefuses("relabelled", "DDL at " + second.getFileName(), first);
            assertRefuses("unlogged", "was made or changed at", first);

            await().until(() -> {
                server.execute("PURGE BINARY LOGS TO '" + newest() + "'");
                return server.query("SHOW BINARY LOGS").size() == 1;
            });
            assertReads("indexed", first, second);
            assertRefuses("relabelled", "is not all there", first);
            assertRefuses("swapped", "is not all there", first);
            if (flavor == Flavor.MARIADB) {
                assertReads("kept", first);
            } else {
                assertRefuses("kept", "is not all there", first);
            }
        }
        assertRefuses("kept", "could not be asked", first);
    }

    /** A table's time of creation has whole seconds. */
    private void awaitNextSecond() {
        Object before = server.query("SELECT UNIX_TIMESTAMP()");
        await().until(() -> !server.query("SELECT UNIX_TIMESTAMP()").equals(before));
    }

    private String newest() {
        List<List<String>> files = server.query("SHOW BINARY LOGS");
        return files.get(files.size() - 1).get(0);
    }

    private Path archive() throws IOException {
        String name = newest();
        server.execute("FLUSH BINARY LOGS");
        return Files.copy(server.dataDir().resolve(name), folder.resolve(name));
    }

    private void assertReads(String table, Path... files) throws IOException {
        assertThat(replay(table, files).succeeded().json())
                .singleElement()
                .satisfies(write -> assertThat(write.get("payload")).hasToString(ROW));
    }

    private void assertRefuses(String table, String cause, Path... files) throws IOException {
        Millrace.Result result = replay(table, files);
        assertThat(result.stderr())
                .contains("do not define the columns of shop." + table, cause, "Add the earlier files");
        assertThat(result.stdout()).isEmpty();
        assertThat(result.exitCode()).isOne();
    }

    private Millrace.Result replay(String table, Path... files) throws IOException {
        Path config = Files.writeString(folder.resolve("millrace.yaml"), """
                name: archive
                sources: { shop: { type: mysql, host: 127.0.0.1, port: %d, user: %s, password: %s } }
                sinks: { cache: { type: redis, uri: "redis://127.0.0.1:%1$d" } }
                rules: [{ name: all, table: shop.%s, sink: cache, key: "${row.id}", payload: row }]
                """.formatted(
                server.port(), server.endpoint().user(), server.endpoint().password(), table));
        return Rig.JAR.run(
                Stream.concat(Stream.of("replay", config), Stream.of(files)).toArray());
    }
}
