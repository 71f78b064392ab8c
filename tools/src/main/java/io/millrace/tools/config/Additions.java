package io.millrace.tools.config;

import io.millrace.rules.api.Check;
import io.millrace.sinks.api.Sink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * What a program lays over a configuration file, or gives instead of one. It joins the file's tree before anything is
 * read, so both are checked alike.
 *
 * @param settings applied in order
 * @param rules the settings of rules that follow the file's
 * @param checks by the name of their rule
 * @param sinks by their name
 */
public record Additions(
        List<Setting> settings, List<List<Setting>> rules, Map<String, Check> checks, Map<String, Sink> sinks) {
    public static final Additions NONE = new Additions(List.of(), List.of(), Map.of(), Map.of());

    /** Line 0, which messages leave out. */
    private static final Mark NOWHERE = new Mark("", 0, -1, 0, new int[0], 0);

    /**
     * One value.
     *
     * @param path its keys, joined by dots
     * @param value a map, a collection, a duration, or anything else as its text
     */
    public record Setting(String path, Object value) {}

    static Node noFile() {
        return mapping(List.of());
    }

    Node applyTo(Node file) {
        Node root = with(file, settings);
        if (rules.isEmpty()) {
            return root;
        }
        Node earlier = valueOf(root, "rules");
        Stream<Node> first = earlier instanceof SequenceNode list ? list.getValue().stream() : Stream.of();
        if (earlier instanceof MappingNode wrong && !wrong.getValue().isEmpty()) {
            return root; // Its reader reports it.
        }
        return with(root, "rules", sequence(Stream.concat(first, rules.stream().map(rule -> with(noFile(), rule)))));
    }

    private static Node with(Node base, List<Setting> settings) {
        Node result = base;
        for (Setting setting : settings) {
            result = with(result, setting.path(), node(setting.value()));
        }
        return result;
    }

    /** A copy, since an alias may share the original. A map joins the one that is there. */
    private static Node with(Node base, String path, Node value) {
        // A source's or a sink's name may hold dots itself.
        String key = tuples(base).stream()
                .map(Additions::keyOf)
                .filter(known -> path.equals(known) || path.startsWith(known + "."))
                .max(Comparator.comparingInt(String::length))
                .orElseGet(() -> path.split("\\.", -1)[0]);
        Node old = valueOf(base, key);
        return put(base, key, key.equals(path) ? join(old, value) : with(old, path.substring(key.length() + 1), value));
    }

    private static Node join(Node old, Node value) {
        if (!(value instanceof MappingNode added)) {
            return value;
        }
        Node result = mapping(tuples(old));
        for (NodeTuple tuple : added.getValue()) {
            result = put(result, keyOf(tuple), tuple.getValueNode());
        }
        return result;
    }

    private static Node put(Node base, String key, Node value) {
        List<NodeTuple> tuples = new ArrayList<>(tuples(base));
        int at = tuples.stream().map(Additions::keyOf).toList().indexOf(key);
        if (at < 0) {
            tuples.add(new NodeTuple(node(key), value));
        } else {
            tuples.set(at, new NodeTuple(tuples.get(at).getKeyNode(), value));
        }
        return mapping(tuples);
    }

    private static Node valueOf(Node base, String key) {
        return tuples(base).stream()
                .filter(tuple -> keyOf(tuple).equals(key))
                .map(NodeTuple::getValueNode)
                .findFirst()
                .orElseGet(Additions::noFile);
    }

    private static List<NodeTuple> tuples(Node node) {
        return node instanceof MappingNode mapping ? mapping.getValue() : List.of();
    }

    private static String keyOf(NodeTuple tuple) {
        return tuple.getKeyNode() instanceof ScalarNode key ? key.getValue() : "";
    }

    private static Node node(Object value) {
        if (value instanceof Map<?, ?> map) {
            return mapping(map.entrySet().stream()
                    .map(entry -> new NodeTuple(node(entry.getKey()), node(entry.getValue())))
                    .toList());
        }
        if (value instanceof Collection<?> items) {
            return sequence(items.stream().map(Additions::node));
        }
        String text = value instanceof Duration duration ? duration.toMillis() + "ms" : value.toString();
        return new ScalarNode(Tag.STR, text, NOWHERE, NOWHERE, ScalarStyle.DOUBLE_QUOTED);
    }

    private static Node mapping(List<NodeTuple> tuples) {
        return new MappingNode(Tag.MAP, true, tuples, NOWHERE, NOWHERE, FlowStyle.FLOW);
    }

    private static Node sequence(Stream<Node> items) {
        return new SequenceNode(Tag.SEQ, true, items.toList(), NOWHERE, NOWHERE, FlowStyle.FLOW);
    }
}
