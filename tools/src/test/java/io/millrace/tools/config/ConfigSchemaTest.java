package io.millrace.tools.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.Yaml;

class ConfigSchemaTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final JsonNode SCHEMA = JSON.valueToTree(ConfigSchema.build());

    /** Every key of the schema, as the loader spells it. */
    static List<String> paths() {
        List<String> paths = new ArrayList<>();
        collect(SCHEMA, "", paths);
        return paths;
    }

    private static void collect(JsonNode schema, String prefix, List<String> paths) {
        for (Map.Entry<String, JsonNode> key : schema.path("properties").properties()) {
            if (!key.getKey().equals("<<")) {
                paths.add(prefix + key.getKey());
                collect(key.getValue(), prefix + key.getKey() + ".", paths);
            }
        }
        Stream.of(schema.path("items"), schema.path("additionalProperties"))
                .filter(JsonNode::isObject)
                .forEach(each -> collect(each, prefix + "*.", paths));
    }

    @Test
    void takesTheExamplesOfTheManual() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(Path.of("../README.md")));
        try (Stream<Path> docs = Files.walk(Path.of("../docs"))) {
            docs.filter(page -> page.toString().endsWith(".md")).forEach(pages::add);
        }
        int checked = 0;
        for (Path page : pages) {
            Matcher blocks = Pattern.compile("(?ms)^```yaml\\n(.*?)^```").matcher(Files.readString(page));
            for (MatchResult block : blocks.results().toList()) {
                String text = block.group(1);
                if (SCHEMA.get("properties").has(text.split(":", 2)[0])) {
                    assertThat(faults(text)).as("%s: %s", page, text).isEmpty();
                    checked++;
                } else if (text.matches("(?s) *- (\\{ )?name:.*table:.*")) {
                    String list = text.contains(" within:") ? "reconcile" : "rules";
                    assertThat(faults(list + ":\n" + text))
                            .as("%s: %s", page, text)
                            .isEmpty();
                }
            }
        }
        assertThat(checked).isGreaterThan(10);
    }

    @Test
    void marksUnknownKeysAndWrongShapes() {
        assertThat(faults(Sample.with("password:", "pasword:"))).containsExactly("/sources/shop/pasword");
        assertThat(faults("rules: { name: a }\nworkers: [1]")).containsExactly("/rules", "/workers");
    }

    @Test
    void describesKeysAndOffersChoices() {
        JsonNode as = SCHEMA.at("/properties/rules/items/properties/as");
        assertThat(as.get("description").asText()).startsWith("What a match writes. ");
        assertThat(as.get("examples").toString()).contains("\"zset\"");
    }

    private static List<String> faults(String yaml) {
        List<String> faults = new ArrayList<>();
        judge(JSON.valueToTree(new Yaml().load(yaml)), SCHEMA, "", faults);
        return faults;
    }

    /** The four keywords with which the schema constrains. */
    private static void judge(JsonNode value, JsonNode schema, String at, List<String> faults) {
        String type = value.getNodeType().name().toLowerCase(Locale.ROOT);
        if (!schema.path("type").toString().contains(type)) {
            faults.add(at);
        } else if (schema.has("items")) {
            value.forEach(item -> judge(item, schema.get("items"), at + "/*", faults));
        } else if (schema.has("additionalProperties")) {
            for (Map.Entry<String, JsonNode> key : value.properties()) {
                JsonNode known = schema.path("properties").path(key.getKey());
                judge(
                        key.getValue(),
                        known.isObject() ? known : schema.get("additionalProperties"),
                        at + "/" + key.getKey(),
                        faults);
            }
        }
    }
}
