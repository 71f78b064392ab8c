package io.millrace.tools.config;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.WriteKind;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.ruleset.RuleSpec;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Which changes a rule of a last good version takes. While that version cannot run, they become dead letters, so that a retry
 * can deliver them.
 *
 * @param source empty for every source
 * @param appends whether its changes must stay in one lane
 */
record AwaitedRule(
        String name,
        String source,
        List<String> tables,
        List<String> excludeTables,
        List<Op> ops,
        String sink,
        boolean appends,
        String owner) {
    static AwaitedRule of(RuleSpec rule) {
        WriteKind kind = rule.output().as().kind();
        return new AwaitedRule(
                rule.name(),
                Objects.requireNonNullElse(rule.source(), ""),
                rule.tables(),
                rule.excludeTables(),
                rule.ops().stream().sorted().toList(),
                rule.sink(),
                kind == WriteKind.APPEND || kind == WriteKind.STREAM_ADD,
                rule.owner());
    }

    /** A rule on those changes, which must be given a check that fails. */
    RuleSpec asRule() {
        return new RuleSpec(
                name,
                source.isEmpty() ? null : source,
                tables,
                excludeTables,
                Set.copyOf(ops),
                null,
                sink,
                "unwritten",
                Output.of(appends ? Shape.LIST : Shape.VALUE, Duration.ZERO, Compression.NONE),
                LookupSpec.NONE,
                false,
                !source.isEmpty(),
                owner,
                null);
    }
}
