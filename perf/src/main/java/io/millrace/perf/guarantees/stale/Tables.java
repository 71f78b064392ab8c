package io.millrace.perf.guarantees.stale;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.millrace.engine.mysql.MysqlConnection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The shop's rows at one moment, by plain SELECTs, and what mirrors must make of them. It uses none of Millrace's rules. */
final class Tables {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final Map<String, List<ObjectNode>> rows = new HashMap<>();

    Tables(MysqlConnection connection) throws IOException {
        for (String table : List.of("dishes", "chefs", "extras", "ranks", "visits", "tariffs", "ledger")) {
            rows.put(table, select(connection, table));
        }
        List<ObjectNode> orders = new ArrayList<>();
        for (int shard = 0; shard < Shop.SHARDS; shard++) {
            orders.addAll(select(connection, "orders_" + shard));
        }
        rows.put("orders_*", orders);
    }

    /** An INT is a JSON number, and a DECIMAL or a text a string. */
    private static List<ObjectNode> select(MysqlConnection connection, String table) throws IOException {
        List<List<@Nullable String>> columns = connection.query("SHOW COLUMNS FROM shop." + table);
        List<ObjectNode> found = new ArrayList<>();
        for (List<@Nullable String> values : connection.query("SELECT * FROM shop." + table + " ORDER BY 1, 2")) {
            ObjectNode row = NODES.objectNode();
            for (int i = 0; i < columns.size(); i++) {
                String value = values.get(i);
                if (value != null && requireNonNull(columns.get(i).get(1)).startsWith("int")) {
                    row.put(columns.get(i).get(0), Integer.parseInt(value));
                } else {
                    row.put(columns.get(i).get(0), value);
                }
            }
            found.add(row);
        }
        return found;
    }

    List<ObjectNode> rows(String table) {
        return requireNonNull(rows.get(table));
    }

    /** The row events of {@code visits}, in order. */
    List<String> ledger() {
        return rows("ledger").stream().map(row -> row.get("entry").asText()).toList();
    }

    /** What those mirrors must hold, as {@link Entries}. */
    Map<String, String> entries(List<Mirror> mirrors) {
        Map<String, String> entries = new TreeMap<>();
        for (Mirror mirror : mirrors) {
            rows(mirror.kind().table).stream()
                    .filter(row -> !row.get("state").asText().equals(mirror.hiddenState()))
                    .forEach(row -> add(mirror, row, entries));
        }
        return entries;
    }

    private void add(Mirror mirror, ObjectNode row, Map<String, String> entries) {
        Mirror.Kind kind = mirror.kind();
        List<JsonNode> parts = kind.keyColumns().stream().map(row::get).toList();
        JsonNode member = row.path(kind.member);
        if (Stream.concat(parts.stream(), Stream.of(member)).anyMatch(JsonNode::isNull)) {
            return;
        }
        String key = parts.stream().map(JsonNode::asText).reduce(mirror.prefix(), (left, part) -> left + ":" + part);
        ObjectNode shown = mirror.narrow() ? row.deepCopy().retain(Mirror.NARROW_COLUMNS) : row.deepCopy();
        Map.Entry<String, String> entry = switch (kind.shape) {
            case VALUE -> Entries.json(key, shown);
            case JOINED -> Entries.json(key, join(row, shown));
            case HASH -> Entries.hash(key, fields(shown));
            case SET -> Entries.member(key, member.asText());
            case ZSET -> Entries.scored(key, member.asText(), row.get("stamp").asText());
        };
        String rival = entries.put(entry.getKey(), entry.getValue());
        if (rival != null && !rival.equals(entry.getValue())) {
            throw new IllegalStateException("The script has left two rows with the key " + key);
        }
    }

    private ObjectNode join(ObjectNode dish, ObjectNode document) {
        document.putNull("chef");
        rows("chefs").stream()
                .filter(chef -> chef.get("id").equals(dish.get("chef_id")))
                .forEach(chef -> document.set("chef", chef.deepCopy().retain("name")));
        ArrayNode extras = document.putArray("extras");
        rows("extras").stream()
                .filter(extra -> extra.get("dish_id").equals(dish.get("id")))
                .forEach(extra -> extras.add(extra.deepCopy().retain("n", "stamp")));
        return document;
    }

    private static Map<String, String> fields(ObjectNode row) {
        Map<String, String> fields = new HashMap<>();
        row.properties().stream()
                .filter(field -> !field.getValue().isNull())
                .forEach(field -> fields.put(field.getKey(), field.getValue().asText()));
        return fields;
    }
}
