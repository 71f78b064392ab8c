package io.millrace.rules.ruleset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.RuleTimer;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import io.millrace.rules.expr.Expressions;
import io.millrace.rules.expr.SourceZones;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules of one sink, and their bindings to the tables in use. Shared by all threads. */
final class SinkRules implements Rules {
    private final String sink;
    private final List<CompiledRule> written;

    /** With those that watch other tables for them. */
    private final List<CompiledRule> rules;

    private final List<TableFilter> filters;
    private final boolean indexed;
    private final Set<String> appendingNames;
    private final @Nullable Duration shortestTimeout;
    private final Map<String, Integer> definitionHashes = new ConcurrentHashMap<>();

    /** By schema, so that a layout that is made again for the same table costs nothing. Guarded by this. */
    private final Map<TableSchema, Map<Use, Binding>> bindings = new WeakHashMap<>();

    /** For a sink with several lanes, by whether they append. Guarded by this. */
    private final Map<Boolean, Rules> parts = new HashMap<>();

    /** Null if removing through former mirrors is left to other rules. */
    private final @Nullable SourceZones zones;

    private final Map<Former, SinkRules> formers = new ConcurrentHashMap<>();

    // Made at first use, since a worker never asks. A race makes it twice.
    private volatile @Nullable List<TrackedRule> tracked;

    private record Use(String source, Op op, Binding.Mode mode) {}

    private record Former(String name, String definition) {}

    SinkRules(String sink, List<CompiledRule> rules, boolean indexed, @Nullable SourceZones zones) {
        this.sink = sink;
        this.zones = zones;
        this.rules = rules.stream().flatMap(CompiledRule::withRefreshers).toList();
        this.indexed = indexed;
        written = rules;
        appendingNames = rules.stream()
                .filter(SinkRules::isAppending)
                .map(rule -> rule.spec.name())
                .collect(Collectors.toSet());
        shortestTimeout = rules.stream()
                .flatMap(rule -> Stream.ofNullable(rule.spec.timeout()))
                .min(Duration::compareTo)
                .orElse(null);
        filters = this.rules.stream().map(rule -> rule.tables).distinct().toList();
    }

    @Override
    public boolean watches(String source, String db, String table) {
        String name = db + "." + table;
        return filters.stream().anyMatch(filter -> filter.accepts(source, name));
    }

    String sink() {
        return sink;
    }

    /** See {@link Aim.Target#definitionHash}. */
    boolean hasMirror(String name, int definitionHash) {
        return definitionHashes.computeIfAbsent(
                        name,
                        unknown -> tracked().stream()
                                .filter(rule -> rule.entry() == 0 && rule.name().equals(name))
                                .mapToInt(rule -> rule.definition().hashCode())
                                .findFirst()
                                .orElse(0))
                == definitionHash;
    }

    boolean removesForFormer() {
        return zones != null;
    }

    @Override
    public boolean takesAimed(Aim aim, boolean tableWatched) {
        for (Aim.Target target : aim.targets()) {
            if (target.sink().equals(sink)
                    && (target.formerDefinition().isEmpty() ? tableWatched : removesForFormer())) {
                return true;
            }
        }
        return false;
    }

    @Override
    public List<TrackedRule> tracked() {
        List<TrackedRule> made = tracked;
        if (made == null) {
            made = written.stream()
                    .flatMap(owner -> owner.withRefreshers()
                            .filter(rule -> rule.trackedAs() != null)
                            .<TrackedRule>map(rule -> new Tracked(rule, owner)))
                    .toList();
            tracked = made;
        }
        return made;
    }

    @Override
    public SinkRules former(String name, String definition) {
        return formers.computeIfAbsent(new Former(name, definition), unused -> {
            CompiledRule rule = CompiledRule.compile(
                    StoredDefinition.read(sink, name, definition),
                    null,
                    new Expressions(requireNonNullElse(zones, SourceZones.STORED)),
                    problem -> {});
            if (rule == null) {
                throw StoredDefinition.unreadable(name);
            }
            rule.former = true;
            return new SinkRules(sink, List.of(rule), indexed, zones);
        });
    }

    @Override
    public Locator newLocator() {
        return new MirrorLocator(this);
    }

