package io.millrace.rules.reconcile;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Rules;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.ChangeAttribute;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Node;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One side of a reconciliation, compiled as ordinary rules: one for each question, whose only write is the key, or a constant for a condition that holds. Shared
 * by all threads.
 */
final class SideRules {
    static final String WHEN = "when";
    static final String CANCEL_WHEN = "cancelWhen";
    static final String JAVA = "java";
    static final String KEY = "key";

    private static final Set<Op> EVERY_OP = EnumSet.of(Op.INSERT, Op.UPDATE, Op.DELETE, Op.SNAPSHOT);
    private static final Set<ChangeAttribute> OF_ROW =
            EnumSet.of(ChangeAttribute.SOURCE, ChangeAttribute.DB, ChangeAttribute.TABLE);
    /** A list, because there a delete writes like any other change; and an empty text, so that no payload is made. */
    private static final Output KEY_ALONE = new Output(
            Shape.LIST,
            false,
            Content.ROW,
            "",
            null,
            null,
            Selection.ALL,
            Duration.ZERO,
            0,
            Duration.ZERO,
            0,
            Compression.NONE,
            null,
            null,
            null);

    final Side side;
    final ReconcileSpec.Side spec;
    final boolean hasCheck;
    /** Whether its {@code when} reads only the row, so that a row is on the side for as long as it passes. */
    final boolean describesState;
    /** Whether {@code cancelWhen} is the constant {@code false}, which says that nothing withdraws a row. */
    final boolean keepsRows;

    /** Whether it looks for deletes as events. On any other side a delete withdraws its row. */
    final boolean takesDeletes;
    /** Whether each change that it selects needs a partner of its own, even if its row is held. */
    final boolean takesAnew;

    private final String name;
    private final RuleSet rules;

    SideRules(
            ReconcileSpec whole,
            Side side,
            @Nullable Supplier<Check> java,
            SourceZones zones,
            Consumer<RuleProblem> problems) {
        name = whole.name();
        this.side = side;
        spec = side == Side.LEFT ? whole.left() : whole.right();
        hasCheck = java != null;
        describesState = describesState(spec.when());
        keepsRows = spec.cancelWhen() != null && spec.cancelWhen().strip().equals("false");
        boolean selectsEvents = !describesState || !spec.ops().contains(Op.INSERT);
        takesDeletes = selectsEvents && spec.ops().contains(Op.DELETE);
        takesAnew = selectsEvents || (spec.when() == null && whole.expect() == null);
        List<RuleSpec> specs = new ArrayList<>(List.of(rule(WHEN, EVERY_OP, spec.when()), rule(KEY, EVERY_OP, null)));
        if (spec.cancelWhen() != null) {
            specs.add(rule(CANCEL_WHEN, EVERY_OP, spec.cancelWhen()));
        }
        if (java != null) {
            specs.add(rule(JAVA, spec.ops(), null));
        }
        Set<RuleProblem> found = new LinkedHashSet<>();
        rules = RuleSet.compile(
                specs,
                java == null ? Map.of() : Map.of(ruleName(JAVA), java),
                zones,
                problem -> found.add(own(problem)));
        found.forEach(problems);
    }

    private static boolean describesState(@Nullable String when) {
        try {
            return when == null || !readsEvent(Expression.parse(when).tree());
        } catch (RuleException reportedByItsRule) {
            return false;
        }
    }

    private static boolean readsEvent(Node node) {
        return node instanceof Node.Changed
                || (node instanceof Node.ColumnValue value && value.side() == Side.BEFORE)
                || (node instanceof Node.FactValue fact && !OF_ROW.contains(fact.fact()))
                || node.children().stream().anyMatch(SideRules::readsEvent);
    }

    private RuleSpec rule(String question, Set<Op> ops, @Nullable String when) {
        return new RuleSpec(
                ruleName(question),
                spec.source(),
                spec.tables(),
                spec.excludeTables(),
                ops,
                when,
                question,
                question.equals(KEY) ? spec.key() : question,
                KEY_ALONE,
                LookupSpec.NONE,
                false,
                spec.source() != null,
                "",
                spec.timeout());
    }

    private String ruleName(String question) {
        return name + " (" + setting(question) + ")";
    }

    private String setting(String setting) {
        return side.label() + "." + setting;
    }

    private RuleProblem own(RuleProblem problem) {
        boolean cancels = problem.setting().equals(WHEN) && problem.rule().equals(ruleName(CANCEL_WHEN));
        return new RuleProblem(name, setting(cancels ? CANCEL_WHEN : problem.setting()), problem.message());
    }

    /** The rule that answers that question; none, if the side does not ask it. */
    Rules asking(String question) {
        return rules.forSink(question);
    }

    /** Reports each column that it names, and that this table of the side does not have. */
    void check(String source, RowLayout layout, Consumer<RuleProblem> problems) {
        rules.check(source, layout, problem -> problems.accept(own(problem)));
        // Not part of the rules: a dropped column that only an alert shows must not keep a side from being seen.
        checkNames("columns", spec.selection().columns(), layout, problems);
        checkNames("omit", spec.selection().omit(), layout, problems);
    }

    private void checkNames(String setting, List<String> columns, RowLayout layout, Consumer<RuleProblem> problems) {
        for (String column : columns) {
            Expression.checkColumn(
                    column, layout, message -> problems.accept(new RuleProblem(name, setting(setting), message)));
        }
    }
}
