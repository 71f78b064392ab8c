package io.millrace.rules.ruleset;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.TrackedRule;
import io.millrace.rules.api.Check;
import io.millrace.rules.code.CodeException;
import io.millrace.rules.code.GuardedCheck;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Expressions;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.lookup.DocumentBuilder;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.lookup.RefreshTrigger;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One compiled rule. Shared by all threads; only its counts and its suspension change. */
final class CompiledRule {
    final RuleSpec spec;
    final TableFilter tables;
    final List<Expression> conjuncts;
    private final @Nullable GuardedCheck check;
    final Templates templates;
    final Set<Op> ops;

    /** What finishes its values, if it has look-ups. Set only before the rule first runs. */
    @Nullable
    DocumentBuilder document;

    /** What it writes in place of a value, if it stands for an entry of another's {@code refreshOn}. */
    final @Nullable RefreshTrigger trigger;

    /** The number of that entry, from 1; else 0. Set only before the rule first runs. */
    int entry;

    /** For a mirror. Set only before the rule first runs, and left as it is for one that only rebuilds or removes. */
    KeySharing.Rivals rivals = KeySharing.Rivals.MIRRORS;

    /** Whether it is a mirror that has since been edited or removed. Set only before the rule first runs. */
    boolean former;

    /** One for each entry of its {@code refreshOn}. Filled only before the rule first runs. */
    private final List<CompiledRule> refreshers = new ArrayList<>();

    /** The same rule for the rows that those read, whatever its {@code ops}. */
    private @Nullable CompiledRule rebuilder;

    /** Replaced only before the rule first runs. */
    RuleMeter meter = new RuleMeter();

    /** Set only before the rule first runs, and only if its payloads use their sink's dictionary. */
    @Nullable
    DictionaryUse dictionary;

    /** Its sink's {@link RecordKeyScheme}. Set only before the rule first runs. */
    String keying = "";

    final Suspensions suspensions;

    private CompiledRule(
            RuleSpec spec,
            Set<Op> ops,
            List<Expression> conjuncts,
            @Nullable GuardedCheck check,
            Templates templates,
            @Nullable RefreshTrigger trigger) {
        this.ops = ops;
        this.trigger = trigger;
        this.spec = spec;
        this.conjuncts = conjuncts;
        this.check = check;
        this.templates = templates;
        suspensions = new Suspensions(spec.name(), System::nanoTime);
        tables = new TableFilter(spec.source(), spec.tables(), spec.excludeTables());
    }

    /** The rule, or null if it has problems. */
    static @Nullable CompiledRule compile(
            RuleSpec spec, @Nullable Supplier<Check> java, Expressions expressions, Consumer<RuleProblem> problems) {
        String when = spec.when();
        List<Expression> conjuncts = when == null
                ? List.of()
                : attempt(
                        spec,
                        "when",
                        problems,
                        () -> spec.isForAlerts()
                                ? Expression.parseOnAlert(when).conjuncts()
                                : expressions.conjuncts(when));
        Templates templates = Templates.compile(
                spec, conjuncts, spec.isForAlerts() ? Expression::parseOnAlert : expressions::parse, problems);
        GuardedCheck check = java == null ? null : attempt(spec, "java", problems, () -> new GuardedCheck(java.get()));
        if (java != null && check == null) {
            return null;
        }
        if (conjuncts == null || templates == null) {
            return null;
        }
        CompiledRule rule = new CompiledRule(spec, spec.ops(), conjuncts, check, templates, null);
        return spec.lookups().equals(LookupSpec.NONE) || rule.compileLookups(expressions, problems) ? rule : null;
    }

    private boolean compileLookups(Expressions expressions, Consumer<RuleProblem> problems) {
        document = attempt(
                spec,
                "lookups",
                problems,
                () -> new DocumentBuilder(
                        spec.lookups().fields(),
                        expressions,
                        spec.output().index() != null,
                        (json, out) -> Payload.pack(spec.output().compression(), dictionary, json, out)));
        List<RuleSpec> watchers = spec.refreshers();
        if (!watchers.isEmpty()) {
            rebuilder = new CompiledRule(spec, Set.of(Op.SNAPSHOT), conjuncts, check, templates, null);
            rebuilder.document = document;
            RefreshTrigger.Target target = new RefreshTrigger.Target(
                    spec.name(), spec.onlyTable(), new SinkRules(spec.sink(), List.of(rebuilder), true, null));
            for (int i = 0; i < watchers.size(); i++) {
                RuleSpec watcher = watchers.get(i);
                LookupSpec.Refresh entry = spec.lookups().refreshOn().get(i);
                attempt(spec, "refreshOn", problems, () -> {
                    String when = entry.when();
                    List<Expression> terms = when == null ? List.of() : expressions.conjuncts(when);
                    RefreshTrigger asks = new RefreshTrigger(target, entry, expressions);
                    CompiledRule refresher = new CompiledRule(watcher, watcher.ops(), terms, null, templates, asks);
                    refresher.entry = refreshers.size() + 1;
                    return refreshers.add(refresher);
                });
            }
        }
        countWith(meter);
        return document != null && refreshers.size() == watchers.size();
    }

