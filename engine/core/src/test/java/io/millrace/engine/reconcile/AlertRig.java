package io.millrace.engine.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.datadir.PipelineNames;
import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.standby.ReplicatedState;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.WriteKind;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Publishers that are stepped by hand, between windows that raise what a test says and lanes that note what they read. */
final class AlertRig implements AutoCloseable {
    private static final List<String> SINKS = List.of("chat", "cache");

    /** The sinks that take nothing for now. */
    final Set<String> down = new HashSet<>();

    /** Whether a sink takes the messages that are described as "NAME KIND". */
    BiPredicate<String, String> takes = (sink, message) -> true;

    /** Of the one source, pay. */
    Duration behind = Duration.ZERO;

    private final Path root;
    private final boolean standby;
    private final Map<String, Duration> withins = new LinkedHashMap<>();
    private final Map<String, List<Alert>> raised = new HashMap<>();
    private final Map<String, Long> forgotten = new HashMap<>();
    private final Map<String, Progress> progress = new HashMap<>();
    private final Map<String, List<String>> received = new HashMap<>();
    private final Map<String, Journal> journals = new LinkedHashMap<>();
    private final Map<String, AlertPublisher> publishers = new LinkedHashMap<>();
    private final Map<String, Rules> rules = new HashMap<>();
    private @Nullable PipelineAlerts pipeline;
    private Instant now = Instant.parse("2027-01-01T00:00:00Z");
    private long number;
    private int epoch = 1;

    AlertRig(Path root, boolean standby) {
        this.root = root;
        this.standby = standby;
        SINKS.forEach(sink -> rules.put(sink, new Entries(sink)));
    }

    Path dataDir() {
        return root.resolve("term" + epoch);
    }

    /** From the next start. */
    AlertRig with(String name, int withinSeconds) {
        withins.put(name, Duration.ofSeconds(withinSeconds));
        raised.putIfAbsent(name, new ArrayList<>());
        return this;
    }

    /** From the next start. */
    AlertRig without(String name) {
        withins.remove(name);
        ReconcileFolder.allIn(dataDir()).stream()
                .filter(folder -> folder.name().equals(name))
                .forEach(ReconcileFolder::markRemoved);
        return this;
    }

    /** Stops what runs, and starts. */
    AlertRig start() {
        close();
        LeaseTerm term = standby ? new LeaseTerm(() -> true, () -> CompletableFuture.completedFuture(null)) : null;
        PipelineAlerts next = new PipelineAlerts(
                dataDir(),
                term,
                () -> rules,
                () -> SINKS.stream().collect(Collectors.toMap(sink -> sink, this::progressOf)),
                new SteppedClock());
        pipeline = next;
        ReconcileStage.Lanes lanes = new ReconcileStage.Lanes(
                CompletableFuture.completedFuture(null),
                () -> SINKS.stream().map(this::progressOf).toList());
        for (String name : withins.keySet()) {
            String source = SourceKind.derivedFrom(name);
            Journal journal = Journal.open(
                    source, DataFiles.journal(dataDir(), source), JournalSettings.DEFAULT, Clock.systemUTC());
            journals.put(name, journal);
            publishers.put(name, next.publisher(name, journal, lanes, () -> {}));
        }
        withins.keySet().forEach(this::watch);
        return this;
    }

    void watch(String name) {
        publisher(name)
                .watch(
                        new ReconcilePlan(
                                name,
                                requireNonNull(withins.get(name)),
                                List.of("pay"),
                                (source, db, table) -> true,
                                path -> windows(name),
                                "",
                                "",
                                name),
                        Map.of("pay", () -> new TimeStanding(behind, behind, "")));
    }

    /** Starts in an empty folder, from the state as it would be replicated now. */
    AlertRig takeOver() {
        ReplicatedState state = ReplicatedState.collect(names(), epoch);
        close();
        epoch++;
        state.settle(names(), epoch);
        return start();
    }

    private PipelineNames names() {
        return new PipelineNames(
                "p", dataDir(), List.of(), List.of(), List.copyOf(withins.keySet()), DataFiles.JOURNALS);
    }

    AlertPublisher publisher(String name) {
        return requireNonNull(publishers.get(name));
    }

    AlertAdmin admin() {
        return requireNonNull(pipeline).admin();
    }

