package io.millrace.perf.guarantees.rig;

import io.lettuce.core.RedisException;
import io.millrace.perf.guarantees.history.Change;
import io.millrace.perf.guarantees.history.Checker;
import io.millrace.perf.guarantees.history.Differences;
import io.millrace.perf.guarantees.history.History;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Instance;
import io.millrace.perf.launch.Launch;
import io.millrace.perf.launch.RunFailure;
import io.millrace.tools.servers.RedisServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One round: a new pipeline on emptied servers, under a workload, and checked as a whole. One thread controls it. */
public final class Rig implements AutoCloseable {
    private static final int RUSH_CHANGES = 5000;
    private static final String MYSQL =
            "{ type: mysql, hosts: %s, user: millrace, password: millrace, snapshotRate: 500 }";
    private static final String SETTINGS = """
            name: kit
            workers: 2
            audit: { sampleRate: "off" }
            sources:
              db: %s
            sinks:
              cache: { type: redis, compression: none, %s }
            %s
            rules:
              - { name: log, table: kit.items, sink: cache, when: "row.id < %d", key: "log:${row.id %% %d}", as: list, ops: [insert, update, delete] }
              - { name: snapshot, table: kit.items, sink: cache, key: "log:snapshot", as: list, ops: [snapshot] }
              - { name: item, table: kit.items, sink: cache, key: "item:${row.id}" }
              - { name: mirror, table: kit.items, sink: cache, key: "mirror:{item:${row.id}}", mirror: true, payload: change }
            %s
            """;

    private final Path jar;
    private final Path folder;
    private final Servers servers;
    private final List<? extends Checker> checkers;
    private final RedisReader reader;
    private final ValueWatch watch;
    private final Workload workload;
    private final @Nullable Search search;
    private final @Nullable WorkerGroup workerGroup;
    private final List<Duration> takeovers = new ArrayList<>();
    private final List<Instance> instances = new ArrayList<>();
    private Instance millrace;
    private boolean redisLostData;
    private boolean historyWasLost;

    /** The folder takes the configurations, logs and dataDirs. */
    public Rig(Path jar, Path folder, Servers servers, List<? extends Checker> checkers, long seed) throws IOException {
        this.jar = jar;
        this.folder = folder;
        this.servers = servers;
        this.checkers = checkers;
        servers.redis().flush();
        workload = new Workload(servers, seed);
        search = servers.hasSearch() ? new Search(servers, seed) : null;
        workerGroup = servers.topology() == Topology.KAFKA ? new WorkerGroup(jar, folder, servers.broker()) : null;
        millrace = newInstance();
        reader = new RedisReader(servers.redis());
        watch = new ValueWatch(servers.redis(), reader);
    }

    /** Starts Millrace and the workload, and waits until changes flow. */
    public void start() throws IOException {
        millrace.start();
        if (workerGroup != null) {
            while (workerGroup.onDuty().size() < WorkerGroup.SIZE) {
                hireWorker();
            }
            workerGroup.onDuty().forEach(Instance::awaitReady);
            awaitGroup(WorkerGroup.SIZE);
        }
        millrace.awaitReady();
        workload.start();
        awaitDeliveries();
    }

    public Servers servers() {
        return servers;
    }

    public Redis redis() {
        return servers.redis();
    }

    public Search search() {
        return Objects.requireNonNull(search);
    }

    public WorkerGroup workerGroup() {
        return Objects.requireNonNull(workerGroup);
    }

    public Workload workload() {
        return workload;
    }

    /** The instance that is expected to deliver, or with workers the relay. */
    public Instance millrace() {
        return millrace;
    }

    /** Another instance with the same configuration and a dataDir of its own. It is not started. */
    public Instance newInstance() throws IOException {
        String settings =
                workerGroup == null ? settings() : workerGroup.relaySettings(servers.hosts(), workload.beginning());
        Instance instance = new Instance(Launch.light(jar), folder.resolve("instance-" + instances.size()), settings);
        instances.add(instance);
        return instance;
    }

    /** Starts one more worker, and does not wait for it. */
    public void hireWorker() throws IOException {
        workerGroup().addWorker(settings());
    }

    /** Waits until the broker says that so many workers share the partitions, and returns their ids. */
    public Set<String> awaitGroup(int size) {
        Set<String> members = new HashSet<>();
        await("a group of " + size + " workers", () -> {
            Host.hold(100);
            members.clear();
            members.addAll(workerGroup().settledMembers());
            return members.size() == size;
        });
        return members;
    }

    /** The instance of a pair that is not expected to deliver, if one was made. */
    public Optional<Instance> spare() {
        return instances.stream().filter(each -> !each.equals(millrace)).findFirst();
    }

    /** How long each takeover by a standby took. Its faults add to it. */
    public List<Duration> takeovers() {
        return takeovers;
    }

    private String settings() {
        String mode = servers.topology() == Topology.STANDBY ? "standby: true\n" : "";
        return mode
                + SETTINGS.formatted(
                        workerGroup == null ? MYSQL.formatted(servers.hosts()) : workerGroup.source(),
                        redis().settings() + (search == null ? "" : search.redisLanes()),
                        search == null ? "" : search.sinks(),
                        Table.LISTED_IDS,
                        Table.LISTS,
                        search == null ? "" : search.rules());
    }

    /** Gives the bulk lanes other conditions from Millrace's next start on, and returns the index's. */
    public String changeLaneConditions(Random random) throws IOException {
        String condition = search().changeConditions(random);
        millrace.configure(settings());
        return condition;
    }

    public void handOverTo(Instance successor) {
        millrace = successor;
    }

