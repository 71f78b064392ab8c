package io.millrace.tools.config;

import io.millrace.engine.api.Op;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.settings.Type;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.reconcile.Reconciliation;
import io.millrace.rules.ruleset.RuleProblem;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.Destination;
import io.millrace.sinks.destination.OutputReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the entries of {@code reconcile}, and remembers where each was written. The loading thread owns it. */
final class ReconcileReader {
    private static final List<Op> DEFAULT_OPS = List.of(Op.INSERT, Op.UPDATE);

    /** A snapshot's rows have no time of their own. */
    private static final Type<Op> OP = Type.oneOf(List.of(Op.INSERT, Op.UPDATE, Op.DELETE));

    private static final Type<Duration> WITHIN = Type.duration(Duration.ofMillis(1), Duration.ofDays(3650));
    private static final Type<String> REQUIRE = Type.oneOf(List.of("left", "both"));

    private final Set<String> sourceNames;
    private final RuleReader rules;
    private final JavaReader java;
    private final Duration ruleTimeout;
    private final SourceZones zones;
    private final String owner;
    private final Map<String, Section> sections = new LinkedHashMap<>();
    private final List<Runnable> compilations = new ArrayList<>();
    private final Set<String> foldedNames = new HashSet<>();
    private final Map<String, SettingLocations.Side> sides = new HashMap<>();
    private final Map<String, Section> alertSections = new HashMap<>();
    private final List<ReconcileConfig> configs = new ArrayList<>();

    /** The rules must have been read. The owner is that of the whole file. */
    ReconcileReader(Entries.Context context, RuleReader rules, JavaReader java, String owner) {
        this.zones = context.zones();
        this.sourceNames = context.sourceNames();
        this.ruleTimeout = context.ruleTimeout();
        this.rules = rules;
        this.java = java;
        this.owner = owner;
    }

    void read(Section entry) {
        String name = uniqueName(entry);
        String title = "Reconciliation " + Problems.quoted(name) + ", ";
        Section left = sideSection(entry, name, title, ReconcileConfig.LEFT);
        Section right = sideSection(entry, name, title, ReconcileConfig.RIGHT);
        // What was wrong is reported, so it will never run. Stand-ins let its expressions be checked too.
        ReconcileSpec spec = new ReconcileSpec(
                name,
                side(left),
                side(right),
                Objects.requireNonNullElse(entry.required("within", WITHIN), Duration.ofMinutes(1)),
                entry.optional("expect", Type.TEXT),
                entry.get("require", REQUIRE, "left").equals("both"),
                confirm(entry),
                RuleReader.owner(entry, owner),
                Objects.requireNonNullElse(entry.optional("severity", RuleReader.NAME), ""));
        sections.put(name, entry);
        Supplier<Check> leftCheck = java.check(title + "left.java: ", left);
        Supplier<Check> rightCheck = java.check(title + "right.java: ", right);
        List<RuleSpec> alerts = alerts(entry, name, title);
        compilations.add(() -> {
            Reconciliation compiled = Reconciliation.compile(spec, leftCheck, rightCheck, zones, problem -> {
                String setting = problem.setting();
                int dot = setting.indexOf('.');
                (dot < 0 ? entry : setting.startsWith(ReconcileConfig.LEFT) ? left : right)
                        .problem(setting.substring(dot + 1), title + setting + ": " + problem.message());
            });
            if (compiled != null) {
                List<String> javaTexts = List.of(java.sourceOf(left), java.sourceOf(right));
                configs.add(new ReconcileConfig(compiled, sourcesOf(spec), alerts, ruleTimeout, javaTexts));
            }
        });
    }

    /** Compiles what has been read. Its Java checks must have been made. */
    void compile() {
        compilations.forEach(Runnable::run);
        compilations.clear();
    }

    private List<String> sourcesOf(ReconcileSpec spec) {
        return sourceNames.stream()
                .filter(source -> Stream.of(spec.left(), spec.right())
                                .anyMatch(side -> side.source() == null || source.equals(side.source()))
                        || (spec.confirm() != null
                                && source.equals(spec.confirm().source())))
                .toList();
    }

