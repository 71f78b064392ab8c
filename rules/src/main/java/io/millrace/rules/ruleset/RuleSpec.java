package io.millrace.rules.ruleset;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.TrackedRule;
import io.millrace.rules.lookup.LookupSpec;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A rule as the configuration gives it, with defaults filled in.
 *
 * @param source the source that it is limited to, if any
 * @param tables {@code db.table} patterns, in which {@code *} stands for any characters
 * @param key a template: {@code ${…}} is an expression on the change, and <code>$${</code> is a literal
 * @param mayReportEvents whether it passes over a snapshot's row once its Java check has asked what changed
 * @param singleSource whether all its changes are known to come from one source
 * @param owner who answers for it; empty if nobody is named
 * @param timeout its own time limit, in place of its sink's {@code ruleTimeout}
 */
public record RuleSpec(
        String name,
        @Nullable String source,
        List<String> tables,
        List<String> excludeTables,
        Set<Op> ops,
        @Nullable String when,
        String sink,
        String key,
        Output output,
        LookupSpec lookups,
        boolean mayReportEvents,
        boolean singleSource,
        String owner,
        @Nullable Duration timeout) {

    /** One that takes every change that its {@code ops} name. */
    public RuleSpec(
            String name,
            @Nullable String source,
            List<String> tables,
            List<String> excludeTables,
            Set<Op> ops,
            @Nullable String when,
            String sink,
            String key,
            Output output,
            LookupSpec lookups) {
        this(
                name,
                source,
                tables,
                excludeTables,
                ops,
                when,
                sink,
                key,
                output,
                lookups,
                false,
                source != null,
                "",
                null);
    }

    /** One without look-ups. */
    public RuleSpec(
            String name,
            @Nullable String source,
            List<String> tables,
            List<String> excludeTables,
            Set<Op> ops,
            @Nullable String when,
            String sink,
            String key,
            Output output) {
        this(name, source, tables, excludeTables, ops, when, sink, key, output, LookupSpec.NONE);
    }

    /** For each entry of {@code refreshOn}, a rule of the same name that watches what the entry does. */
    public List<RuleSpec> refreshers() {
        Set<Op> changes = EnumSet.of(Op.INSERT, Op.UPDATE, Op.DELETE);
        return lookups.refreshOn().stream()
                .map(entry -> new RuleSpec(
                        name,
                        source,
                        entry.tables(),
                        List.of(),
                        changes,
                        entry.when(),
                        sink,
                        String.join(",", entry.args()),
                        Output.of(Shape.VALUE, Duration.ZERO, Compression.NONE),
                        LookupSpec.NONE,
                        false,
                        source != null,
                        owner,
                        timeout))
                .toList();
    }

    /** Of itself and its {@link #refreshers}, those for which the row index follows cascades and reads tables. */
    public List<RuleSpec> tracked() {
        return Stream.concat(Stream.of(this).filter(rule -> rule.trackedAs() != null), refreshers().stream())
                .toList();
    }

    /** Null if the row index does not keep track of it. A relay that leaves deletes out only reports events. */
    TrackedRule.@Nullable Kind trackedAs() {
        if (isForAlerts()) {
            return null;
        } else if (output.mirror()) {
            return TrackedRule.Kind.MIRROR;
        } else if (output.as() == Shape.INVALIDATE) {
            return TrackedRule.Kind.INVALIDATION;
        }
        return output.relay() != null && ops.contains(Op.DELETE) ? TrackedRule.Kind.RELAY : null;
    }

    /** The table of a rule that has {@code refreshOn}, which names just one. */
    public TableName onlyTable() {
        String table = tables.get(0);
        return new TableName(table.substring(0, table.indexOf('.')), table.substring(table.indexOf('.') + 1));
    }

    /** Whether it writes a reconciliation's alerts. Its templates then see {@code alert}, which is also its payload. */
    boolean isForAlerts() {
        return source != null && SourceKind.of(source) == SourceKind.DERIVED;
    }

    /** Whether the rule is on that {@code db.table} of that source. */
    public boolean watches(String sourceName, String qualifiedName) {
        return new TableFilter(source, tables, excludeTables).accepts(sourceName, qualifiedName);
    }
}
