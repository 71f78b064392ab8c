package io.millrace.rules.ruleset;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.RuleTimer;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.code.UserExceptions;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.predicate.Candidates;
import io.millrace.rules.predicate.Conditions;
import io.millrace.rules.predicate.TermTimer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Runs one sink's rules on a change, one after another. One rule thread owns it. */
final class RuleEvaluator implements Rules.Evaluator, RuleTimer.Caller, TermTimer {

    private final SinkRules rules;
    private final RuleTimer watch;
    private final Candidates candidates = new Candidates();
    private final Map<RowLayout, Known> known = new WeakHashMap<>();
    private final TimingSampler sampler = new TimingSampler();

    // The change at hand, for the timer and for whoever takes it over.
    private @Nullable Metered current;
    private int weight;
    private int calledPlace;
    private boolean inCondition;

    /** Where the first evaluation begins, if this evaluator takes a change over. */
    private int firstPlace;

    private long lostNs;
    private String lostReason = "";

    private @Nullable Targets lastTargets;

    /** The bindings of one layout for one source and mode. A layout seldom has several. */
    private record Known(
            String source,
            Binding.Mode mode,
            Map<Op, Metered> byOp,
            @Nullable Known next) {}

    /** A binding, with this thread's cell for each of its rules that it has met. */
    private static final class Metered {
        final Binding binding;
        private final RuleMeter.@Nullable Cell[] cells;

        Metered(Binding binding) {
            this.binding = binding;
            cells = new RuleMeter.Cell[binding.size()];
        }

        RuleMeter.Cell cell(int number) {
            RuleMeter.Cell cell = cells[number];
            if (cell == null) {
                cell = binding.rule(number).rule().meter.cell();
                cells[number] = cell;
            }
            return cell;
        }
    }

    /** Loads Aviator's interpreter when it is first needed, so that no rule is charged for that. */
    private static final class Interpreter {
        static {
            boolean unused = Expression.parse("(1 + 1.5 > 2 || false) && !(lower('A') =~ /b/)")
                    .test(new ChangeView());
        }

        static void load() {}
    }

    RuleEvaluator(SinkRules rules, RuleTimer watch) {
        this.rules = rules;
        this.watch = watch;
    }

    @Override
    public void evaluate(ChangeView change, Writes writes) {
        if (change.hasRows()) {
            evaluateRow(change, writes);
        } else if (change.op() == Op.TRUNCATE) {
            String table = change.db() + "." + change.table();
            String reason = table
                    + " was truncated, so the keys that the rule wrote for it are stale. Remove them from the sink.";
            for (CompiledRule rule : rules.naming(change.origin(), table)) {
                if (rule.spec.output().relay() != null) {
                    RecordWriter.writeTruncate(rule, change, writes);
                } else if (!change.isFollowedByResync() || rule.trackedAs() == null) {
                    fail(rule, reason, writes);
                }
            }
        }
    }

    private void evaluateRow(ChangeView change, Writes writes) {
        Aim aim = change.aim();
        Metered metered = bindingFor(change, aim == null ? Binding.Mode.LIVE : Binding.Mode.of(aim));
        Targets targets = aim == null ? null : targetsFor(aim, metered.binding, change);
        // A store of a reference costs a fence with some collectors.
        if (!metered.equals(current)) {
            current = metered;
        }
        weight = sampler.next();
        metered.binding.conditions().select(change, candidates, weight == 0 ? null : this);
        int place = firstPlace;
        if (lostNs != 0) {
            metered.cell(candidates.get(place)).costNs += lostNs;
            lostNs = 0;
            firstPlace = 0;
            // Only what it presumes is run again, since that now goes on without its condition.
            Binding.BoundRule bound = metered.binding.rule(candidates.get(place));
            if (bound.role() != Binding.Role.PRESUME) {
                fail(bound, lostReason, change, writes);
                place++;
            }
        }
        if (targets == null) {
            for (; place < candidates.size(); place++) {
                run(metered, place, false, change, writes);
            }
        } else {
            runAimed(metered, place, targets, change, writes);
        }
        writes.finish();
    }

    private Targets targetsFor(Aim aim, Binding binding, ChangeView change) {
        if (lastTargets == null || !lastTargets.areFor(aim, binding)) {
            lastTargets = new Targets(rules, binding, aim, change);
        }
        return lastTargets;
    }

    private void runAimed(Metered metered, int first, Targets targets, ChangeView change, Writes writes) {
        for (int place = first; place < candidates.size(); place++) {
            Aim.Target target = targets.of(metered.binding.rule(candidates.get(place)));
            if (target != null) {
                run(metered, place, target.ifPresent(), change, writes);
            }
        }
        for (Targets.Removal removal : targets.removals()) {
            if (writes.takes(removal.bound().rule().spec.name())) {
                remove(removal.bound(), removal.ifPresent(), change, writes);
            }
        }
        targets.failures().forEach(failure -> writes.fail(failure.rule(), failure.reason()));
    }

    private static void remove(Binding.BoundRule bound, boolean ifPresent, ChangeView change, Writes writes) {
        RuleWriter writer = bound.writer();
        try {
            if (writer == null) {
                throw new RuleException(bound.problem());
            }
            writer.write(change, ifPresent, writes);
        } catch (RuleException e) {
            fail(bound, String.valueOf(e.getMessage()), change, writes);
        } catch (RuntimeException | StackOverflowError e) {
            fail(bound, UserExceptions.describe("The rule", e, RuleEvaluator.class), change, writes);
        }
    }

