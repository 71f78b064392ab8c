package io.millrace.tools.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.replication.MysqlSource;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.mysql.replication.Start;
import io.millrace.engine.snapshot.SnapshotSettings;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TableSnapshot;
import io.millrace.engine.sql.TableName;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a source journals for the row index: table events, and the pages of resyncs. */
class TableEventsIT {
    private static final int ROWS = 400;
    private static final TableName BIG = new TableName("d", "big");
    private static final Aim FILL = new Aim(Aim.Purpose.FILL, List.of(new Aim.Target("cache", "all", 0, true, "")));

    /** Statements, each with the events that it must give. */
    private static final String SCRIPT = """
            INSERT INTO t (id, s) VALUES (1, 'a')                         |
            ALTER TABLE t MODIFY id BIGINT, MODIFY s VARCHAR(99)          |
            ALTER TABLE t MODIFY e ENUM('a','b'), MODIFY n BIGINT         |
            OPTIMIZE TABLE t                                              |
            ALTER TABLE t ADD INDEX k (s), ENGINE=InnoDB                  |
            DROP INDEX k ON t                                             |
            ALTER TABLE t MODIFY n SMALLINT                               | ALTERED t n,twice
            CREATE TABLE IF NOT EXISTS t (id INT)                         |
            CREATE TEMPORARY TABLE t (id INT)                             |
            TRUNCATE t                                                    |
            DROP TABLE t                                                  |
            TRUNCATE t                                                    | EMPTIED t
            CREATE TABLE copy SELECT * FROM big WHERE id < 3              | EMPTIED copy
            CREATE TABLE child (p INT, FOREIGN KEY (p) REFERENCES big (id)) | EMPTIED child; RELINKED child
            RENAME TABLE copy TO old, t TO copy                           | REPLACED copy; REPLACED old; REPLACED t
            CREATE TABLE _old_new LIKE old                                | EMPTIED _old_new
            CREATE TRIGGER pt_osc AFTER INSERT ON old FOR EACH ROW REPLACE INTO `d`.`_old_new` VALUES (NEW.id) |
            DROP TABLE IF EXISTS old                                      | REPLACED old
            DROP TABLE _old_new, copy                                     | EMPTIED _old_new; EMPTIED copy
            SET binlog_format = STATEMENT                                 |
            DELETE FROM unwatched WHERE id IN (SELECT id FROM big)        | REPLACED unwatched
            SET binlog_format = ROW                                       |
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "MARIADB, --lower-case-table-names=1",
        "MYSQL_8_4, --binlog-row-metadata=FULL",
        "MYSQL_5_7, --gtid-mode=OFF --enforce-gtid-consistency=OFF"
    })
    void journalsWhatTheRowIndexNeeds(Flavor flavor, String options) throws IOException {
        try (DatabaseServer database = DatabaseServer.start(flavor, options.split(" ", -1));
                MysqlConnection session = database.connect()) {
            database.execute(
                    "CREATE DATABASE d CHARSET utf8mb4",
                    "CREATE TABLE d.t (id INT PRIMARY KEY, s VARCHAR(9), e ENUM('a'), n INT, twice INT AS (2 * n) STORED)",
                    "CREATE TABLE d.unwatched (id INT PRIMARY KEY)",
                    "CREATE TABLE d.big (id INT PRIMARY KEY)",
                    "CREATE TABLE d.few (id INT PRIMARY KEY)",
                    "INSERT INTO d.few VALUES (1), (2)",
                    IntStream.rangeClosed(1, ROWS)
                            .mapToObj(id -> "(" + id + ")")
                            .collect(Collectors.joining(",", "INSERT INTO d.big VALUES ", "")));
            session.query("USE d");
            try (Source source = new Source(database.endpoint(), Set.of())) {
                followsDdl(source, session);
                trustsNoDropThatFailed(source, session);
                if (flavor == Flavor.MARIADB) {
                    session.query("CREATE OR REPLACE TABLE D.Other SELECT * FROM few");
                    assertThat(source.newEvents(session)).isEqualTo("EMPTIED other");
                }
            }
            namesTheTablesOfASkip(database, session, flavor);
            if (flavor == Flavor.MARIADB) {
                letsASnapshotPassAResync(database);
            }
        }
    }

    private static void followsDdl(Source source, MysqlConnection session) throws IOException {
        for (String line : SCRIPT.lines().toList()) {
            String[] parts = line.split("\\|", -1);
            session.query(parts[0]);
            assertThat(source.newEvents(session)).as(parts[0]).isEqualTo(parts[1].strip());
        }
    }

    /** A foreign key keeps the one table. Some servers drop the other all the same, and log both names. */
    private static void trustsNoDropThatFailed(Source source, MysqlConnection session) throws IOException {
        session.query("CREATE TABLE other (id INT)");
        session.query("INSERT INTO child VALUES (1)");
        assertThatExceptionOfType(ServerError.class).isThrownBy(() -> session.query("DROP TABLE IF EXISTS other, big"));
        assertThat(source.newEvents(session)).doesNotContain("EMPTIED big");
    }

    private void namesTheTablesOfASkip(DatabaseServer database, MysqlConnection session, Flavor flavor)
            throws IOException {
        Set<String> skip = new TreeSet<>();
        for (String sql : List.of("INSERT INTO few VALUES (3)", "TRUNCATE child")) {
            List<String> end = database.query(
                            flavor == Flavor.MYSQL_8_4 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS")
                    .get(0);
            skip.add(end.get(0) + ":" + end.get(1));
            session.query(sql);
        }
        try (Source source = new Source(database.endpoint(), skip)) {
            assertThat(source.newEvents(session)).endsWith("REPLACED few; REPLACED child");
        }
    }

    private void letsASnapshotPassAResync(DatabaseServer database) {
        database.execute(
                "CREATE USER narrow IDENTIFIED BY 'narrow'",
                "CREATE USER narrow@localhost IDENTIFIED BY 'narrow'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO narrow, narrow@localhost",
                "GRANT SELECT ON d.big TO narrow, narrow@localhost");
        try (Source source = new Source(database.endpoint(), Set.of())) {
            TableSnapshot missing = source.run.snapshots().request(new TableName("d", "gone"), FILL, true);
            TableSnapshot resync = source.run.snapshots().request(BIG, FILL, true);
            source.awaitThat(() -> resync.rows() > 0);
            assertThat(missing.isEnded()).isTrue();
            assertThat(missing.problem()).isNull();
            assertThat(source.run.snapshots().status()).isEmpty();
            TableSnapshot asked = source.run
                    .snapshots()
                    .request(List.of(new TableName("d", "few")))
                    .get(0);
            source.awaitThat(asked::isEnded);
            long rows = resync.rows();
            source.awaitThat(() -> resync.rows() > rows);
            assertThat(resync.isEnded()).isFalse();
        }
        try (Source source = new Source(narrow(database.endpoint()), Set.of())) {
            TableSnapshot resumed = source.run.snapshots().request(BIG, FILL, false);
            TableSnapshot denied = source.run.snapshots().request(new TableName("d", "few"), FILL, true);
            source.awaitThat(denied::isEnded);
            assertThat(resumed.isEnded()).isTrue();
            assertThat(denied.problem()).contains("Grant SELECT on d.few").doesNotContain("millrace snapshot");
            source.read();
            // A page that was being read when the snapshot was queued tells of it too.
            assertThat(source.pageRows)
                    .startsWith("big FILL inSnapshot=false")
                    .endsWith("big FILL inSnapshot=false")
                    .hasSize(ROWS + 3)
                    .filteredOn(row -> !row.startsWith("big FILL"))
                    .containsOnly("few null inSnapshot=true")
                    .hasSize(3);
        }
    }

    private static Endpoint narrow(Endpoint server) {
        return new Endpoint(server.host(), server.port(), "narrow", "narrow", server.tls());
    }

    /** A source whose lanes take everything at once, and a reader of its whole journal. */
    private final class Source implements AutoCloseable, SnapshotTargets, ChangeCursor.Filter {
        private final Journal journal =
                Journal.open("s", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
        private final CompletableFuture<Void> failure = new CompletableFuture<>();
        private final List<String> events = new ArrayList<>();
        private final List<String> pageRows = new ArrayList<>();
        private final SourceRun run;
        private final HistoryScan scan;

        Source(Endpoint endpoint, Set<String> skip) {
            SourceSettings settings = new SourceSettings(
                    "s",
                    List.of(endpoint),
                    new Start.Latest(),
                    0,
                    skip,
                    null,
                    new SnapshotSettings(false, 200),
                    null,
                    null);
            run = new MysqlSource(settings)
                    .open(new SourceContext(
                            journal,
                            table -> table.db().equals("d") && !table.table().equals("unwatched"),
                            table -> table.db().equals("d") && !table.table().equals("unwatched"),
                            CompletableFuture.completedFuture(Optional.empty()),
                            this,
                            folder.resolve("queue"),
                            null,
                            failure::completeExceptionally));
            run.snapshots().begin(List.of());
            run.start();
            awaitThat(run.streaming()::isDone);
            scan = journal.scan(null, this);
        }

        /** Those since the last call, up to a marker that it logs. */
        String newEvents(MysqlConnection session) throws IOException {
            String marker = "m" + System.nanoTime();
            session.query("DROP DATABASE IF EXISTS " + marker);
            awaitThat(() -> {
                read();
                return events.remove("EMPTIED " + marker + ".");
            });
            String found = String.join("; ", events);
            events.clear();
            return found;
        }

        void read() {
            scan.advance(journal.end(), () -> false, change -> {
                if (change.transaction().isSnapshot()) {
                    Aim aim = change.aim();
                    pageRows.add(change.table() + " " + (aim == null ? null : aim.purpose()) + " inSnapshot="
                            + change.transaction().progressAt(change.version()).inSnapshot());
                }
            });
        }

        void awaitThat(BooleanSupplier condition) {
            await().pollInSameThread()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(10))
                    .atMost(Rig.PATIENCE)
                    .until(() -> {
                        failure.getNow(null);
                        return condition.getAsBoolean();
                    });
        }

        @Override
        public boolean wants(String source, String db, String table) {
            return !table.isEmpty();
        }

        @Override
        public boolean takesUnknownColumns() {
            return true;
        }

        @Override
        public boolean wantsAimed(Aim aim, boolean tableWanted) {
            return true;
        }

        @Override
        public void tableEvent(TableEvent event) {
            events.add(event.kind() + " " + (event.db().equals("d") ? "" : event.db() + ".") + event.table()
                    + (event.columns().isEmpty() ? "" : " " + String.join(",", new TreeSet<>(event.columns()))));
        }

        @Override
        public boolean take(TableName table) {
            return true;
        }

        @Override
        public long deliveredVersion(TableName table) {
            return Long.MAX_VALUE;
        }

        @Override
        public void close() {
            run.stop();
            run.snapshots().close();
            assertThat(run.join(Rig.PATIENCE)).isTrue();
            scan.close();
            journal.close();
        }
    }
}
