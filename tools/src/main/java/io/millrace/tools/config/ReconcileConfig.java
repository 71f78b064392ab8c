package io.millrace.tools.config;

import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.reconcile.Reconciliation;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One entry of {@code reconcile}.
 *
 * @param sources those that either side reads, in the file's order
 * @param alerts a rule for each entry of {@code alerts}
 * @param javaTexts the source of the sides' Java checks, to tell when it has changed
 */
public record ReconcileConfig(
        Reconciliation compiled,
        List<String> sources,
        List<RuleSpec> alerts,
        Duration ruleTimeout,
        List<String> javaTexts) {
    static final String LEFT = "left";
    static final String RIGHT = "right";

    public String name() {
        return compiled.spec().name();
    }

    /** No rule can have a line end in its name. */
    static String sideName(String reconciliation, String side) {
        return reconciliation + "\n" + side;
    }

    private Map<String, ReconcileSpec.Side> sides() {
        return new TreeMap<>(
                Map.of(LEFT, compiled.spec().left(), RIGHT, compiled.spec().right()));
    }

    /** Each side as a rule that reads the same, so that it is checked against the servers alike. These never run. */
    public List<RuleSpec> sidesAsRules() {
        List<RuleSpec> rules = new ArrayList<>();
        sides().forEach((label, side) -> rules.add(new RuleSpec(
                sideName(name(), label),
                side.source(),
                side.tables(),
                side.excludeTables(),
                side.ops(),
                String.join(
                        "\n",
                        side.when(),
                        side.cancelWhen(),
                        compiled.spec().expect(),
                        side.selection().toString()),
                "",
                side.key(),
                Output.of(Shape.INVALIDATE, Duration.ZERO, Compression.NONE))));
        return rules;
    }

    /** Reports the columns that this table of that source lacks, under the names of {@link Config#readers}. */
    public void check(String source, RowLayout layout, Consumer<RuleProblem> problems) {
        boolean onLeft = compiled.spec().left().watches(source, layout.schema().qualifiedName());
        compiled.check(source, layout, problem -> {
            String setting = problem.setting();
            int dot = setting.indexOf('.');
            String side = dot >= 0 ? setting.substring(0, dot) : onLeft ? LEFT : RIGHT;
            problems.accept(new RuleProblem(sideName(name(), side), setting.substring(dot + 1), problem.message()));
        });
    }

    /** The columns of a change that every side on its table lets out. */
    public BitSet shownColumns(String source, RowLayout layout) {
        BitSet shown = new BitSet();
        shown.set(0, layout.columnCount());
        sides().values().stream()
                .filter(side -> side.watches(source, layout.schema().qualifiedName()))
                .flatMap(side -> Stream.ofNullable(side.selection().in(layout)))
                .forEach(shown::and);
        return shown;
    }
}
