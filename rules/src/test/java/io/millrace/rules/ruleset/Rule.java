package io.millrace.rules.ruleset;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Relay;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.rules.lookup.LookupSpec;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The settings of a rule on {@code shop.orders}, for a test to change. It begins as a mirror of values. */
final class Rule {
    String source = "main";
    List<String> tables = List.of("shop.orders");
    Set<Op> ops = Specs.ALL_OPS;
    String when;
    Shape as = Shape.VALUE;
    boolean mirror = true;
    String value;
    String member;
    String score;
    String index;
    Selection selection = Selection.ALL;
    Duration ttl = Duration.ZERO;
    double jitter;
    Duration tombstoneTtl = Duration.ZERO;
    Relay relay;
    LookupSpec lookups = LookupSpec.NONE;

    private Rule() {}

    static RuleSpec mirror(String name, String key) {
        return mirror(name, key, rule -> {});
    }

    static RuleSpec mirror(String name, String key, Consumer<Rule> edit) {
        Rule rule = new Rule();
        edit.accept(rule);
        return rule.spec(name, key);
    }

    /** One that is no mirror. */
    static RuleSpec of(Shape as, String name, String key, Consumer<Rule> edit) {
        return mirror(name, key, rule -> {
            rule.as = as;
            rule.mirror = false;
            edit.accept(rule);
        });
    }

    void members(Shape shape, String template) {
        as = shape;
        member = template;
        score = shape == Shape.ZSET ? "row.n" : null;
    }

    void refreshOn(LookupSpec.Refresh... entries) {
        tables = List.of("shop.docs");
        lookups = new LookupSpec(List.of(), List.of(entries));
    }

    private RuleSpec spec(String name, String key) {
        Output output = new Output(
                as,
                mirror,
                Content.ROW,
                value,
                member,
                score,
                selection,
                ttl,
                jitter,
                tombstoneTtl,
                0,
                Compression.NONE,
                null,
                index,
                relay);
        return new RuleSpec(name, source, tables, List.of(), ops, when, "cache", key, output, lookups);
    }
}
