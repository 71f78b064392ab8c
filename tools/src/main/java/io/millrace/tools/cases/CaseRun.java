package io.millrace.tools.cases;

import static java.util.Objects.requireNonNullElseGet;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.lookup.QuerySource;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Writes;
import io.millrace.rules.lookup.Lookups;
import io.millrace.rules.reconcile.Collations;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.replay.OfflineRules;
import io.millrace.tools.replay.WriteJson;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.agrona.CloseHelper;

/**
 * Takes one case's steps through rules and windows of its own. All sources share one clock, which only {@code advance} and
 * {@code committedAt} move. One thread owns it.
 */
final class CaseRun implements AutoCloseable {
    private static final long START_MICROS =
            ChronoUnit.MICROS.between(Instant.EPOCH, Instant.parse("2026-01-01T00:00:00Z"));

    private final Config config;
    private final RuleSet ruleSet;
    private final CaseDatabase database;
    private final OfflineRules rules;
    private final List<CaseWindows> windows;
    private final Map<String, Long> lastVersions = new HashMap<>();
    private final List<String> writes = new ArrayList<>();
    private final Set<String> unanswered = new LinkedHashSet<>();
    private final Set<String> failures = new LinkedHashSet<>();
    private long clockMicros;

    CaseRun(Config config, Queries queries, Collations collations) {
        this.config = config;
        ruleSet = RuleSet.compile(
                config.writers(), config.java().checks(), config.ruleSet().zones(), problem -> {});
        database = new CaseDatabase(queries, unanswered::add);
        List<QuerySource> sources = Stream.concat(
                        config.sourceNames().stream(),
                        config.rules().stream().map(RuleSpec::source).flatMap(Stream::ofNullable))
                .distinct()
                .map(database::of)
                .toList();
        WriteJson json = new WriteJson(config);
        rules = new OfflineRules(
                config,
                ruleSet,
                sink -> lookups(sources, sink.lane()),
                (sink, write) -> {
                    ByteWriter line = new ByteWriter(256);
                    json.write(sink, write, line);
                    writes.add(line.toString());
                },
                (change, failure) -> fail("Rule", failure));
        windows = config.reconciliations().stream()
                .map(each -> new CaseWindows(
                        config,
                        each,
                        each.compiled()
                                .askingFrom(source -> database.of(source).newClient())
                                .withCollations(collations),
                        rules::accept,
                        failure -> fail("Reconciliation", failure)))
                .toList();
    }

    private static Lookups lookups(List<QuerySource> sources, LaneSettings lane) {
        Path folder = Path.of(System.getProperty("java.io.tmpdir"));
        return new Lookups(
                new Lookups.Settings(
                        sources,
                        folder,
                        lane.maxWrites(),
                        lane.maxBytes(),
                        0,
                        rules -> TimedRules.of(rules, lane.ruleTimeout())),
                false);
    }

    private void fail(String kind, Writes.Failure failure) {
        failures.add(kind + " " + failure.rule() + " failed: " + failure.reason());
    }

    /** Stops at the first step on which something fails, and returns why. */
    List<String> take(List<Step> steps) {
        clockMicros = startOf(steps);
        for (int from = 0, to; from < steps.size(); from = to) {
            Step step = steps.get(from);
            to = from + 1;
            if (step instanceof Step.Change first) {
                List<Step.Change> changes = new ArrayList<>(List.of(first));
                for (; to < steps.size() && steps.get(to) instanceof Step.Change next && next.continues(first); to++) {
                    changes.add(next);
                }
                step = commit(changes, from);
            } else if (step instanceof Step.Advance advance) {
                advanceTo(clockMicros + advance.micros());
            } else if (step instanceof Step.Answer answer) {
                database.learn(answer);
            }
            if (hasFailed()) {
                String place = step.place().place();
                return (unanswered.isEmpty() ? failures : unanswered)
                        .stream().map(message -> place + ": " + message).toList();
            }
        }
        return List.of();
    }

    /** As {@code replay} prints them. */
    List<String> writes() {
        return writes;
    }

    private boolean hasFailed() {
        return !failures.isEmpty() || !unanswered.isEmpty();
    }

    /** So that no time passes, beyond what the steps say, before the first change that has a time of its own. */
    private static long startOf(List<Step> steps) {
        long advancedMicros = 0;
        for (Step step : steps) {
            if (step instanceof Step.Change change && change.commitMicros() != 0) {
                return Math.max(1, change.commitMicros() - advancedMicros);
            }
            advancedMicros += step instanceof Step.Advance advance ? advance.micros() : 0;
        }
        return START_MICROS;
    }

    private void advanceTo(long micros) {
        if (micros > clockMicros) {
            clockMicros = micros;
            windows.forEach(each -> each.advance(micros));
        }
    }

    /** Takes one transaction, and returns the change at which it ended. */
    private Step commit(List<Step.Change> changes, int number) {
        Step.Change first = changes.get(0);
        advanceTo(first.commitMicros());
        long version = Math.max(
                lastVersions.getOrDefault(first.source(), 0L) + 1,
                first.version() == 0 ? clockMicros : first.version());
        Transaction transaction = new Transaction(
                first.source(),
                "test",
                version,
                changes.size(),
                first.commitMicros() == 0 ? clockMicros : first.commitMicros(),
                clockMicros,
                requireNonNullElseGet(first.span(), () -> ChangeReader.span("test", number + 1L, null)));
        lastVersions.put(first.source(), transaction.lastVersion());
        List<ChangeView> views = new ArrayList<>();
        for (Step.Change change : changes) {
            views.add(viewOf(change, transaction, version++));
        }
        // A look-up sees the whole of a transaction, or none of it.
        views.stream().filter(ChangeView::hasRows).forEach(database::apply);
        int taken = 0;
        while (taken < views.size() && !hasFailed()) {
            ChangeView view = views.get(taken++);
            rules.accept(view);
            if (view.op() == Op.TRUNCATE) {
                resync(view);
            }
            windows.forEach(each -> each.accept(view, clockMicros));
        }
        return changes.get(Math.max(0, taken - 1));
    }

    private static ChangeView viewOf(Step.Change change, Transaction transaction, long version) {
        ChangeView view = new ChangeView();
        RowsKind kind = change.kind();
        if (kind == null) {
            TableSchema table = change.layout().schema();
            view.wrapTable(Op.TRUNCATE, table.db(), table.table());
            view.markFollowedByResync();
        } else {
            view.wrapRow(
                    change.layout(), kind, change.body(), 0, change.layout().bitmapsLength(kind), change.body().length);
        }
        view.place(transaction, version, change.statement());
        return view;
    }

    /** Gives each row that a TRUNCATE has removed to the rules that follow the table's rows, as a resync does. */
    private void resync(ChangeView truncate) {
        TableName table = new TableName(truncate.db(), truncate.table());
        Aim aim = new Aim(
                Aim.Purpose.CORRECTION,
                config.sinks().stream()
                        .flatMap(sink -> ruleSet.forSink(sink.name()).tracked().stream())
                        .filter(rule -> rule.watches(truncate.source(), table))
                        .map(rule -> new Aim.Target(rule.sink(), rule.name(), rule.entry(), false, ""))
                        .toList());
        for (QueryResult.Rows row : database.truncate(truncate)) {
            ChangeView delete = new ChangeView();
            delete.wrapRow(row.layout(), RowsKind.DELETE, row.body(), 0, row.start(), row.body().length);
            delete.place(truncate.transaction(), truncate.version(), null);
            delete.aim(aim);
            rules.accept(delete);
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(windows);
        rules.close();
    }
}