    private ReconcileSpec.@Nullable Confirm confirm(Section entry) {
        Section query = entry.section("confirm");
        Type<String> reference = Type.reference("source", sourceNames);
        if (!entry.has("confirm")) {
            query.abandon();
            entry.resolved().remove("confirm");
        }
        String source = sourceNames.size() == 1
                ? query.get("source", reference, sourceNames.iterator().next())
                : query.required("source", reference);
        String sql = query.required("sql", LookupReader.SQL);
        List<String> args = LookupReader.args(query, sql);
        return source == null || sql == null ? null : new ReconcileSpec.Confirm(source, sql, args);
    }

    /** It names a folder, and stands where a rule's name does in dead letters and in a replay. */
    private String uniqueName(Section entry) {
        String name = entry.required("name", Type.NAME);
        if (name == null) {
            return "number " + (foldedNames.size() + 1);
        }
        if (!foldedNames.add(name.toLowerCase(Locale.ROOT))) {
            entry.problem("name", "There is already a reconciliation named " + Problems.quoted(name) + ". Rename one.");
        } else if (rules.sections().containsKey(name)) {
            entry.problem("name", "There is already a rule named " + Problems.quoted(name) + ". Rename one.");
        }
        return name;
    }

    private Section sideSection(Section entry, String name, String title, String label) {
        entry.require(label);
        Section side = entry.section(label);
        if (!entry.has(label)) {
            side.abandon();
        }
        sides.put(ReconcileConfig.sideName(name, label), new SettingLocations.Side(title + label, side, entry));
        return side;
    }

    private ReconcileSpec.Side side(Section side) {
        side.require("table");
        List<String> tables = side.list("table", RuleReader.TABLE, List.of());
        if (side.has("ops")) {
            side.require("ops");
        }
        List<Op> ops = side.list("ops", OP, DEFAULT_OPS);
        return new ReconcileSpec.Side(
                side.optional("source", Type.reference("source", sourceNames)),
                tables.isEmpty() ? List.of("*.*") : tables,
                side.list("excludeTables", RuleReader.TABLE, List.of()),
                EnumSet.copyOf(ops.isEmpty() ? DEFAULT_OPS : ops),
                side.optional("when", Type.TEXT),
                side.optional("cancelWhen", Type.TEXT),
                Objects.requireNonNullElse(side.required("key", Type.TEMPLATE), "key"),
                OutputReader.selection(side),
                side.optional("timeout", ConfigLoader.RULE_TIMEOUT));
    }

    private List<RuleSpec> alerts(Section entry, String name, String title) {
        entry.require("alerts");
        List<RuleSpec> alerts = new ArrayList<>();
        Map<String, Integer> countBySink = new HashMap<>();
        for (Section alert : entry.listed("alerts", "alerts entry")) {
            String sink = rules.readSink(alert);
            Destination destination = rules.destinationOf(sink);
            // A retry makes all the writes of a letter's rule, so two entries for one sink cannot share a name.
            int count = countBySink.merge(sink, 1, Integer::sum);
            RuleSpec rule = new RuleSpec(
                    count == 1 ? name : name + " #" + count,
                    SourceKind.derivedFrom(name),
                    List.of(AlertTable.LAYOUT.schema().qualifiedName()),
                    List.of(),
                    EnumSet.of(Op.INSERT),
                    alert.optional("when", Type.TEXT),
                    sink,
                    destination.readKey(alert),
                    destination.readAlertOutput(alert));
            refuseRowSettings(alert);
            Consumer<RuleProblem> report = problem ->
                    alert.problem(problem.setting(), title + "alerts." + problem.setting() + ": " + problem.message());
            RuleSet.compile(List.of(rule), report).check(SourceKind.derivedFrom(name), AlertTable.LAYOUT, report);
            alerts.add(rule);
            alertSections.put(rule.name(), alert);
        }
        return List.copyOf(alerts);
    }

    private static void refuseRowSettings(Section alert) {
        for (String setting : List.of("mirror", "payload", "tombstoneTtl", "columns", "omit")) {
            alert.resolved().remove(setting);
            if (alert.has(setting)) {
                boolean ofSide = setting.equals("columns") || setting.equals("omit");
                alert.problem(
                        setting,
                        setting + " is for rows, and this writes alerts. "
                                + (ofSide ? "Move it to left or right." : "Remove it."));
            }
        }
    }

    List<ReconcileConfig> configs() {
        return List.copyOf(configs);
    }

    /** By name, in the file's order. */
    Map<String, Section> sections() {
        return sections;
    }

    /** By the names of their rules. */
    Map<String, Section> alertSections() {
        return alertSections;
    }

    Map<String, SettingLocations.Side> sides() {
        return sides;
    }
}
