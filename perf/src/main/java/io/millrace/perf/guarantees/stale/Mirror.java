package io.millrace.perf.guarantees.stale;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * One mirror as it is configured now.
 *
 * @param generation a part of its key, so that an edit can move its keys away and back
 * @param hiddenState rows in this state do not match; empty for no {@code when}
 * @param narrow whether {@code columns} leaves only the state and the stamp
 */
record Mirror(Kind kind, int generation, String hiddenState, boolean narrow) {
    static final List<String> NARROW_COLUMNS = List.of("state", "stamp");

    private static final String LOOKUPS = """
            , lookups: {
                  chef: { sql: "SELECT name FROM shop.chefs WHERE id = ?", args: [row.chef_id] },
                  extras: { sql: "SELECT n, stamp FROM shop.extras WHERE dish_id = ? ORDER BY n", args: [row.id], many: true } },
                refreshOn: [
                  { table: shop.extras, primaryKey: [row.dish_id] },
                  { table: shop.chefs, sql: "SELECT id FROM shop.dishes WHERE chef_id = ?", args: [row.id] } ]""";

    enum Shape {
        VALUE,
        HASH,
        SET,
        ZSET,
        /** A dish with its chef and its extras. */
        JOINED
    }

    /** What no edit changes. */
    enum Kind {
        DISH("dishes", Shape.HASH, "id", ""),
        CARD("dishes", Shape.JOINED, "id", ""),
        COOKED("dishes", Shape.SET, "chef_id", "id"),
        KITCHEN("dishes", Shape.SET, "merchant_id", "chef_id"),
        EXTRA("extras", Shape.VALUE, "dish_id n", ""),
        ORDER("orders_*", Shape.VALUE, "id", ""),
        BUYERS("orders_*", Shape.SET, "state", "buyer"),
        BOUGHT("orders_*", Shape.ZSET, "buyer", "id"),
        RANK("ranks", Shape.VALUE, "pos", ""),
        VISIT("visits", Shape.VALUE, "id", ""),
        TARIFF("tariffs", Shape.VALUE, "id", ""),
        RATE("tariffs", Shape.HASH, "id", ""),
        DOC_CARD("dishes", Shape.JOINED, "id", ""),
        DOC_ORDER("orders_*", Shape.VALUE, "id", ""),
        DOC_RANK("ranks", Shape.VALUE, "pos", ""),
        DOC_VISIT("visits", Shape.VALUE, "id", ""),
        DOC_TARIFF("tariffs", Shape.VALUE, "id", "");

        final String table;
        final Shape shape;
        final String member;
        private final String keyColumns;

        Kind(String table, Shape shape, String keyColumns, String member) {
            this.table = table;
            this.shape = shape;
            this.keyColumns = keyColumns;
            this.member = member;
        }

        boolean isSearch() {
            return name().startsWith("DOC_");
        }

        List<String> keyColumns() {
            return List.of(keyColumns.split(" "));
        }
    }

    /** Those of the first run. */
    static List<Mirror> first(boolean search) {
        return Stream.of(Kind.values())
                .filter(kind -> search || !kind.isSearch())
                .map(kind -> new Mirror(kind, 0, kind.shape == Shape.VALUE ? "" : "DONE", false))
                .toList();
    }

    String name() {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    /** What its keys begin with. */
    String prefix() {
        return name() + generation;
    }

    /** Its entry of {@code rules}. */
    String yaml(String index) {
        String key = kind.keyColumns().stream().map(":${row.%s}"::formatted).collect(joining("", prefix(), ""));
        String columns = narrow ? ", columns: " + NARROW_COLUMNS : "";
        String shape = switch (kind.shape) {
            case VALUE -> columns;
            case JOINED -> columns + LOOKUPS;
            case HASH -> columns + ", as: hash";
            case SET -> ", as: set, member: '${row.%s}'".formatted(kind.member);
            case ZSET -> ", as: zset, member: '${row.%s}', score: row.stamp".formatted(kind.member);
        };
        return "  - { name: %s, table: 'shop.%s', sink: %s, mirror: true, key: '%s'%s%s }\n"
                .formatted(
                        name(),
                        kind.table,
                        kind.isSearch() ? "search, index: " + index : "cache",
                        key,
                        hiddenState.isEmpty() ? "" : ", when: \"row.state != '" + hiddenState + "'\"",
                        shape);
    }
}
