package io.millrace.tools.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.tools.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CasesTest {
    private static final String ORDERS =
            "CREATE TABLE shop.orders (id INT PRIMARY KEY, status VARCHAR(9), amount DECIMAL(9,2));";
    private static final String ROWS =
            "rules: [{ name: all, table: shop.orders, sink: cache, key: 'o:${row.id}', payload: row }]";
    private static final String INSERT =
            "{ table: shop.orders, op: insert, after: { id: 7, status: PAID, amount: 12.5 } }";
    private static final String PAYMENTS = ORDERS + "CREATE TABLE pay.payments (id INT PRIMARY KEY, order_id INT);";
    private static final String PAID = """
            reconcile:
              - name: paid
                left: { source: shop, table: shop.orders, key: "${row.id}" }
                right: { source: pay, table: pay.payments, key: "${row.order_id}" }
                within: 60s
                alerts: [{ sink: cache, key: alerts, as: list }]
            """;

    @TempDir
    Path folder;

    private Suite load(String rules, String file) throws IOException {
        Path config = Files.writeString(folder.resolve("m.yaml"), """
                name: orders
                sources:
                  shop: { type: mysql, host: "${env:NO_HOST}", port: "${env:NO_PORT}", user: u, password: "${env:NO_PASSWORD}" }
                  pay: { type: mysql, hosts: ["${env:NO_HOST}:${env:NO_PORT}"], user: "${env:NO_USER}", timeZone: Asia/Shanghai }
                sinks:
                  cache: { type: redis, uri: "${env:NO_REDIS}" }
                  chat: { type: webhook, uri: "https://chat.example/${env:NO_TOKEN}", headers: { X-Key: "${env:NO_KEY}" } }
                """ + rules);
        return Suite.load(config, List.of(Files.writeString(folder.resolve("t.yaml"), file)));
    }

    /** The report of one case, whose changes are on line 5 if the schema is one line. */
    private String run(String rules, String schema, String changes, String writes) throws IOException {
        Suite suite = load(
                rules,
                "schema: |\n%scases:\n  - name: one\n    changes: [%s]\n    writes: [%s]\n"
                        .formatted(schema.indent(2), changes, writes));
        return String.join("\n", suite.cases().get(0).run(suite.config())).replace(folder + "/", "");
    }

    private String runValue(String type, String typed, String writes) throws IOException {
        return run(
                ROWS,
                "CREATE TABLE shop.orders (id INT, v " + type + ");",
                "{ table: shop.orders, after: { id: 1, v: " + typed + " } }",
                writes);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            TINYINT                   | true                           | 1
            INT                       | 010                            | 10
            MEDIUMINT                 | -8_388_608                     | -8388608
            BIGINT UNSIGNED           | 18446744073709551615           | 18446744073709551615
            BIT(10)                   | b'101'                         | 5
            YEAR                      | 2026                           | 2026
            DECIMAL(30,2)             | 1234567890123456789012345678.1 | "1234567890123456789012345678.10"
            DECIMAL(2,2)              | "-.5"                          | "-0.50"
            FLOAT                     | 0.1                            | 0.1
            DOUBLE                    | 2e23                           | 2.0E23
            DATE                      | 2026-1-5                       | "2026-01-05"
            DATE                      | 0000-00-00                     | "0000-00-00"
            TIME(3)                   | -838:59:59                     | "-838:59:59.000"
            TIME                      | 9:30                           | "09:30:00"
            DATETIME(3)               | 2026-12-25 11:30:00.12         | "2026-12-25T11:30:00.120"
            DATETIME                  | 2026-12-25                     | "2026-12-25T00:00:00"
            TIMESTAMP(6)              | 2026-12-25T19:30:00.5+08:00    | "2026-12-25T11:30:00.500000Z"
            CHAR(2)                   | NO                             | "NO"
            VARCHAR(4)                | 1.10                           | "1.10"
            VARCHAR(4)                | "null"                         | "null"
            VARCHAR(4)                | ~                              | null
            VARCHAR(4) CHARSET latin1 | éééé                           | "éééé"
            VARCHAR(9)                | "${env:X}"                     | "${env:X}"
            LONGTEXT                  | { a: [1] }                     | "{\\"a\\":[1]}"
            ENUM('NEW','on?')         | 'ON?'                          | "on?"
            ENUM('2','1')             | 1                              | "1"
            SET('red','blue')         | [blue, red]                    | "red,blue"
            BINARY(4)                 | 0xc0ffee                       | "wP/uAA=="
            BLOB                      | "0x12"                         | "0x12"
            JSON                      | { qty: 1.50, id: 010, b: [~] } | {"b":[null],"id":"010","qty":1.5}
            JSON                      | '{"b": 1, "a": "x y"}'         | {"a":"x y","b":1}
            VECTOR(2)                 | [0.5, -1]                      | [0.5,-1.0]
            INET6                     | "2001:DB8:0:0:0:0:0:1"         | "2001:db8::1"
            INET6                     | "::ffff:192.0.2.1"             | "::ffff:192.0.2.1"
            UUID                      | 123E4567E89B12D3A456426614174000 | "123e4567-e89b-12d3-a456-426614174000"
            """)
    void readsAValueAsItsColumnHoldsIt(String type, String typed, String json) throws IOException {
        assertThat(runValue(type, typed, "")).endsWith("\"payload\":{\"id\":1,\"v\":" + json + "}}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            TINYINT                   | 128                    | from -128 to 127
            INT UNSIGNED              | -1                     | from 0 to 4294967295
            INT                       | 1.5                    | whole number
            INT                       | NO                     | whole number
            INT                       | [1]                    | Write one value
            DECIMAL(4,2)              | 1.005                  | 2 after it
            DECIMAL(4,2)              | 100                    | 2 digits before
            DECIMAL(9,2)              | "1,50"                 | Write a number
            FLOAT                     | 1e39                   | a FLOAT can hold
            YEAR                      | 26                     | from 1901
            DATE                      | 2026-02-30             | a date that exists
            DATE                      | 01/02/2026             | a date that exists
            DATETIME                  | 2026-12-25 11:30:00.5  | at most 0 digits
            TIMESTAMP                 | 1969-01-01             | from 1970
            VARCHAR(2)                | abc                    | at most 2 characters
            VARCHAR(2) CHARSET latin1 | 中                     | characters of latin1
            ENUM('NEW','PAID')        | PAYD                   | Did you mean 'PAID'?
            VARBINARY(2)              | hello                  | base64
            VARBINARY(2)              | 0xc0ffee               | at most 2 bytes
            JSON                      | '{"a": }'              | valid JSON
            INET4                     | example.invalid        | Write an address
            """)
    void refusesAValueThatDoesNotFit(String type, String typed, String remedy) {
        assertThatThrownBy(() -> runValue(type, typed, ""))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("t.yaml:5: ", "does not fit shop.orders.v", remedy);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            { table: shop.order, after: {} }                      |                  | 5: The schema has no table 'shop.order'. Did you mean 'shop.orders'?
            { table: shop.orders, after: { statsu: A } }          |                  | 5: shop.orders has no column 'statsu'. Did you mean 'status'?
            { table: shop.orders, afer: {} }                      |                  | 5: Unknown key 'afer' in this change. Did you mean 'after'?
            { table: shop.orders, op: update, after: {} }         |                  | 5: The op update takes the rows before and after.
            { table: shop.orders, op: upsert, after: {} }         |                  | 5: op 'upsert' is not valid.
            { table: shop.orders, source: shp, after: {} }        |                  | 5: There is no source 'shp'. Did you mean 'shop'?
            { table: shop.orders, after: { status: a,amount } }   |                  | 5: 'amount' has no value.
            { after: {} }                                         |                  | 5: 'table' is missing
            { advance: 61 }                                       |                  | 5: advance '61' is not valid.
            { advance: 1s, table: shop.orders }                   |                  | 5: Unknown key 'table'
            { lookup: shop, rows: [] }                            |                  | 5: The configuration has no lookup query
            ``                                                    |                  | 5: 'changes' is empty
            { advance: 1s }                                       | { kye: a }       | 6: Unknown key 'kye' in this write. Did you mean 'key'?
            { advance: 1s }                                       | { key: }         | 6: 'key' has no value.
            { advance: 1s }                                       | a                | 6: Expected keys for this write.
            """)
    void namesTheLineCauseAndRemedyOfAMistake(String changes, String writes, String message) {
        assertThatThrownBy(() -> run(ROWS, ORDERS, changes, writes == null ? "" : writes))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("t.yaml:" + message);
    }

    @Test
    void refusesAFileThatWouldTestNothingOrWhoseSchemaTheRulesDoNotFit() {
        assertThatThrownBy(() -> load(ROWS, "# nothing\n")).hasMessageContaining("t.yaml:1: The file has no keys.");
        assertThatThrownBy(() -> load(ROWS, "schema: ''\ncases: []"))
                .hasMessageContaining("t.yaml:2: 'cases' is empty");
        assertThatThrownBy(() -> load(ROWS, "schema: ''\ncases: [{ changes: [{ advance: 1s }] }]"))
                .hasMessageContaining("'writes' is missing");
        assertThatThrownBy(() -> run(ROWS, ORDERS + "\nCREATE TABLE shop.b (n INTT);", INSERT, ""))
                .hasMessageContaining("t.yaml:3: The table shop.b cannot be read");
        assertThatThrownBy(() -> run(ROWS.replace("row.id", "row.idd"), ORDERS, INSERT, ""))
                .hasMessageContainingAll("m.yaml:8: ", "idd");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            { key: "o:7", action: set, ttlMs: null, payload: { amount: 12.5, id: 7 } } |
            { payload: '{"id": 7, "status": "PAID", "amount": "12.50"}' }              |
            { key: "o:8" }                       | 6: write 1: key: expected "o:8", got "o:7"
            { payload: { amount: "12.5" } }      | 6: write 1: payload.amount: expected "12.5", got "12.50"
            { payload: { id: "7" } }             | 6: write 1: payload.id: expected "7", got 7
            { payload: { statsu: null } }        | 6: write 1: payload.statsu: expected null, but there is no such field
            { payload: { status: { a: 1 } } }    | 6: write 1: payload.status: expected {"a":1}, got "PAID"
            { payload: null }                    | 6: write 1: payload: expected null, got {
            { ttlMs: 5 }                         | 6: write 1: ttlMs: expected 5, but there is no such field
            {}, { key: b }                       | 6: write 2 is missing: expected {"key":"b"}
            ``                                   | 6: expected 0 writes, got 1
            """)
    void comparesWritesOnTheFieldsGiven(String writes, String difference) throws IOException {
        String report = run(ROWS, ORDERS, INSERT, writes);

        if (difference == null) {
            assertThat(report).isEmpty();
        } else {
            assertThat(report).startsWith("t.yaml:" + difference).contains("The case made 1 write:");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Table: orders\nCreate Table: CREATE TABLE `orders` (\n `id` int NOT NULL,\n PRIMARY KEY (`id`)\n) ENGINE=InnoDB\nCREATE TABLE `b` (`n` int)",
                "Table\tCreate Table\norders\tCREATE TABLE `orders` (\\n  `id` int(11) NOT NULL COMMENT 'a;b'\\n) ENGINE=InnoDB",
                "USE shop; CREATE TABLE t (n INT); ALTER TABLE t CHANGE n id INT; CREATE TABLE orders LIKE t;",
                """
        /*M!999999\\- enable the sandbox mode */
        -- Host: localhost    Database: shop
        /*!40101 SET NAMES utf8mb4 */;
        DROP TABLE IF EXISTS `orders`;
        CREATE TABLE `orders` (`id` int NOT NULL) DEFAULT CHARSET=latin1 /*!50100 PARTITION BY HASH (`id`) */;
        /*!40000 ALTER TABLE `orders` DISABLE KEYS */;
        INSERT INTO `orders` VALUES ('it\\'s; DROP TABLE orders;');
        DELIMITER ;;
        CREATE PROCEDURE p() BEGIN SELECT 1; DROP TABLE orders; END ;;
        DELIMITER ;
        """
            })
    void readsASchemaAsServersAndDumpsPrintIt(String schema) throws IOException {
        assertThat(run(ROWS, schema, "{ table: shop.orders, after: { id: 7 } }", "{ payload: '{\"id\":7}' }"))
                .isEmpty();
    }

    @Test
    void takesLinesOfTailAsTheyAreAndThoseOfOnePositionAsOneTransaction() throws IOException {
        String line =
                "{\"op\":\"insert\",\"source\":\"%s\",\"db\":\"shop\",\"table\":\"orders\",\"primaryKey\":[\"id\"],\"before\":null,"
                        + "\"after\":{\"id\":%d,\"status\":\"a\u2028 \u007f\",\"amount\":\"12.50\"},\"version\":179819820000000%2$d,"
                        + "\"committedAt\":\"2026-12-25T11:30:00.000000Z\",\"position\":\"binlog.000042:1234\",\"gtid\":\"0-1-77\"}";
        Suite suite = load(
                "rules: [{ name: all, table: shop.orders, when: txn.rows == 2, sink: cache, key: k }]",
                """
                schema: %s
                cases:
                  - changes:
                      - {"op":"ddl","source":"binlog","db":"shop","statement":"DROP VIEW v","version":1,"gtid":null}
                      - %s
                      - %s
                    writes: []
                """.formatted(ORDERS, line.formatted("binlog", 1), line.formatted("binlog", 2)));

        assertThat(suite.cases().get(0).run(suite.config()))
                .anyMatch(each -> each.endsWith("\"payload\":" + line.formatted("shop", 1) + "}"))
                .anyMatch(each -> each.endsWith("\"payload\":" + line.formatted("shop", 2) + "}"));
    }

    @Test
    void closesAWindowOnlyAfterItsDeadlineAndStartsEachCaseFromNothing() throws IOException {
        Suite suite = load(PAID, """
                schema: %s
                cases:
                  - { changes: [&order %s, { advance: 60s }], writes: [] }
                  - { changes: [&payment { table: payments, after: { id: 1, order_id: 7 } }, { advance: 1h }], writes: [] }
                  - { changes: [*order, { advance: 60s }, *payment, { advance: 1h }], writes: [] }
                  - changes: [*order, { advance: 60001ms }, *payment]
                    writes:
                      - { rule: paid, source: "alerts:paid", payload: { kind: missing, deadline: 2026-01-01T00:01:00.000000Z } }
                      - { payload: { kind: resolved } }
                  - changes: [{ <<: *order, committedAt: 2020-01-01 10:00:00 }, { <<: *payment, committedAt: 2020-01-01T10:02:00Z }]
                    writes: [{ payload: { kind: missing } }, { payload: { kind: resolved } }]
                """.formatted(PAYMENTS, INSERT));

        assertThat(suite.cases())
                .hasSize(5)
                .allSatisfy(each -> assertThat(each.run(suite.config())).isEmpty());
        assertThat(folder.resolve("data")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({
        "'', '', '', true",
        "COLLATE utf8mb4_bin, '', '', false",
        "BINARY, '', '', false",
        "'', COLLATE=utf8mb4_bin, '', false",
        "'', '', COLLATE utf8mb4_0900_as_cs, false",
        "CHARSET latin1, COLLATE=utf8mb4_bin, '', true"
    })
    void meetsKeysAsTheSchemasCollationsDo(String ofColumn, String ofTable, String ofDatabase, boolean meet)
            throws IOException {
        String schema = "CREATE DATABASE shop %s; CREATE TABLE shop.orders (id VARCHAR(9) %s PRIMARY KEY) %s;"
                        .formatted(ofDatabase, ofColumn, ofTable)
                + "CREATE TABLE pay.payments LIKE shop.orders; ALTER TABLE pay.payments RENAME COLUMN id TO order_id;";
        String changes =
                "{ table: orders, after: { id: a7 } }, { table: payments, after: { order_id: A7 } }, { advance: 61s }";

        assertThat(run(PAID, schema, changes, meet ? "" : "{ payload: { kind: missing } }"))
                .isEmpty();
    }

    @Test
    void failsACaseThatDoesNotSayWhatConfirmGives() throws IOException {
        String rules =
                PAID + "    confirm: { source: pay, sql: 'SELECT 1 FROM pay.waivers WHERE id = ?', args: [left.id] }";

        assertThat(run(rules, PAYMENTS, INSERT + ", { advance: 61s }", ""))
                .contains("- { confirm: paid, args: [7], rows: [] }");
    }

    @Test
    void asksWhichSourceWhereTwoHaveTheTableAndReadsTimesInItsZone() throws IOException {
        String rules = """
                rules:
                  - { name: a, source: shop, table: shop.orders, sink: cache, key: "${env:NO_PREFIX}:${row.at}" }
                  - { name: b, source: pay, table: shop.orders, sink: cache, key: "${row.at}" }
                """;
        String schema = "CREATE TABLE shop.orders (id INT PRIMARY KEY, at TIMESTAMP);";
        String change = "{ table: shop.orders, after: { at: 2026-12-25 08:00:00 }%s }";

        assertThat(
                        run(
                                rules,
                                schema,
                                change.formatted(", source: pay") + "," + change.formatted(", source: shop"),
                                "{ rule: b, key: 2026-12-25T00:00:00Z }, { rule: a, key: '${env:NO_PREFIX}:2026-12-25T08:00:00Z' }"))
                .isEmpty();
        assertThatThrownBy(() -> run(rules, schema, change.formatted(""), ""))
                .hasMessageContaining("from the sources shop and pay");
        assertThatThrownBy(() -> run(ROWS.replace("shop.orders", "'${env:NO_DB}.orders'"), ORDERS, INSERT, ""))
                .hasMessageContaining("needs the environment variable NO_DB");
    }

    @Test
    void failsACaseOnWhoseRowARuleFails() throws IOException {
        assertThat(run(ROWS.replace("row.id", "1 / (row.id - 7)"), ORDERS, INSERT, ""))
                .startsWith("t.yaml:5: Rule all failed: ");
    }

    @Test
    void removesAMirrorsKeysOnTruncate() throws IOException {
        assertThat(run(
                        ROWS.replace("payload: row", "mirror: true"),
                        ORDERS,
                        INSERT + ", { table: shop.orders, op: truncate }",
                        "{ key: 'o:7', action: set }, { key: 'o:7', action: delete }"))
                .isEmpty();
    }

    @Test
    void takesWhatQueriesGiveFromTheCaseAndFailsWithoutIt() throws IOException {
        String rules = """
                rules:
                  - name: doc
                    table: shop.orders
                    sink: cache
                    key: "o:${row.id}"
                    mirror: true
                    lookups:
                      items: { sql: "SELECT sku FROM shop.items WHERE order_id = ? AND s = ?", args: [row.id, row.status], many: true }
                    refreshOn: [{ table: shop.items, sql: "SELECT order_id FROM shop.items WHERE id = ?", args: [row.id] }]
                """;
        String schema = ORDERS + "CREATE TABLE shop.items (id INT PRIMARY KEY);";
        String item = "{ refreshOn: doc, rows: [{ id: 7 }] }, { table: shop.items, after: { id: 1 } }";

        assertThat(run(
                        rules,
                        schema,
                        "{ lookup: items, rows: [] }, { lookup: items, args: [8, PAID], rows: [{ sku: no }] }, "
                                + INSERT + ", { lookup: items, args: [7, PAID], rows: [{ sku: A 1 }] }, " + item,
                        "{ payload: { items: [] } }, { key: 'o:7', payload: { status: PAID, items: [{ sku: A 1 }] } }"))
                .isEmpty();
        assertThat(run(rules, schema, INSERT, "")).contains("- { lookup: items, args: [7, \"PAID\"], rows: [] }");
        assertThat(run(rules, schema, item, ""))
                .contains("the row [7] of shop.orders, of which the case has said nothing");
    }

    @Test
    void stopsForABrokenFileOfRulesOnlyIfItIsAboutTheTestsTables() throws IOException {
        Path rules = Files.createDirectory(folder.resolve("rules"));
        Files.writeString(rules.resolve("ours.yaml"), ROWS);
        Files.writeString(rules.resolve("theirs.yaml"), "- { name: t, table: crm.leads, sink: nowhere, key: k }");
        assertThat(run("rulesDir: rules", ORDERS, INSERT, "{ rule: all }")).isEmpty();

        Files.writeString(rules.resolve("ours.yaml"), ROWS.replace("cache", "nowhere"));
        assertThatThrownBy(() -> run("rulesDir: rules", ORDERS, INSERT, ""))
                .hasMessageContaining("ours.yaml:1: ")
                .hasMessageNotContaining("theirs");
    }
}