    private void run(Metered metered, int place, boolean ifPresent, ChangeView change, Writes writes) {
        Binding.BoundRule bound = metered.binding.rule(candidates.get(place));
        RuleMeter.Cell cell = metered.cell(candidates.get(place));
        CompiledRule rule = bound.rule();
        RuleWriter writer = bound.writer();
        if (!writes.takes(rule.spec.name())
                || (change.half() == PartitionMove.LEAVING && (writer == null || !writer.followsKeys()))) {
            return;
        }
        boolean counted = writer == null || (!writer.isForOldRow() && bound.role() != Binding.Role.SWEEP);
        cell.evaluations += counted ? 1 : 0;
        try {
            if (writer == null) {
                fail(rule, bound.problem(), writes);
            } else if (bound.role() == Binding.Role.SWEEP) {
                if (writes.size() == 0 || !writes.get(writes.size() - 1).rule().equals(rule.spec.name())) {
                    writer.discard(change, writes);
                }
            } else if ((candidates.isCertain(place) && !rule.hasCheck())
                    || (bound.role() == Binding.Role.PRESUME
                            ? mayHold(rule, place, change, cell)
                            : call(rule, place, !counted, change, cell))) {
                if (!bound.problem().isEmpty()) {
                    fail(bound, bound.problem(), change, writes);
                    return;
                }
                if (counted) {
                    rule.meter.matches.increment();
                }
                long startNs = weight == 0 ? 0 : System.nanoTime();
                writer.write(change, ifPresent, writes);
                writes.endRule();
                if (weight != 0) {
                    cell.sampleWrite(TimingSampler.sinceNs(startNs), weight);
                }
            }
        } catch (RuleTimer.Abandoned e) {
            throw e;
        } catch (RuleException | MillraceException e) {
            fail(bound, String.valueOf(e.getMessage()), change, writes);
        } catch (RuntimeException | StackOverflowError | LinkageError | AssertionError e) {
            fail(bound, UserExceptions.describe("The rule", e, RuleEvaluator.class), change, writes);
        }
    }

    /** False only if the condition is known to be. It runs no Java check. */
    private boolean mayHold(CompiledRule rule, int place, ChangeView change, RuleMeter.Cell cell) {
        Suspension suspension = rule.suspensions.current();
        if (candidates.isCertain(place) || (suspension != null && suspension.ofCondition())) {
            return true;
        }
        Interpreter.load();
        calledPlace = place;
        try {
            return watched(true, rule, false, change, cell);
        } catch (RuleException | MillraceException e) {
            return true;
        }
    }

    /** Runs what may take long, which is always timed: the terms that need Aviator, and the Java check. */
    private boolean call(CompiledRule rule, int place, boolean oldRow, ChangeView change, RuleMeter.Cell cell) {
        boolean certain = candidates.isCertain(place);
        Suspension suspension = rule.suspensions.current();
        if (suspension != null && (certain || suspension.ofCondition())) {
            throw new RuleException(suspension.reason());
        }
        if (!certain) {
            Interpreter.load();
        }
        calledPlace = place;
        if (!certain && !watched(true, rule, oldRow, change, cell)) {
            return false;
        }
        if (suspension != null) {
            throw new RuleException(suspension.reason());
        }
        return !rule.hasCheck() || watched(false, rule, oldRow, change, cell);
    }

    private boolean watched(
            boolean condition, CompiledRule rule, boolean oldRow, ChangeView change, RuleMeter.Cell cell) {
        Conditions conditions = requireNonNull(current).binding.conditions();
        inCondition = condition;
        long startNs = System.nanoTime();
        watch.enter(this, rule.spec.timeout());
        try {
            return condition ? conditions.holds(change, candidates, calledPlace) : rule.passesCheck(change, oldRow);
        } finally {
            watch.leave();
            cell.costNs += TimingSampler.sinceNs(startNs);
        }
    }

    @Override
    public void tested(int condition, long startNs) {
        long ns = TimingSampler.sinceNs(startNs);
        requireNonNull(current).cell(condition).sampleTerms(ns, weight);
    }

    @Override
    public Rules.Evaluator suspend(Duration limit, RuleTimer next) {
        CompiledRule rule = requireNonNull(current)
                .binding
                .rule(candidates.get(calledPlace))
                .rule();
        Suspension suspension =
                Suspension.after(rule.spec.timeout() == null ? "ruleTimeout" : "its timeout", limit, inCondition);
        rule.suspensions.begin(suspension, limit, watch);
        RuleEvaluator successor = new RuleEvaluator(rules, next);
        successor.firstPlace = calledPlace;
        successor.lostNs = limit.toNanos();
        successor.lostReason = suspension.reason();
        return successor;
    }

    /** A mirror that fails on a row loses that row's key, so that no reader gets its old value. */
    private static void fail(Binding.BoundRule bound, String reason, ChangeView change, Writes writes) {
        fail(bound.rule(), reason, writes);
        RuleWriter writer = bound.writer();
        if (writer != null) {
            writer.discard(change, writes);
        }
    }

    private static void fail(CompiledRule rule, String reason, Writes writes) {
        if (writes.fail(rule.spec.name(), reason)) {
            rule.meter.errors.increment();
        }
    }

    private Metered bindingFor(ChangeView change, Binding.Mode mode) {
        RowLayout layout = change.rows().layout();
        String origin = change.origin();
        Known first = known.get(layout);
        Known entry = first;
        while (entry != null && !(entry.mode() == mode && entry.source().equals(origin))) {
            entry = entry.next();
        }
        if (entry == null) {
            entry = new Known(origin, mode, new EnumMap<>(Op.class), first);
            known.put(layout, entry);
        }
        Metered metered = entry.byOp().get(change.op());
        if (metered == null) {
            metered = new Metered(rules.bind(origin, layout, change.op(), mode));
            entry.byOp().put(change.op(), metered);
        }
        return metered;
    }
}