    /** The key of a list. Breaking its server shows in what is delivered. */
    public String anyList(Random random) {
        return RedisReader.listKey(random.nextInt(Table.LISTS));
    }

    /** The ids that snapshots have sent, in order. */
    public List<Integer> snapshotIds() {
        return reader.list("log:snapshot").stream()
                .map(entry -> entry.change().newId())
                .toList();
    }

    /** The value key of a hot row. */
    public String anyHotKey(Random random) {
        return RedisReader.valueKey(random.nextInt(Table.HOT_IDS));
    }

    /** Waits for a condition, which counts as false while Redis does not answer. Millrace must stay alive. */
    public void await(String what, BooleanSupplier condition) {
        Host.await(what, () -> {
            try {
                if (condition.getAsBoolean()) {
                    return true;
                }
            } catch (RedisException down) {
                Host.hold(100);
            }
            millrace.jvm().requireAlive();
            workers().forEach(worker -> worker.jvm().requireAlive());
            return false;
        });
    }

    private List<Instance> workers() {
        return workerGroup == null ? List.of() : workerGroup.onDuty();
    }

    /** Returns at some moment of a burst of changes, so that what follows meets batches on their way. */
    public void rush(Random random) {
        workload.rush(RUSH_CHANGES);
        awaitCommits();
        Host.hold(random.nextInt(300));
    }

    /** Waits until Millrace has logged those words after the mark. */
    public void awaitSaid(long mark, String words) {
        await("Millrace to say '" + words + "'", () -> millrace.saidSince(mark).contains(words));
    }

    /** Waits until the workload has committed more. */
    public void awaitCommits() {
        long listed = workload.listed();
        await("a commit", () -> workload.listed() > listed);
    }

    /** Waits until the workload has committed more, and each list is as long as it should then be. */
    public void awaitDeliveries() {
        awaitCommits();
        awaitCaughtUp();
    }

    /** Waits for deliveries to every sink. A bulk lane may stay behind. */
    public void awaitRecovery() {
        awaitDeliveries();
        if (search != null) {
            search.awaitDefaultLane(this);
        }
    }

    /** Waits until each list is as long as the commits so far make it. */
    public void awaitCaughtUp() {
        List<List<Change>> committed = workload.committed();
        await(
                "the lists to catch up",
                () -> IntStream.range(0, Table.LISTS)
                        .allMatch(list ->
                                reader.length(list) >= committed.get(list).size()));
    }

    /** Makes that server lose data. What it holds is checked first, since a rewrite would hide any earlier breach. */
    public void losing(RedisServer server, Runnable loss) {
        judge(false);
        watch.excusing(server, loss);
        redisLostData = true;
    }

    /** Notes that Millrace may have lost what it knew of the round's beginning. */
    public void noteHistoryLost() {
        historyWasLost = true;
    }

    /**
     * Ends the workload, requires Millrace to catch up and stop in good order, and checks the whole round. Returns how
     * many documents of an index it checked.
     */
    public int finish() {
        await("the workload to commit its share", () -> !workload.owes());
        workload.close();
        Map<Integer, Long> keys = workload.keys();
        try {
            awaitCaughtUp();
            await("the value keys to catch up", () -> reader.values().equals(keys));
        } catch (RunFailure late) {
            judge(true); // It says more exactly what is missing.
            throw late;
        }
        if (workerGroup != null) {
            Map<Integer, Long> rows = workload.rows();
            await("the mirror's keys to equal the table", () -> reader.mirrors().equals(rows));
        } else {
            judgeMirror();
        }
        if (search != null) {
            search.awaitSettled(this);
        }
        millrace.terminate();
        workers().forEach(Instance::terminate);
        judge(true);
        return search == null ? 0 : search.judge();
    }

    /**
     * Without {@code snapshot: true}, a new row index adopts only the keys that are there. So a key may be missing if
     * both Redis and Millrace have lost data, but it is never stale.
     */
    private void judgeMirror() {
        millrace.settle(Host.PATIENCE);
        if (historyWasLost && millrace.asksForRepair()) {
            millrace.audit(true).accepted();
        }
        List<String> differences =
                Differences.between(workload.rows(), reader.mirrors(), !(redisLostData && historyWasLost));
        if (!differences.isEmpty()) {
            throw new RunFailure("MIRROR_EQUALS_TABLE, in stamps by id: " + Differences.excerpt(differences));
        }
    }

    /** Throws if a checker finds a breach. Unless the round is settled, the newest changes may still be missing. */
    public void judge(boolean settled) {
        // Read before the commits, which then include whatever was delivered.
        List<List<History.Delivery>> delivered =
                IntStream.range(0, Table.LISTS).mapToObj(reader::list).toList();
        List<List<Change>> committed = workload.committed();
        History history = new History(
                settled,
                IntStream.range(0, Table.LISTS)
                        .mapToObj(i -> new History.Log(RedisReader.listKey(i), committed.get(i), delivered.get(i)))
                        .flatMap(log -> workerGroup == null ? Stream.of(log) : log.byRow().stream())
                        .toList(),
                settled ? workload.keys() : Map.of(),
                settled ? reader.values() : Map.of(),
                watch.sightings());
        if (history.sightings().stream().noneMatch(sighting -> sighting.stamp() > 0) && settled) {
            throw new RunFailure("No value key was ever seen, so none could be seen going back.");
        }
        List<String> breaches = checkers.stream()
                .flatMap(checker -> checker.breach(history).stream())
                .toList();
        if (!breaches.isEmpty()) {
            throw new RunFailure(String.join("\n", breaches));
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(instances);
        CloseHelper.closeAll(workerGroup, workload, watch, reader);
    }
}
