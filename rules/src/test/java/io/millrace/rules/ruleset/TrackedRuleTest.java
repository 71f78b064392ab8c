package io.millrace.rules.ruleset;

import static io.millrace.rules.ruleset.Rule.mirror;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.output.Relay;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.relay.RecordKeys;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import io.millrace.engine.write.Writes;
import io.millrace.rules.api.Check;
import io.millrace.rules.lookup.LookupSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the row index is told of rules. */
class TrackedRuleTest {
    private static final Relay RELAY = new Relay(null, new RecordKeys(List.of()));

    private static List<TrackedRule> tracked(RuleSpec... specs) {
        return Specs.compile(specs).forSink("cache").tracked();
    }

    private static TrackedRule one(String key, Consumer<Rule> edit) {
        return tracked(mirror("m", key, edit)).get(0);
    }

    private static List<String> read(TrackedRule rule) {
        return rule.columnsRead(Orders.LAYOUT).stream()
                .mapToObj(Orders.LAYOUT.names()::get)
                .toList();
    }

    private static List<String> located(Rules rules, Map<String, ?> row) {
        ChangeView change = Orders.change("main", Orders.LAYOUT, RowsKind.SNAPSHOT, List.of(row));
        Writes writes = new Writes(change);
        rules.newLocator().locate(change, writes);
        assertThat(writes.failures()).extracting(Writes.Failure::rule).isSubsetOf("fails", "unlogged", "dropped");
        return IntStream.range(0, writes.size())
                .mapToObj(writes::get)
                .map(write -> "%s %s %s [%s] %s %s"
                        .formatted(
                                write.rule(),
                                write.kind(),
                                write.keyText(),
                                new String(write.copyOfValue(), UTF_8),
                                write.score(),
                                write.ttlMs()))
                .toList();
    }

    @Test
    void tracksWhatDependsOnRowsWithTheColumnsThatADeleteReads() {
        List<TrackedRule> tracked = tracked(
                mirror("top", "top:${row.s}", rule -> {
                    rule.members(Shape.ZSET, "${row.id}");
                    rule.when = "row.status == 'PAID'";
                }),
                mirror(
                        "doc",
                        "d:${row.id}",
                        rule -> rule.refreshOn(
                                new LookupSpec.Refresh(List.of("shop.items"), null, null, List.of("row.big")),
                                new LookupSpec.Refresh(
                                        List.of("shop.orders"), "changed('s') && row.u > 1", null, List.of("row.n")))),
                Rule.of(Shape.INVALIDATE, "drop", "c:${before.t}", rule -> {}),
                Rule.of(Shape.MESSAGE, "relay", Relay.ORDERING_KEY, rule -> rule.relay = RELAY),
                Rule.of(Shape.MESSAGE, "inserts", "${row.id}", rule -> {
                    rule.relay = RELAY;
                    rule.ops = Set.of(Op.INSERT);
                }),
                Rule.of(Shape.LIST, "log", "log", rule -> {}),
                Rule.of(Shape.VALUE, "last", "last", rule -> {}));

        assertThat(tracked)
                .map(rule -> rule.kind() + " " + rule.name() + " " + rule.entry() + " " + read(rule) + " "
                        + rule.watches("main", new TableName("shop", "orders")))
                .containsExactly(
                        "MIRROR top 0 [id, n, s, status] true",
                        "MIRROR doc 0 [id] false",
                        "REFRESH doc 1 [big] false",
                        "REFRESH doc 2 [n, u] true",
                        "INVALIDATION drop 0 [t] true",
                        "RELAY relay 0 [id] true");
    }

    @Test
    void showsTheColumnsOfItsPayloadAndOfItsExpressions() {
        TrackedRule narrow = one("k${row.id}", rule -> {
            rule.selection = new Selection(List.of("S"), List.of());
            rule.lookups = new LookupSpec(
                    List.of(new LookupSpec.Field("one", "SELECT ?", List.of("row.n"), false)), List.of());
        });
        TrackedRule wide = one("k${row.id}", rule -> rule.selection = new Selection(List.of(), List.of("s")));
        TrackedRule set = one("k", rule -> rule.members(Shape.SET, "${row.id}"));
        List<String> columns = List.of("id", "n", "s", "added");

        assertThat(columns).filteredOn(name -> narrow.shows(Set.of(name))).containsExactly("id", "n", "s");
        assertThat(columns).filteredOn(name -> wide.shows(Set.of(name))).containsExactly("id", "n", "added");
        assertThat(columns).filteredOn(name -> set.shows(Set.of(name))).containsExactly("id");
        assertThat(set.shows(Set.of())).isTrue();
    }

