package io.millrace.rules.ruleset;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Relay;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.TrackedRule;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.lookup.LookupSpec;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A compiled rule, as the row index sees it. Immutable, and shared by all threads. */
final class Tracked implements TrackedRule {
    private final CompiledRule rule;
    private final Kind kind;
    private final Output output;
    private final String definition;
    private final String content;

    /** The owner is the rule itself, or the mirror that has it in its {@code refreshOn}. */
    Tracked(CompiledRule rule, CompiledRule owner) {
        this.rule = rule;
        kind = requireNonNull(rule.trackedAs());
        output = rule.spec.output();
        definition = StoredDefinition.of(rule.spec);
        content = kind == Kind.REFRESH
                ? StoredDefinition.contentOf(owner.spec.lookups().refreshOn().get(rule.entry - 1))
                : StoredDefinition.contentOf(rule.spec, rule.checkIdentity());
    }

    @Override
    public Kind kind() {
        return kind;
    }

    @Override
    public String sink() {
        return rule.spec.sink();
    }

    @Override
    public String name() {
        return rule.spec.name();
    }

    @Override
    public int entry() {
        return rule.entry;
    }

    @Override
    public boolean watchesDatabase(String source, String db) {
        return rule.tables.reaches(source, db);
    }

    @Override
    public boolean watches(String source, TableName table) {
        return rule.tables.accepts(source, table.db() + "." + table.table());
    }

    @Override
    public BitSet columnsTested(RowLayout layout) {
        BitSet read = new BitSet();
        if (rule.hasCheck()) {
            Arrays.stream(layout.namedColumns()).forEach(read::set);
        } else {
            addColumns(rule.conjunctsOfResync().stream(), layout, read);
        }
        return read;
    }

    private static void addColumns(Stream<Expression> expressions, RowLayout layout, BitSet columns) {
        expressions
                .flatMap(Reads::columns)
                .mapToInt(layout::indexOf)
                .filter(column -> column >= 0)
                .forEach(columns::set);
    }

    @Override
    public BitSet columnsRead(RowLayout layout) {
        BitSet read = columnsTested(layout);
        Stream<Expression> ofKey = rule.trigger != null
                ? rule.trigger.expressions().stream()
                : rule.templates.expressions(Templates.INDEX, Templates.KEY, Templates.MEMBER, Templates.SCORE);
        addColumns(ofKey, layout, read);
        if (kind == Kind.MIRROR && !rule.ownsKeys(layout)) {
            addColumns(rule.templates.expressions(Templates.VALUE), layout, read);
        }
        Relay relay = output.relay();
        if (relay != null && rule.spec.key().equals(Relay.ORDERING_KEY)) {
            relay.keys().bind(layout).columns().forEach(read::set);
        }
        return read;
    }

    @Override
    public boolean shows(Set<String> columns) {
        // Nothing says what an application caches under an invalidated key, or what a look-up selects.
        if (columns.isEmpty() || kind == Kind.INVALIDATION || kind == Kind.REFRESH || rule.hasCheck()) {
            return true;
        }
        Stream<String> read = Stream.concat(
                Stream.concat(rule.conjuncts.stream(), rule.templates.allExpressions())
                        .flatMap(Reads::columns),
                rule.spec.lookups().fields().stream()
                        .map(LookupSpec.Field::args)
                        .flatMap(args -> args.stream().flatMap(Reads::columnsOfCondition)));
        return lowered(read).stream().anyMatch(columns::contains) || payloadShows(columns);
    }

    private boolean payloadShows(Set<String> columns) {
        if (hasMembers() || output.value() != null) {
            return false;
        }
        Selection selection = output.selection();
        Set<String> chosen = lowered(selection.columns().stream());
        Set<String> omitted = lowered(selection.omit().stream());
        return columns.stream()
                .anyMatch(column -> (chosen.isEmpty() || chosen.contains(column)) && !omitted.contains(column));
    }

    private static Set<String> lowered(Stream<String> names) {
        return names.map(name -> name.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
    }

    @Override
    public boolean takes(Op op) {
        return rule.ops.contains(op);
    }

    @Override
    public boolean hasMembers() {
        return kind == Kind.MIRROR && output.as().kind().effect() == Effect.MEMBER;
    }

    @Override
    public boolean hasValues() {
        return kind == Kind.MIRROR && output.as() != Shape.SET;
    }

    @Override
    public boolean mayShare(RowLayout layout) {
        return rule.rivals == KeySharing.Rivals.MIRRORS || !KeySharing.namesRow(rule, layout);
    }

    @Override
    public String index() {
        return requireNonNullElse(output.index(), "");
    }

    @Override
    public boolean leavesTombstones() {
        return kind == Kind.MIRROR && !output.tombstoneTtl().isZero();
    }

    @Override
    public Duration ttl() {
        long ttlMs = output.ttl().toMillis();
        return Duration.ofMillis(ttlMs == 0 ? 0 : Math.max(1, ttlMs - (long) (ttlMs * output.jitter())));
    }

    @Override
    public String definition() {
        return definition;
    }

    @Override
    public String content() {
        return content;
    }
}
