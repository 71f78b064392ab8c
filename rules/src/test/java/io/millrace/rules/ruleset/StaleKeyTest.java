package io.millrace.rules.ruleset;

import static io.millrace.engine.change.Aim.Purpose.CORRECTION;
import static io.millrace.engine.change.Aim.Purpose.FILL;
import static io.millrace.engine.change.Aim.Purpose.SNAPSHOT;
import static io.millrace.rules.ruleset.Rule.mirror;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.route.LaneShare;
import io.millrace.engine.route.Route;
import io.millrace.engine.route.RouteEpochs;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.write.KeyTakeoverFilter;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.LaneCondition;
import io.millrace.rules.lookup.LookupSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** What rules make of aimed rows, and which keys a mirror removes so that none keeps an old value. */
class StaleKeyTest {
    private static final Map<String, ?> ROW = Map.of("id", 7, "n", 3);
    private static final Check THROWS = change -> {
        throw new IllegalStateException();
    };

    private static Aim.Target at(String rule) {
        return new Aim.Target("cache", rule, 0, false, "");
    }

    private static Aim.Target ifPresent(String rule) {
        return new Aim.Target("cache", rule, 0, true, "");
    }

    private static Aim.Target former(RuleSpec spec) {
        String definition =
                Specs.compile(spec).forSink("cache").tracked().get(0).definition();
        return new Aim.Target("cache", spec.name(), 0, false, definition);
    }

    private static ChangeView snapshot(Map<String, ?> row) {
        return Orders.change("main", Orders.LAYOUT, RowsKind.SNAPSHOT, List.of(row));
    }

    private static ChangeView aimed(ChangeView change, Aim.Purpose purpose, Aim.Target... targets) {
        change.aim(new Aim(purpose, List.of(targets)));
        return change;
    }

    /** A correction's DELETE, which has only the columns of {@link #ROW}. */
    private static ChangeView vanished(Aim.Target... targets) {
        Map<String, Object> row = new HashMap<>(ROW);
        Orders.LAYOUT.names().forEach(name -> row.putIfAbsent(name, Orders.UNLOGGED));
        return aimed(Orders.delete(row), CORRECTION, targets);
    }

    private static RuleSet withCheck(Check check, RuleSpec... specs) {
        return RuleSet.compile(List.of(specs), Map.of("checked", () -> check), problem -> {
            throw new AssertionError(problem);
        });
    }

    private static List<Write> writes(RuleSet rules, ChangeView change) {
        Writes writes = Specs.writes(rules, change);
        return IntStream.range(0, writes.size()).mapToObj(writes::get).toList();
    }

    /** As {@link Specs#outcome}, without the reasons. */
    private static List<String> outcome(RuleSet rules, ChangeView change) {
        return Specs.outcome(rules, change).stream()
                .map(line -> line.replaceFirst(": .*", " fails"))
                .toList();
    }

    @Nested
    class Aimed {
        private final RuleSet rules = Specs.compile(
                mirror("all", "a:${row.id}"),
                mirror("live", "l:${row.id}", rule -> rule.ops = Set.of(Op.UPDATE, Op.DELETE)),
                Rule.of(Shape.LIST, "log", "log", rule -> {}));

        @Test
        void onlyTheTargetsOfThisSinkTakeARow() {
            Aim.Target elsewhere = new Aim.Target("search", "all", 0, false, "");
            Aim.Target refresh = new Aim.Target("cache", "all", 1, false, "");

            assertThat(outcome(
                            rules, aimed(snapshot(ROW), FILL, elsewhere, refresh, at("live"), at("log"), at("gone"))))
                    .containsExactly("SET l:7");
            assertThat(outcome(rules, aimed(snapshot(ROW), SNAPSHOT, at("live"), at("log"))))
                    .containsExactly("APPEND log");
            assertThat(rules.forSink("cache").takesAimed(new Aim(FILL, List.of(elsewhere)), true))
                    .isFalse();
        }