    @Test
    void storesTextsThatOutliveAReformattingAndARelease() {
        TrackedRule spaced = one("$${k}:${ row.id }", rule -> {
            rule.tables = List.of("shop.b", "shop.a");
            rule.when = "row.s == \"a  b\"\n  && row.t =~ /x y/ && row.n / 2 > 1\n";
            rule.selection = new Selection(List.of("s", "ID"), List.of());
        });
        TrackedRule compact = one("$${k}:${row.id}", rule -> {
            rule.tables = List.of("shop.a", "shop.b");
            rule.when = "row.s=='a  b'&&row.t=~/x y/&&row.n/2>1";
            rule.selection = new Selection(List.of("id", "s"), List.of());
        });

        assertThat(spaced.definition())
                .isEqualTo(compact.definition())
                .isEqualTo("{\"format\":1,\"source\":\"main\",\"tables\":[\"shop.a\",\"shop.b\"],"
                        + "\"when\":\"row.s=='a  b'&&row.t=~/x y/&&row.n/2>1\",\"kind\":\"mirror\",\"as\":\"VALUE\","
                        + "\"key\":\"$${k}:${row.id}\"}");
        assertThat(spaced.content()).isEqualTo(compact.content()).isEqualTo("b8cc3e26-dcd4-3bf3-a5b9-64300ba89252");
    }

    @Test
    void eachSettingChangesEitherTheDefinitionOrTheContent() {
        TrackedRule plain = one("k", rule -> {});
        List<TrackedRule> placed = Stream.<Consumer<Rule>>of(
                        rule -> rule.source = "other",
                        rule -> rule.tables = List.of("shop.*"),
                        rule -> rule.when = "row.n > 1",
                        rule -> rule.as = Shape.HASH,
                        rule -> rule.index = "orders")
                .map(edit -> one("k", edit))
                .toList();
        List<TrackedRule> filled = Stream.<Consumer<Rule>>of(
                        rule -> rule.value = "${row.n}",
                        rule -> rule.selection = new Selection(List.of("s"), List.of()),
                        rule -> rule.selection = new Selection(List.of(), List.of("s")),
                        rule -> rule.ttl = Duration.ofSeconds(1),
                        rule -> rule.lookups = new LookupSpec(
                                List.of(new LookupSpec.Field("one", "SELECT 1", List.of(), false)), List.of()))
                .map(edit -> one("k", edit))
                .toList();

        assertThat(placed).map(TrackedRule::definition).doesNotHaveDuplicates().doesNotContain(plain.definition());
        assertThat(placed).map(TrackedRule::content).containsOnly(plain.content());
        assertThat(filled).map(TrackedRule::content).doesNotHaveDuplicates().doesNotContain(plain.content());
        assertThat(filled).map(TrackedRule::definition).containsOnly(plain.definition());
    }

    private static TrackedRule checked(Check check) {
        return RuleSet.compile(List.of(mirror("m", "k")), Map.of("m", () -> check), problem -> {})
                .forSink("cache")
                .tracked()
                .get(0);
    }

