package io.millrace.tools.replay;

import static io.millrace.tools.json.PayloadJson.writeString;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.compress.Payloads;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.HashFields;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.console.Mask;
import io.millrace.tools.json.PayloadJson;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A write as one line of JSON, with nothing in it that came from a variable. Immutable. */
public final class WriteJson {
    /** All that a line can have. */
    public static final List<String> FIELDS = List.of(
            "rule",
            "sink",
            "key",
            "version",
            "source",
            "action",
            "ifPresent",
            "ttlMs",
            "maxLen",
            "member",
            "payload",
            "score");

    private record Masks(Mask ofKey, Mask ofValue, Mask ofScore) {}

    /** By sink and rule. */
    private final Map<List<String>, Masks> masks = new HashMap<>();

    public WriteJson(Config config) {
        for (RuleSpec rule : config.writers()) {
            Mask mask = config.places().maskOf(rule);
            // A payload holds only what the row does.
            boolean templated = rule.output().value() != null || rule.output().body() != null;
            masks.put(
                    List.of(rule.sink(), rule.name()),
                    new Masks(
                            mask,
                            templated ? mask : Mask.of(Map.of()),
                            config.places().maskOfScore(rule)));
        }
    }

    public void write(String sink, Write write, ByteWriter out) {
        String source = write.change().source();
        Masks mask = requireNonNull(masks.get(List.of(sink, write.rule())));
        writeString(
                SourceKind.of(source) == SourceKind.DERIVED ? SourceKind.reconciliationOf(source) : write.rule(),
                out.putUtf8("{\"rule\":"));
        writeString(sink, out.putUtf8(",\"sink\":"));
        writeString(mask.ofKey().apply(write.keyText()), out.putUtf8(",\"key\":"));
        out.putUtf8(",\"version\":" + write.change().version());
        writeString(source, out.putUtf8(",\"source\":"));
        writeString(write.kind().name().toLowerCase(Locale.ROOT), out.putUtf8(",\"action\":"));
        if (write.isIfPresent()) {
            out.putUtf8(",\"ifPresent\":true");
        }
        if (write.ttlMs() != 0) {
            out.putUtf8(",\"ttlMs\":" + write.ttlMs());
        }
        if (write.maxLen() != 0) {
            out.putUtf8(",\"maxLen\":" + write.maxLen());
        }
        if (write.effect() == Effect.MEMBER) {
            writeString(mask.ofKey().apply(new String(write.copyOfValue(), UTF_8)), out.putUtf8(",\"member\":"));
        } else if (write.kind() == WriteKind.HASH) {
            out.putUtf8(",\"payload\":").put(HashFields.json(HashFields.of(write)));
        } else if (write.kind() != WriteKind.DELETE) {
            PayloadJson.write(Payloads.decompress(write.copyOfValue()), mask.ofValue(), out.putUtf8(",\"payload\":"));
        }
        if (write.kind() == WriteKind.ZSET_ADD) {
            PayloadJson.write(mask.ofScore().apply(write.score()).getBytes(UTF_8), out.putUtf8(",\"score\":"));
        }
        out.putByte('}');
    }
}