        @Test
        void oneEvaluatorFollowsEachAim() {
            Rules.Evaluator evaluator = rules.forSink("cache").newEvaluator();

            assertThat(Stream.of(
                            aimed(snapshot(ROW), FILL, at("all")),
                            aimed(snapshot(ROW), FILL, at("live")),
                            snapshot(ROW),
                            vanished(at("live"))))
                    .map(change -> {
                        Writes writes = new Writes(change);
                        evaluator.evaluate(change, writes);
                        return Specs.describe(writes).toString();
                    })
                    .containsExactly("[SET a:7]", "[SET l:7]", "[SET a:7, APPEND log]", "[DELETE l:7]");
        }

        @Test
        void ifPresentIsPerTarget() {
            assertThat(writes(rules, aimed(snapshot(ROW), FILL, ifPresent("all"), at("live"))))
                    .map(Write::isIfPresent)
                    .containsExactly(true, false);
        }

        @Test
        void aVanishedRowLeavesEveryShapeWhateverTheConditionSays() {
            RuleSpec[] specs = {
                mirror("checked", "c:${row.id}", rule -> rule.when = "row.s == 'unlogged' && row.n == 4"),
                mirror("tomb", "t:${row.id}", rule -> rule.tombstoneTtl = Duration.ofSeconds(1)),
                mirror("hash", "h:${row.id}", rule -> rule.as = Shape.HASH),
                mirror("zset", "z", rule -> rule.members(Shape.ZSET, "${row.id}")),
                mirror("search", "${row.id}", rule -> rule.index = "orders"),
                mirror("broken", "b:${row.id}", rule -> {
                    rule.selection = new Selection(List.of(), List.of("renamed"));
                    rule.lookups = new LookupSpec(
                            List.of(new LookupSpec.Field("one", "SELECT ?", List.of("row.s"), false)), List.of());
                })
            };
            ChangeView change =
                    vanished(Stream.of(specs).map(spec -> at(spec.name())).toArray(Aim.Target[]::new));

            assertThat(outcome(withCheck(THROWS, specs), change))
                    .containsExactly(
                            "DELETE c:7", "SET t:7", "DELETE h:7", "ZSET_REMOVE z", "DELETE orders/7", "DELETE b:7");
        }

        @Test
        void anInvalidationHoldsUnlessTheRowAloneRefutesIt() {
            List<String> conditions = List.of(
                    "changed('s')",
                    "before.n != after.n",
                    "op == 'update'",
                    "row.s == 'x'",
                    "row.gone == 1",
                    "1 / (row.n - 3) > 0");
            for (String when : conditions) {
                RuleSet invalidates = withCheck(THROWS, Rule.of(Shape.INVALIDATE, "checked", "c:${after.id}", rule -> {
                    rule.when = when;
                    rule.ops = Set.of(Op.UPDATE);
                }));
                assertThat(outcome(invalidates, vanished(at("checked"))))
                        .as(when)
                        .containsExactly("DELETE c:7");
            }
            RuleSet other = Specs.compile(
                    Rule.of(Shape.INVALIDATE, "other", "c", rule -> rule.when = "changed('s') && row.n == 4"));
            assertThat(outcome(other, vanished(at("other")))).isEmpty();
        }

        @Test
        void anEntryOfRefreshOnAsksForWhatItsLiveChangeWould() {
            RuleSet docs = Specs.compile(mirror(
                    "doc",
                    "d:${row.id}",
                    rule -> rule.refreshOn(
                            new LookupSpec.Refresh(List.of("shop.orders"), "false", null, List.of("row.id")),
                            new LookupSpec.Refresh(
                                    List.of("shop.orders"), "changed('n')", null, List.of("before.n")))));
            Aim.Target second = new Aim.Target("cache", "doc", 2, false, "");
            Write live =
                    writes(docs, Orders.update(ROW, Map.of("id", 7, "n", 4))).get(0);

            assertThat(writes(docs, vanished(second))).singleElement().matches(live::hasKeyOf);
            assertThat(writes(docs, aimed(snapshot(ROW), CORRECTION, second)))
                    .singleElement()
                    .matches(live::hasKeyOf);
            assertThat(writes(docs, aimed(snapshot(ROW), FILL, new Aim.Target("cache", "doc", 2, true, ""))))
                    .singleElement()
                    .matches(write -> write.isIfPresent() && !write.hasKeyOf(live));
            assertThat(writes(docs, snapshot(ROW))).isEmpty();
        }

