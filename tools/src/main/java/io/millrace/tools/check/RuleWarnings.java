package io.millrace.tools.check;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.sql.Selects;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Effect;
import io.millrace.rules.expr.PairCondition;
import io.millrace.rules.expr.Side;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.ruleset.RuleExpressions;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.check.RuleTables.Table;
import io.millrace.tools.config.Config;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Warns of rules that run without an error, but are unlikely to do what was meant. One thread owns it. */
final class RuleWarnings {
    /** Of one kind, in one file. Generated rules share their faults. */
    private static final int MAX_ALIKE = 10;

    private static final String[] NAMING = {"index", "key", "member"};

    private final Config config;
    private final RuleTables tables;
    private final KeyClashes clashes;
    private final Map<Group, List<Finding>> warnings = new LinkedHashMap<>();

    private enum Kind {
        OUTLIVES_ROW("a when but no mirror"),
        SHARED_KEY("a key that rows can share"),
        SHARED_MEMBER("a member that rows can share"),
        STALE_LOOKUP("a look-up that no refreshOn covers"),
        KEY_CLASH("another rule's key"),
        SEVERAL_ROWS("an expect that reads one of several rows");

        private final String label;

        Kind(String label) {
            this.label = label;
        }
    }

    private record Group(String file, Kind kind) {}

    RuleWarnings(Config config, RuleTables tables) {
        this.config = config;
        this.tables = tables;
        clashes = new KeyClashes(config.places());
    }

    void check(RuleSpec rule, RuleExpressions expressions) {
        Shape shape = rule.output().as();
        if (shape == Shape.MESSAGE || shape == Shape.INVALIDATE) {
            return;
        }
        clashes.add(rule, expressions).ifPresent(message -> warn(Kind.KEY_CLASH, rule, "key", message));
        Effect effect = shape.kind().effect();
        if (rule.output().mirror()) {
            if (effect == Effect.REPLACE) {
                checkMirrorKey(rule, expressions);
            }
            rule.lookups().fields().forEach(field -> checkLookup(rule, field));
        } else if (effect != Effect.APPEND && followsRows(rule, expressions)) {
            checkCondition(rule, expressions);
            if (effect == Effect.MEMBER) {
                checkMember(rule, expressions);
            }
        }
    }

    /** Whether what it writes stands for a row. One that asks about the change, or may in Java, reports events. */
    private boolean followsRows(RuleSpec rule, RuleExpressions expressions) {
        return rule.ops().containsAll(List.of(Op.UPDATE, Op.DELETE))
                && !config.java().checks().containsKey(rule.name())
                && !expressions.describesChange("when", "index", "key", "member")
                && !expressions.columns(NAMING).isEmpty();
    }

    /** A row that stops matching is harmless where its key expires, or where it would get another key anyway. */
    private void checkCondition(RuleSpec rule, RuleExpressions expressions) {
        Output output = rule.output();
        boolean ofMember = output.as().kind().effect() == Effect.MEMBER;
        Set<String> read = expressions.columns("when");
        List<Table> own = tables.of(rule);
        boolean mayStopMatching = own.isEmpty()
                ? !expressions.columns(NAMING).containsAll(read)
                : own.stream().anyMatch(table -> !isInPrimaryKey(read, table));
        if (mayStopMatching && (ofMember || output.ttl().isZero())) {
            warn(
                    Kind.OUTLIVES_ROW,
                    rule,
                    "when",
                    ("Without mirror, the %s stays when its row stops matching, and outlives the row if that is then deleted."
                                    + " Add mirror: true. If the rule reports events, give it ops: [insert, update]%s.")
                            .formatted(ofMember ? "member" : "key", ofMember ? "" : " or a ttl"));
        }
    }

    private static boolean isInPrimaryKey(Set<String> columns, Table table) {
        List<Integer> primaryKey = table.layout().schema().primaryKey();
        return columns.stream()
                .map(table.layout()::indexOf)
                .allMatch(column -> column < 0 || primaryKey.contains(column));
    }

    /** Rows that share a key do no harm if they give it the same value. */
    private void checkMirrorKey(RuleSpec rule, RuleExpressions expressions) {
        Set<String> fixed = fixedColumns(expressions);
        if (rule.output().value() == null || !fixed.containsAll(expressions.columns("value"))) {
            tables.repeating(rule, fixed)
                    .ifPresent(table -> warn(
                            Kind.SHARED_KEY,
                            rule,
                            "key",
                            notUnique(expressions, table)
                                    + ", so rows can share a key, which then has the value of only one of them."
                                    + " Put the primary key in the key, or add a unique index."));
        }
    }

