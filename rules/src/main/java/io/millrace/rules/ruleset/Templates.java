package io.millrace.rules.ruleset;

import io.millrace.engine.output.JsonBody;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Selection;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.RuleException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parsed templates of one rule, by setting. Immutable, and shared by all threads. */
final class Templates {
    static final String KEY = "key";
    static final String VALUE = "value";
    static final String MEMBER = "member";
    static final String SCORE = "score";
    private static final String BODY = "body";
    static final String INDEX = "index";

    private final RuleSpec spec;
    private final Map<String, Template> bySetting = new LinkedHashMap<>();
    private final List<Template> body = new ArrayList<>();

    private Templates(RuleSpec spec) {
        this.spec = spec;
    }

    /** The templates, or null if they have problems, or if the condition does not suit what they write. */
    static @Nullable Templates compile(
            RuleSpec spec,
            @Nullable List<Expression> conjuncts,
            Function<String, Expression> parser,
            Consumer<RuleProblem> problems) {
        Output output = spec.output();
        Templates templates = new Templates(spec);
        Map<String, String> found = new LinkedHashMap<>();
        templates.parse(INDEX, output.index(), parser, found);
        templates.parse(KEY, spec.key(), parser, found);
        templates.parse(VALUE, output.value(), parser, found);
        templates.parse(MEMBER, output.member(), parser, found);
        templates.parse(SCORE, ofScore(output.score()), parser, found);
        templates.parseBody(output.body(), parser, found);
        if (output.mirror()) {
            requireRowAlone("when", conjuncts == null ? List.of() : conjuncts, found);
            requireRowAlone(INDEX, templates.expressionsOf(INDEX), found);
            requireRowAlone(KEY, templates.expressionsOf(KEY), found);
            requireRowAlone(MEMBER, templates.expressionsOf(MEMBER), found);
        }
        found.forEach((setting, message) -> problems.accept(new RuleProblem(spec.name(), setting, message)));
        return found.isEmpty() ? templates : null;
    }

    /** A score may be a bare expression. */
    static @Nullable String ofScore(@Nullable String score) {
        return score == null || score.contains("${") ? score : "${" + score + "}";
    }

    private void parse(
            String setting, @Nullable String text, Function<String, Expression> parser, Map<String, String> found) {
        try {
            if (text != null) {
                boolean isValue = setting.equals(VALUE) || setting.equals(MEMBER);
                bySetting.put(setting, Template.parse(text, isValue ? Template.Use.VALUE : Template.Use.KEY, parser));
            }
        } catch (RuleException e) {
            found.put(setting, e.getMessage());
        }
    }

    private void parseBody(@Nullable JsonBody typed, Function<String, Expression> parser, Map<String, String> found) {
        try {
            if (typed != null) {
                typed.texts().forEach(text -> body.add(Template.parse(text.template(), Template.Use.PROSE, parser)));
            }
        } catch (RuleException e) {
            found.put(BODY, e.getMessage());
        }
    }

    /** The strings of the body, in order. */
    List<Template> body() {
        return body;
    }

    /** What a row had written can be worked out from its image before only if it depends on nothing else. */
    private static void requireRowAlone(String setting, List<Expression> expressions, Map<String, String> found) {
        expressions.stream()
                .flatMap(expression -> expression.beyondRow().stream())
                .findFirst()
                .ifPresent(name -> found.put(
                        setting,
                        "A mirror follows what a row is, but %s describes a change. Use row.COLUMN, or remove mirror."
                                .formatted(name)));
    }

    private List<Expression> expressionsOf(String setting) {
        Template template = bySetting.get(setting);
        return template == null ? List.of() : template.expressions();
    }

    Stream<Expression> expressions(String... settings) {
        return Stream.of(settings).flatMap(setting -> expressionsOf(setting).stream());
    }

    Stream<Expression> allExpressions() {
        return Stream.concat(bySetting.values().stream(), body.stream())
                .flatMap(template -> template.expressions().stream());
    }

    /** The key's is that of the write's whole key. */
    @Nullable
    Template get(String setting) {
        Template template = bySetting.get(setting);
        Template index = bySetting.get(INDEX);
        return template != null && index != null && setting.equals(KEY) ? template.inIndex(index) : template;
    }

    /** Reports each column that the rule's write settings name, and that the table does not have. */
    void check(RowLayout layout, Consumer<RuleProblem> problems) {
        BiConsumer<String, Template> checkColumns = (setting, template) -> template.expressions()
                .forEach(part -> part.checkColumns(
                        layout, message -> problems.accept(new RuleProblem(spec.name(), setting, message))));
        bySetting.forEach(checkColumns);
        body.forEach(text -> checkColumns.accept(BODY, text));
        Selection selection = spec.output().selection();
        checkColumns("columns", selection.columns(), layout, problems);
        checkColumns("omit", selection.omit(), layout, problems);
    }

    private void checkColumns(String setting, List<String> names, RowLayout layout, Consumer<RuleProblem> problems) {
        for (String name : names) {
            Expression.checkColumn(
                    name, layout, message -> problems.accept(new RuleProblem(spec.name(), setting, message)));
        }
    }
}
