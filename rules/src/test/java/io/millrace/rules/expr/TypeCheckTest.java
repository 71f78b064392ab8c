package io.millrace.rules.expr;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypeCheckTest {
    /** A column, and values as a SELECT gives them. */
    private record Sample(Column column, List<String> values) {
        Sample(Column column, String... values) {
            this(column, List.of(values));
        }
    }

    private static final List<Sample> SAMPLES = List.of(
            new Sample(Column.of("id", ColumnType.INT), "1", "2", "7"),
            new Sample(Column.of("amount", ColumnType.DECIMAL, 9, 2), "1.00", "7.50"),
            new Sample(Column.of("ratio", ColumnType.DOUBLE), "1", "0.5"),
            new Sample(
                    Column.of("s", ColumnType.VARCHAR, 100, 0).withCharset(CharacterSet.UTF8MB4),
                    "7",
                    "PAID",
                    "2026-12-25",
                    "09:30:00"),
            new Sample(Column.of("bin", ColumnType.VARCHAR, 100, 0), "7", "PAID"),
            new Sample(
                    Column.of("st", ColumnType.ENUM, 1, 0).withLabels(List.of("NEW", "PAID", "7")), "0", "1", "2", "3"),
            new Sample(Column.of("tags", ColumnType.SET, 1, 0).withLabels(List.of("red", "blue")), "0", "1", "2", "3"),
            new Sample(Column.of("day", ColumnType.DATE), "2026-12-25"),
            new Sample(Column.of("at", ColumnType.TIMESTAMP), "2026-12-25 00:00:00"),
            new Sample(Column.of("t", ColumnType.TIME), "09:30:00"),
            new Sample(Column.of("doc", ColumnType.JSON, 4, 0), "7", "\"PAID\"", "true", "[7]", "{\"a\": 1}"));

    private static final TableSchema TABLE = new TableSchema(
            "shop", "orders", SAMPLES.stream().map(Sample::column).toList(), List.of(0), ZoneOffset.UTC);
    private static final RowLayout LAYOUT = new RowLayout(TABLE);

    private static final List<String> LEAVES = Stream.concat(
                    SAMPLES.stream().map(sample -> "row." + sample.column().name()),
                    Stream.of(
                            "1",
                            "7.5",
                            "true",
                            "'7'",
                            "'PAID'",
                            "'paid'",
                            "''",
                            "'red,blue'",
                            "'blue,red'",
                            "'e'",
                            "'2026-12-25'",
                            "'09:30:00'",
                            "seq.list(7)"))
            .toList();

    private record Verdict(List<String> failures, List<String> missing) {}

    private static Verdict check(String text, TypeCheck.Use use) {
        List<String> failures = new ArrayList<>();
        MissingNames missing = new MissingNames();
        Expression expression = Expression.parse(text);
        expression.checkColumns(LAYOUT, failures::add);
        TypeCheck.run(expression.tree(), use, TypeScope.ofChange("db", LAYOUT), failures::add, missing);
        return new Verdict(failures, missing.messages());
    }

    private static List<String> problems(String condition) {
        Verdict verdict = check(condition, TypeCheck.Use.CONDITION);
        return Stream.concat(verdict.failures().stream(), verdict.missing().stream())
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '"', textBlock = """
            row.id == '7' -> Cannot compare row.id (INT in shop.orders) with the text '7'. Write 7, without quotes.
            5 < before.s -> Write decimal(before.s) to compare numbers, or '5' to compare text.
            row.amount != row.s -> Write decimal(row.s) to compare numbers, or str(row.amount)
            row.bin == 1 -> row.bin (VARBINARY in shop.orders)
            row.id == true -> Write 1 for true
            row.st == 2 -> Compare it with a label, as in 'NEW'.
            row.day > row.id -> millis()
            row.day > 5 -> no such time
            include(seq.set('1', '2'), row.id) -> Write 1, without quotes.
            row.id > 0 && row.id -> A condition needs true or false, but gets row.id
            row.at + 60 > row.day -> + needs a number, but gets row.at (TIMESTAMP
            row.id =~ /7/ -> =~ needs text
            include(row.tags, 'red') -> string.split(row.tags, ',')
            row.st == 'PAYED' -> row.st (ENUM in shop.orders) is never 'PAYED'. Did you mean 'PAID'?
            'paid' != row.st -> since case matters. Did you mean 'PAID'?
            row.st == 'REFUNDED' -> Use one of: NEW, PAID, 7.
            lower(row.st) == 'PAID' -> Did you mean 'paid'?
            include(seq.list('NEW', 'PAYED', nil), row.st) -> is never 'PAYED'
            row.st =~ /PAY.*/ -> No label of row.st (ENUM in shop.orders) matches the pattern
            row.tags == 'blue,red' -> Write 'red,blue'.
            include(string.split(row.tags, ','), 'bleu') -> Did you mean 'blue'?
            string.contains(row.tags, 'green') -> No label of row.tags
            op == 'INSERT' -> Did you mean 'insert'?
            table == 'orders' && row.id == 'x' -> Cannot compare
            """)
    void refusesOnceWithTheRemedy(String condition, String message) {
        assertThat(problems(condition)).singleElement().asString().contains(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "row.id == nil || row.st == nil || row.st == '' || row.tags == '' || row.st > 'A'",
                "row.doc.a == '7' && row.doc.a == 7 && row.doc.flag && json(row.s)['a'] == 1",
                "row.bin == 'x' && row.day == row.s && row.id + 'x' == '7x' && row.day + row.t != ''",
                "(table == 'tags' && row.id == 'x') || (table == 'orders' && row.id == 7)",
                "db != 'shop' ? row.id == 'x' : true",
                "row.st =~ /PA.*/ && row.tags =~ /red,.*/",
                "source == 'db' || row.st == 'PAYED'",
                "(row.at == nil ? '2026-01-01' : row.at) > row.day && (row.id > 1 ? 1 : 'a') == 1",
            })
    void passesWhatCanWork(String condition) {
        assertThat(problems(condition)).isEmpty();
    }

    @Test
    void refusesAScoreOrAnArgumentThatCannotBeOne() {
        assertThat(check("row.at", TypeCheck.Use.SCORE).failures())
                .singleElement()
                .asString()
                .contains("millis()");
        assertThat(check("row.tags", TypeCheck.Use.SCORE).failures())
                .singleElement()
                .asString()
                .contains("no label of row.tags");
        assertThat(check("row.st", TypeCheck.Use.SCORE).failures()).isEmpty();
        assertThat(check("row.s", TypeCheck.Use.SCORE).failures()).isEmpty();
        assertThat(check("seq.list(row.id)", TypeCheck.Use.ARGUMENT).failures()).hasSize(1);
    }

    @Test
    void passesAComparisonOfTwoValuesJustIfSomeRowCanBeCompared() {
        List<ChangeView> rows = rows(new Random(1));
        for (String left : LEAVES) {
            for (String right : LEAVES) {
                for (String operator : List.of(" == ", " < ")) {
                    Expression expression = Expression.parse(left + operator + right);
                    boolean works = rows.stream().anyMatch(row -> !(outcome(expression, row) instanceof RuleException));
                    boolean refused = !check(left + operator + right, TypeCheck.Use.CONDITION)
                            .failures()
                            .isEmpty();
                    // No label here is a time, and JSON has values that nothing compares with.
                    if (refused || !(left + right).matches(".*(row.st|row.tags|row.doc).*")) {
                        assertThat(refused).as(left + operator + right).isEqualTo(!works);
                    }
                }
            }
        }
    }

    /** Each expression is one operation on others that have passed, so that a refusal is about that operation. */
    @Test
    void refusesOnlyWhatFailsOrIsConstantOnEveryRow() {
        Random random = new Random(19);
        List<ChangeView> rows = rows(random);
        List<String> forms = forms();
        List<String> passed = new ArrayList<>(LEAVES);
        int failing = 0;
        int constant = 0;
        for (int i = 0; i < 12_000; i++) {
            String form = forms.get(random.nextInt(forms.size()));
            List<String> operands = new ArrayList<>();
            form.chars().filter(c -> c == '#').forEach(c -> {
                List<String> from = random.nextInt(3) == 0 ? passed : LEAVES;
                operands.add(from.get(random.nextInt(from.size())));
            });
            String text = form.replace("%", "%%").replace("#", "%s").formatted(operands.toArray());
            Verdict verdict;
            try {
                verdict = check(text, TypeCheck.Use.TEMPLATE);
            } catch (RuleException wrongCountOfArguments) {
                continue;
            }
            if (verdict.failures().isEmpty() && verdict.missing().isEmpty()) {
                passed.addAll(text.length() < 80 ? List.of(text) : List.of());
                continue;
            }
            Expression expression = Expression.parse(text);
            List<Expression> inputs = operands.stream().map(Expression::parse).toList();
            Set<Object> values = new HashSet<>();
            rows.stream()
                    .filter(row -> inputs.stream().noneMatch(input -> hasNull(outcome(input, row))))
                    .map(row -> outcome(expression, row))
                    .filter(value -> !(value instanceof RuleException))
                    .forEach(values::add);
            failing += verdict.failures().size();
            constant += verdict.missing().size();
            if (form.startsWith("include")) {
                // One wrong member is refused, also if a right one can be found before it.
                values.remove(true);
            }
            assertThat(values)
                    .as("%s: %s", text, verdict)
                    .hasSizeLessThanOrEqualTo(verdict.failures().isEmpty() ? 1 : 0);
        }
        assertThat(failing).isGreaterThan(2000);
        assertThat(constant).isGreaterThan(10);
        assertThat(passed).hasSizeGreaterThan(2000);
    }

    private static List<String> forms() {
        List<String> forms = new ArrayList<>(List.of(
                "(!#)",
                "(# && true)",
                "(# ? # : #)",
                "(# =~ /7/)",
                "seq.get(#, 0)",
                "string.split(#, ',')",
                "string.replace_all(#, 'a', #)",
                "(row.st == #)",
                "(# != row.tags)"));
        Stream.of(Operator.values())
                .filter(operator -> operator != Operator.INDEX && operator != Operator.MATCH)
                .forEach(operator -> forms.add("(# " + operator.symbol() + " #)"));
        Functions.names().forEach(name -> forms.addAll(List.of(name + "(#)", name + "(#, #)")));
        return forms;
    }

    private static boolean hasNull(Object value) {
        return value instanceof Node.Literal;
    }

    /** Its value, the failure, or a literal for NULL. */
    private static Object outcome(Expression expression, ChangeView row) {
        try {
            Object value = expression.value(row);
            return value == null ? new Node.Literal(null) : value;
        } catch (RuleException e) {
            return e;
        }
    }

    private static List<ChangeView> rows(Random random) {
        RowEncoder encoder = new RowEncoder(TABLE);
        return IntStream.range(0, 20)
                .mapToObj(n -> {
                    ByteWriter body = new ByteWriter(64).put(encoder.bitmap());
                    int image = encoder.begin(body);
                    for (int i = 0; i < SAMPLES.size(); i++) {
                        List<String> values = SAMPLES.get(i).values();
                        byte[] value = values.get(n < 5 ? n % values.size() : random.nextInt(values.size()))
                                .getBytes(UTF_8);
                        encoder.put(i, value, 0, value.length, body);
                    }
                    // An alert is the simplest change that has a transaction.
                    ChangeView change =
                            AlertTable.changeOf(new Alert(1, "", "r", Alert.Kind.MISSING, "", null, null, 0));
                    change.wrapRow(
                            new RowLayout(encoder.layout().schema().withTimeZone(ZoneOffset.UTC)),
                            RowsKind.INSERT,
                            body.array(),
                            0,
                            image,
                            body.size());
                    return change;
                })
                .toList();
    }
}
