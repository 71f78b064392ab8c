package io.millrace.tools.check;

import io.millrace.engine.output.Shape;
import io.millrace.engine.write.Effect;
import io.millrace.rules.expr.ChangeAttribute;
import io.millrace.rules.ruleset.RuleExpressions;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.config.SettingLocations;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Finds the rules that have one key template, and would spoil each other's keys. One thread owns it. */
final class KeyClashes {
    /** A rule is held against this many before it, since thousands of tenants' rules may share a template. */
    private static final int MAX_COMPARED = 16;

    private final SettingLocations places;
    private final Map<Template, List<Writer>> writers = new HashMap<>();

    private record Template(String sink, @Nullable String index, String key) {}

    private record Writer(RuleSpec rule, RuleExpressions expressions) {}

    KeyClashes(SettingLocations places) {
        this.places = places;
    }

    /** Takes the next rule that stores keys, and tells how it clashes with an earlier one. */
    Optional<String> add(RuleSpec rule, RuleExpressions expressions) {
        List<Writer> earlier = writers.computeIfAbsent(
                new Template(rule.sink(), rule.output().index(), rule.key()), template -> new ArrayList<>());
        Writer writer = new Writer(rule, expressions);
        Optional<String> clash = earlier.stream()
                .filter(other -> clashes(writer, other))
                .findFirst()
                .map(other -> describe(rule, other.rule()));
        if (earlier.size() == MAX_COMPARED) {
            earlier.remove(0);
        }
        earlier.add(writer);
        return clash;
    }

    private static boolean clashes(Writer writer, Writer other) {
        RuleSpec one = writer.rule();
        RuleSpec two = other.rule();
        boolean otherSources =
                one.source() != null && two.source() != null && !Objects.equals(one.source(), two.source());
        boolean sameTables = overlap(one, two, name -> name);
        if ((otherSources && keyReads(writer, ChangeAttribute.SOURCE))
                || (keyReads(writer, ChangeAttribute.DB) && !overlap(one, two, name -> name.split("\\.", 2)[0]))
                || (keyReads(writer, ChangeAttribute.TABLE)
                        && !overlap(one, two, name -> name.substring(name.indexOf('.') + 1)))) {
            return false;
        }
        Shape shape = one.output().as();
        if (shape != two.output().as()) {
            return true;
        }
        // Any number of rules may add to a list or a set. The same table on another source is a shard.
        return shape.kind().effect() == Effect.REPLACE
                && (!sameTables || (!otherSources && matchTogether(writer, other)));
    }

    private static boolean keyReads(Writer writer, ChangeAttribute fact) {
        return writer.expressions().reads(fact, "index", "key");
    }

    /** Whether they name some of the same tables, going by that part of a name. */
    private static boolean overlap(RuleSpec one, RuleSpec two, UnaryOperator<String> part) {
        return covers(one, two, part) || covers(two, one, part);
    }

    private static boolean covers(RuleSpec wide, RuleSpec narrow, UnaryOperator<String> part) {
        return narrow.tables().stream()
                .filter(name ->
                        wide.excludeTables().stream().noneMatch(excluded -> TableFilter.matches(excluded, name)))
                .anyMatch(name -> wide.tables().stream()
                        .anyMatch(pattern -> TableFilter.matches(part.apply(pattern), part.apply(name))));
    }

    /** Different conditions on one column, or on the change, are taken to exclude each other. */
    private static boolean matchTogether(Writer one, Writer two) {
        String when = one.rule().when();
        String other = two.rule().when();
        return !Collections.disjoint(one.rule().ops(), two.rule().ops())
                && (when == null
                        || other == null
                        || when.equals(other)
                        || (!one.expressions().describesChange("when")
                                && !one.expressions().columns("when").isEmpty()
                                && Collections.disjoint(
                                        one.expressions().columns("when"),
                                        two.expressions().columns("when"))));
    }

    private String describe(RuleSpec rule, RuleSpec other) {
        Shape shape = other.output().as();
        return "The rule '%s', at %s, has the same key%s. Give each a prefix of its own."
                .formatted(
                        other.name(),
                        places.ofRule(other.name(), "key"),
                        shape == rule.output().as()
                                ? ", so each overwrites and deletes what the other wrote"
                                : " as a " + shape.name().toLowerCase(Locale.ROOT)
                                        + ", and a key can have only one type");
    }
}
