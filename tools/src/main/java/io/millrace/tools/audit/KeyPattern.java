package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Node;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.TemplateScanner;
import io.millrace.rules.ruleset.RuleSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys that a template could have made. It knows that an integer column gives an integer, and that {@code db} and
 * {@code table} give names that the rule watches. Any other expression may give any text. Immutable.
 */
final class KeyPattern {
    private static final String ANY = ".*";
    private static final String NAME = "[\\w$\\x80-\\xff-]*";
    private static final String INTEGER = "0|-?[1-9]\\d*";

    private final List<String> literals = new ArrayList<>();
    private final List<Node> expressions = new ArrayList<>();
    private final List<String> parts = new ArrayList<>();
    private final byte[] prefix;
    private final Pattern pattern;

    private KeyPattern(String template, Function<Node, String> part) {
        List<String> pieces = TemplateScanner.split(template);
        // In JSON, a value may bring quotes of its own, or be null.
        boolean json = template.matches("(?s)\\s*(\\[|\\{\\s*\").*");
        StringBuilder regex = new StringBuilder();
        for (int i = 0; i < pieces.size(); i++) {
            if (i % 2 == 0) {
                literals.add(pieces.get(i));
                regex.append(quote(pieces.get(i)));
            } else {
                Node expression = parse(pieces.get(i));
                expressions.add(expression);
                parts.add(json && expression instanceof Node.FactValue ? ANY : part.apply(expression));
                regex.append('(').append(parts.get(parts.size() - 1)).append(')');
            }
        }
        prefix = literals.get(0).getBytes(UTF_8);
        pattern = Pattern.compile(regex.toString(), Pattern.DOTALL);
    }

    /** Of a rule's whole key, which in a search index begins with the index and a slash. */
    static KeyPattern ofKey(RuleSpec rule, List<String> sources, Predicate<String> isInteger) {
        String index = rule.output().index();
        return new KeyPattern(index == null ? rule.key() : index + "/" + rule.key(), expression -> {
            if (expression instanceof Node.ColumnValue value) {
                return isInteger.test(value.column()) ? INTEGER : ANY;
            } else if (expression instanceof Node.FactValue value) {
                return switch (value.fact()) {
                    case DB -> names(rule, 0);
                    case TABLE -> names(rule, 1);
                    case SOURCE ->
                        sources.isEmpty()
                                ? ANY
                                : sources.stream().map(KeyPattern::quote).collect(Collectors.joining("|"));
                    default -> ANY;
                };
            }
            return ANY;
        });
    }

    /** Of a rule's members, by the literal text alone: no application keeps members of its own in a mirror's set. */
    static KeyPattern ofMember(RuleSpec rule) {
        return new KeyPattern(requireNonNullElse(rule.output().member(), ""), expression -> ANY);
    }

    /** The same with what the tables say of its columns. */
    static KeyPattern ofMember(RuleSpec rule, Predicate<String> isInteger) {
        return new KeyPattern(
                requireNonNullElse(rule.output().member(), ""),
                expression ->
                        expression instanceof Node.ColumnValue value && isInteger.test(value.column()) ? INTEGER : ANY);
    }

    private static Node parse(String expression) {
        try {
            return Expression.parse(expression).tree();
        } catch (RuleException aboutAnAlert) {
            return new Node.Input(expression);
        }
    }

    private static String names(RuleSpec rule, int half) {
        return rule.tables().stream()
                .map(table -> table.contains(".") ? table.split("\\.", 2)[half] : "*")
                .map(glob ->
                        Stream.of(glob.split("\\*", -1)).map(KeyPattern::quote).collect(Collectors.joining(ANY)))
                .distinct()
                .collect(Collectors.joining("|"));
    }

    /** Keys need not be UTF-8, so they are matched byte by byte. */
    private static String quote(String literal) {
        return Pattern.quote(new String(literal.getBytes(UTF_8), ISO_8859_1));
    }

    /** The text before each expression, and after the last. */
    List<String> literals() {
        return literals;
    }

    /** The more it has, the likelier a key that also fits another pattern is this one's. */
    int literalLength() {
        return literals.stream().mapToInt(String::length).sum();
    }

    /** Whether it has literal text, and no part that any text fits. */
    boolean isExact() {
        return literalLength() > 0 && parts.stream().noneMatch(part -> part.contains(ANY));
    }

    boolean matches(byte[] key) {
        return key.length >= prefix.length
                && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length)
                && pattern.matcher(new String(key, ISO_8859_1)).matches();
    }

    /** False only if no key fits both. */
    boolean mayOverlap(KeyPattern other) {
        String first = literals.get(0);
        String otherFirst = other.literals.get(0);
        String last = literals.get(literals.size() - 1);
        String otherLast = other.literals.get(other.literals.size() - 1);
        return (first.startsWith(otherFirst) || otherFirst.startsWith(first))
                && (last.endsWith(otherLast) || otherLast.endsWith(last));
    }

    /** The texts that a row's columns must have for it to give that key, by their names; as many as can be told. */
    Map<String, String> columnsOf(byte[] key) {
        String text = new String(key, ISO_8859_1);
        Matcher greedy = pattern.matcher(text);
        Matcher lazy = Pattern.compile(lazily(), Pattern.DOTALL).matcher(text);
        Map<String, String> columns = new LinkedHashMap<>();
        if (greedy.matches() && lazy.matches()) {
            for (int i = 0; i < expressions.size(); i++) {
                if (expressions.get(i) instanceof Node.ColumnValue value
                        && greedy.start(i + 1) == lazy.start(i + 1)
                        && greedy.end(i + 1) == lazy.end(i + 1)) {
                    columns.put(value.column(), new String(greedy.group(i + 1).getBytes(ISO_8859_1), UTF_8));
                }
            }
        }
        return columns;
    }

    /**
     * Whether a row with those texts in its columns gives the key. A part that they do not decide must be an integer or a
     * name, so that a key with further text does not pass.
     *
     * @param row gives null for a column that is not known
     */
    boolean isGivenBy(byte[] key, Function<String, @Nullable String> row) {
        StringBuilder regex = new StringBuilder(quote(literals.get(0)));
        for (int i = 0; i < parts.size(); i++) {
            String text = expressions.get(i) instanceof Node.ColumnValue value ? row.apply(value.column()) : null;
            String unknown =
                    expressions.get(i) instanceof Node.FactValue ? parts.get(i).replace(ANY, NAME) : INTEGER;
            regex.append('(')
                    .append(text == null ? unknown : quote(text))
                    .append(')')
                    .append(quote(literals.get(i + 1)));
        }
        return new String(key, ISO_8859_1).matches(regex.toString());
    }

    /** Where the longest and the shortest reading of a key agree, there is no other. */
    private String lazily() {
        StringBuilder regex = new StringBuilder(quote(literals.get(0)));
        for (int i = 0; i < parts.size(); i++) {
            regex.append(parts.get(i).equals(INTEGER) ? "(" + INTEGER + "?)" : "(.*?)")
                    .append(quote(literals.get(i + 1)));
        }
        return regex.toString();
    }
}
