package io.millrace.rules.expr;

import java.util.Optional;

/** Finds and changes which images of a change an expression reads. */
final class ImageReferences {
    private ImageReferences() {}

    /** The same expression with each column read from that side. */
    static Node on(Side side, Node node) {
        return node instanceof Node.ColumnValue value
                ? new Node.ColumnValue(side, value.column())
                : Nodes.withChildren(
                        node,
                        node.children().stream().map(child -> on(side, child)).toList());
    }

    /** Whether it reads a column of {@code before} or {@code after}. */
    static boolean namesOne(Node node) {
        return (node instanceof Node.ColumnValue value && value.side() != Side.ROW)
                || node.children().stream().anyMatch(ImageReferences::namesOne);
    }

    /** The first name in it whose value depends on the change, and not only on the row. */
    static Optional<String> beyondRow(Node node) {
        if (node instanceof Node.ColumnValue value && value.side() != Side.ROW) {
            return Optional.of(value.side().label() + "." + value.column());
        } else if (node instanceof Node.Changed) {
            return Optional.of("changed()");
        } else if (node instanceof Node.FactValue value) {
            return switch (value.fact()) {
                case SOURCE, DB, TABLE -> Optional.empty();
                case OP, TXN_ROWS, TXN_STATEMENT -> Optional.of(value.fact().label());
            };
        }
        return node.children().stream()
                .flatMap(child -> beyondRow(child).stream())
                .findFirst();
    }
}
