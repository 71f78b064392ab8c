package io.millrace.tools.config;

import io.millrace.engine.output.JsonBody;
import io.millrace.engine.output.Output;
import io.millrace.engine.row.OrderingKey;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.console.Mask;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where things were written, as {@code FILE:LINE}, for problems that only a server can show. Any thread may ask. */
public final class SettingLocations {
    private static final int MAX_PASSED_OVER = 20;

    private final YamlDocument document;
    private final Section root;
    private final Map<String, Section> sources;
    private final Map<String, Section> tables;
    private final Map<String, Section> sinks;
    private final List<Entries> files;
    private final Map<String, Section> rules = new HashMap<>();
    private final Map<String, Side> sides = new HashMap<>();
    private final Map<String, Section> alerts = new HashMap<>();

    /** A side of a reconciliation, and how messages name it. */
    record Side(String title, Section section, Section reconciliation) {}

    SettingLocations(
            YamlDocument document,
            Section root,
            Map<String, Section> sources,
            Map<String, Section> tables,
            Map<String, Section> sinks,
            List<Entries> files) {
        this.document = document;
        this.root = root;
        this.sources = Map.copyOf(sources);
        this.tables = Map.copyOf(tables);
        this.sinks = Map.copyOf(sinks);
        this.files = files;
        for (Entries file : files) {
            rules.putAll(file.ruleSections());
            sides.putAll(file.sides());
            alerts.putAll(file.alertSections());
        }
    }

    Section root() {
        return root;
    }

    /** Every setting as {@code check --print} shows it. One that names a variable is as it was typed. */
    public Object shownSettings() {
        return joined(top -> (Map<?, ?>) top.shown());
    }

    /** The configuration file's settings, with the entries of all files. */
    Map<String, Object> joined(Function<Section, Map<?, ?>> settingsOf) {
        List<Map<?, ?>> tops =
                files.stream().map(Entries::top).<Map<?, ?>>map(settingsOf).toList();
        Map<String, Object> all = new LinkedHashMap<>();
        tops.get(0).forEach((key, value) -> all.put(key.toString(), value));
        for (String key : List.of("rules", "reconcile")) {
            all.put(
                    key,
                    tops.stream()
                            .flatMap(top -> top.get(key) instanceof List<?> entries ? entries.stream() : Stream.empty())
                            .toList());
        }
        return all;
    }

    /** Masks what that rule's writes hold of variables. */
    public Mask maskOf(RuleSpec rule) {
        Output output = rule.output();
        Stream<String> body = Stream.ofNullable(output.body())
                .flatMap(each -> each.texts().stream())
                .map(JsonBody.Text::template);
        Stream<String> others = Stream.of(rule.key(), output.index(), output.value(), output.member());
        return maskOfWrites()
                .within(Stream.concat(body, others.filter(Objects::nonNull)).collect(Collectors.joining("\n")));
    }

    /** The same for its score. */
    public Mask maskOfScore(RuleSpec rule) {
        return maskOfWrites().within(Objects.requireNonNullElse(rule.output().score(), ""));
    }

    /** The same for any rule. */
    public Mask maskOfWrites() {
        return document.placeholders().ofTemplates();
    }

    /** Where {@code rulesDir} is set. */
    public String ofRulesDir() {
        return root.place("rulesDir");
    }

    /** A message for each entry of {@code rulesDir} that adds nothing, up to a screenful. */
    public List<String> passedOver() {
        List<String> all = document.passedOver();
        return all.size() <= MAX_PASSED_OVER
                ? all
                : Stream.concat(
                                all.stream().limit(MAX_PASSED_OVER),
                                Stream.of(all.size() - MAX_PASSED_OVER + " more entries of rulesDir are passed over."))
                        .toList();
    }

    public String ofSource(String name, String setting) {
        return place(sources.get(name), setting);
    }

    /** What to add when the source refuses its login; empty unless YAML may have cut the password short. */
    public String passwordHint(String source) {
        Section section = sources.get(source);
        return section == null || !section.endsAtComment("password")
                ? ""
                : " At " + section.place("password")
                        + ", YAML took ' #' and what follows for a comment. If that is part of the password, put it in quotes.";
    }

    /**
     * For a check that connects to nothing.
     *
     * @throws ConfigException if a TLS file cannot be read
     */
    public void requireFiles() {
        document.requireFiles();
    }

    public String ofOrderingKey(OrderingKey key) {
        return place(
                key.tables() instanceof TableSettingsReader.Pattern pattern ? tables.get(pattern.text()) : null,
                "orderingKey");
    }

    public String ofSink(String name, String setting) {
        return place(sinks.get(name), setting);
    }

    /** For any of {@link Config#readers}. */
    public String ofRule(String name, String setting) {
        Side side = sides.get(name);
        if (side == null) {
            return place(rules.get(name), setting);
        }
        return (setting.equals("expect") || setting.equals("confirm") ? side.reconciliation() : side.section())
                .place(setting);
    }

    /** For the entry of {@code alerts} whose rule has that name. */
    public String ofAlert(String name, String setting) {
        return place(alerts.get(name), setting);
    }

    /** How a message about that reader begins. */
    public String titleOfRule(String name) {
        Side side = sides.get(name);
        return side == null ? "Rule '" + name + "'" : side.title();
    }

    private String place(@Nullable Section section, String setting) {
        return section == null ? document.problems().file().toString() : section.place(setting);
    }
}
