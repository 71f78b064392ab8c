package io.millrace.rules.ruleset;

import io.millrace.engine.output.Output;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Node;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.expr.TemplateScanner;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what conditions and templates read. Text that does not parse reads nothing: compiling it reports that. */
public final class Reads {
    private Reads() {}

    /** Whether the condition, the key or the output reads {@code before} or calls {@code changed}. */
    public static boolean rowBefore(@Nullable String when, String key, Output output) {
        Stream<String> templates = Stream.of(
                        key, output.index(), output.value(), output.member(), Templates.ofScore(output.score()))
                .flatMap(Stream::ofNullable);
        return Stream.concat(Stream.ofNullable(when), templates.flatMap(Reads::sources))
                // Spares thousands of rules a second parsing.
                .filter(source -> source.contains("before") || source.contains("changed"))
                .flatMap(Reads::nodes)
                .anyMatch(node -> node instanceof Node.Changed
                        || (node instanceof Node.ColumnValue value && value.side() == Side.BEFORE));
    }

    /** The names of the columns that a condition reads, of either image. */
    public static Stream<String> columnsOfCondition(@Nullable String condition) {
        return columnsIn(Stream.ofNullable(condition).flatMap(Reads::nodes));
    }

    static Stream<String> columns(Expression expression) {
        return columnsIn(below(expression.tree()));
    }

    private static Stream<String> columnsIn(Stream<Node> nodes) {
        return nodes.flatMap(node -> {
            if (node instanceof Node.Changed changed) {
                return Stream.of(changed.column());
            }
            return node instanceof Node.ColumnValue value ? Stream.of(value.column()) : Stream.empty();
        });
    }

    /** The same for a template. */
    public static Stream<String> columnsOfTemplate(String template) {
        return sources(template).flatMap(Reads::columnsOfCondition);
    }

    static boolean alert(Expression expression) {
        return below(expression.tree())
                .anyMatch(node -> node instanceof Node.ColumnValue value && value.side() == Side.ALERT);
    }

    private static Stream<String> sources(String template) {
        try {
            List<String> pieces = TemplateScanner.split(template);
            return IntStream.range(0, pieces.size() / 2).mapToObj(i -> pieces.get(2 * i + 1));
        } catch (RuleException reportedLater) {
            return Stream.empty();
        }
    }

    private static Stream<Node> nodes(String source) {
        try {
            return below(Expression.parse(source).tree());
        } catch (RuleException reportedLater) {
            return Stream.empty();
        }
    }

    static Stream<Node> below(Node node) {
        return Stream.concat(Stream.of(node), node.children().stream().flatMap(Reads::below));
    }
}