    private void checkMember(RuleSpec rule, RuleExpressions expressions) {
        tables.repeating(rule, fixedColumns(expressions))
                .ifPresent(table -> warn(
                        Kind.SHARED_MEMBER,
                        rule,
                        "member",
                        notUnique(expressions, table)
                                + ", so rows can share a member. Without mirror, deleting one of them removes it for all."
                                + " Add mirror: true."));
    }

    /** The columns in which all matching rows agree that have one key. */
    private static Set<String> fixedColumns(RuleExpressions expressions) {
        Set<String> fixed = expressions.columns(NAMING);
        fixed.addAll(expressions.pinnedColumns());
        return fixed;
    }

    private static String notUnique(RuleExpressions expressions, Table table) {
        Set<String> columns = expressions.columns(NAMING);
        return columns.isEmpty()
                ? "It names no column of " + table.name()
                : "(%s) is not unique in %s".formatted(String.join(", ", columns), table.name());
    }

    private void checkLookup(RuleSpec rule, LookupSpec.Field field) {
        List<String> refreshed = rule.lookups().refreshOn().stream()
                .flatMap(entry -> entry.tables().stream())
                .toList();
        for (TableName read : Selects.tables(field.sql())) {
            String name = read.toString();
            // What is not known to be a table may be a view of those that refreshOn names.
            boolean covered = refreshed.stream().anyMatch(pattern -> TableFilter.matches(pattern, name))
                    || (!refreshed.isEmpty() && !tables.isTable(name))
                    || (rule.tables().contains(name) && readsOwnRow(rule, field));
            if (!covered) {
                boolean oneTable =
                        rule.tables().size() == 1 && !rule.tables().get(0).contains("*");
                warn(
                        Kind.STALE_LOOKUP,
                        rule,
                        "lookups",
                        "%s reads %s, which no refreshOn covers, so documents stay stale when it changes. Add it to refreshOn%s."
                                .formatted(field.name(), name, oneTable ? "" : ", which needs a rule for each table"));
            }
        }
    }

    /** Whether it asks for {@code COLUMN = ?} with that column of the row, for all of a unique key. */
    private boolean readsOwnRow(RuleSpec rule, LookupSpec.Field field) {
        Set<String> same = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (String argument : field.args()) {
            String column = argument.strip().replaceFirst("^row\\.", "");
            if (Pattern.compile("(?i)\\b" + Pattern.quote(column) + "`?\\s*=\\s*\\?")
                    .matcher(field.sql())
                    .find()) {
                same.add(column);
            }
        }
        return !same.isEmpty() && tables.repeating(rule, same).isEmpty();
    }

    /** For a side of a reconciliation, given as one of {@link Config#readers}. */
    void checkSide(RuleSpec reader, Side side, RuleExpressions expressions, @Nullable String expect) {
        if (expect != null && PairCondition.parse(expect).readsOneRow(side)) {
            tables.repeating(reader, fixedColumns(expressions))
                    .ifPresent(table -> warn(
                            Kind.SEVERAL_ROWS,
                            reader,
                            "key",
                            ("%s, and expect reads one row of it, so a second row raises a duplicate alert."
                                            + " If several rows are right, use sum(%s.COLUMN), count, min or max in expect.")
                                    .formatted(notUnique(expressions, table), side.label())));
        }
    }

    private void warn(Kind kind, RuleSpec rule, String setting, String message) {
        String place = config.places().ofRule(rule.name(), setting);
        warnings.computeIfAbsent(new Group(place.replaceFirst(":\\d+$", ""), kind), group -> new ArrayList<>())
                .add(new Finding(
                        Finding.Level.WARNING,
                        place,
                        config.places().titleOfRule(rule.name()) + ", " + setting + ": " + message));
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        warnings.forEach((group, alike) -> {
            int shown = alike.size() <= MAX_ALIKE + 1 ? alike.size() : MAX_ALIKE;
            findings.addAll(alike.subList(0, shown));
            if (shown < alike.size()) {
                findings.add(new Finding(
                        Finding.Level.WARNING,
                        alike.get(shown).place(),
                        "From here on, this file has %d more cases of %s."
                                .formatted(alike.size() - shown, group.kind().label)));
            }
        });
        return findings;
    }
}
