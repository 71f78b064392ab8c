package io.millrace.tools.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.mysql.replication.MysqlSource;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.mysql.replication.Start;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.snapshot.SnapshotSettings;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableRows;
import io.millrace.engine.sql.TableName;
import io.millrace.tools.servers.DatabaseServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A running source's tables and turns. MySQL has no GTIDs, so it cannot tell what is visible. */
class TableAccessIT {
    @AutoClose
    static final DatabaseServer MARIADB =
            DatabaseServer.start(DatabaseServer.Flavor.MARIADB, "--binlog-ignore-db=quiet");

    @AutoClose
    static final DatabaseServer MYSQL =
            DatabaseServer.start(DatabaseServer.Flavor.MYSQL_8_4, "--gtid-mode=OFF", "--binlog-ignore-db=quiet");

    private static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static final byte[] START = {};

    /** Each is a type, and values of it. */
    private static final List<String> TYPES = List.of(
            "BIGINT|-9223372036854775808|9223372036854775807|9223372036854775806|0",
            "BIGINT UNSIGNED|~0|~0 - 1|1",
            "DECIMAL(65,30)|-1.5|12345678901234567890.000000000000000000000000000001|12345678901234567890",
            "FLOAT|0.1|16777216|-1e-30",
            "DOUBLE|0.1|-1.2345678901234567e-300",
            "BIT(64)|~0|~0 - 1|5",
            "YEAR|0|1901|2155",
            "DATE|'0000-00-00'|'2020-02-30'|'2024-00-00'|'9999-12-31'",
            "DATETIME(6)|'0000-00-00'|'2024-03-04 05:06:07.000089'|'2024-03-04 05:06:07'",
            "TIMESTAMP(3) NULL|0|'2024-03-04 05:06:07.089'|'2038-01-01'",
            "TIME(1)|'-838:59:58.9'|0|'100:00:00.5'",
            "ENUM('2', '1', 'é')|'2'|'1'|'é'|'none'",
            "SET('2', '1', 'é')|'2'|'1,é'|''",
            "BINARY(4)|'a'|X'ff2700'|''",
            "VARBINARY(9)|'a'|X'6100'|X'5c27'",
            "CHAR(20) CHARSET utf8mb4 COLLATE utf8mb4_bin|'😀'|'😁'|''' OR 1 -- \\\\'|''",
            "VARCHAR(9) CHARSET latin1 COLLATE latin1_german2_ci|'café'|'€'",
            "CHAR(4) CHARSET utf16|'†'|'a'",
            "VARCHAR(4) CHARSET cp932 COLLATE cp932_bin|_cp932 X'ed40'|_cp932 X'fa5c'|_cp932 X'955c'");

    @TempDir
    Path folder;

