package io.millrace.engine.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.AlertPosition;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One reconciliation's view of its sources' stalls. The lock of {@link Stalls} guards it, apart from {@link #stalled}. */
final class StallWatch {
    private static final Logger LOG = LoggerFactory.getLogger(StallWatch.class);

    /** A reconnect or a failover should not wake anybody, however short the window. */
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(5);

    /** One that has not looked at its sources for so long has stopped, or waits for room on the disk. */
    private static final long ABSENCE_MICROS = 10_000_000;

    private record Question(String source, Alert.Kind kind) {}

    final ReconcilePlan plan;
    final Duration patience;
    private final Map<String, Supplier<TimeStanding>> times;
    private final BooleanSupplier muted;

    /** When it noticed each stall. */
    private final Map<String, Long> sinceMicros = new TreeMap<>();

    private final Map<Question, Set<String>> receivers = new HashMap<>();
    private Map<String, Rules> askedRules = Map.of();
    private volatile List<String> stalled = List.of();
    private long updatedMicros;

    StallWatch(ReconcilePlan plan, Map<String, Supplier<TimeStanding>> times, BooleanSupplier muted, long nowMicros) {
        updatedMicros = nowMicros;
        this.plan = plan;
        this.times = times;
        this.muted = muted;
        patience = Collections.max(List.of(plan.within(), LEAST_PATIENCE));
    }

    String name() {
        return plan.name();
    }

    boolean canCarry(long nowMicros) {
        return !muted.getAsBoolean() && isPresent(nowMicros);
    }

    boolean isPresent(long nowMicros) {
        return nowMicros - updatedMicros < ABSENCE_MICROS;
    }

    /** Null if it does not read that source. */
    @Nullable
    TimeStanding timeOf(String source) {
        Supplier<TimeStanding> gauge = times.get(source);
        return gauge == null ? null : gauge.get();
    }

    boolean isOverdue(String source) {
        TimeStanding time = timeOf(source);
        return time != null && time.overdue().compareTo(patience) > 0;
    }

    /** At half, so that a lag which hovers at the limit is one stall. */
    static boolean hasRecovered(TimeStanding time, Duration patience) {
        return time.behind().compareTo(patience.dividedBy(2)) < 0;
    }

    /** Takes a stall that was noticed before it began to watch. */
    void resume(String source) {
        if (times.containsKey(source)) {
            sinceMicros.put(source, 0L);
            stalled = List.copyOf(sinceMicros.keySet());
        }
    }

    void update(long nowMicros) {
        updatedMicros = nowMicros;
        times.forEach((source, gauge) -> {
            TimeStanding time = gauge.get();
            if (!sinceMicros.containsKey(source) && time.overdue().compareTo(patience) > 0) {
                LOG.warn(
                        "reconciliation {} is stalled by source {}, and its windows stay open. {}",
                        name(),
                        source,
                        time.why());
                sinceMicros.put(source, nowMicros);
            } else if (hasRecovered(time, patience) && sinceMicros.remove(source) != null) {
                LOG.info("reconciliation {} is no longer stalled by source {}", name(), source);
            }
        });
        stalled = List.copyOf(sinceMicros.keySet());
    }

    /** The sources that hold its windows open. Any thread may ask. */
    List<String> stalled() {
        return stalled;
    }

    long stalledSinceMicros(String source) {
        return sinceMicros.getOrDefault(source, 0L);
    }

    /** The sinks to which its entries of {@code alerts} would write such a message about that source. */
    Set<String> receivers(String source, Alert.Kind kind, Map<String, Rules> rulesBySink) {
        if (!rulesBySink.equals(askedRules)) {
            askedRules = rulesBySink;
            receivers.clear();
        }
        return receivers.computeIfAbsent(new Question(source, kind), unused -> {
            StallNotice sample = new StallNotice(
                    source,
                    "",
                    kind == Alert.Kind.RESOLVED ? source : "",
                    name(),
                    List.of(),
                    patience,
                    0,
                    0,
                    AlertPosition.START);
            ChangeView change = AlertTable.changeOf(sample.alertOf(plan));
            return rulesBySink.entrySet().stream()
                    .filter(sink -> writes(sink.getValue(), change))
                    .map(Map.Entry::getKey)
                    .collect(Collectors.toCollection(TreeSet::new));
        });
    }

    private static boolean writes(Rules rules, ChangeView alert) {
        Writes writes = new Writes(alert);
        if (rules.watches(alert.source(), alert.db(), alert.table())) {
            rules.newEvaluator().evaluate(alert, writes);
        }
        return writes.size() > 0;
    }
}
