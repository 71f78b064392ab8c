package io.millrace.rules.ruleset;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.output.Shape;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.ValueKind;
import io.millrace.rules.expr.ChangeAttribute;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Proves, where that is cheap, that no two rows can hold the same key of a mirror. What it cannot prove may be shared. */
final class KeySharing {
    /** Names of sources, databases and tables are taken to have none of these, unless the table at hand does. */
    private static final String NAME_SEPARATORS = ":./|";

    /** Which other rules of its sink may write a mirror's keys. */
    enum Rivals {
        NONE,
        /** Only rules that are not mirrors. */
        RULES,
        MIRRORS
    }

    /** The text that all of a mirror's keys begin with, which may be all of them. */
    private record Prefix(CompiledRule rule, String text, boolean whole) {}

    private KeySharing() {}

    /** Sets the {@link CompiledRule#rivals} of the mirrors among one sink's rules. */
    static void findRivals(List<CompiledRule> rules) {
        List<Prefix> prefixes = rules.stream()
                .filter(CompiledRule::isMirror)
                .map(rule -> {
                    List<String> literals = keyOf(rule).literals();
                    return new Prefix(rule, literals.get(0), literals.size() == 1);
                })
                .sorted(Comparator.comparing(Prefix::text).thenComparing(Prefix::whole))
                .toList();
        if (prefixes.isEmpty()) {
            return;
        }
        Set<List<String>> ofOthers = rules.stream()
                .filter(rule -> !rule.isMirror() && rule.spec.output().as() != Shape.INVALIDATE)
                .map(rule -> keyOf(rule).literals())
                .collect(Collectors.toSet());
        // In this order, the prefixes that a text extends come before it, each within the one before.
        Deque<Prefix> open = new ArrayDeque<>();
        for (Prefix prefix : prefixes) {
            while (!open.isEmpty() && !covers(open.element(), prefix)) {
                open.pop();
            }
            if (open.isEmpty()) {
                prefix.rule().rivals = ofOthers.contains(keyOf(prefix.rule()).literals()) ? Rivals.RULES : Rivals.NONE;
            } else {
                prefix.rule().rivals = Rivals.MIRRORS;
                open.element().rule().rivals = Rivals.MIRRORS;
            }
            open.push(prefix);
        }
    }

    private static boolean covers(Prefix outer, Prefix inner) {
        return outer.whole() ? inner.text().equals(outer.text()) : inner.text().startsWith(outer.text());
    }

    private static Template keyOf(CompiledRule rule) {
        return requireNonNull(rule.templates.get(Templates.KEY));
    }

    /**
     * Whether no other mirror writes its keys, and they spell the primary key. A worker cannot tell which shards it reads, so
     * it takes equal primary keys for the same row, as it does for any delete.
     */
    static boolean isOwnedOnWorker(CompiledRule rule, RowLayout layout) {
        return rule.rivals == Rivals.NONE && hasPrimaryKey(legible(rule, layout), layout);
    }

    /** Whether a row of which only the primary key is known to be unchanged may have held another key than it gives now. */
    static boolean mayHaveLeftKey(CompiledRule rule, RowLayout layout) {
        if (rule.spec.output().relay() != null) {
            return false;
        }
        Stream<Expression> ofKey = rule.trigger != null
                ? rule.trigger.expressions().stream()
                : rule.templates.expressions(Templates.INDEX, Templates.KEY, Templates.MEMBER);
        List<Integer> primaryKey = layout.schema().primaryKey();
        return (rule.isConditionalMirror() && !isOwnedOnWorker(rule, layout))
                || !ofKey.flatMap(Reads::columns).map(layout::indexOf).allMatch(primaryKey::contains);
    }

    /** Whether the key, with the member, tells which source, table and row it is of. */
    static boolean namesRow(CompiledRule rule, RowLayout layout) {
        List<Node> named = legible(rule, layout);
        List<String> tables = rule.spec.tables();
        return hasPrimaryKey(named, layout)
                && (rule.spec.singleSource() || named.contains(new Node.FactValue(ChangeAttribute.SOURCE)))
                && (isOne(tables, name -> name.substring(0, name.indexOf('.')))
                        || named.contains(new Node.FactValue(ChangeAttribute.DB)))
                && (isOne(tables, name -> name.substring(name.indexOf('.')))
                        || named.contains(new Node.FactValue(ChangeAttribute.TABLE)));
    }

    private static boolean hasPrimaryKey(List<Node> named, RowLayout layout) {
        BitSet columns = new BitSet();
        named.stream()
                .mapToInt(node -> columnOf(node, layout))
                .filter(i -> i >= 0)
                .forEach(columns::set);
        return !layout.isOpen()
                && layout.primaryKey().length > 0
                && Arrays.stream(layout.primaryKey()).allMatch(columns::get);
    }

    private static boolean isOne(List<String> patterns, Function<String, String> part) {
        Set<String> parts = patterns.stream()
                .map(pattern -> pattern.contains(".") ? part.apply(pattern) : "*")
                .collect(Collectors.toSet());
        return parts.size() == 1 && !parts.iterator().next().contains("*");
    }

    private static List<Node> legible(CompiledRule rule, RowLayout layout) {
        List<Node> named = new ArrayList<>(legible(keyOf(rule), layout));
        Template member = rule.templates.get(Templates.MEMBER);
        if (member != null) {
            named.addAll(legible(member, layout));
        }
        return named;
    }

    /**
     * The expressions whose values can be read back from the text: those at either end that the literal beside them
     * delimits, and one more if it is all that lies between.
     */
    private static List<Node> legible(Template template, RowLayout layout) {
        List<Node> parts = template.expressions().stream().map(Expression::tree).toList();
        List<String> literals = template.literals();
        int from = 0;
        int to = parts.size();
        while (to - from > 1 && isDelimited(parts.get(from), literals.get(from + 1), true, layout)) {
            from++;
        }
        while (to - from > 1 && isDelimited(parts.get(to - 1), literals.get(to - 1), false, layout)) {
            to--;
        }
        List<Node> legible = new ArrayList<>(parts);
        if (to - from > 1) {
            legible.subList(from, to).clear();
        }
        return legible;
    }

    private static boolean isDelimited(Node part, String literal, boolean follows, RowLayout layout) {
        if (literal.isEmpty()) {
            return false;
        }
        char next = literal.charAt(follows ? 0 : literal.length() - 1);
        if (part instanceof Node.FactValue) {
            return NAME_SEPARATORS.indexOf(next) >= 0
                    && (layout.schema().db() + layout.schema().table()).indexOf(next) < 0;
        }
        int column = columnOf(part, layout);
        return column >= 0
                && (layout.kind(column) == ValueKind.INTEGER || layout.kind(column) == ValueKind.UNSIGNED_LONG)
                && (next < '0' || next > '9')
                && (follows || next != '-');
    }

    private static int columnOf(Node part, RowLayout layout) {
        return part instanceof Node.ColumnValue value ? layout.indexOf(value.column()) : -1;
    }
}