    /** The alert's id is its kind and its key. */
    void raise(String name, Alert.Kind kind, String key, String... resolves) {
        number++;
        requireNonNull(raised.get(name))
                .add(new Alert(
                        number,
                        kind.label() + key,
                        name,
                        kind,
                        key,
                        Alert.Rows.of("{\"id\":" + number + "}", null),
                        Alert.Rows.NONE,
                        number,
                        "",
                        "",
                        List.of(resolves),
                        ""));
    }

    long forgotten(String name) {
        return forgotten.getOrDefault(name, 0L);
    }

    /** Moves the clock, has every publisher do its work, and has the lanes read. */
    AlertRig after(int seconds) {
        now = now.plusSeconds(seconds);
        for (int round = 0; round < 2; round++) {
            publishers.forEach((name, publisher) -> {
                Reconciler windows = windows(name);
                publisher.expectAlerts();
                publisher.tick(windows, false);
                while (publisher.publish(windows)) {
                    // Each call does a part.
                }
            });
            SINKS.stream().filter(sink -> !down.contains(sink)).forEach(this::read);
        }
        return this;
    }

    private Progress progressOf(String sink) {
        return progress.getOrDefault(sink, Progress.NONE);
    }

    private void read(String sink) {
        for (Journal journal : journals.values()) {
            if (!journal.isEmpty()) {
                ChangeCursor.Filter filter = (source, db, table) -> !table.isEmpty();
                try (HistoryScan scan = journal.scan(progressOf(sink).of(journal.source()), filter)) {
                    scan.advance(journal.end(), () -> false, change -> take(sink, change));
                }
            }
        }
    }

    private void take(String sink, ChangeView change) {
        Alert alert = AlertTable.alertOf(0, change.rows());
        progress.put(
                sink,
                progressOf(sink).with(change.source(), change.transaction().progressAt(change.version())));
        if (AlertTable.isFor(change.rows(), sink)
                && takes.test(sink, alert.name() + " " + alert.kind().label())) {
            String ends =
                    AlertTable.isOfStall(change.rows()) || alert.resolves().isEmpty() ? "" : " " + alert.resolves();
            received.computeIfAbsent(sink, unused -> new ArrayList<>())
                    .add(alert.name() + " " + alert.kind().label() + " " + alert.key() + ends);
        }
    }

    /** Each message as "NAME KIND KEY", and then the windows' alerts that it resolves. */
    List<String> received(String sink) {
        return received.getOrDefault(sink, List.of());
    }

    List<String> openIds() {
        return openIds(admin());
    }

    static List<String> openIds(AlertAdmin admin) {
        List<String> ids = new ArrayList<>();
        admin.list(Set.of(), json -> ids.add(json.split("\"", -1)[3]));
        return ids;
    }

    /** They keep, or raise again, only what they have not been told to forget. */
    private Reconciler windows(String name) {
        return (Reconciler) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Reconciler.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("forgetAlerts")) {
                        return forgotten.merge(name, (Long) arguments[0], Math::max);
                    }
                    return method.getName().equals("alertsAfter")
                            ? requireNonNull(raised.get(name)).stream()
                                    .filter(alert -> alert.number() > Math.max(forgotten(name), (Long) arguments[0]))
                                    .limit((Integer) arguments[1])
                                    .toList()
                            : List.of();
                });
    }

    @Override
    public void close() {
        CloseHelper.closeAll(Stream.<AutoCloseable>concat(publishers.values().stream(), journals.values().stream())
                .toList());
        publishers.clear();
        journals.clear();
    }

    private final class Entries implements Rules {
        private final String sink;

        Entries(String sink) {
            this.sink = sink;
        }

        @Override
        public boolean watches(String source, String db, String table) {
            return true;
        }

        @Override
        public Evaluator newEvaluator() {
            return (change, writes) -> {
                Alert alert = AlertTable.alertOf(0, change.rows());
                if (takes.test(sink, alert.name() + " " + alert.kind().label())) {
                    writes.add(WriteKind.APPEND, alert.name(), 0, 0);
                }
            };
        }
    }

    private final class SteppedClock extends Clock {
        @Override
        public Instant instant() {
            return now;
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return this;
        }
    }
}
