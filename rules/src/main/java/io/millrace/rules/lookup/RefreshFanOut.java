package io.millrace.rules.lookup;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one rule and source that a batch's triggers ask for, read back a page at a time. A row that is gone or no
 * longer matches makes no write: its own change removes the document, whether that has come or is to come. The batch's
 * thread owns it.
 */
final class RefreshFanOut implements AutoCloseable {
    /** A row's pending look-up, or the removal of a row that its rule fails on, with the version of the trigger that asked for it. */
    record Rebuilt(Write draft, Write trigger) {}

    private final RefreshTrigger.Target target;
    private final List<Write> triggers;
    private final CaughtUpSource present;
    private final Rules.Evaluator evaluator;
    private final BiConsumer<Write, String> failed;
    private final RefreshKeys spool;
    private final Map<Map.Entry<RowLayout, Optional<ZoneId>>, RowLayout> zoned = new HashMap<>();
    private int pageKeys;
    private int keysInPage;
    private boolean gathered;

    /** The triggers are in the order of their versions. */
    RefreshFanOut(
            RefreshTrigger.Target target,
            List<Write> triggers,
            CaughtUpSource present,
            Lookups.Settings settings,
            BiConsumer<Write, String> failed) {
        this.target = target;
        this.triggers = triggers;
        this.present = present;
        this.failed = failed;
        evaluator = settings.timed().apply(target.rules()).newEvaluator();
        spool = new RefreshKeys(settings.folder(), present.heldBytes());
        pageKeys = settings.pageWrites();
    }

    /** To a file and not page by page, so that no query stays open for as long as the sink takes. */
    private void gather() {
        Map<Query, List<Integer>> asking = new LinkedHashMap<>();
        for (int i = 0; i < triggers.size(); i++) {
            RefreshTrigger trigger =
                    (RefreshTrigger) requireNonNull(triggers.get(i).draft());
            if (trigger.keys == null) {
                spool.add(
                        triggers.get(i).copyOfValue(),
                        trigger.arguments.expressions().size(),
                        i);
            } else {
                asking.computeIfAbsent(
                                trigger.keys.at(RefreshTrigger.offsetOf(triggers.get(i))), unused -> new ArrayList<>())
                        .add(i);
            }
        }
        asking.forEach((question, numbers) -> {
            List<QueryResult> answers = present.stream(
                    question,
                    numbers.stream().map(i -> triggers.get(i).copyOfValue()).toList(),
                    (call, row) -> spool.add(Arguments.ofRow(row), row.layout().columnCount(), numbers.get(call)));
            for (int call = 0; call < answers.size(); call++) {
                if (answers.get(call) instanceof QueryResult.Failed failure) {
                    failed.accept(triggers.get(numbers.get(call)), "refreshOn: " + failure.reason());
                }
            }
        });
    }

    /** The same page until {@link #turnPage}; null after the last. */
    @Nullable
    List<Rebuilt> page() {
        if (!gathered) {
            gather();
            gathered = true;
        }
        while (true) {
            List<RefreshKeys.Entry> keys = spool.peek(pageKeys);
            if (keys.isEmpty()) {
                return null;
            }
            List<QueryResult> answers = present.ask(
                    new Query.RowByKey(target.table(), keys.get(0).key().columns()),
                    keys.stream().map(entry -> entry.key().values().array()).toList());
            if (!answers.contains(new QueryResult.Unread())) {
                List<Rebuilt> page = new ArrayList<>();
                for (int i = 0; i < keys.size(); i++) {
                    evaluate(answers.get(i), triggers.get(keys.get(i).trigger()), page);
                }
                keysInPage = keys.size();
                return page;
            }
            pageKeys = Math.max(1, keys.size() / 4);
        }
    }

    void turnPage() {
        spool.remove(keysInPage);
    }

    private void evaluate(QueryResult answer, Write trigger, List<Rebuilt> page) {
        if (answer instanceof QueryResult.Failed failure) {
            failed.accept(trigger, "refreshOn: " + failure.reason());
        } else if (answer instanceof QueryResult.Rows rows) {
            RowLayout layout = inZoneOf(trigger, rows.layout());
            int at = rows.start();
            for (int i = 0; i < rows.count(); i++) {
                ChangeView row = new ChangeView();
                at = row.wrapRow(layout, RowsKind.SNAPSHOT, rows.body(), 0, at, rows.body().length);
                row.place(trigger.change().transaction(), trigger.change().version(), null);
                Writes writes = new Writes(row);
                evaluator.evaluate(row, writes);
                writes.failures().forEach(failure -> failed.accept(trigger, "refreshOn: " + failure.reason()));
                if (writes.size() > 0) {
                    Write made = writes.get(0);
                    page.add(new Rebuilt(made.ifPresent(trigger.isIfPresent() && !made.vacates()), trigger));
                }
            }
        }
    }

    /** A row that is read back has the zone that was stored with the change that asked for it. */
    private RowLayout inZoneOf(Write trigger, RowLayout layout) {
        Optional<ZoneId> zone =
                Optional.ofNullable(trigger.change().rows().layout().schema().timeZone());
        return zoned.computeIfAbsent(
                Map.entry(layout, zone), unseen -> new RowLayout(layout.schema().withTimeZone(zone.orElse(null))));
    }

    @Override
    public void close() {
        spool.close();
    }
}