    @Override
    public boolean takesSnapshot(String source, String db, String table) {
        return naming(source, db + "." + table).stream()
                .anyMatch(rule -> rule.spec.ops().contains(Op.SNAPSHOT));
    }

    @Override
    public boolean dependsOnHistory(String source) {
        return written.stream()
                .map(rule -> rule.spec)
                .filter(spec -> spec.source() == null
                        ? SourceKind.of(source) != SourceKind.DERIVED
                        : source.equals(spec.source()))
                .anyMatch(spec -> !spec.output().mirror() && spec.output().as() != Shape.INVALIDATE);
    }

    @Override
    public Map<String, String> sourcesByRule() {
        Map<String, String> sources = new TreeMap<>();
        for (CompiledRule rule : written) {
            String source = rule.spec.source();
            if (source != null) {
                sources.put(rule.spec.name(), source);
            }
        }
        return sources;
    }

    @Override
    public Evaluator newEvaluator() {
        return newEvaluator(new RuleTimer());
    }

    @Override
    public Evaluator newEvaluator(RuleTimer watch) {
        return new RuleEvaluator(this, watch);
    }

    @Override
    public boolean mayHang() {
        return rules.stream().anyMatch(CompiledRule::hasCheck);
    }

    @Override
    public Duration shortestTimeout(Duration usual) {
        return shortestTimeout != null && shortestTimeout.compareTo(usual) < 0 ? shortestTimeout : usual;
    }

    /** A check's code may have changed unseen, so rules that have one are like no others. */
    @Override
    public String fingerprint() {
        if (mayHang()) {
            return UUID.randomUUID().toString();
        }
        List<String> specs = rules.stream().map(rule -> keying(rule.spec)).toList();
        return UUID.nameUUIDFromBytes(specs.toString().getBytes(UTF_8)).toString();
    }

    /** What decides which keys and members a rule writes. */
    private static String keying(RuleSpec spec) {
        Output output = spec.output();
        return String.join(
                "\0",
                spec.name(),
                String.valueOf(spec.source()),
                spec.tables().toString(),
                spec.excludeTables().toString(),
                new TreeSet<>(spec.ops()).toString(),
                String.valueOf(spec.when()),
                spec.key(),
                String.valueOf(output.as()),
                String.valueOf(output.mirror()),
                String.valueOf(output.tombstoneTtl()),
                String.valueOf(output.member()),
                String.valueOf(output.index()));
    }

    @Override
    public Rules appending() {
        return part(true);
    }

    @Override
    public boolean appends(String rule) {
        return appendingNames.contains(rule);
    }

    private static boolean isAppending(CompiledRule rule) {
        return rule.spec.output().as().kind().effect() == Effect.APPEND;
    }

    @Override
    public Rules replacing() {
        return part(false);
    }

    private synchronized Rules part(boolean appends) {
        return parts.computeIfAbsent(appends, unused -> {
            List<CompiledRule> own = written.stream()
                    .filter(rule -> isAppending(rule) == appends)
                    .toList();
            if (appends) {
                return own.isEmpty() ? Rules.NONE : new SinkRules(sink, own, indexed, null);
            }
            return own.size() == written.size() ? this : new SinkRules(sink, own, indexed, zones);
        });
    }

    void bindLike(SinkRules other) {
        other.uses().forEach((schema, uses) -> {
            RowLayout layout = new RowLayout(schema);
            uses.forEach(use -> bind(use.source(), layout, use.op(), use.mode()));
        });
    }

    private synchronized Map<TableSchema, List<Use>> uses() {
        Map<TableSchema, List<Use>> uses = new HashMap<>();
        bindings.forEach((schema, byUse) -> uses.put(schema, List.copyOf(byUse.keySet())));
        return uses;
    }

    List<CompiledRule> naming(String source, String qualifiedName) {
        return rules.stream()
                .filter(rule -> rule.tables.accepts(source, qualifiedName))
                .toList();
    }

    /** Takes a lock, so an evaluator keeps what it is given. */
    synchronized Binding bind(String source, RowLayout layout, Op op, Binding.Mode mode) {
        return bindings.computeIfAbsent(layout.schema(), schema -> new HashMap<>())
                .computeIfAbsent(
                        new Use(source, op, mode),
                        use -> new Binding(
                                naming(source, layout.schema().qualifiedName()), source, layout, op, mode, indexed));
    }
}