    /** Has it, and all that acts for it, count there. It must not have run yet. */
    void countWith(RuleMeter shared) {
        meter = shared;
        refreshers.forEach(refresher -> refresher.meter = shared);
        if (rebuilder != null) {
            rebuilder.meter = shared;
        }
    }

    /** Itself, and then those that watch other tables for it. */
    Stream<CompiledRule> withRefreshers() {
        return Stream.concat(Stream.of(this), refreshers.stream());
    }

    boolean isMirror() {
        return spec.output().mirror();
    }

    boolean isConditionalMirror() {
        return isMirror() && (!conjuncts.isEmpty() || hasCheck());
    }

    /** Whether the name of its search index depends on the row. */
    boolean choosesIndex() {
        String index = spec.output().index();
        return index != null && index.contains("${");
    }

    /** Whether it is a mirror whose key for such a row nothing else writes. */
    boolean ownsKeys(RowLayout layout) {
        return rivals == KeySharing.Rivals.NONE && KeySharing.namesRow(this, layout);
    }

    /** Null if the row index does not keep track of it. */
    TrackedRule.@Nullable Kind trackedAs() {
        return trigger != null && !spec.isForAlerts() ? TrackedRule.Kind.REFRESH : spec.trackedAs();
    }

    /** Those that a resync's row is held to. Nothing is known of how it changed, so only a relay's may ask about that. */
    List<Expression> conjunctsOfResync() {
        return spec.output().relay() != null
                ? conjuncts
                : conjuncts.stream().filter(term -> term.beyondRow().isEmpty()).toList();
    }

    private static <T> @Nullable T attempt(
            RuleSpec spec, String setting, Consumer<RuleProblem> problems, Supplier<T> step) {
        try {
            return step.get();
        } catch (RuleException | CodeException e) {
            problems.accept(new RuleProblem(spec.name(), setting, String.valueOf(e.getMessage())));
            return null;
        }
    }

    /**
     * What its Java check says of a change that has passed {@code when}; true if it has none.
     *
     * @param oldRow whether it is asked for a writer that {@link RuleWriter#isForOldRow}
     */
    boolean passesCheck(ChangeView change, boolean oldRow) {
        return check == null || check.matches(oldRow ? change.asDeleteOfRowBefore() : change, spec.mayReportEvents());
    }

    boolean hasCheck() {
        return check != null;
    }

    @Nullable
    String checkIdentity() {
        return check == null ? null : check.identity();
    }

    /** What keeps it from running on a table with that layout. */
    List<RuleProblem> problemsWith(RowLayout layout) {
        return problems(conjuncts, layout);
    }

    List<RuleProblem> problemsBesideCondition(RowLayout layout) {
        return problems(List.of(), layout);
    }

    private List<RuleProblem> problems(List<Expression> condition, RowLayout layout) {
        Set<RuleProblem> problems = new LinkedHashSet<>();
        Function<String, Consumer<String>> of =
                setting -> message -> problems.add(new RuleProblem(spec.name(), setting, message));
        for (Expression conjunct : condition) {
            conjunct.checkColumns(layout, of.apply(trigger == null ? "when" : "refreshOn"));
        }
        if (trigger == null) {
            templates.check(layout, problems::add);
        } else {
            trigger.check(layout, of.apply("refreshOn"));
        }
        if (document != null) {
            document.check(layout, spec.output().selection().in(layout), of.apply("lookups"));
        }
        return List.copyOf(problems);
    }

    /** Goes on from the rule of its name before a reload. It must not have run yet. */
    void succeed(CompiledRule earlier) {
        countWith(earlier.meter);
        if (earlier.suspensions.hasStuckCalls()
                && Objects.equals(spec.when(), earlier.spec.when())
                && Objects.equals(checkIdentity(), earlier.checkIdentity())) {
            suspensions.succeed(earlier.suspensions);
        }
    }

    RuleStatus status() {
        List<Suspensions> all = Stream.concat(withRefreshers(), Stream.ofNullable(rebuilder))
                .map(rule -> rule.suspensions)
                .toList();
        return new RuleStatus(
                spec.name(),
                spec.sink(),
                meter.evaluations(),
                meter.matches.sum(),
                meter.errors.sum(),
                meter.nullKeys.sum(),
                meter.costNs(),
                all.stream().anyMatch(each -> each.current() != null),
                all.stream().mapToLong(Suspensions::count).sum(),
                spec.owner());
    }
}