        @Test
        void aFormerMirrorRemovesWithoutARuleAndInOneLaneOnly() {
            Aim.Target target = former(mirror("old", "o:${row.id}", rule -> rule.tombstoneTtl = Duration.ofSeconds(1)));
            Aim aim = new Aim(CORRECTION, List.of(target));
            Rules lists =
                    Specs.compile(Rule.of(Shape.LIST, "log", "log", rule -> {})).forSink("cache");

            assertThat(outcome(Specs.compile(), vanished(target, new Aim.Target("cache", "bad", 0, false, "{"))))
                    .containsExactly("DELETE o:7", "bad fails");
            assertThat(lists.replacing().takesAimed(aim, false)).isTrue();
            assertThat(lists.appending().takesAimed(aim, true)).isFalse();
        }

        @Test
        void aFormerMirrorLeavesAloneWhatItsSuccessorHasWrittenInThePage() {
            KeyTakeoverFilter filter = new KeyTakeoverFilter();

            assertThat(Stream.of(
                            aimed(snapshot(ROW), CORRECTION, at("all")),
                            vanished(former(mirror("all", "a:${row.id + 0}"))),
                            vanished(at("all"))))
                    .map(change -> filter.admits(writes(rules, change).get(0)))
                    .containsExactly(true, false, true);
        }

        @Test
        void aVanishedRowGoesToTheLaneOfSnapshotsPastAConditionThatCannotReadIt() {
            RouteEpochs routes = RouteEpochs.of(List.of(
                    new Route("urgent", "op == 'delete' || row.s != 'x'"),
                    new Route("bulk", "op == 'snapshot' && row.n == 3")));

            assertThat(List.of("urgent", "bulk", Route.DEFAULT_LANE))
                    .filteredOn(lane -> new LaneShare(lane, routes, Map.of(), LaneCondition::parse)
                            .newRouter()
                            .owns(vanished(at("all"))))
                    .containsExactly("bulk");
        }

        @Test
        void aValueThatHasBecomeNullGoes() {
            RuleSet text = Specs.compile(mirror("m", "k:${row.n}", rule -> rule.value = "${row.s}"));

            assertThat(outcome(text, aimed(snapshot(ROW), CORRECTION, at("m")))).containsExactly("DELETE k:3");
        }
    }

    @Nested
    class Failing {
        private final ChangeView moved = Orders.update(Map.of("id", 6, "n", 3), ROW);

        @Test
        void aMirrorLosesItsKeyWhateverKeepsItFromBuildingTheValue() {
            List<Consumer<Rule>> faults = List.of(
                    rule -> rule.selection = new Selection(List.of(), List.of("renamed")),
                    rule -> rule.selection = new Selection(List.of("renamed"), List.of()),
                    rule -> rule.value = "${row.renamed}",
                    rule -> rule.value = "${1 / (row.n - 3)}",
                    rule -> rule.when = "row.renamed == 1",
                    rule -> rule.when = "1 / (row.n - 3) > 0",
                    rule -> rule.lookups = new LookupSpec(
                            List.of(new LookupSpec.Field("one", "SELECT ?", List.of("row.renamed"), false)),
                            List.of()));
            Stream.concat(
                            faults.stream().map(fault -> Specs.compile(mirror("checked", "k:${row.id}", fault))),
                            Stream.of(withCheck(THROWS, mirror("checked", "k:${row.id}"))))
                    .forEach(rules -> {
                        assertThat(outcome(rules, moved)).containsExactly("DELETE k:6", "DELETE k:7", "checked fails");
                        assertThat(outcome(rules, Orders.update(ROW, ROW)))
                                .containsExactly("DELETE k:7", "checked fails");
                        assertThat(outcome(rules, snapshot(ROW))).containsExactly("DELETE k:7", "checked fails");
                        assertThat(outcome(rules, Orders.delete(ROW))).contains("DELETE k:7");
                    });
        }

        @Test
        void itLeavesNoTombstoneAndTakesOutAMember() {
            RuleSet rules = Specs.compile(
                    mirror("value", "k:${row.id}", rule -> {
                        rule.value = "${row.renamed}";
                        rule.tombstoneTtl = Duration.ofSeconds(1);
                    }),
                    mirror("top", "top", rule -> {
                        rule.members(Shape.ZSET, "${row.id}");
                        rule.score = "row.renamed";
                    }));

            assertThat(outcome(rules, Orders.update(ROW, ROW)))
                    .containsExactly("DELETE k:7", "ZSET_REMOVE top", "value fails", "top fails");
        }