    static Stream<DatabaseServer> servers() {
        return Stream.of(MARIADB, MYSQL);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void findsARowByALoggedOrSelectedValueOfEveryTypeThroughItsIndex(DatabaseServer server) {
        try (Source source = new Source(server)) {
            List<String> types = new ArrayList<>(TYPES);
            if (server.equals(MARIADB)) {
                types.add("UUID|'123e4567-e89b-12d3-a456-426655440000'|'00000000-0000-0000-0000-000000000000'");
                types.add("INET6|'::1'|'2001:db8::'");
            }
            List<String> names =
                    IntStream.range(0, types.size()).mapToObj(i -> "c" + i).toList();
            source.sql(IntStream.range(0, types.size())
                    .mapToObj(i ->
                            "c%d %s, KEY (c%1$d, one)".formatted(i, types.get(i).split("\\|", -1)[0]))
                    .collect(Collectors.joining(
                            ", ",
                            "CREATE TABLE DB.t (id INT PRIMARY KEY, ",
                            ", doc JSON, p POINT, one INT DEFAULT 1)")));
            for (int row = 1; row <= 5; row++) {
                int id = row;
                source.sql(
                        "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:30'",
                        types.stream()
                                .map(type -> type.split("\\|", -1))
                                .map(values -> id < values.length ? values[id] : "NULL")
                                .collect(Collectors.joining(
                                        ", ",
                                        "INSERT INTO DB.t VALUES (" + id + ", ",
                                        ", JSON_OBJECT('a', %d, 'b', CURDATE()), POINT(%1$d, 1), 1)".formatted(id))));
            }
            List<RowImage> logged = source.logged("t");
            List<RowImage> selected = source.scanAll("t", 2);
            assertThat(json(selected)).hasSize(5).isEqualTo(json(logged));
            List<String> all =
                    Stream.concat(names.stream(), Stream.of("doc", "p")).toList();
            for (List<RowImage> images : List.of(logged, selected)) {
                for (int i = 0; i < all.size(); i++) {
                    int column = i + 1;
                    List<String> columns = List.of(all.get(i));
                    for (RowImage image : images) {
                        assertThat(ids(source.read("t", columns, List.of(image), column)))
                                .as("%s of row %s", image.column(column), image.get(0))
                                .containsExactlyInAnyOrderElementsOf(images.stream()
                                        .filter(other ->
                                                image.isNull(column) ? other.isNull(column) : other.equals(image))
                                        .map(other -> other.getLong(0))
                                        .toList());
                    }
                    assertThat(source.read("t", columns, images, column).bodies())
                            .as("%s", images.get(0).column(column))
                            .hasSize(5);
                    for (int from = 0; from < 2; from++) {
                        List<RowImage> two = images.subList(from, from + 2);
                        assertThat(ids(source.read("t", List.of(all.get(i), "one"), two, column, all.size() + 1)))
                                .as("%s in a composite key", images.get(0).column(column))
                                .containsExactlyInAnyOrderElementsOf(ids(source.read("t", columns, two, column)));
                    }
                }
                int[] everyColumn = IntStream.rangeClosed(1, all.size()).toArray();
                assertThat(ids(source.read("t", all, images.subList(1, 4), everyColumn)))
                        .containsExactlyInAnyOrder(2L, 3L, 4L);
            }

            source.sql("INSERT INTO DB.t (id) SELECT n + 10 FROM (" + numbers(3) + ") n");
            long scannedBefore = scanned(server);
            for (int i = 0; i < names.size(); i++) {
                source.read("t", List.of(names.get(i)), logged.subList(0, 2), i + 1);
                source.read("t", List.of(names.get(i), "one"), logged.subList(0, 2), i + 1, all.size() + 1);
                assertThat(scanned(server) - scannedBefore).as(types.get(i)).isLessThan(1000);
                scannedBefore = scanned(server);
            }
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void seesDdlAndConvertsOlderKeys(DatabaseServer server) {
        try (Source source = new Source(server)) {
            source.sql(
                    "CREATE TABLE DB.t (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(9), b VARCHAR(9) CHARSET utf8mb4,"
                            + " c ENUM('x', 'y'), d DATE, e INT)",
                    "INSERT INTO DB.t VALUES (1, '0', 'é', 'x', '2020-01-02', 7), (2, 'abc', '😀', 'y', '2020-01-03', 8)");
            List<RowImage> old = source.logged("t");
            RowLayout layout = requireNonNull(source.tables.layout(source.name("t")));
            assertThat(layout.schema().timeZone()).isEqualTo(ZONE);
            source.sql(
                    "INSERT INTO DB.t (id) VALUES (9)", "DELETE FROM DB.t WHERE id > 1", "CREATE INDEX i ON DB.t (e)");
            source.tables.rest();
            assertThat(source.read("t", List.of("ID"), old, 0).layout()).isSameAs(layout);

            source.sql("ALTER TABLE DB.t MODIFY a INT, MODIFY b VARCHAR(9) CHARSET latin1 COLLATE latin1_bin,"
                    + " MODIFY c ENUM('z', 'x'), MODIFY d DATETIME(2), MODIFY e VARCHAR(9)");
            for (int column = 1; column <= 5; column++) {
                List<String> name = List.of(layout.names().get(column));
                assertThat(ids(source.read("t", name, old, column)))
                        .as("%s", name)
                        .containsExactly(1L);
                TableRows none = source.read("t", name, old.subList(1, 2), column);
                assertThat(none.bodies()).as("%s", name).isEmpty();
                assertThat(none.conclusive()).isTrue();
            }

            source.sql("ALTER TABLE DB.t DROP e");
            TableAccess.Key key = new TableAccess.Key(old.get(0), new int[] {5});
            for (TableRows none : List.of(
                    source.read("t", List.of("e"), old, 5),
                    source.tables.scan(source.name("t"), List.of("e"), key, START, 9, source.tables.end()))) {
                assertThat(requireNonNull(none.layout()).names()).doesNotContain("e");
                assertThat(none.bodies()).isEmpty();
                assertThat(none.conclusive()).isTrue();
                assertThat(none.next()).isNull();
            }

            source.sql("SET lock_wait_timeout = 1", "DROP DATABASE DB");
            TableRows gone = source.read("t", List.of("id"), old, 0);
            assertThat(gone.layout()).isNull();
            assertThat(gone.conclusive()).isTrue();
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void readsManyKeysAndPagesAnyTable(DatabaseServer server) {
        try (Source source = new Source(server)) {
            source.sql(
                    "CREATE TABLE DB.t (id INT, name VARCHAR(9), parent INT, PRIMARY KEY (name, id), KEY (parent))",
                    "INSERT INTO DB.t SELECT n, IF(n < 5000, 'a', 'A'), n % 100 FROM (" + numbers(4) + ") n",
                    "CREATE TABLE DB.keyless (id INT)",
                    "INSERT INTO DB.keyless SELECT id % 7 FROM DB.t WHERE id < 70",
                    "CREATE TABLE DB.wide (id INT PRIMARY KEY, v LONGBLOB)",
                    "INSERT INTO DB.wide SELECT id, REPEAT('x', 500000) FROM DB.t WHERE id < 5");
            List<RowImage> rows = source.scanAll("t", 4096);
            assertThat(rows).hasSize(10_000);
            TableRows read = source.read("t", List.of("name", "id"), rows.subList(3000, 7096), 1, 0);
            assertThat(ids(read)).hasSize(4096).doesNotHaveDuplicates().allMatch(id -> id >= 3000 && id < 7096);
            assertThat(read.conclusive()).isTrue();
            assertThat(read.doubtful().isEmpty()).isTrue();

            TableAccess.Key parent = new TableAccess.Key(rows.get(42), new int[] {2});
            assertThat(source.scanAll("t", List.of("parent"), parent, 30))
                    .hasSize(100)
                    .allMatch(row -> row.getLong(0) % 100 == 42);

            assertThat(json(source.scanAll("keyless", 8)))
                    .containsExactlyInAnyOrderElementsOf(json(source.logged("keyless")));
            assertThat(ids(source.read("keyless", List.of("id"), rows.subList(6, 8), 0)))
                    .hasSize(10)
                    .containsOnly(6L);

            assertThat(source.scanAll("wide", 100)).hasSize(5);
            TableRows cut = source.read("wide", List.of("id"), rows.subList(0, 5), 0);
            assertThat(cut.bodies()).hasSize(2);
            assertThat(cut.conclusive()).isFalse();

            byte[] next = requireNonNull(source.scan("t", START, 10).next());
            source.sql("ALTER TABLE DB.t DROP PRIMARY KEY, ADD PRIMARY KEY (id)");
            assertThat(ids(source.scan("t", next, 2))).containsExactly(0L, 1L);
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void givesARowOnceThoughKeysThatLieFarApartCollateAlike(DatabaseServer server) {
        try (Source source = new Source(server)) {
            source.sql(
                    "CREATE TABLE DB.t (id INT PRIMARY KEY, name VARCHAR(9), KEY (name))",
                    "INSERT INTO DB.t SELECT n, CONCAT(IF(n < 500, 'a', 'A'), n % 500) FROM (" + numbers(3) + ") n");
            assertThat(ids(source.read("t", List.of("name"), source.scanAll("t", 1000), 1)))
                    .hasSize(1000)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void doubtsWhatMayBeLoggedButNotVisible() throws IOException {
        try (Source source = new Source(MYSQL);
                MysqlConnection open = MYSQL.connect()) {
            source.sql(
                    "CREATE TABLE DB.t (id INT PRIMARY KEY, v INT)", "INSERT INTO DB.t VALUES (1, 0), (2, 0), (3, 0)");
            List<RowImage> keys = source.logged("t");
            source.sql("DELETE FROM DB.t WHERE id = 3");
            open.query("BEGIN");
            open.query("UPDATE " + source.db + ".t SET v = 1 WHERE id = 2");
            TableRows updated = source.read("t", List.of("id"), keys, 0);
            assertThat(json(images(updated))).isEqualTo(json(keys.subList(0, 2)));
            assertThat(updated.doubtful().stream()).containsExactly(1);
            assertThat(updated.conclusive()).isTrue();

            open.query("INSERT INTO " + source.db + ".t VALUES (3, 0)");
            assertThat(source.read("t", List.of("id"), keys, 0).conclusive()).isFalse();
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void findsCascadesAndTellsWhichTablesCanBeFollowed(DatabaseServer server) {
        server.execute(
                "CREATE DATABASE quiet",
                "CREATE TABLE quiet.p (id INT PRIMARY KEY)",
                "CREATE DATABASE secret",
                "CREATE TABLE secret.p (id INT PRIMARY KEY)",
                "CREATE USER narrow IDENTIFIED BY 'narrow'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO narrow",
                "GRANT SELECT ON quiet.* TO narrow",
                "GRANT SELECT ON `d%`.* TO narrow");
        Endpoint wide = server.endpoint();
        try (Source source =
                new Source(server, new Endpoint(wide.host(), wide.port(), "narrow", "narrow", wide.tls()))) {
            source.sql(
                    "CREATE TABLE DB.`P, q` (A INT, b INT, PRIMARY KEY (A, b))", """
                    CREATE TABLE DB.c (X INT, `y)` INT, s INT, r INT COMMENT 'FOREIGN KEY (r) REFERENCES x (y) ON DELETE CASCADE',
                      CONSTRAINT a FOREIGN KEY (X, `y)`) REFERENCES DB.`P, q` (A, b) ON DELETE CASCADE,
                      CONSTRAINT b FOREIGN KEY (s) REFERENCES secret.p (id) ON DELETE RESTRICT ON UPDATE SET NULL,
                      CONSTRAINT c FOREIGN KEY (r) REFERENCES quiet.p (id))""", "CREATE VIEW DB.v AS SELECT 1");
            TableName child = source.name("c");
            TableName parent = source.name("P, q");
            TableName secret = new TableName("secret", "p");
            List<TableName> asked = new ArrayList<>(List.of(secret, parent));
            IntStream.range(0, 2000).forEach(i -> asked.add(source.name("gone" + i)));
            asked.add(child);
            assertThat(source.tables.foreignKeys(asked))
                    .containsExactly(
                            new ForeignKey(child, List.of("x", "y)"), parent, List.of("a", "b"), true, false),
                            new ForeignKey(child, List.of("s"), secret, List.of("id"), false, true));

            assertThat(source.tables.tables()).contains(child, parent).doesNotContain(secret);
            assertThat(Stream.of(parent, secret, new TableName("quiet", "p"), source.name("v"), source.name("gone"))
                            .filter(source.tables::canFollow))
                    .containsExactly(parent);
            assertThatThrownBy(() -> source.tables.layout(secret))
                    .isExactlyInstanceOf(MillraceException.class)
                    .hasMessageContaining("GRANT SELECT ON `secret`.`p`");
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void turnsWriteBesideASnapshotWithoutDisturbingIt(DatabaseServer server) {
        try (Source source = new Source(server)) {
            source.sql(
                    "CREATE TABLE DB.t (id INT PRIMARY KEY)",
                    "SET sql_log_bin = 0",
                    "INSERT INTO DB.t " + numbers(4),
                    "CREATE TABLE DB.other (id INT PRIMARY KEY)");
            TableRows first = source.scan("t", START, 1);
            byte[] body = first.bodies().get(0);
            source.run.snapshots().request(List.of(source.name("t")));
            AtomicInteger turns = new AtomicInteger();
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> {
                        AtomicInteger calls = new AtomicInteger();
                        source.run
                                .turns()
                                .after(first.after(), writer -> {
                                    if (calls.incrementAndGet() < 2) {
                                        return false;
                                    }
                                    TableRef table = writer.newTable(requireNonNull(first.layout()));
                                    TransactionBuffer rows = writer.newBuffer(folder);
                                    rows.addRows(table, RowsKind.DELETE, 1, body, 0, body.length);
                                    writer.snapshot(rows, 0, 0, writer.snapshotMark());
                                    return true;
                                })
                                .get(10, TimeUnit.SECONDS);
                        turns.incrementAndGet();
                        return source.run.snapshots().status().isEmpty();
                    });
            List<Long> ids =
                    source.logged("t").stream().map(row -> row.getLong(0)).toList();
            assertThat(ids).hasSize(10_000 + turns.get());
            assertThat(Set.copyOf(ids)).hasSize(10_000);
        }
    }

    @Test
    void aTurnWaitsForItsPositionAndFailsWithoutHarm() {
        CompletableFuture<Void> never;
        try (Source source = new Source(MARIADB)) {
            BinlogPosition end = BinlogPosition.of(source.tables.end());
            SourcePosition later = new BinlogPosition(end.serverId(), end.file(), end.offset() + 1, GtidSet.EMPTY);
            CompletableFuture<Void> waiting = source.run.turns().after(later, writer -> true);
            AtomicInteger withdrawn = new AtomicInteger();
            source.run
                    .turns()
                    .after(later, writer -> withdrawn.incrementAndGet() > 0)
                    .cancel(false);
            assertThatThrownBy(source.run.turns().after(end, writer -> 1 / withdrawn.get() > 0)::join)
                    .hasCauseInstanceOf(ArithmeticException.class);
            SourcePosition elsewhere = new BinlogPosition(end.serverId() + 1, end.file(), 4, GtidSet.EMPTY);
            assertThatThrownBy(source.run.turns().after(elsewhere, writer -> true)::join)
                    .hasCauseInstanceOf(UnavailableException.class);
            assertThat(waiting).isNotDone();

            source.sql("FLUSH BINARY LOGS");
            assertThat(waiting).succeedsWithin(Duration.ofSeconds(10));
            assertThat(source.catchUp().includes(source.tables.end())).isTrue();
            assertThat(withdrawn).hasValue(0);
            never = source.run.turns().after(end, writer -> false);
        }
        assertThatThrownBy(never::join).hasCauseInstanceOf(UnavailableException.class);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("servers")
    void aParentThatCannotBeReadMakesEventsAndStopsNothing(DatabaseServer server) {
        try (Source source = new Source(server)) {
            source.sql(
                    "SET sql_log_bin = 0",
                    "CREATE TABLE DB.parent (id INT PRIMARY KEY)",
                    "SET GLOBAL binlog_row_metadata = 'MINIMAL'");
            source.sql("SET binlog_format = 'STATEMENT'", "INSERT INTO DB.parent VALUES (1)");
            // The server can no longer tell how the table was when it logged the row.
            CompletableFuture<Void> altered = source.run.turns().after(source.tables.end(), writer -> {
                source.sql("DELETE FROM DB.parent", "ALTER TABLE DB.parent ADD v INT");
                return true;
            });
            assertThat(altered).succeedsWithin(Duration.ofSeconds(30));
            source.sql("SET GLOBAL binlog_row_metadata = 'FULL'");
            assertThat(source.events("parent"))
                    .filteredOn(event -> event.kind() == TableEvent.Kind.REPLACED)
                    .extracting(TableEvent::cause)
                    .contains("a write in statement format", "rows that cannot be read");
        }
    }

    /** A query for the numbers that have up to that many digits. */
    private static String numbers(int digits) {
        String ten =
                IntStream.range(0, 10).mapToObj(i -> "SELECT " + i + " AS d").collect(Collectors.joining(" UNION "));
        return IntStream.range(0, digits)
                        .mapToObj(i -> "t%d.d * %d".formatted(i, (int) Math.pow(10, i)))
                        .collect(Collectors.joining(" + ", "SELECT ", " AS n FROM "))
                + IntStream.range(0, digits)
                        .mapToObj(i -> "(" + ten + ") t" + i)
                        .collect(Collectors.joining(", "));
    }

    /** How many rows the server has stepped through. */
    private static long scanned(DatabaseServer server) {
        return server.query("SHOW GLOBAL STATUS LIKE 'Handler_read%next'").stream()
                .mapToLong(row -> Long.parseLong(requireNonNull(row.get(1))))
                .sum();
    }

    private static List<RowImage> images(TableRows rows) {
        RowLayout layout = requireNonNull(rows.layout());
        return rows.bodies().stream().map(body -> image(layout, body)).toList();
    }

    private static RowImage image(RowLayout layout, byte[] body) {
        RowChange row = new RowChange();
        row.wrap(layout, RowsKind.SNAPSHOT, body, 0, layout.bitmapsLength(RowsKind.SNAPSHOT), body.length);
        return row.row();
    }

    private static List<Long> ids(TableRows rows) {
        return images(rows).stream().map(row -> row.getLong(0)).toList();
    }

    private static List<String> json(List<RowImage> rows) {
        return rows.stream()
                .map(row -> {
                    ByteWriter json = new ByteWriter(0);
                    row.writeJson(json, null);
                    return new String(json.toArray(), UTF_8);
                })
                .toList();
    }

    /** A source that journals a database of its own. */
    private final class Source implements AutoCloseable, SnapshotTargets {
        final String db = "d" + DATABASES.incrementAndGet();
        final SourceRun run;
        final TableAccess tables;
        private final DatabaseServer server;
        private final Journal journal;
        private final CompletableFuture<Void> failure = new CompletableFuture<>();

        Source(DatabaseServer server) {
            this(server, server.endpoint());
        }

        Source(DatabaseServer server, Endpoint account) {
            this.server = server;
            journal = Journal.open("s", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
            run = new MysqlSource(new SourceSettings(
                            "s",
                            List.of(account),
                            new Start.Latest(),
                            0,
                            Set.of(),
                            null,
                            SnapshotSettings.DEFAULT,
                            null,
                            ZONE))
                    .open(new SourceContext(
                            journal,
                            table -> table.db().equals(db) || table.db().equals("quiet"),
                            table -> table.db().equals(db) && !table.table().equals("parent"),
                            CompletableFuture.completedFuture(Optional.empty()),
                            this,
                            folder.resolve("queue"),
                            null,
                            failure::completeExceptionally));
            tables = run.newTableAccess();
            assertThatThrownBy(tables::end).isInstanceOf(UnavailableException.class);
            run.snapshots().begin(List.of());
            run.start();
            assertThat(run.streaming()).succeedsWithin(Duration.ofSeconds(30));
            sql("CREATE DATABASE DB");
        }

        void sql(String... statements) {
            server.execute(
                    Stream.of(statements).map(sql -> sql.replace("DB", db)).toArray(String[]::new));
        }

        TableName name(String table) {
            return new TableName(db, table);
        }

        /** Gives the journal's position, once that is the server's. */
        SourcePosition catchUp() {
            CompletableFuture<SourcePosition> position = new CompletableFuture<>();
            assertThat(run.turns().after(tables.end(), writer -> position.complete(writer.position())))
                    .succeedsWithin(Duration.ofSeconds(30));
            return position.join();
        }

        List<RowImage> logged(String table) {
            catchUp();
            List<RowImage> rows = new ArrayList<>();
            try (HistoryScan scan = journal.scan(null, (source, of, name) -> name.equals(table))) {
                scan.advance(journal.end(), () -> false, change -> {
                    if (change.hasRows()) {
                        ByteWriter body = new ByteWriter(0);
                        change.rows().copyBodyTo(body);
                        rows.add(image(change.rows().layout(), body.toArray()));
                    }
                });
            }
            return rows;
        }

        List<TableEvent> events(String table) {
            catchUp();
            List<TableEvent> events = new ArrayList<>();
            ChangeCursor.Filter filter = new ChangeCursor.Filter() {
                @Override
                public boolean wants(String source, String of, String name) {
                    return false;
                }

                @Override
                public void tableEvent(TableEvent event) {
                    events.add(event);
                }
            };
            try (HistoryScan scan = journal.scan(null, filter)) {
                scan.advance(journal.end(), () -> false, change -> {});
            }
            return events.stream().filter(event -> event.table().equals(table)).toList();
        }

        TableRows read(String table, List<String> names, List<RowImage> images, int... columns) {
            List<TableAccess.Key> keys = images.stream()
                    .map(image -> new TableAccess.Key(image, columns))
                    .toList();
            return tables.read(name(table), names, keys, catchUp());
        }

        TableRows scan(String table, byte[] from, int limit) {
            return tables.scan(name(table), List.of(), null, from, limit, catchUp());
        }

        List<RowImage> scanAll(String table, int limit) {
            return scanAll(table, List.of(), null, limit);
        }

        List<RowImage> scanAll(String table, List<String> columns, TableAccess.@Nullable Key key, int limit) {
            List<RowImage> rows = new ArrayList<>();
            for (byte[] from = START; from != null; ) {
                TableRows page = tables.scan(name(table), columns, key, from, limit, catchUp());
                assertThat(page.conclusive()).isTrue();
                assertThat(page.doubtful().isEmpty()).isTrue();
                rows.addAll(images(page));
                from = page.next();
            }
            return rows;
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
            tables.close();
            run.stop();
            run.snapshots().close();
            assertThat(run.join(Duration.ofSeconds(30))).isTrue();
            journal.close();
            assertThat(failure).isNotDone();
        }
    }
}
