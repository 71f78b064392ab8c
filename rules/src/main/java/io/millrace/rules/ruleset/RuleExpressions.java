package io.millrace.rules.ruleset;

import io.millrace.engine.output.JsonBody;
import io.millrace.engine.output.Output;
import io.millrace.rules.expr.ChangeAttribute;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.MissingNames;
import io.millrace.rules.expr.Node;
import io.millrace.rules.expr.Operator;
import io.millrace.rules.expr.TemplateScanner;
import io.millrace.rules.expr.TypeCheck;
import io.millrace.rules.expr.TypeCheck.Use;
import io.millrace.rules.expr.TypeScope;
import io.millrace.rules.lookup.LookupSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The expressions of a rule that has compiled, or of something like one, for checks to look into. It remembers which names
 * the tables lacked that it was checked on. One thread owns it.
 */
public final class RuleExpressions {
    private final String name;
    private final Function<String, Expression> parser;
    private final List<Part> parts = new ArrayList<>();
    private final Map<String, MissingNames> missingBySetting = new LinkedHashMap<>();

    private record Part(String setting, Expression expression, Use use) {}

    /** One of that name, with no expression yet. */
    public RuleExpressions(String name, Function<String, Expression> parser) {
        this.name = name;
        this.parser = parser;
    }

    /** All that the rule evaluates on its own tables. */
    public static RuleExpressions of(RuleSpec rule, Function<String, Expression> parser) {
        Output output = rule.output();
        RuleExpressions all = new RuleExpressions(rule.name(), parser)
                .condition("when", rule.when())
                .template(Templates.INDEX, output.index())
                .template(Templates.KEY, rule.key())
                .template(Templates.VALUE, output.value())
                .template(Templates.MEMBER, output.member())
                .template(Templates.SCORE, Templates.ofScore(output.score()));
        JsonBody body = output.body();
        if (body != null) {
            body.texts().forEach(text -> all.template("body", text.template()));
        }
        for (LookupSpec.Field field : rule.lookups().fields()) {
            all.arguments("lookups", field.args());
        }
        return all;
    }

    public RuleExpressions condition(String setting, @Nullable String text) {
        if (text != null) {
            parts.add(new Part(setting, parser.apply(text), Use.CONDITION));
        }
        return this;
    }

    public RuleExpressions template(String setting, @Nullable String text) {
        List<String> pieces = text == null ? List.of() : TemplateScanner.split(text);
        Use use = setting.equals(Templates.SCORE) && pieces.size() == 3 ? Use.SCORE : Use.TEMPLATE;
        for (int i = 1; i < pieces.size(); i += 2) {
            parts.add(new Part(setting, parser.apply(pieces.get(i)), use));
        }
        return this;
    }

    public RuleExpressions arguments(String setting, List<String> texts) {
        texts.forEach(text -> parts.add(new Part(setting, parser.apply(text), Use.ARGUMENT)));
        return this;
    }

    /** Reports what fails on every row of such a table. A table that the first condition rules out has no failure. */
    public void checkTypes(TypeScope scope, Consumer<RuleProblem> failures) {
        for (Part part : parts) {
            TypeCheck.run(
                    part.expression().tree(),
                    part.use(),
                    scope,
                    message -> failures.accept(new RuleProblem(name, part.setting(), message)),
                    missingBySetting.computeIfAbsent(part.setting(), setting -> new MissingNames()));
            if (part.use() == Use.CONDITION
                    && part.equals(parts.get(0))
                    && scope.settles(part.expression().tree(), false)) {
                return;
            }
        }
    }

    /** The labels and fields that none of the checked tables has. */
    public List<RuleProblem> missingNames() {
        List<RuleProblem> problems = new ArrayList<>();
        missingBySetting.forEach((setting, missing) ->
                missing.messages().forEach(message -> problems.add(new RuleProblem(name, setting, message))));
        return problems;
    }

    /** The columns that those settings read, in a set that ignores case and that the caller may change. */
    public Set<String> columns(String... settings) {
        return names(in(settings).flatMap(Reads::columns));
    }

    /** The same for those that {@code when} holds equal to a constant. */
    public Set<String> pinnedColumns() {
        return names(in("when")
                .flatMap(when -> when.conjuncts().stream())
                .filter(term -> term.tree() instanceof Node.Binary binary
                        && binary.operator() == Operator.EQ
                        && binary.children().stream().anyMatch(Node.Literal.class::isInstance)
                        && binary.children().stream()
                                .anyMatch(side -> side instanceof Node.ColumnValue
                                        && term.beyondRow().isEmpty()))
                .flatMap(Reads::columns));
    }

    /** Whether those settings depend on the change, and not only on the row. */
    public boolean describesChange(String... settings) {
        return in(settings).anyMatch(expression -> expression.beyondRow().isPresent());
    }

    public boolean reads(ChangeAttribute fact, String... settings) {
        return in(settings)
                .flatMap(expression -> Reads.below(expression.tree()))
                .anyMatch(new Node.FactValue(fact)::equals);
    }

    private Stream<Expression> in(String... settings) {
        List<String> wanted = List.of(settings);
        return parts.stream().filter(part -> wanted.contains(part.setting())).map(Part::expression);
    }

    private static Set<String> names(Stream<String> columns) {
        return columns.collect(Collectors.toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
    }
}
