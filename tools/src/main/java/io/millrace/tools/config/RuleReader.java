package io.millrace.tools.config;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Output;
import io.millrace.engine.settings.Type;
import io.millrace.rules.ruleset.Reads;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.Destination;
import io.millrace.sinks.types.SinkTypes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads the entries of {@code rules}, and remembers where each was written. The loading thread owns it. */
final class RuleReader {
    private static final List<Op> ALL_OPS = List.of(Op.INSERT, Op.UPDATE, Op.DELETE, Op.SNAPSHOT);
    private static final List<Op> CHANGES = List.of(Op.INSERT, Op.UPDATE, Op.DELETE);
    private static final int MAX_NAME_CHARS = 200;

    private static final Type<Op> OP = Type.oneOf(ALL_OPS);
    static final Type<String> NAME = Type.of(text -> {
        Type.require(
                !text.isBlank()
                        && text.length() <= MAX_NAME_CHARS
                        && text.chars().noneMatch(Character::isISOControl),
                "Use 1 to 200 characters on one line.");
        return text;
    });
    static final Type<String> TABLE = Type.of(typed -> {
        String text = typed.strip();
        Type.require(
                text.equals("*") || (text.indexOf('.') > 0 && !text.endsWith(".")),
                "Write db.table, in which * stands for any characters.");
        Type.require(!text.contains(", "), "Put several tables in a list: [shop.orders, shop.items].");
        return text;
    });

    private final String owner;
    private final Type<String> sourceName;
    private final Type<String> sinkName;
    private final Predicate<@Nullable String> isSingle;
    private final Map<String, Destination> destinations = new HashMap<>();
    private final Map<String, Section> sections = new HashMap<>();
    private final List<RuleSpec> specs = new ArrayList<>();

    /** The owner is that of the whole file. */
    RuleReader(Entries.Context context, String owner) {
        this.owner = owner;
        Set<String> sourceNames = context.sourceNames();
        // If changes are relayed, a rule may also name a source of the relay's, which this file does not know.
        boolean relayed = context.topics().stream().anyMatch(TopicConfig::relayed);
        sourceName = relayed ? Type.NAME : Type.reference("source", sourceNames);
        // A topic may carry several sources.
        isSingle = source ->
                relayed ? source != null && !sourceNames.contains(source) : source != null || sourceNames.size() == 1;
        sinkName = Type.reference("sink", context.sinkNames());
        context.sinks().forEach(sink -> destinations.put(sink.name(), sink.destination()));
    }

    void read(Section rule) {
        String name = uniqueName(rule);
        rule.require("table");
        List<String> tables = rule.list("table", TABLE, List.of());
        String source = rule.optional("source", sourceName);
        List<String> excluded = rule.list("excludeTables", TABLE, List.of());
        if (rule.has("ops")) {
            rule.require("ops");
        }
        List<Op> ops = rule.list("ops", OP, ALL_OPS);
        String when = rule.optional("when", Type.TEXT);
        String sink = readSink(rule);
        Destination destination = destinationOf(sink);
        String key = destination.readKey(rule);
        Output output = destination.readOutput(rule, ops);
        // A snapshot's row is nothing that happened, so a rule that reports events has to ask for it.
        boolean mayReportEvents = !rule.has("ops") && !output.mirror();
        if (mayReportEvents && (destination.takesEvents() || Reads.rowBefore(when, key, output))) {
            ops = rule.list("ops", OP, CHANGES);
        }
        // What was wrong is reported by now, so this rule will never run. Stand-ins let its expressions be checked too.
        specs.add(new RuleSpec(
                name,
                source,
                tables.isEmpty() ? List.of("*.*") : tables,
                excluded,
                EnumSet.copyOf(ops.isEmpty() ? ALL_OPS : ops),
                when,
                sink,
                key,
                output,
                LookupReader.read(rule, tables, output),
                mayReportEvents,
                isSingle.test(source),
                owner(rule, owner),
                rule.optional("timeout", ConfigLoader.RULE_TIMEOUT)));
    }

    static String owner(Section entry, String byDefault) {
        return byDefault.isEmpty()
                ? Objects.requireNonNullElse(entry.optional("owner", NAME), "")
                : entry.get("owner", NAME, byDefault);
    }

    String readSink(Section rule) {
        return Objects.requireNonNullElse(rule.required("sink", sinkName), "");
    }

    Destination destinationOf(String sink) {
        return destinations.getOrDefault(sink, SinkTypes.UNKNOWN);
    }

    List<RuleSpec> specs() {
        return List.copyOf(specs);
    }

    Map<String, Section> sections() {
        return sections;
    }

    private String uniqueName(Section rule) {
        String name = rule.required("name", NAME);
        Section first = name == null ? null : sections.get(name);
        if (name != null && first != null) {
            rule.problem(
                    "name",
                    "There is already a rule named " + Problems.quoted(name) + ", on line " + first.line("name")
                            + ". Rename one.");
        }
        String unique = name == null || first != null ? "number " + (specs.size() + 1) : name;
        sections.put(unique, rule);
        return unique;
    }
}
