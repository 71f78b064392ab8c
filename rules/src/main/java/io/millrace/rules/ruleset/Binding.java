package io.millrace.rules.ruleset;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.TrackedRule;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Node;
import io.millrace.rules.predicate.Conditions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules for one op on one table layout, in order. Immutable. It does not keep the layout alive. */
final class Binding {
    /** With more conditional mirrors on a table, a removal by each for every row would cost too much. */
    static final int MAX_SWEEPING_MIRRORS = 16;

    private static final Set<String> KEY_SETTINGS = Set.of(Templates.INDEX, Templates.KEY, Templates.MEMBER);

    private static final String UNKNOWN_OLD_KEY = "The row has changed unseen, so the key that it had is not known.";

    private final BoundRule[] rules;
    private final Conditions conditions;
    private final Map<String, BoundRule> removers = new HashMap<>();

    /** What the rows are evaluated for. */
    enum Mode {
        /** They are for all rules. */
        LIVE,
        /** They are a user's snapshot for chosen rules. */
        REQUESTED,
        /** They are a resync's, for chosen tracked rules. */
        RESYNC,
        /** They are those of a relay's resync, for every tracked rule. No row index knows which keys they held. */
        RELAYED,
        /** The row index asks which keys they hold. */
        LOCATE;

        static Mode of(Aim aim) {
            return switch (aim.purpose()) {
                case SNAPSHOT -> REQUESTED;
                case FILL, CORRECTION -> RESYNC;
                case RELAYED -> RELAYED;
            };
        }

        private boolean isResync() {
            return this == RESYNC || this == RELAYED;
        }

        private boolean takes(CompiledRule rule, Op op) {
            return switch (this) {
                case LIVE -> rule.ops.contains(op);
                case REQUESTED -> rule.ops.contains(op) || rule.trigger != null;
                case RESYNC, RELAYED -> rule.trackedAs() != null;
                case LOCATE -> rule.isMirror();
            };
        }
    }

    /** When a bound rule writes. */
    enum Role {
        /** If its condition and its Java check hold. */
        MATCH,
        /** Unless its condition is known to be false. */
        PRESUME,
        /** It follows a mirror's match, and removes the row's key if that has written nothing. */
        SWEEP
    }

    /**
     * A rule, ready for such changes.
     *
     * @param writer null if the rule can make no key of them
     * @param problem why it fails on each one that it matches; else empty
     */
    record BoundRule(CompiledRule rule, @Nullable RuleWriter writer, String problem, Role role) {}

    private record Entry(BoundRule bound, List<Expression> condition) {}

    Binding(List<CompiledRule> naming, String source, RowLayout layout, Op op, Mode mode, boolean indexed) {
        boolean sweeps = (op == Op.DELETE || op == Op.SNAPSHOT)
                && mode != Mode.LOCATE
                && naming.stream().filter(CompiledRule::isConditionalMirror).count() <= MAX_SWEEPING_MIRRORS;
        List<Entry> entries = new ArrayList<>();
        for (CompiledRule rule : naming) {
            if (!mode.takes(rule, op)) {
                continue;
            }
            if (!rule.isMirror()) {
                bindOther(rule, layout, op, mode, entries);
            } else if (mode == Mode.RESYNC && op == Op.DELETE) {
                removers.put(rule.spec.name(), remover(rule, layout));
            } else if (mode == Mode.RELAYED) {
                bindRelayedMirror(rule, layout, op, entries);
            } else {
                bindMirror(rule, layout, op, mode, sweeps, entries);
            }
            if (mode == Mode.RELAYED && op != Op.DELETE && KeySharing.mayHaveLeftKey(rule, layout)) {
                entries.add(new Entry(new BoundRule(rule, null, UNKNOWN_OLD_KEY, Role.MATCH), List.of()));
            }
        }
        rules = entries.stream().map(Entry::bound).toArray(BoundRule[]::new);
        List<List<Expression>> conjuncts =
                entries.stream().map(Entry::condition).toList();
        conditions = indexed ? Conditions.indexed(conjuncts, source, layout, op) : Conditions.unindexed(conjuncts);
    }

    /** A mirror with a problem goes on as far as it can, so that no key keeps an old value. */
    private static void bindMirror(
            CompiledRule rule, RowLayout layout, Op op, Mode mode, boolean sweeps, List<Entry> entries) {
        List<RuleProblem> problems = rule.problemsWith(layout);
        String ofKey = first(problems, KEY_SETTINGS);
        String ofCondition = first(problems, Set.of("when"));
        if (mode == Mode.LOCATE && !(ofKey + ofCondition + first(problems, Set.of(Templates.SCORE))).isEmpty()) {
            entries.add(new Entry(new BoundRule(rule, null, problems.get(0).message(), Role.MATCH), List.of()));
            return;
        }
        String any = problems.isEmpty() ? "" : problems.get(0).message();
        if (!ofKey.isEmpty()) {
            entries.add(new Entry(new BoundRule(rule, null, any, Role.MATCH), List.of()));
            return;
        }
        List<Expression> condition = ofCondition.isEmpty() ? rule.conjuncts : readable(rule.conjuncts, layout);
        if (op == Op.UPDATE) {
            // The row before a user's own message is unknown, so it may have matched.
            entries.add(new Entry(
                    new BoundRule(rule, new RuleWriter(rule, layout, op, true, false), ofCondition, Role.MATCH),
                    layout.isOpen()
                            ? List.of()
                            : condition.stream().map(Expression::onRowBefore).toList()));
        }
        RuleWriter writer = new RuleWriter(rule, layout, op, false, mode.isResync());
        entries.add(new Entry(new BoundRule(rule, writer, op == Op.DELETE ? ofCondition : any, Role.MATCH), condition));
        // A row that does not match may name a search index that must not be created.
        if (sweeps && rule.isConditionalMirror() && !rule.choosesIndex() && rule.ownsKeys(layout)) {
            entries.add(new Entry(new BoundRule(rule, writer, "", Role.SWEEP), List.of()));
        }
    }

