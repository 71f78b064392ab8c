package io.millrace.rules.set;

import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Recipe;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.RuleException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One compiled rule. Shared by all threads; only its counters change. */
final class Rule {
    final RuleSpec spec;
    final TableFilter tables;
    final List<Expression> conjuncts;
    final Template key;
    final Recipe payload;
    final long ttlMs;
    final LongAdder matches = new LongAdder();
    final LongAdder errors = new LongAdder();
    final LongAdder nullKeys = new LongAdder();

    private Rule(RuleSpec spec, List<Expression> conjuncts, Template key) {
        this.spec = spec;
        this.conjuncts = conjuncts;
        this.key = key;
        payload = new Payload(spec.compression());
        tables = new TableFilter(spec.source(), spec.tables(), spec.excludeTables());
        ttlMs = spec.ttl().isZero() ? 0 : Math.max(1, spec.ttl().toMillis());
    }

    /** The rule, or null if it has problems. */
    static @Nullable Rule compile(RuleSpec spec, Function<String, Expression> parser, Consumer<RuleProblem> problems) {
        String when = spec.when();
        List<Expression> conjuncts = when == null
                ? List.of()
                : attempt(spec, "when", problems, () -> parser.apply(when).conjuncts());
        Template key = attempt(spec, "key", problems, () -> Template.parse(spec.key(), parser));
        return conjuncts == null || key == null ? null : new Rule(spec, conjuncts, key);
    }

    private static <T> @Nullable T attempt(
            RuleSpec spec, String setting, Consumer<RuleProblem> problems, Supplier<T> step) {
        try {
            return step.get();
        } catch (RuleException e) {
            problems.accept(new RuleProblem(spec.name(), setting, e.getMessage()));
            return null;
        }
    }

    /** What keeps it from running on a table with that layout. */
    List<RuleProblem> problemsWith(RowLayout layout) {
        Set<RuleProblem> problems = new LinkedHashSet<>();
        for (Expression conjunct : conjuncts) {
            conjunct.checkColumns(layout, message -> problems.add(new RuleProblem(spec.name(), "when", message)));
        }
        for (Expression part : key.expressions()) {
            part.checkColumns(layout, message -> problems.add(new RuleProblem(spec.name(), "key", message)));
        }
        return List.copyOf(problems);
    }

    RuleCounts counts() {
        return new RuleCounts(spec.name(), matches.sum(), errors.sum(), nullKeys.sum());
    }
}
