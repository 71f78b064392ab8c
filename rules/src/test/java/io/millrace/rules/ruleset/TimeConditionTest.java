package io.millrace.rules.ruleset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.SchemaCodec;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Condition;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.LaneCondition;
import io.millrace.rules.expr.PairCondition;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.predicate.Candidates;
import io.millrace.rules.predicate.Conditions;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeConditionTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
    private static final List<Column> COLUMNS = List.of(
            Column.of("dt", ColumnType.DATETIME),
            Column.of("dt3", ColumnType.DATETIME, 0, 3),
            Column.of("ts", ColumnType.TIMESTAMP),
            Column.of("ts6", ColumnType.TIMESTAMP, 0, 6),
            Column.of("day", ColumnType.DATE),
            Column.of("t", ColumnType.TIME),
            Column.of("t1", ColumnType.TIME, 0, 1),
            Column.of("zero", ColumnType.DATETIME),
            Column.of("zeroTs", ColumnType.TIMESTAMP),
            Column.of("partial", ColumnType.DATE),
            Column.of("none", ColumnType.DATETIME),
            Column.of("s", ColumnType.VARCHAR, 100, 0).withCharset(CharacterSet.UTF8MB4),
            Column.of("word", ColumnType.BLOB, 4, 0)
                    .withCharset(CharacterSet.UTF8MB4)
                    .with(Column.Flag.UNTYPED),
            Column.of("loose", ColumnType.JSON, 4, 0)
                    .with(Column.Flag.JSON_TEXT)
                    .with(Column.Flag.UNTYPED));

    /** As a SELECT in UTC prints them. */
    private static final Map<String, String> ROW = Map.ofEntries(
            Map.entry("dt", "2026-12-25 09:30:00"),
            Map.entry("dt3", "2026-12-25 09:30:00.000"),
            Map.entry("ts", "2026-12-25 08:30:00"),
            Map.entry("ts6", "2026-07-01 10:00:00.000001"),
            Map.entry("day", "2026-12-25"),
            Map.entry("t", "100:00:00"),
            Map.entry("t1", "-00:00:01.5"),
            Map.entry("zero", "0000-00-00 00:00:00"),
            Map.entry("zeroTs", "0000-00-00 00:00:00"),
            Map.entry("partial", "2026-12-00"),
            Map.entry("s", "2026-12-25 9:30"),
            Map.entry("word", "2026-12-25 09:30:00"),
            Map.entry("loose", "\"2026-12-25 09:30:00\""));

    private static ChangeView insert(ZoneId stored, String... otherValues) {
        Map<String, String> row = new HashMap<>(ROW);
        for (int i = 0; i < otherValues.length; i += 2) {
            row.put(otherValues[i], otherValues[i + 1]);
        }
        TableSchema schema = new TableSchema("shop", "orders", COLUMNS, List.of(), stored);
        RowEncoder encoder = new RowEncoder(schema);
        ByteWriter body = new ByteWriter(64).put(encoder.bitmap());
        int image = encoder.begin(body);
        for (int i = 0; i < COLUMNS.size(); i++) {
            String value = row.get(COLUMNS.get(i).name());
            if (value == null) {
                RowEncoder.putNull(image, i, body);
            } else {
                encoder.put(i, value.getBytes(UTF_8), 0, value.length(), body);
            }
        }
        ByteWriter kept = new ByteWriter(64);
        SchemaCodec.write(schema, kept);
        RowLayout layout = new RowLayout(SchemaCodec.read(new ByteReader().wrap(kept.toArray())));
        ChangeView change = Orders.truncate();
        change.wrapRow(layout, RowsKind.INSERT, body.array(), 0, image, body.size());
        return change;
    }

    private static List<String> outcome(String when, ChangeView change, SourceZones zones) {
        RuleSet rules = RuleSet.compile(List.of(Specs.rule("r", when, "k")), Map.of(), zones, problem -> {
            throw new AssertionError(problem);
        });
        return Specs.outcome(rules, change);
    }

    private static void assertHolds(String when, ChangeView change) {
        assertThat(outcome(when, change, SourceZones.STORED)).as(when).containsExactly("APPEND k");
        assertThat(outcome("!(" + when + ")", change, SourceZones.STORED))
                .as(when)
                .isEmpty();
        assertThat(LaneCondition.parse(when).test(change, Condition.Sight.ROW)).isEqualTo(Condition.Answer.YES);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "row.dt < '2026-12-25 12:00:00' && row.dt > '2026-12-25 9:00' && '2026-12-25T09:30' == row.dt",
                "row.dt == '20261225093000' && row.dt == '20261225T0930' && row.dt == '2026/12/25 09:30:00.000'",
                "row.dt > '2026' && row.dt > '2026-12' && row.dt < '2026-12-25T24:00' && row.dt < '2026-12-25 09:30:00,000001'",
                "row.day == '2026-12-25 00:00:00' && row.day == '20261225' && row.day == '2026-W52-5' && row.day == '2026-359'",
                "row.day < row.dt && row.day < row.ts && row.day > '20260101' && row.dt == row.dt3",
                "row.ts == row.dt && row.dt3 == row.ts && row.ts == '2026-12-25 09:30:00' && row.ts6 > '2026-07-01 12:00:00'",
                "row.ts == '2026-12-25T08:30:00Z' && row.ts == '2026-12-25 16:30+8:00' && row.ts == '2026-12-25T03:00-0530'",
                "row.dt == '2026-12-25T08:30Z' && row.ts6 < '2026-07-01 12:00:00.000002' && row.ts6 < row.ts",
                "row.ts > '1000-01-01' && row.ts < '9999-12-31 23:59:59' && row.ts > '1969-12-31T00:00Z'",
                "row.t > '24:00:00' && row.t > '99:59' && row.t == '4 04:00:00' && row.t > '093000' && row.t > row.t1",
                "row.t1 == '-0:00:01.50' && row.t1 < '-00:00:01' && row.t1 > '-00:00:02' && row.t1 < '00:00'",
                "row.zero == '0000-00-00' && row.zeroTs == '0000-00-00 00:00:00' && row.zeroTs == '0000-00-00T00:00:00Z'",
                "row.zero == row.zeroTs && row.zeroTs < '1000' && row.zeroTs < '1900-01-01T00:00Z' && row.zeroTs < row.day",
                "row.partial == '2026-12-00' && row.partial > '2026-11-30' && row.partial < '2026-12-01' && row.partial < row.ts",
                "row.none == nil && row.none != row.dt && !(row.none < row.ts) && !(row.none >= '2026') && !(before.ts < row.dt)",
                "include(seq.set('2026-01-01', '2026-12-25 09:30'), row.ts) && !include(seq.set('2026-12-26'), row.day)",
                "(row.dt == '2026-12-25T08:30Z' || row.dt == '2027') && row.dt != '2026-12-25'",
                "string.endsWith(row.ts, 'T08:30:00Z') && row.dt3 =~ /.*T09:30:00\\.000/"
            })
    void holdsOnTheBytesAlone(String when) {
        ChangeView change = insert(BERLIN);
        assertHolds(when, change);
        Candidates candidates = new Candidates();
        Conditions.indexed(
                        List.of(Expression.parse(when).conjuncts()),
                        "main",
                        change.rows().layout(),
                        Op.INSERT)
                .select(change, candidates, null);
        assertThat(candidates.size()).isOne();
        assertThat(candidates.isCertain(0)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "row.dt == row.s && row.ts == row.s && row.s > '2026-12-25 12:00'",
                "max(row.day, row.ts6) == row.day && min(row.dt, '2026-12-25 12:00') == '20261225093000'",
                "max(row.dt, '2026-12-25 12:00') > '2026-12-25T11:00' && seq.max(seq.list(row.t1, row.t)) == '100:00'",
                "include(seq.list(row.day, row.ts), row.dt3) && seq.list(row.dt) == seq.list(row.ts)",
                "(row.none == nil ? '2026-12-25 12:00:00' : row.none) > '2026-12-25T11:00'",
                "(row.none == nil ? 'never' : row.none) == 'never' && (true ? '2026-12-25' : row.s) + 1 == '2026-12-251'",
                "str(row.ts) == '2026-12-25T08:30:00Z' && row.day + ' ' + row.t == '2026-12-25 100:00:00' && count(row.day) == 10",
                "string.substring(row.dt, 11) > row.t1 && lower(row.dt) == '2026-12-25t09:30:00' && !is_empty(row.day)",
                "millis(row.dt) - millis(row.ts) == 3600000 && millis(row.dt, 'Europe/Berlin') == millis(row.ts, '+08:00')",
                "millis(row.day, '+8:00') == millis('2026-12-24T16:00Z') && millis(row.t1) == -1500",
                "millis('2026-03-29 02:30', 'Europe/Berlin') == millis('2026-03-29T01:00Z')",
                "millis('2026-10-25 02:30', 'Europe/Berlin') == millis('2026-10-25T00:30Z')",
                "row.word > '2026-12-25T09:00' && row.word == '2026-12-25 09:30:00.000' && row.word != 'soon' && row.word == row.s",
                "include(seq.set('a', '20261225093000'), row.word) && '2026-12-25T09:00' < row.word && row.word == row.ts",
                "row.loose > '2026-12-25T09:00' && row.loose == row.ts && row.loose != 'soon' && row.loose != ''"
            })
    void holds(String when) {
        assertHolds(when, insert(BERLIN));
    }

    @Test
    void bothInstantsOfARepeatedHourShowTheSameClock() {
        assertHolds(
                "row.ts < row.ts6 && row.ts == '2026-10-25 02:30' && row.ts6 == '2026-10-25 02:30'",
                insert(BERLIN, "ts", "2026-10-25 00:30:00", "ts6", "2026-10-25 01:30:00.000000"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiterString = " -> ",
            quoteCharacter = '"',
            value = {
                "row.dt > 'tomorrow' -> dt of shop.orders is a DATETIME, and is compared with 'tomorrow'",
                "false && row.day < '2026-11-31' -> which is no such time",
                "row.dt != '' -> which is no such time",
                "row.ts >= '12:00:00' -> which is no such time",
                "row.dt < '2026-12-25 24:00:01' -> which is no such time",
                "row.t < '12:60' -> Write it as in '09:30:00'",
                "row.day > 20261225 -> is compared with a number",
                "include(seq.set('2026-12-25', '25.12.2026'), row.day) -> '25.12.2026'",
                "max(row.dt, row.ts) > 'noon' -> 'noon'",
                "row.t < row.dt -> Cannot compare a TIME with a DATETIME",
                "row.dt > row.s -> Cannot compare a DATETIME with text that is no such time",
                "row.dt + 3600 > row.ts -> + needs a number, but got a DATETIME",
                "millis(row.zeroTs) > 0 -> zero date",
                "millis(row.dt, row.s) > 0 -> is no time zone"
            })
    void failsWithoutShowingAValue(String when, String reason) {
        assertThat(outcome(when, insert(BERLIN, "s", "Secret"), SourceZones.STORED))
                .singleElement()
                .asString()
                .contains(reason)
                .doesNotContain("Secret", "09:30:00Z");
    }

    @Test
    void aWrongZoneOfMillisIsRefusedAtLoad() {
        assertThatThrownBy(() -> Expression.parse("millis(row.dt, 'CST')"))
                .isInstanceOf(RuleException.class)
                .hasMessageContaining("Asia/Shanghai");
    }

    @Test
    void withoutAZoneOnlyWhatDependsOnOneFails() {
        assertHolds("row.dt == row.dt3 && row.ts > '2026-12-25T08:00Z' && row.ts != '0000-00-00'", insert(null));
        for (String when : List.of("row.ts == row.dt", "row.ts > '2026-01-01'", "row.dt > '2026-01-01T00:00Z'")) {
            assertThat(outcome(when, insert(null), SourceZones.STORED))
                    .singleElement()
                    .asString()
                    .contains("Set timeZone on the source");
        }
    }

    @Test
    void theSettingReplacesTheStoredZone() {
        SourceZones zones = new SourceZones(Map.of("main", ZoneId.of("+08:00")), source -> BERLIN, () -> 0);
        assertThat(outcome("row.ts == '2026-12-25 16:30'", insert(BERLIN), zones))
                .containsExactly("APPEND k");
        assertThat(zones.of("main/relayed", insert(BERLIN).rows().layout())).isEqualTo(ZoneId.of("+08:00"));
    }

    @Test
    void theServerIsAskedOnlyForARowWithoutAZoneThatNeedsOne() {
        List<String> asked = new ArrayList<>();
        AtomicLong nowNs = new AtomicLong();
        SourceZones zones =
                new SourceZones(Map.of(), source -> asked.add(source) && asked.size() > 1 ? BERLIN : null, nowNs::get);
        assertThat(outcome("row.ts == row.dt", insert(BERLIN), zones)).containsExactly("APPEND k");
        assertThat(outcome("max(row.dt, row.day) == row.dt3", insert(null), zones))
                .containsExactly("APPEND k");
        assertThat(asked).isEmpty();

        assertThat(outcome("row.ts == row.dt", insert(null), zones))
                .singleElement()
                .asString()
                .contains("timeZone");
        nowNs.addAndGet(Duration.ofSeconds(11).toNanos());
        assertThat(outcome("row.ts == row.dt", insert(null), zones)).containsExactly("APPEND k");
        assertThat(asked).containsExactly("main", "main");
    }

    @Test
    void rowsOfTwoSourcesAreEachInTheirOwnZone() {
        ChangeView berlin = insert(BERLIN);
        ChangeView shanghai = insert(ZoneId.of("Asia/Shanghai"), "dt", "2026-12-25 16:30:00");
        PairCondition same = PairCondition.parse("left.dt == right.dt && left.dt == right.ts && left.ts == right.dt"
                + " && left.day == right.day && left.dt3 > right.dt3 && right.dt == '2026-12-25 16:30'");
        assertThat(same.test(
                        new PairCondition.Operand(berlin, same.newTotals(Side.LEFT)),
                        new PairCondition.Operand(shanghai, same.newTotals(Side.RIGHT))))
                .isTrue();
        SourceZones zones = new SourceZones(Map.of("pay", BERLIN), source -> null, () -> 0);
        assertThat(PairCondition.parse("left.dt3 == right.dt3")
                        .in(zones, "shop", "pay")
                        .test(
                                new PairCondition.Operand(berlin, same.newTotals(Side.LEFT)),
                                new PairCondition.Operand(shanghai, same.newTotals(Side.RIGHT))))
                .isTrue();
    }
}
