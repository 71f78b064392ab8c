package io.millrace.rules.expr;

import io.millrace.engine.change.ChangeView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

import java.util.AbstractMap;

/**
 * A checked tree, compiled by Aviator. Its source is written from the tree, with a variable for each leaf, so Aviator
 * never runs a user's text and never resolves a name by reflection. Immutable, and shared by all threads.
 */
final class Program {
    private final Map<String, Node> leaves = new HashMap<>();
    private final com.googlecode.aviator.Expression compiled;

    Program(Node tree) {
        compiled = Sandbox.AVIATOR.compile(render(tree), false);
    }

    @Nullable
    Object run(ChangeView change) {
        return compiled.execute(new Variables(change));
    }

    private String render(Node node) {
        if (node instanceof Node.Binary binary) {
            return call(binary.operator().name(), node.children());
        } else if (node instanceof Node.Call call) {
            return call(call.function(), node.children());
        } else if (node instanceof Node.And || node instanceof Node.Or) {
            String operator = node instanceof Node.And ? " && " : " || ";
            return node.children().stream().map(this::condition).collect(Collectors.joining(operator, "(", ")"));
        } else if (node instanceof Node.Not not) {
            return "(!" + condition(not.operand()) + ")";
        } else if (node instanceof Node.Choice choice) {
            return "(" + condition(choice.condition()) + " ? " + render(choice.then()) + " : " + render(choice.otherwise()) + ")";
        }
        String name = "v" + leaves.size();
        leaves.put(name, node);
        return name;
    }

    private String condition(Node node) {
        return call(Sandbox.TRUTH, List.of(node));
    }

    private String call(String function, List<Node> arguments) {
        return arguments.stream().map(this::render).collect(Collectors.joining(", ", function + "(", ")"));
    }

    /** Decodes a column only when Aviator asks for it. */
    private final class Variables extends AbstractMap<String, Object> {
        private final ChangeView change;

        Variables(ChangeView change) {
            this.change = change;
        }

        @Override
        public @Nullable Object get(Object name) {
            Node leaf = leaves.get(name);
            if (leaf instanceof Node.ColumnValue value) {
                return Columns.read(value, change);
            } else if (leaf instanceof Node.Changed changed) {
                return Columns.changed(changed.column(), change);
            } else if (leaf instanceof Node.FactValue value) {
                return value.fact().of(change);
            }
            return leaf instanceof Node.Literal literal ? literal.value() : null;
        }

        @Override
        public boolean containsKey(Object name) {
            return leaves.containsKey(name);
        }

        @Override
        public Set<Entry<String, Object>> entrySet() {
            return Set.of();
        }
    }
}
