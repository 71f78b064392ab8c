package io.millrace.tools.cases;

import io.millrace.engine.catalog.TableDescription;
import io.millrace.engine.settings.Type;
import io.millrace.tools.check.Finding;
import io.millrace.tools.check.SchemaCheck;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.YamlData;
import io.millrace.tools.replay.WriteJson;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One test file. One thread owns it. */
final class CaseFile {
    private static final String SHAPE = "A test file has the keys schema and cases.";
    private static final Type<Duration> ADVANCE = Type.duration(Duration.ZERO, Duration.ofDays(36_500));
    private static final List<String> STEP_KEYS = Stream.of(ChangeReader.KEYS, List.of("advance"), Queries.KINDS)
            .flatMap(List::stream)
            .toList();

    private final YamlData top;
    private final WrittenSchema schema;

    private CaseFile(YamlData top, WrittenSchema schema) {
        this.top = top;
        this.schema = schema;
    }

    /** Reads it as far as its schema, or throws a {@link ConfigException}. */
    static CaseFile open(Path file) {
        YamlData top = YamlData.read(file, SHAPE);
        YamlData script = Keys.only(top, "a test file", List.of("schema", "cases")) ? Keys.scalar(top, "schema") : null;
        top.throwIfWrong();
        if (script == null) {
            top.problem("'schema' is missing. Write 'schema: |', and below it the CREATE TABLE of each table.");
        }
        WrittenSchema schema = new WrittenSchema(Objects.requireNonNullElse(script, top));
        top.throwIfWrong();
        return new CaseFile(top, schema);
    }

    /** Its cases, or a {@link ConfigException} with all that is wrong with them. */
    List<Case> cases(Config config) {
        ChangeReader changes = new ChangeReader(config, schema);
        Queries queries = new Queries(config);
        List<YamlData> listed = Keys.list(top, "cases", "List them, each with name, changes and writes.");
        List<Case> cases = new ArrayList<>();
        for (YamlData each : listed) {
            if (!Keys.only(each, "this case", List.of("name", "changes", "writes"))) {
                continue;
            }
            List<YamlData> entries = Keys.list(each, "changes", "List the changes that the case makes.");
            List<YamlData> writes = Keys.list(each, "writes", "List all that the case must write, or say writes: [].");
            requireEntries(each, "changes");
            Stream.concat(entries.stream(), writes.stream()).forEach(Keys::requireValues);
            writes.forEach(write -> Keys.only(write, "this write", WriteJson.FIELDS));
            cases.add(new Case(
                    Objects.requireNonNullElse(Keys.parsed(each, "name", String::strip), "case " + (cases.size() + 1)),
                    each,
                    entries.stream()
                            .flatMap(entry -> Stream.ofNullable(step(entry, changes, queries)))
                            .toList(),
                    new ExpectedWrites(writes),
                    queries,
                    (source, table, column) -> schema.collationOf(table, column)));
        }
        requireEntries(top, "cases");
        top.throwIfWrong();
        return cases;
    }

    /** What {@code check} would find on its tables. Those that are created in no database count once {@link #cases} has met them. */
    List<Finding> check(Config config) {
        List<TableDescription> tables = schema.tables();
        return SchemaCheck.run(
                config,
                tables.stream().map(TableDescription::schema).toList(),
                tables.stream()
                        .collect(Collectors.toMap(
                                table -> table.schema().qualifiedName(), TableDescription::uniqueKeys)));
    }

    /** Those of its tables, and of the rules that its cases expect to write. */
    List<String> names() {
        return Stream.concat(
                        schema.tables().stream().map(table -> table.schema().table()),
                        top.entries().getOrDefault("cases", top).items().stream()
                                .flatMap(each -> each.entries().getOrDefault("writes", each).items().stream())
                                .flatMap(write -> Stream.ofNullable(Keys.optional(write, "rule")))
                                .map(YamlData::text))
                .distinct()
                .toList();
    }

    private static void requireEntries(YamlData mapping, String key) {
        YamlData list = Keys.optional(mapping, key);
        if (list != null && list.isList() && list.items().isEmpty()) {
            list.problem("'" + key + "' is empty, so nothing would be tested. Give it at least one entry.");
        }
    }

    private static @Nullable Step step(YamlData entry, ChangeReader changes, Queries queries) {
        if (entry.entries().containsKey("advance")) {
            Keys.only(entry, "an entry that moves the clock", List.of("advance"));
            if (Keys.optional(entry, "advance") == null) {
                entry.problem("advance needs a time. Write one, such as 61s.");
            }
            Duration time = Keys.parsed(entry, "advance", ADVANCE.parse());
            return time == null ? null : new Step.Advance(entry, TimeUnit.MICROSECONDS.convert(time));
        }
        for (String kind : Queries.KINDS) {
            if (entry.entries().containsKey(kind)) {
                return queries.read(entry, kind);
            }
        }
        return Keys.only(entry, "this change", STEP_KEYS) ? changes.read(entry) : null;
    }
}
