package io.millrace.tools.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaCheckTest {
    private static final Column ID = Column.of("id", ColumnType.INT);
    private static final Column SHOP = Column.of("shop", ColumnType.INT);
    private static final Column AMOUNT = Column.of("amount", ColumnType.DECIMAL, 9, 2);

    private static final List<TableSchema> TABLES = List.of(
            table("s", "orders", ID, SHOP, AMOUNT, text("code"), state("NEW", "PAID")),
            table("s", "orders_old", text("id"), SHOP, AMOUNT, text("code"), state("NEW", "VOID")),
            table("s", "pays", ID, Column.of("order_id", ColumnType.INT), AMOUNT, text("fee"), state("OK")),
            table(
                    "game",
                    "users",
                    ID,
                    text("email"),
                    text("password"),
                    Column.of("points", ColumnType.INT),
                    Column.of("banned", ColumnType.TINYINT)));

    private static final Map<String, List<List<String>>> UNIQUE = Map.of(
            "s.orders", List.of(List.of("id"), List.of("shop", "code")),
            "s.pays", List.of(List.of("id")),
            "game.users", List.of(List.of("id"), List.of("email")));

    @TempDir
    Path folder;

    private static TableSchema table(String db, String name, Column... columns) {
        return new TableSchema(db, name, List.of(columns), List.of(0));
    }

    private static Column text(String name) {
        return Column.of(name, ColumnType.VARCHAR, 100, 0).withCharset(CharacterSet.UTF8MB4);
    }

    private static Column state(String... labels) {
        return Column.of("st", ColumnType.ENUM, 1, 0).withLabels(List.of(labels));
    }

    /** The given text begins on line 7. */
    private Config config(String text, String lane, String body) throws IOException {
        return ConfigLoader.load(Files.writeString(folder.resolve("m.yaml"), """
                name: shop
                sources:
                  db: { type: mysql, host: db, user: millrace }
                sinks:
                  cache: { type: redis, uri: "redis://127.0.0.1:6379"%s }
                  chat: { type: webhook, uri: "http://127.0.0.1:9/", body: { text: "%s" } }
                %s
                """.formatted(lane, body, text)));
    }

    private Config config(String text) throws IOException {
        return config(text, "", "hello");
    }

    /** Rules with {@code ;} between them, which are on s.orders unless they say otherwise. */
    private static String rules(String settings) {
        String[] each = settings.split(";", -1);
        return IntStream.range(0, each.length)
                .mapToObj(i -> "  - { name: r%d, sink: cache, %s%s }\n"
                        .formatted(i, each[i].matches("\\s*table:.*") ? "" : "table: s.orders, ", each[i]))
                .collect(Collectors.joining("", "rules:\n", ""));
    }

    private List<String> findings(Config config) {
        return shown(SchemaCheck.run(config, TABLES, UNIQUE));
    }

    private List<String> shown(List<Finding> findings) {
        return findings.stream()
                .map(finding -> finding.toString().replace(folder + "/", ""))
                .toList();
    }

    /** In what is expected, {@code …} stands for any text, and {@code -} for no finding. */
    private static void assertFinds(List<String> findings, String expected) {
        if (expected.equals("-")) {
            assertThat(findings).isEmpty();
        } else {
            assertThat(findings)
                    .singleElement()
                    .asString()
                    .containsPattern(Stream.of(expected.split("…", -1))
                            .map(Pattern::quote)
                            .collect(Collectors.joining(".*")));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            key: k, when: "row.id == '7'" => m.yaml:8: error: Rule 'r0', when: Cannot compare row.id (INT in s.orders)
            key: "${lower(row.id)}" => error: Rule 'r0', key: lower needs text
            key: k, value: "${row.st == 'PAYED' ? 1 : 0}" => error: Rule 'r0', value: …Did you mean 'PAID'?
            key: k, as: zset, member: "${row.id}", score: "row.id > 1" => error: Rule 'r0', score: A score needs
            table: 's.orders*', key: k, when: "row.id == 7" => warning: …s.orders_old…does not suit 1 of its 2 tables
            table: 's.orders*', key: k, when: "row.st == 'PAID' || row.st == 'VOID'" => -
            table: [s.orders, s.orders_old], key: k, when: "row.st == 'PAID' || row.st == 'GONE'" => error: …never 'GONE'
            table: [s.orders, s.later], key: k, when: "row.st == 'GONE'" => warning: …Not all of the rule's tables
            table: 's.orders*', key: "${row.id * 2}", as: list, when: "table == 'orders'" => -
            table: s.later, key: k, when: "row.id == '7'" => -
            table: s.later, key: k, when: "op == 'udpate'" => error: …Did you mean 'update'?
            key: "${row.id}", when: "row.st == 'PAID'" => warning: Rule 'r0', when: Without mirror, the key stays
            key: k, as: set, member: "${row.id}", ttl: 1h, when: "row.st == 'PAID'" => warning: …the member stays
            key: "${row.id}", when: "row.st == 'PAID'", ttl: 1h => -
            key: "${row.id}", when: "row.st == 'PAID'", ops: [insert, update] => -
            key: "${row.id}", when: "row.st == 'PAID' && before.st != 'PAID'" => -
            key: "${row.id}", when: "row.id % 2 == 0" => -
            key: "${row.id}", when: "row.st == 'PAID'", as: invalidate => -
            key: k, as: set, member: "${row.shop}" => warning: Rule 'r0', member: (shop) is not unique in s.orders
            key: k, as: set, member: "${row.shop}", mirror: true, ttl: 1h => -
            key: "${row.code}", mirror: true => warning: Rule 'r0', key: (code) is not unique in s.orders
            key: "${row.SHOP}:${lower(row.code)}", mirror: true => -
            key: "${row.code}", mirror: true, when: "row.shop == 4" => -
            key: "${row.code}", mirror: true, value: "1" => -
            key: "${row.id}", mirror: true; table: s.pays, key: "${row.id}" => m.yaml:9: warning: Rule 'r1', key: The rule 'r0', at m.yaml:8
            key: k, as: list; key: k, as: stream => warning: …same key as a list
            key: "${row.id}", mirror: true, when: "row.shop == 1"; key: "${row.id}", mirror: true, when: "row.amount > 1" => overwrites
            key: "${row.id}", mirror: true, when: "row.shop == 1"; key: "${row.id}", mirror: true, when: "row.shop == 2" => -
            key: "${table}:${row.id}"; table: s.pays, key: "${table}:${row.id}" => -
            key: k, as: list; table: s.pays, key: k, as: list; key: k, as: invalidate => -
            """)
    void checksRules(String settings, String expected) throws IOException {
        assertFinds(findings(config(rules(settings))), expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            s.pays WHERE order_id = ? => row.id => [] => warning: Rule 'r0', lookups: x reads s.pays, which no refreshOn covers
            s.pays WHERE order_id = ? => row.id => [{ table: 's.p*', primaryKey: [row.order_id] }] => -
            s.pays, game.users WHERE order_id = ? => row.id => [{ table: s.pays, primaryKey: [row.order_id] }] => reads game.users
            s.a_view WHERE order_id = ? => row.id => [{ table: s.pays, primaryKey: [row.order_id] }] => -
            s.orders WHERE id = ? => row.id => [] => -
            s.orders WHERE shop = ? => row.shop => [] => warning: …reads s.orders
            s.pays WHERE id = ? => row.code * 2 => [{ table: s.pays, primaryKey: [row.id] }] => error: Rule 'r0', lookups: * needs
            s.pays WHERE id = ? => row.id => [{ table: s.pays, when: "row.st == 'PAID'", primaryKey: [row.id] }] => error: Rule 'r0', refreshOn: …in s.pays) is never
            """)
    void checksLookups(String from, String argument, String refreshOn, String expected) throws IOException {
        String rule =
                "key: '${row.id}', mirror: true, lookups: { x: { sql: 'SELECT 1 FROM %s', args: ['%s'] } }, refreshOn: %s";
        assertFinds(findings(config(rules(rule.formatted(from, argument, refreshOn)))), expected);
    }

    /** Its lines are 8 to 14, and that setting takes the place of the one of its name. */
    private static String reconciliation(String setting) {
        return Stream.of(
                        "left: { table: s.orders, key: '${row.id}', omit: [code] }",
                        "right: { table: s.pays, key: '${row.id}', columns: [amount, st] }",
                        "within: 1s",
                        "expect: left.amount == right.amount",
                        "confirm: { sql: 'SELECT ?', args: [left.id] }",
                        "alerts: [{ sink: chat }]")
                .map(line -> setting.startsWith(line.substring(0, line.indexOf(':') + 1)) ? setting : line)
                .collect(Collectors.joining("\n    ", "  - name: paid\n    ", "\n"));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            within: 2s => -
            expect: left.amount == right.fee => m.yaml:12: error: Reconciliation 'paid', expect: Cannot compare left.amount (DECIMAL in s.orders) with right.fee (VARCHAR in s.pays)
            expect: sum(right.fee) == left.amount => error: …sum needs a number
            expect: sum(right.amount) == left.code => error: …Cannot compare a number with left.code
            expect: max(right.st) == 'KO' && count(right) < 3 => error: …Did you mean 'OK'?
            left: { table: s.orders, key: '${row.id}', cancelWhen: "row.st == 'VOID'" } => m.yaml:9: error: …left, cancelWhen: …never 'VOID'
            right: { table: s.pays, key: '${row.order_id}' } => m.yaml:10: warning: …right, key: (order_id) is not unique…sum(right.COLUMN)
            confirm: { sql: 'SELECT ?', args: [left.code - 1] } => m.yaml:13: error: Reconciliation 'paid', confirm: - needs a number
            alerts: [{ sink: cache, key: '${alert.left.amout}' }] => m.yaml:14: error: …alerts.key: alert.left.amout is always null…Did you mean amount?
            alerts: [{ sink: cache, key: '${alert.left.Amount}' }] => case matters here
            alerts: [{ sink: cache, key: k, value: '${alert.left.code}' }] => alerts.value: …left.omit hides it
            alerts: [{ sink: cache, key: "${alert.rightRows[0]['fee']}" }] => right.columns leaves it out
            alerts: [{ sink: cache, key: '${alert.rightRows.amount}' }] => alert.rightRows[0]['amount']
            alerts: [{ sink: chat, when: "alert.kind == 'mising'" }] => error: …alerts.when: …Did you mean 'missing'?
            alerts: [{ sink: chat, when: "alert.left.st == 'PAYED'" }] => Did you mean 'PAID'?
            alerts: [{ sink: chat, when: "alert.left.amount > 100" }] => write decimal(alert.left.amount)
            alerts: [{ sink: chat, when: "decimal(alert.left.amount) > 1 && alert.left.id > 1 && alert.rightCount > 1 && alert.right != nil" }] => -
            """)
    void checksReconciliations(String setting, String expected) throws IOException {
        assertFinds(findings(config("reconcile:\n" + reconciliation(setting))), expected);
    }

    @Test
    void onlyWarnsOfAnExpectThatSuitsSomeTablesAndNotOfAggregatesOverManyRows() throws IOException {
        String shards = reconciliation("expect: left.id == right.id").replace("s.orders", "'s.orders*'");
        assertFinds(findings(config("reconcile:\n" + shards)), "warning: …suits only some");
        String sums = reconciliation("right: { table: s.pays, key: '${row.order_id}' }")
                .replace("right.amount", "sum(right.amount)");
        assertFinds(findings(config("reconcile:\n" + sums)), "-");
    }

    @Test
    void refusesABodyUnlessItSuitsAnotherReconciliation() throws IOException {
        String one = "reconcile:\n" + reconciliation("");
        assertFinds(
                findings(config(one, "", "${alert.left.fee}")),
                "m.yaml:14: error: Reconciliation 'paid', the body of sink chat, at m.yaml:6: alert.left.fee");
        String other =
                reconciliation("left: { table: s.pays, key: '${row.id}' }").replace("paid", "other");
        assertFinds(findings(config(one + other, "", "${alert.left.fee}")), "m.yaml:14: warning: …suits another");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            row.shop == '1' => m.yaml:5: error: Lane 'bulk', when: Cannot compare row.shop
            row.st == 'GONE' => error: …never 'GONE'
            row.st == 'VOID' || row.id == '1' || txn.rows > 9 => -
            """)
    void checksLanes(String when, String expected) throws IOException {
        String lane = ", lanes: [{ name: bulk, when: \"" + when + "\" }]";
        assertFinds(findings(config(rules("table: 's.orders*', key: k"), lane, "hello")), expected);
    }

    @Test
    void keepsAnAlertsEntryThatRanBeforeAlsoUnderTheFirstFormat() throws IOException {
        Config config = config("reconcile:\n" + reconciliation("alerts: [{ sink: cache, key: '${alert.left.code}' }]"));
        assertFinds(shown(SchemaCheck.offline(config)), "error: …omit hides it");
        Files.createDirectories(config.dataDir());
        AcceptedRules.write(config);
        assertFinds(shown(SchemaCheck.offline(config)), "warning: …It ran before");
        Config edited =
                config("reconcile:\n" + reconciliation("alerts: [{ sink: cache, key: 'a${alert.left.code}' }]"));
        assertFinds(shown(SchemaCheck.offline(edited)), "error: …omit hides it");

        Path file = config.dataDir().resolve("accepted-rules");
        List<String> lines = Files.readAllLines(file);
        Files.write(file, List.of("millrace accepted rules 1", lines.get(1), lines.get(2)));
        assertFinds(shown(SchemaCheck.offline(edited)), "warning: …It ran before");
    }

    @Test
    void sumsUpManyWarningsOfOneKind() throws IOException {
        String tenants = IntStream.range(0, 50)
                .mapToObj(i -> "key: '%d:${row.id}', when: row.shop == %1$d".formatted(i))
                .collect(Collectors.joining(";"));
        assertThat(findings(config(rules(tenants))))
                .hasSize(11)
                .last()
                .isEqualTo("m.yaml:18: warning: From here on, this file has 40 more cases of a when but no mirror.");
    }

    @Test
    void findsNothingInTheManualsRecipes() throws IOException {
        Path root = Path.of("").toAbsolutePath();
        Path recipes = (Files.isDirectory(root.resolve("docs")) ? root : root.resolve("..")).resolve("docs/recipes.md");
        String rules = Pattern.compile("(?s)```yaml\n( {2}- name:.*?)```")
                .matcher(Files.readString(recipes))
                .results()
                .map(block -> block.group(1))
                .filter(block -> block.contains("table: game.users"))
                .collect(Collectors.joining());
        Config config = config("rules:\n" + rules);
        assertThat(config.rules()).hasSizeGreaterThan(4);
        assertThat(findings(config)).isEmpty();
    }
}
