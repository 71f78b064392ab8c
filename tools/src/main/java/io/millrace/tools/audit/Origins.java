package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.Column;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.sinks.destination.MirrorReader.Stored;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells from what it holds whether a mirror wrote a key that no row gives. One thread owns it. */
final class Origins {
    /** Who wrote a key. */
    enum Origin {
        MIRROR,
        OTHER,
        UNKNOWN
    }

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String INTEGER = "-?\\d+";

    /** A version is a time in microseconds, and a document that has none counts its writes. */
    private static final long LEAST_VERSION = 1_000_000_000_000_000L;

    private final RuleSpec rule;
    private final @Nullable RuleSpec writer;
    private final KeyPattern keys;
    private final List<RowLayout> layouts;
    private final MirrorReader reader;
    private final UnseenRows unseen;

    /**
     * For that rule's keys, on tables with those layouts.
     *
     * @param writer the rule as it makes values; null if it has left the configuration
     */
    Origins(RuleSpec rule, @Nullable RuleSpec writer, List<RowLayout> layouts, MirrorReader reader, UnseenRows unseen) {
        this.rule = rule;
        this.writer = writer;
        this.layouts = layouts;
        this.reader = reader;
        this.unseen = unseen;
        keys = SinkMirrors.untyped(rule);
    }

    Origin ofKey(byte[] key, Stored stored) {
        if (stored.version() > 0 && stored.version() < LEAST_VERSION) {
            return Origin.OTHER;
        }
        JsonNode value = rule.output().as() == Shape.HASH ? fields(stored.value()) : json(stored.value());
        if (value.path("after").isObject() && value.path("version").isIntegralNumber() && value.has("primaryKey")) {
            return ofChange(key, value);
        }
        Origin origin = ofRow(key, value);
        return origin == Origin.MIRROR && unseen.mayGive(rule, key) ? Origin.UNKNOWN : origin;
    }

    /** A member is no more than its text, so it is the mirror's only if the whole set is. */
    Origin ofMember(byte[] key, boolean isOfOwnSet) {
        return (isOfOwnSet || keys.literals().size() == 1) && !unseen.mayGive(rule, key)
                ? Origin.MIRROR
                : Origin.UNKNOWN;
    }

    private Origin ofChange(byte[] key, JsonNode change) {
        Tables.Table table = new Tables.Table(
                change.path("source").asText(),
                new TableName(change.path("db").asText(), change.path("table").asText()));
        if (!rule.watches(table.source(), table.name().toString()) || unseen.hasAllOf(table)) {
            return Origin.OTHER;
        }
        Origin origin = byKey(key, change.get("after"));
        return origin == Origin.MIRROR && unseen.mayGiveByAnotherRule(key) ? Origin.UNKNOWN : origin;
    }

    private Origin ofRow(byte[] key, JsonNode value) {
        Form form = writer == null ? null : Form.of(writer.output());
        if (form == Form.TEXT || form == Form.PRESENCE) {
            return Origin.UNKNOWN;
        } else if (form == Form.CHANGE || (form != null && !value.isObject())) {
            return Origin.OTHER;
        }
        Origin origin = byKey(key, value);
        Set<String> names = new HashSet<>();
        value.fieldNames().forEachRemaining(name -> names.add(name.toLowerCase(Locale.ROOT)));
        if (origin != Origin.MIRROR || layouts.stream().anyMatch(layout -> isRowOf(layout, names))) {
            return origin;
        }
        // The table or the rule may have had other columns then, but a row that showed its key has always done so.
        Set<String> ofKey = lowered(keys.columnsOf(key).keySet());
        boolean lacksKey = form != null
                && layouts.stream().anyMatch(layout -> shown(layout).containsAll(ofKey))
                && !names.containsAll(ofKey);
        return lacksKey ? Origin.OTHER : Origin.UNKNOWN;
    }

    /** A copy of another row's value is not the mirror's. Only an integer is surely spelled alike in both. */
    private Origin byKey(byte[] key, JsonNode row) {
        Map<String, String> texts = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        row.fieldNames().forEachRemaining(name -> texts.put(name, row.path(name).asText(null)));
        for (Map.Entry<String, String> column : keys.columnsOf(key).entrySet()) {
            String text = texts.get(column.getKey());
            if (text != null
                    && !text.equals(column.getValue())
                    && text.matches(INTEGER)
                    && column.getValue().matches(INTEGER)) {
                return Origin.OTHER;
            }
        }
        return keys.isGivenBy(key, texts::get) ? Origin.MIRROR : Origin.UNKNOWN;
    }

    /** A hash leaves out the columns that are NULL. */
    private boolean isRowOf(RowLayout layout, Set<String> names) {
        Set<String> due = shown(layout);
        if (rule.output().as() == Shape.HASH) {
            due.removeIf(name -> !names.contains(name)
                    && layout.schema().columns().get(layout.indexOf(name)).is(Column.Flag.NULLABLE));
        } else if (writer != null) {
            due.addAll(lowered(writer.lookups().fields().stream()
                    .map(LookupSpec.Field::name)
                    .collect(Collectors.toSet())));
        }
        return !names.isEmpty() && names.equals(due);
    }

    private Set<String> shown(RowLayout layout) {
        BitSet chosen = (writer != null ? writer : rule).output().selection().in(layout);
        Set<String> names = new HashSet<>();
        for (int column : layout.namedColumns()) {
            if (chosen == null || chosen.get(column)) {
                names.add(layout.schema().columns().get(column).name());
            }
        }
        return lowered(names);
    }

    private static Set<String> lowered(Set<String> names) {
        return names.stream().map(name -> name.toLowerCase(Locale.ROOT)).collect(Collectors.toCollection(HashSet::new));
    }

    private JsonNode json(byte[] stored) {
        byte[] json = reader.decompress(stored);
        try {
            return json == null ? MissingNode.getInstance() : JSON.readTree(json);
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }

    private static JsonNode fields(byte[] hash) {
        ObjectNode fields = JsonNodeFactory.instance.objectNode();
        for (ByteReader in = new ByteReader().wrap(hash); in.remaining() > 0; ) {
            fields.put(new String(in.bytes(in.i32()), UTF_8), new String(in.bytes(in.i32()), UTF_8));
        }
        return fields;
    }
}
