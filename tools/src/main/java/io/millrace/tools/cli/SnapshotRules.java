package io.millrace.tools.cli;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.output.Shape;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.ruleset.RuleSpec;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules that one {@code snapshot} command sends rows through. Its request's thread owns it. */
final class SnapshotRules {
    private final List<RuleSpec> all;
    private final Set<String> named;
    private final Set<String> used = new LinkedHashSet<>();
    private final Set<String> leftOut = new LinkedHashSet<>();

    /**
     * The rules that are to take one table.
     *
     * @param aim null if they are all that take its snapshot
     */
    record Choice(boolean isEmpty, @Nullable Aim aim) {}

    /** With no names, it chooses every rule that can take a row twice. */
    SnapshotRules(List<RuleSpec> all, List<String> names) {
        this.all = all;
        named = new LinkedHashSet<>(names);
    }

    /** What is wrong with the names, in whole sentences. */
    List<String> problems() {
        List<String> problems = new ArrayList<>();
        for (String name : named) {
            RuleSpec rule = all.stream()
                    .filter(each -> each.name().equals(name))
                    .findFirst()
                    .orElse(null);
            if (rule == null) {
                problems.add("The pipeline has no rule %s, so nothing is queued. %s"
                        .formatted(
                                name,
                                Spelling.remedy(
                                        name, all.stream().map(RuleSpec::name).toList())));
            } else if (!rule.ops().contains(Op.SNAPSHOT)) {
                problems.add(
                        "Rule %s takes no snapshot, so nothing is queued. Name snapshot in its ops.".formatted(name));
            }
        }
        return problems;
    }

    /** Whether the command is about that table at all. */
    boolean concern(String source, TableName table) {
        return named.isEmpty() || taking(source, table).stream().anyMatch(this::isChosen);
    }

    Choice choose(String source, TableName table) {
        List<RuleSpec> taking = taking(source, table);
        List<Aim.Target> targets = new ArrayList<>();
        for (RuleSpec rule : taking) {
            if (isChosen(rule)) {
                used.add(rule.name());
                targets.add(new Aim.Target(rule.sink(), rule.name(), 0, false, ""));
            } else if (named.isEmpty()) {
                leftOut.add(rule.name());
            }
        }
        boolean everyRule = named.isEmpty() && targets.size() == taking.size();
        return new Choice(targets.isEmpty(), everyRule ? null : new Aim(Aim.Purpose.SNAPSHOT, targets));
    }

    private List<RuleSpec> taking(String source, TableName table) {
        String name = table.toString();
        return all.stream()
                .filter(rule -> rule.ops().contains(Op.SNAPSHOT) && rule.watches(source, name))
                .toList();
    }

    /** A list or a stream would get again each row that it has had, so it has to ask: by its own {@code ops}, or by name. */
    private boolean isChosen(RuleSpec rule) {
        Shape as = rule.output().as();
        return named.isEmpty()
                ? !((as == Shape.LIST || as == Shape.STREAM) && rule.mayReportEvents())
                : named.contains(rule.name());
    }

    /** The named rules that no {@link #choose} has chosen. */
    List<String> unused() {
        return named.stream().filter(name -> !used.contains(name)).toList();
    }

    /** The lists and streams that {@link #choose} has passed over. */
    Set<String> leftOut() {
        return leftOut;
    }
}
