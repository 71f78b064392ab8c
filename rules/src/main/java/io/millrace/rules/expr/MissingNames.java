package io.millrace.rules.expr;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * The labels and fields that expressions name, and that none of the tables that they were checked on has. One that a table
 * lacks does no harm there, so it is a mistake only if all lack it. One thread owns it.
 */
public final class MissingNames {
    private final IdentityHashMap<Node, Map<String, String>> byNode = new IdentityHashMap<>(2);
    private final List<Map<String, String>> inOrder = new ArrayList<>();

    /** Takes a message for each name of the node that one table lacks, in a map that it may change. */
    void note(Node node, Map<String, String> missing) {
        Map<String, String> earlier = byNode.putIfAbsent(node, missing);
        if (earlier == null) {
            inOrder.add(missing);
        } else {
            earlier.keySet().retainAll(missing.keySet());
        }
    }

    public List<String> messages() {
        return inOrder.stream()
                .flatMap(missing -> missing.values().stream())
                .distinct()
                .toList();
    }
}