    @Test
    void aJavaCheckReadsEveryColumnAndIsKnownByItsCode() {
        TrackedRule lambda = checked(change -> true);

        assertThat(read(lambda)).isEqualTo(Orders.LAYOUT.names());
        assertThat(lambda.content())
                .isEqualTo(checked(change -> false).content())
                .isNotEqualTo(one("k", rule -> {}).content());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            id;   main; shop.orders;        o:${row.id};                        false
            id;   main; shop.orders;        o:${row.n};                         true
            id;   main; shop.orders;        o:${row.id % 10};                   true
            id;   main; shop.orders;        o:${row.n}${row.id};                true
            id;   main; shop.orders;        o:${row.s}:${row.t}:${row.id};      false
            id;   main; shop.orders;        o:${row.s}-${row.id};               true
            id n; main; shop.orders;        o:${row.id};                        true
            id n; main; shop.orders;        o:${row.id}-${row.n};               false
            id n; main; shop.orders;        o:${row.id}0${row.n};               true
            id s; main; shop.orders;        o:${row.id}:${row.s};               false
            s t;  main; shop.orders;        o:${row.s}:${row.t};                true
            '';   main; shop.orders;        o:${row.id};                        true
            id;       ; shop.orders;        o:${row.id};                        true
            id;       ; shop.orders;        o:${source}:${row.id};              false
            id;   main; shop.orders*;       o:${row.id};                        true
            id;   main; shop.orders shop.b; o:${table}:${row.id};               false
            id;   main; *.*;                o:${table}:${row.id};               true
            id;   main; *;                  ${db}.${table}:${row.id};           false
            """)
    void aKeyIsUnsharedOnlyIfItNamesItsRow(
            String primaryKey, String source, String tables, String key, boolean shares) {
        RowLayout layout = new RowLayout(new TableSchema(
                "shop",
                "orders",
                Orders.LAYOUT.schema().columns(),
                Stream.of(primaryKey.split(" "))
                        .map(Orders.LAYOUT::indexOf)
                        .filter(column -> column >= 0)
                        .toList()));

        TrackedRule rule = one(key, each -> {
            each.source = source;
            each.tables = List.of(tables.split(" "));
        });

        assertThat(rule.mayShare(layout)).isEqualTo(shares);
    }

    @Test
    void aKeyMayBeSharedWithAMirrorWhosePrefixItExtends() {
        Consumer<Rule> set = rule -> rule.members(Shape.SET, "${row.id}");

        assertThat(tracked(
                        mirror("a", "a:${row.id}"),
                        mirror("ab", "a:b:${row.id}"),
                        mirror("ac", "a:c", set),
                        mirror("b", "b", set),
                        mirror("bb", "bb:${row.id}"),
                        mirror("c1", "c", set),
                        mirror("c2", "c", set),
                        mirror("one", "${row.id}", rule -> rule.index = "one"),
                        mirror("two", "${row.id}", rule -> rule.index = "two")))
                .filteredOn(rule -> !rule.mayShare(Orders.LAYOUT))
                .map(TrackedRule::name)
                .containsExactly("b", "bb", "one", "two");
    }

    @Test
    void locatesWithoutValuesOrCounts() {
        RuleSet rules = RuleSet.compile(
                List.of(
                        mirror("value", "v:${row.id}", rule -> {
                            rule.ttl = Duration.ofSeconds(2);
                            rule.ops = Set.of(Op.UPDATE, Op.DELETE);
                            rule.selection = new Selection(List.of(), List.of("renamed"));
                        }),
                        mirror("top", "top", rule -> rule.members(Shape.ZSET, "m${row.id}")),
                        mirror("other", "o:${row.id}", rule -> rule.when = "row.n == 4"),
                        mirror("fails", "f:${row.id}", rule -> rule.when = "1 / (row.n - 3) > 0"),
                        mirror("checked", "k:${row.id}"),
                        mirror("unlogged", "u:${row.s}"),
                        mirror("null", "n:${row.t}"),
                        mirror("dropped", "d:${row.gone}"),
                        Rule.of(Shape.INVALIDATE, "drop", "c:${row.id}", rule -> {})),
                Map.of("value", () -> change -> true, "checked", () -> change -> false),
                problem -> {});

        assertThat(located(rules.forSink("cache"), Map.of("id", 7, "n", 3, "s", Orders.UNLOGGED)))
                .containsExactly("value SET v:7 [] 0.0 2000", "top ZSET_ADD top [m7] 3.0 0");
        assertThat(rules.status()).allMatch(rule -> rule.evaluations() + rule.matches() + rule.errors() == 0);
    }

    @Test
    void aSinkWithoutRulesStillGivesAFormerMirror() {
        String definition = one("top:${row.s}", rule -> {
                    rule.members(Shape.ZSET, "${row.id}");
                    rule.when = "row.id > 5";
                })
                .definition();
        Rules none = Specs.compile().forSink("cache");

        Rules former = none.former("m", definition);

        assertThat(located(former, Map.of("id", 7, "s", "a"))).containsExactly("m ZSET_ADD top:a [7] 0.0 0");
        assertThat(located(former, Map.of("id", 5, "s", "a"))).isEmpty();
        assertThat(former.tracked()).singleElement().satisfies(rule -> {
            assertThat(rule.definition()).isEqualTo(definition);
            assertThat(read(rule)).containsExactly("id", "s");
        });
        assertThatThrownBy(() -> none.former("m", definition.replace(":1,", ":2,")))
                .hasMessageContaining("Run the newer Millrace");
        assertThatThrownBy(() -> none.former("m", "{}")).hasMessageContaining("cannot be read");
    }
}