        @Test
        void nothingGoesForARowThatIsKnownNotToMatchOrHasNoKeyOrForAnotherRule() {
            RuleSet rules = Specs.compile(
                    mirror("other", "o:${row.id}", rule -> rule.when = "row.renamed == 1 && row.n == 4"),
                    mirror("keyless", "k:${row.renamed}"),
                    Rule.of(Shape.VALUE, "plain", "p:${row.id}", rule -> rule.value = "${row.renamed}"));

            assertThat(outcome(rules, moved)).containsExactly("keyless fails", "plain fails");
        }

        @Test
        void aTruncateFailsOnlyTheRulesThatNoResyncFollows() {
            RuleSet rules = Specs.compile(
                    mirror("mirror", "m:${row.id}"),
                    mirror(
                            "doc",
                            "d:${row.id}",
                            rule -> rule.refreshOn(
                                    new LookupSpec.Refresh(List.of("shop.orders"), null, null, List.of("row.n")))),
                    Rule.of(Shape.INVALIDATE, "drop", "c:${row.id}", rule -> {}),
                    Rule.of(Shape.VALUE, "plain", "p:${row.id}", rule -> {}));
            ChangeView truncate = Orders.truncate();
            assertThat(outcome(rules, truncate))
                    .containsExactly("mirror fails", "doc fails", "drop fails", "plain fails");

            truncate.markFollowedByResync();

            assertThat(outcome(rules, truncate)).containsExactly("plain fails");
        }
    }

    @Nested
    class NotMatching {
        private RuleSpec unmet(String name, String key) {
            return mirror(name, key, rule -> {
                rule.when = "row.n == 4";
                rule.tombstoneTtl = Duration.ofSeconds(1);
            });
        }

        @Test
        void aDeleteAndASnapshotRemoveAKeyThatIsTheRowsAlone() {
            RuleSet rules = Specs.compile(unmet("own", "k:${row.id}"), unmet("shared", "s:${row.n}"));

            assertThat(Stream.of(
                            Orders.delete(ROW),
                            snapshot(ROW),
                            aimed(snapshot(ROW), SNAPSHOT, at("own"), at("shared")),
                            aimed(snapshot(ROW), FILL, ifPresent("own"), ifPresent("shared"))))
                    .allSatisfy(change -> assertThat(outcome(rules, change)).containsExactly("DELETE k:7"));
            assertThat(Stream.of(Orders.insert(ROW), Orders.update(ROW, ROW), aimed(snapshot(ROW), FILL, at("own"))))
                    .allSatisfy(change -> assertThat(outcome(rules, change)).isEmpty());
            assertThat(outcome(rules, Orders.delete(Map.of("id", 7, "n", 4)))).containsExactly("SET k:7", "SET s:4");
        }

        @Test
        void notAKeyThatAnotherRuleWritesNorInAnIndexThatTheRowChooses() {
            RuleSet rules = Specs.compile(
                    Rule.of(Shape.VALUE, "plain", "k:${row.id}", rule -> {}),
                    unmet("same", "k:${row.id}"),
                    mirror("search", "${row.id}", rule -> {
                        rule.when = "row.n == 4";
                        rule.index = "orders-${row.n}";
                    }));

            assertThat(outcome(rules, snapshot(ROW))).containsExactly("SET k:7");
        }

        @Test
        void notUnderManyConditionalMirrors() {
            List<RuleSpec> specs = IntStream.rangeClosed(0, Binding.MAX_SWEEPING_MIRRORS)
                    .mapToObj(i -> unmet("m" + i, "k" + i + ":${row.id}"))
                    .toList();

            assertThat(outcome(Specs.compile(specs.subList(1, specs.size())), Orders.delete(ROW)))
                    .hasSize(Binding.MAX_SWEEPING_MIRRORS);
            assertThat(outcome(Specs.compile(specs), Orders.delete(ROW))).isEmpty();
        }
    }
}
