package io.millrace.rules.ruleset;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.write.Writes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a worker's rules make of the rows of a relay's resync. A failure is what asks for an audit. */
class RelayedResyncTest {
    private static final ChangeView VANISHED = relayed(RowsKind.DELETE, Map.of("id", 7L, "n", 3, "s", Orders.UNLOGGED));
    private static final ChangeView CHANGED = relayed(RowsKind.SNAPSHOT, Map.of("id", 7L, "n", 3, "s", "new"));

    private static ChangeView relayed(RowsKind kind, Map<String, ?> row) {
        ChangeView change = Orders.change("main", Orders.LAYOUT, kind, List.of(row));
        change.aim(Aim.RELAYED);
        return change;
    }

    private static RuleSet mirror(String when, String key, Duration ttl) {
        return Specs.compile(Specs.rule(
                "r",
                when,
                key,
                new Output(
                        Shape.VALUE,
                        true,
                        Content.ROW,
                        null,
                        null,
                        null,
                        Selection.ALL,
                        ttl,
                        0,
                        Duration.ZERO,
                        0,
                        Compression.NONE,
                        null,
                        null,
                        null)));
    }

    private static List<String> outcome(String when, String key, ChangeView change) {
        return Specs.outcome(mirror(when, key, Duration.ZERO), change).stream()
                .map(line -> line.startsWith("r: ") ? "fails" : line)
                .toList();
    }

    @Test
    void anEventRuleSeesNoneAndAnInvalidationAll() {
        RuleSet rules = Specs.compile(
                Specs.rule("log", null, "log"),
                Specs.rule("value", null, "v${row.id}", Shape.VALUE, Compression.NONE),
                Specs.rule("drop", "row.s != 'x'", "c${row.id}", Shape.INVALIDATE, Compression.NONE));

        assertThat(Specs.outcome(rules, VANISHED)).containsExactly("DELETE c7");
        assertThat(Specs.outcome(rules, CHANGED)).containsExactly("DELETE c7");
    }

    @Test
    void aKeyThatSpellsThePrimaryKeyGoesUnlessItsConditionIsKnownToBeFalse() {
        assertThat(outcome("row.s == 'x'", "k${row.id}", VANISHED)).containsExactly("DELETE k7");
        assertThat(outcome("row.s == 'x' && row.n == 4", "k${row.id}", VANISHED))
                .isEmpty();
    }

    @Test
    void anotherKeyGoesIfTheDeleteTellsItAndFailsIfAnythingIsInDoubt() {
        assertThat(outcome(null, "k${row.n}", VANISHED)).containsExactly("DELETE k3");
        assertThat(outcome("row.s == 'x'", "k${row.n}", VANISHED)).containsExactly("DELETE k3", "fails");
        assertThat(outcome(null, "k${row.s}", VANISHED)).containsExactly("fails");
    }

    @Test
    void aChangedRowIsWrittenOrRemovedAndFailsIfItMayHaveLeftAnotherKey() {
        assertThat(outcome("row.s == 'new'", "k${row.id}", CHANGED)).containsExactly("SET k7");
        assertThat(outcome("row.s == 'old'", "k${row.id}", CHANGED)).containsExactly("DELETE k7");
        assertThat(outcome(null, "k${row.s}", CHANGED)).containsExactly("SET knew", "fails");
        assertThat(outcome("row.s == 'old'", "k${row.n}", CHANGED)).containsExactly("fails");
    }

    @Test
    void aChangedRowRevivesNoKeyThatHasExpired() {
        Writes writes = Specs.writes(mirror(null, "k${row.id}", Duration.ofHours(1)), CHANGED);

        assertThat(writes.get(0).isIfPresent()).isTrue();
    }
}