    /** A key that spells its row's primary key can go whether or not the row ever matched. */
    private static void bindRelayedMirror(CompiledRule rule, RowLayout layout, Op op, List<Entry> entries) {
        boolean ownsKeys = KeySharing.isOwnedOnWorker(rule, layout);
        if (ownsKeys && op == Op.DELETE) {
            entries.add(new Entry(remover(rule, layout), readable(rule.conjuncts, layout)));
            return;
        }
        bindMirror(rule, layout, op, Mode.RELAYED, false, entries);
        RuleWriter writer = entries.get(entries.size() - 1).bound().writer();
        if (ownsKeys && writer != null && rule.isConditionalMirror()) {
            entries.add(new Entry(new BoundRule(rule, writer, "", Role.SWEEP), List.of()));
        }
    }

    private static BoundRule remover(CompiledRule rule, RowLayout layout) {
        String problem = first(rule.problemsWith(layout), KEY_SETTINGS);
        RuleWriter writer = problem.isEmpty() ? new RuleWriter(rule, layout, Op.DELETE, false, true) : null;
        return new BoundRule(rule, writer, problem, Role.PRESUME);
    }

    private static void bindOther(CompiledRule rule, RowLayout layout, Op op, Mode mode, List<Entry> entries) {
        boolean resync = mode.isResync();
        // An invalidation or a refresh too many is harmless, and so is the delete of a row that is gone.
        boolean presumes = resync && (op == Op.DELETE || rule.trackedAs() != TrackedRule.Kind.RELAY);
        List<RuleProblem> problems = presumes ? rule.problemsBesideCondition(layout) : rule.problemsWith(layout);
        if (!problems.isEmpty()) {
            entries.add(new Entry(new BoundRule(rule, null, problems.get(0).message(), Role.MATCH), List.of()));
            return;
        }
        if (op == Op.UPDATE && rule.trigger != null && !layout.isOpen()) {
            for (List<Expression> condition : conditionsOfOldRow(rule)) {
                entries.add(new Entry(
                        new BoundRule(rule, new RuleWriter(rule, layout, op, true, resync), "", Role.MATCH),
                        condition));
            }
        }
        RuleWriter writer = new RuleWriter(rule, layout, op, false, resync);
        entries.add(
                presumes
                        ? new Entry(
                                new BoundRule(rule, writer, "", Role.PRESUME),
                                readable(rule.conjunctsOfResync(), layout))
                        : new Entry(new BoundRule(rule, writer, "", Role.MATCH), rule.conjuncts));
    }

    private static String first(List<RuleProblem> problems, Set<String> settings) {
        for (RuleProblem problem : problems) {
            if (settings.contains(problem.setting())) {
                return problem.message();
            }
        }
        return "";
    }

    /** Each of these can still refute its condition. */
    private static List<Expression> readable(List<Expression> conjuncts, RowLayout layout) {
        List<Expression> readable = new ArrayList<>();
        for (Expression conjunct : conjuncts) {
            List<String> problems = new ArrayList<>();
            conjunct.checkColumns(layout, problems::add);
            if (problems.isEmpty()) {
                readable.add(conjunct);
            }
        }
        return readable;
    }

    /** The row before an update counts if any of them holds. A refresh too many is harmless, and one too few is not. */
    private static List<List<Expression>> conditionsOfOldRow(CompiledRule refresher) {
        List<Expression> onOldRow = refresher.conjuncts.stream()
                .map(term -> term.namesAnImage() ? term : term.onRowBefore())
                .toList();
        return trees(onOldRow).equals(trees(refresher.conjuncts))
                ? List.of(onOldRow)
                : List.of(onOldRow, refresher.conjuncts);
    }

    private static List<Node> trees(List<Expression> terms) {
        return terms.stream().map(Expression::tree).toList();
    }

    /** One for each bound rule, with the same numbers. */
    Conditions conditions() {
        return conditions;
    }

    int size() {
        return rules.length;
    }

    BoundRule rule(int number) {
        return rules[number];
    }

    /** For a resync's DELETE, the mirror of that name. It has no number, since the row is known to have held its key. */
    @Nullable
    BoundRule removerOf(String mirror) {
        return removers.get(mirror);
    }
}
