package io.millrace.engine.pipeline;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.SetAside;
import io.millrace.engine.deadletter.SetAsideFile;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoppingException;
import io.millrace.engine.journal.SourceHistory;
import io.millrace.engine.reconcile.ReconcilePlan;
import io.millrace.engine.reconcile.UnevaluatedChanges;
import io.millrace.engine.retry.LaneLetters;
import io.millrace.engine.retry.Retried;
import io.millrace.engine.retry.Retry;
import io.millrace.engine.retry.RetryRules;
import io.millrace.engine.route.LaneShare;
import io.millrace.engine.route.RouteEpochs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists, retries and discards the dead letters of all lanes and reconciliations. Any thread may call it. */
public final class DeadLetterAdmin {
    /** Stands for the sink in the letters of a reconciliation's own, which were on their way to none. */
    private static final String NO_SINK = "";

    private static final String WINDOW_HAS_PASSED =
            "A reconciliation takes changes in the order of time, so it cannot take"
                    + " this one late. Mend the cause, see what it would have reported with millrace replay, and --discard its letters.";

    private final Map<PipelineSettings.LanePlan, Retry.Target> targets = new LinkedHashMap<>();
    private final List<UnevaluatedChanges> unevaluated = new CopyOnWriteArrayList<>();
    private final Semaphore oneAtATime = new Semaphore(1);

    /** Held while the journals are read, and never while a slow reader of the results is waited for. */
    private final Object reading = new Object();

    private volatile boolean closed;

    DeadLetterAdmin() {}

    /** Before any other thread sees it. */
    void add(
            PipelineSettings.LanePlan plan,
            Path dataDir,
            SinkGrant.Source turns,
            List<? extends SourceHistory> journals) {
        Supplier<List<LaneLetters>> beside = () -> targets.keySet().stream()
                .filter(other ->
                        other.sink().equals(plan.sink()) && !other.name().equals(plan.name()))
                .map(other -> lettersOf(other, dataDir))
                .toList();
        targets.put(
                plan,
                new Retry.Target(
                        plan.id(), lettersOf(plan, dataDir), beside, plan.settings(), turns, journals, () -> closed));
    }

    private LaneLetters lettersOf(PipelineSettings.LanePlan plan, Path dataDir) {
        return new LaneLetters(
                DataFiles.deadLetters(dataDir, plan.sink(), plan.name()),
                routes -> new LaneShare(
                                plan.name(),
                                RouteEpochs.of(routes),
                                Map.of(),
                                routingOf(plan.sink()).compiler())
                        .newRouter());
    }

    /** The sink's default lane has it. */
    private PipelineSettings.Routing routingOf(String sink) {
        return targets.keySet().stream()
                .filter(plan -> plan.sink().equals(sink))
                .flatMap(plan -> Stream.ofNullable(plan.routing()))
                .findFirst()
                .orElseThrow();
    }

    void add(UnevaluatedChanges letters) {
        unevaluated.add(letters);
    }

    void remove(UnevaluatedChanges letters) {
        unevaluated.remove(letters);
    }

    /**
     * Gives each lane's id and letters to the consumer, in version order, and then each reconciliation's with an empty id. It changes nothing, so a pipeline may be running.
     *
     * @param rules the names of the rules whose letters are wanted; none for all
     */
    public static void list(PipelineSettings settings, Set<String> rules, BiConsumer<String, DeadLetter> consumer) {
        for (PipelineSettings.LanePlan plan : settings.withEveryLane().lanes()) {
            try (DeadLetterIndex index = DeadLetterIndex.open(settings.deadLettersFile(plan))) {
                index.openLetters(rules).forEach(entry -> consumer.accept(plan.id(), index.read(entry)));
            }
        }
        for (ReconcilePlan plan : settings.reconciliations()) {
            try (DeadLetterIndex index = DeadLetterIndex.open(settings.deadLettersFile(plan))) {
                index.openLetters(rules).forEach(entry -> consumer.accept(NO_SINK, index.read(entry)));
            }
        }
    }

    /** As {@link #list}, for the rules that are set aside. */
    public static void listSetAside(
            PipelineSettings settings, Set<String> rules, BiConsumer<String, SetAside> consumer) {
        BiConsumer<String, Path> lister = (sink, file) -> SetAsideFile.of(file).rules().stream()
                .filter(each -> rules.isEmpty() || rules.contains(each.rule()))
                .forEach(each -> consumer.accept(sink, each));
        settings.withEveryLane().lanes().forEach(plan -> lister.accept(plan.id(), settings.deadLettersFile(plan)));
        settings.reconciliations().forEach(plan -> lister.accept(NO_SINK, settings.deadLettersFile(plan)));
    }

    /** Runs the action on the letters of a pipeline that is stopped, and keeps it from starting meanwhile. */
    public static <T> T ofStopped(PipelineSettings settings, Function<DeadLetterAdmin, T> action) {
        try (DataDir dataDir = DataDir.open(settings.names());
                StoppedLanes lanes = new StoppedLanes()) {
            return action.apply(lanes.open(settings.withEveryLane(), dataDir));
        }
    }

    /**
     * Retries the letters of those rules, or all if none is named. A lane that fails does not keep the others from it.
     *
     * @param rulesOfSink the rules for a sink's name
     */
    public void retry(Set<String> rules, Function<String, RetryRules> rulesOfSink, Consumer<Retried> results) {
        for (UnevaluatedChanges letters : unevaluated) {
            letters.forEach(rules, letter -> {
                ChangeView change = letter.change();
                results.accept(new Retried(
                        NO_SINK,
                        letter.rule(),
                        change.source(),
                        change.version(),
                        Retried.Result.KEPT,
                        WINDOW_HAS_PASSED));
            });
        }
        forEachLane(rules, (plan, retry) -> {
            RetryRules current = rulesOfSink.apply(plan.sink());
            while (retry.hasMore()) {
                nextRound(retry, current).forEach(results);
            }
        });
    }

    private List<Retried> nextRound(Retry retry, RetryRules rules) {
        synchronized (reading) {
            if (closed) {
                throw new StoppingException();
            }
            return retry.nextRound(rules);
        }
    }

    /** Drops the letters of those rules, or all if none is named, and returns how many there were. */
    public long discard(Set<String> rules) {
        AtomicLong count = new AtomicLong();
        unevaluated.forEach(letters -> count.addAndGet(letters.discard(rules)));
        forEachLane(rules, (plan, retry) -> count.addAndGet(retry.discard()));
        return count.get();
    }

    private void forEachLane(Set<String> rules, BiConsumer<PipelineSettings.LanePlan, Retry> action) {
        if (!oneAtATime.tryAcquire()) {
            throw new MillraceException("Another retry or discard is under way. Wait for it to end.");
        }
        List<MillraceException> failures = new ArrayList<>();
        try {
            targets.forEach((plan, target) -> {
                try (Retry retry = new Retry(target, rules)) {
                    action.accept(plan, retry);
                } catch (MillraceException e) {
                    failures.add(e);
                }
            });
        } finally {
            oneAtATime.release();
        }
        if (!failures.isEmpty()) {
            throw new MillraceException(
                    failures.stream().map(Throwable::getMessage).distinct().collect(Collectors.joining(" ")),
                    failures.get(0));
        }
    }

    /** Makes a retry give up, and runs the action once none reads the journals. */
    void closeThen(Runnable action) {
        closed = true;
        synchronized (reading) {
            action.run();
        }
    }
}
