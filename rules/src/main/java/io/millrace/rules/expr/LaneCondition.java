package io.millrace.rules.expr;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Condition;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A lane's {@code when}, evaluated term by term, so that one term can settle it for a whole transaction or statement. A term
 * that fails, or names a column that the table lacks, holds neither as it is nor negated. Immutable, and shared by all
 * threads.
 */
public final class LaneCondition implements Condition {
    private final Node tree;
    private final Condition whole;

    private LaneCondition(Node tree, SourceZones zones) {
        this.tree = tree;
        whole = compile(tree, false, zones);
    }

    /**
     * Parses and checks the text.
     *
     * @throws RuleException if it is not an expression that rules allow
     */
    public static LaneCondition parse(String source) {
        return parse(source, SourceZones.STORED);
    }

    /** The same, with the sources' own zones. */
    public static LaneCondition parse(String source, SourceZones zones) {
        return new LaneCondition(Expression.treeOf(source, Scope.CHANGE), zones);
    }

    @Override
    public Answer test(ChangeView change, Sight sight) {
        return whole.test(change, sight);
    }

    public boolean readsStatement() {
        return Nodes.in(tree).anyMatch(new Node.FactValue(ChangeAttribute.TXN_STATEMENT)::equals);
    }

    /** For each term that suits none of those tables, why it does not suit the first; and the labels that none has. */
    public List<String> problemsWithAll(List<RowLayout> tables) {
        return terms(tree)
                .flatMap(term -> problems(term, tables).stream())
                .distinct()
                .toList();
    }

    private static List<String> problems(Node term, List<RowLayout> tables) {
        List<String> first = new ArrayList<>();
        MissingNames missing = new MissingNames();
        if (tables.isEmpty()) {
            TypeCheck.run(term, TypeCheck.Use.CONDITION, TypeScope.UNKNOWN, first::add, missing);
        }
        boolean suitsOne = false;
        for (RowLayout table : tables) {
            List<String> problems = new ArrayList<>();
            Columns.check(term, table, problems::add);
            if (problems.isEmpty()) {
                TypeCheck.run(term, TypeCheck.Use.CONDITION, TypeScope.ofChange(null, table), problems::add, missing);
            }
            suitsOne |= problems.isEmpty();
            if (suitsOne && missing.messages().isEmpty()) {
                break;
            } else if (first.isEmpty()) {
                first.addAll(problems);
            }
        }
        return suitsOne || first.isEmpty() ? missing.messages() : first;
    }

    private static Stream<Node> terms(Node node) {
        boolean joins = node instanceof Node.And || node instanceof Node.Or || node instanceof Node.Not;
        return joins ? node.children().stream().flatMap(LaneCondition::terms) : Stream.of(node);
    }

    private static Condition compile(Node node, boolean negated, SourceZones zones) {
        if (node instanceof Node.Not not) {
            return compile(not.operand(), !negated, zones);
        } else if (node instanceof Node.And || node instanceof Node.Or) {
            return new Chain(
                    node.children().stream()
                            .map(term -> compile(term, negated, zones))
                            .toList(),
                    (node instanceof Node.Or) != negated ? Answer.YES : Answer.NO);
        }
        return new Leaf(
                new AviatorProgram<>(node, new ChangeVariables(zones)::of),
                negated,
                Nodes.in(node).map(LaneCondition::sightOf).max(Sight::compareTo).orElseThrow(),
                Nodes.in(node).flatMap(LaneCondition::columnOf).distinct().toList());
    }

    private static Sight sightOf(Node node) {
        if (node instanceof Node.FactValue value) {
            return value.fact() == ChangeAttribute.TXN_ROWS || value.fact() == ChangeAttribute.SOURCE
                    ? Sight.TRANSACTION
                    : Sight.STATEMENT;
        }
        return columnOf(node).findAny().isPresent() ? Sight.ROW : Sight.TRANSACTION;
    }

    private static Stream<String> columnOf(Node node) {
        if (node instanceof Node.ColumnValue value) {
            return Stream.of(value.column());
        }
        return node instanceof Node.Changed changed ? Stream.of(changed.column()) : Stream.of();
    }

    /** Terms of which one with that answer settles it. */
    private record Chain(List<Condition> terms, Answer settling) implements Condition {
        @Override
        public Answer test(ChangeView change, Sight sight) {
            Answer answer = settling == Answer.YES ? Answer.NO : Answer.YES;
            for (int i = 0; i < terms.size(); i++) {
                Answer next = terms.get(i).test(change, sight);
                if (next == settling) {
                    return next;
                }
                answer = next == Answer.DEPENDS ? next : answer;
            }
            return answer;
        }
    }

    private record Leaf(AviatorProgram<ChangeView> program, boolean negated, Sight needs, List<String> columns)
            implements Condition {
        @Override
        public Answer test(ChangeView change, Sight sight) {
            for (int i = 0; sight != Sight.TRANSACTION && i < columns.size(); i++) {
                if (change.rows().layout().indexOf(columns.get(i)) < 0) {
                    return Answer.NO;
                }
            }
            if (sight.compareTo(needs) < 0) {
                return Answer.DEPENDS;
            }
            try {
                return ExpressionValues.truth(program.run(change)) != negated ? Answer.YES : Answer.NO;
            } catch (RuntimeException e) {
                return Answer.NO;
            }
        }
    }
}
