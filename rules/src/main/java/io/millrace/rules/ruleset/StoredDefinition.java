package io.millrace.rules.ruleset;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.JsonText;
import io.millrace.rules.expr.CanonicalText;
import io.millrace.rules.lookup.LookupSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A rule's settings as the row index and the journal store them. A rule whose text here changes is resynced, so it must
 * stay the same for the same settings in every release: a new setting adds nothing while it has its default.
 */
public final class StoredDefinition {
    private static final int FORMAT = 1;
    private static final String MIRROR = "mirror";

    private final ByteWriter json = new ByteWriter(256).putUtf8(StoredFormat.JSON + FORMAT);

    private StoredDefinition() {}

    /** What decides which keys and members it writes, as a JSON object. */
    public static String of(RuleSpec spec) {
        Output output = spec.output();
        return new StoredDefinition()
                .put("source", spec.source())
                .put("tables", spec.tables().stream().sorted().distinct())
                .put("excludeTables", spec.excludeTables().stream().sorted().distinct())
                .put("when", spec.when(), CanonicalText::ofExpression)
                .put("kind", output.mirror() ? MIRROR : null)
                .put("as", output.as().name())
                .put("index", output.index(), CanonicalText::ofTemplate)
                .put("key", spec.key(), CanonicalText::ofTemplate)
                .put("member", output.member(), CanonicalText::ofTemplate)
                .text();
    }

    /** A fingerprint of what else decides what its keys hold. */
    static String contentOf(RuleSpec spec, @Nullable String check) {
        Output output = spec.output();
        StoredDefinition content = new StoredDefinition()
                .put("ops", spec.ops().stream().map(Op::name).sorted())
                .put("java", check)
                .put("payload", output.payload().name())
                .put("value", output.value(), CanonicalText::ofTemplate)
                .put("score", Templates.ofScore(output.score()), CanonicalText::ofTemplate)
                .put("columns", names(output.selection().columns()))
                .put("omit", names(output.selection().omit()))
                .put("compression", output.compression().name())
                .put("ttlMs", Long.toString(output.ttl().toMillis()))
                .put("jitterMs", Long.toString((long) (output.ttl().toMillis() * output.jitter())));
        for (LookupSpec.Field field : spec.lookups().fields()) {
            content.put(field.many() ? "lookUpMany" : "lookUp", field.name()).putQuery(field.sql(), field.args());
        }
        for (LookupSpec.Refresh entry : spec.lookups().refreshOn()) {
            content.put("refreshOn", entry.tables().stream().sorted().distinct())
                    .put("when", entry.when(), CanonicalText::ofExpression)
                    .putQuery(entry.sql(), entry.args());
        }
        return UUID.nameUUIDFromBytes(content.text().getBytes(UTF_8)).toString();
    }

    /** The same for an entry of {@code refreshOn}. */
    static String contentOf(LookupSpec.Refresh entry) {
        String text = new StoredDefinition().putQuery(entry.sql(), entry.args()).text();
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }

    private static Stream<String> names(List<String> columns) {
        return columns.stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .sorted()
                .distinct();
    }

    private StoredDefinition putQuery(@Nullable String sql, List<String> args) {
        return put("sql", sql, CanonicalText::ofSql).put("args", args.stream().map(CanonicalText::ofExpression));
    }

    private StoredDefinition put(String name, @Nullable String value) {
        return put(name, value, UnaryOperator.identity());
    }

    private StoredDefinition put(String name, @Nullable String value, UnaryOperator<String> canonical) {
        if (value != null) {
            JsonText.write(canonical.apply(value), json.putUtf8(",\"" + name + "\":"));
        }
        return this;
    }

    private StoredDefinition put(String name, Stream<String> values) {
        List<String> all = values.toList();
        for (int i = 0; i < all.size(); i++) {
            JsonText.write(all.get(i), json.putUtf8(i == 0 ? ",\"" + name + "\":[" : ","));
        }
        json.putUtf8(all.isEmpty() ? "" : "]");
        return this;
    }

    private String text() {
        return new String(json.putByte('}').toArray(), UTF_8);
    }

    /**
     * The mirror that had that definition, for its deletes. It leaves no tombstone, which would say that a row is gone.
     *
     * @throws MillraceException if the text is none of {@link #of}
     */
    public static RuleSpec read(String sink, String name, String definition) {
        StoredFormat.refuseNewer("The former definition of rule " + name, definition, StoredFormat.JSON, FORMAT);
        try {
            JsonNode stored = new ObjectMapper().readTree(definition);
            if (!stored.path("kind").asText().equals(MIRROR)) {
                throw unreadable(name);
            }
            Output output = new Output(
                    Shape.valueOf(stored.required("as").asText()),
                    true,
                    Content.ROW,
                    null,
                    stored.path("member").textValue(),
                    null,
                    Selection.ALL,
                    Duration.ZERO,
                    0,
                    Duration.ZERO,
                    0,
                    Compression.NONE,
                    null,
                    stored.path("index").textValue(),
                    null);
            return new RuleSpec(
                    name,
                    stored.path("source").textValue(),
                    texts(stored.required("tables")),
                    texts(stored.path("excludeTables")),
                    Set.of(Op.DELETE),
                    stored.path("when").textValue(),
                    sink,
                    stored.required("key").asText(),
                    output);
        } catch (JsonProcessingException | IllegalArgumentException e) {
            throw unreadable(name);
        }
    }

    static MillraceException unreadable(String rule) {
        return new MillraceException(
                "The former definition of rule " + rule + " cannot be read. Remove its old keys from the sink.");
    }

    private static List<String> texts(JsonNode array) {
        List<String> texts = new ArrayList<>();
        array.forEach(element -> texts.add(element.asText()));
        return List.copyOf(texts);
    }
}
