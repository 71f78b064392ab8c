package io.millrace.engine.pipeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataDir;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.lane.LaneMeters;
import io.millrace.engine.lane.RuleSetVersions;
import io.millrace.engine.partitioned.GroupMember;
import io.millrace.engine.partitioned.TopicSettings;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.status.StatusCollector;
import io.millrace.engine.thread.AgentThread;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.agrona.concurrent.SystemNanoClock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A worker's run: it stays in its sources' groups, and starts its lanes again whenever its partitions change. The supervising
 * thread owns it.
 */
final class PartitionRuntime implements PipelineRuntime {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionRuntime.class);

    /** The group waits meanwhile, and what is not delivered is only read again. */
    private static final Duration HANDOVER_LIMIT = Duration.ofSeconds(2);

    private static final Duration LEAVE_LIMIT = Duration.ofSeconds(10);

    private final Runnable wake;
    private final List<GroupMember> members = new ArrayList<>();
    private final List<AgentThread> threads = new ArrayList<>();
    private final CompletableFuture<Void> streaming = new CompletableFuture<>();
    private @Nullable Consumer<Assignment> starter;
    private @Nullable Path dataDir;
    private @Nullable SourceSpellingCheck names;
    private @Nullable WorkerMirrors mirrors;
    private Assignment assignment = new Assignment(List.of());

    /** The latest whose lanes have started, for other threads. */
    private volatile Assignment started = assignment;

    /** The supervising thread is woken to call {@link #tidy}. */
    PartitionRuntime(Runnable wake) {
        this.wake = wake;
    }

    @Override
    public void start(
            PipelineSettings settings,
            DataDir folder,
            List<LaneMeters> meters,
            RuleSetVersions ruleSets,
            Consumer<Throwable> onFailure) {
        dataDir = settings.dataDir();
        Map<String, CountDownLatch> startsPending = settings.topics().stream()
                .collect(Collectors.groupingBy(
                        TopicSettings::group,
                        Collectors.collectingAndThen(Collectors.toList(), peers -> new CountDownLatch(peers.size()))));
        SourceStops sourceStops = new SourceStops(
                settings.topics().stream().map(TopicSettings::name).toList(), onFailure);
        for (TopicSettings source : settings.topics()) {
            boolean ranBefore = SmallFiles.read(DataFiles.group(settings.dataDir(), source.name()))
                    .equals(source.group());
            GroupMember member = new GroupMember(
                    settings.name(),
                    source,
                    ranBefore,
                    settings.topics().size() > 1,
                    requireNonNull(startsPending.get(source.group())),
                    partition -> PartitionRoutes.settle(settings, partition),
                    wake,
                    SystemNanoClock.INSTANCE);
            members.add(member);
            threads.add(new AgentThread(member, member::idle, member::wake, failure -> {
                sourceStops.failed(source.name(), failure);
                member.stopped(sourceStops.reason(source.name()).getNow(""));
                Optional.ofNullable(sourceStops.lastFailure()).ifPresent(onFailure);
            }));
        }
        names = new SourceSpellingCheck(
                settings.topics().stream().map(TopicSettings::name).collect(Collectors.toSet()),
                () -> settings.lanes().stream()
                        .map(lane -> ruleSets.newest(lane.id()).sourcesByRule())
                        .toList(),
                LOG::warn);
        WorkerMirrors own = new WorkerMirrors(
                DataFiles.workerMirrors(settings.dataDir()),
                () -> settings.lanes().stream()
                        .map(lane -> ruleSets.newest(lane.id()))
                        .toList(),
                SystemNanoClock.INSTANCE);
        mirrors = own;
        starter = next -> {
            members.forEach(next.statusCollector()::add);
            next.start(settings, folder, meters, ruleSets, own, onFailure);
            started = next;
        };
        starter.accept(assignment);
    }

    @Override
    public void tidy() {
        boolean joined =
                members.stream().allMatch(member -> member.hasJoined() || member.state() == GroupMember.State.STOPPED);
        if (members.stream().anyMatch(member -> member.ownership().hasChanged())) {
            drain(HANDOVER_LIMIT);
            endAssignment();
            assignment = assignment.next(members.stream()
                    .flatMap(member -> member.ownership().use().stream())
                    .toList());
            requireNonNull(starter).accept(assignment);
            members.forEach(PartitionRuntime::report);
        }
        assignment.tidy();
        requireNonNull(mirrors).tidy();
        requireNonNull(names).check(assignment.relayedSources(), System.nanoTime());
        if (joined && !streaming.isDone() && members.stream().anyMatch(GroupMember::hasJoined)) {
            members.stream().filter(GroupMember::hasJoined).forEach(member -> noteGroup(member.source()));
            streaming.complete(null);
        }
    }

    private static void report(GroupMember member) {
        List<String> owned = StatusCollector.partitionsOf(member);
        LOG.info(
                "source {} has {}",
                member.source().name(),
                owned.isEmpty() ? "no partitions" : "the partitions " + String.join(", ", owned));
    }

    private void noteGroup(TopicSettings source) {
        Path file = DataFiles.group(requireNonNull(dataDir), source.name());
        if (!SmallFiles.read(file).equals(source.group())) {
            SmallFiles.rewrite(file, source.group());
        }
    }

    private void endAssignment() {
        try {
            assignment.close();
        } finally {
            members.forEach(member -> member.ownership().release());
        }
    }

    @Override
    public CompletableFuture<Void> streaming() {
        return streaming;
    }

    @Override
    public Resyncs resyncs() {
        return requireNonNull(mirrors);
    }

    @Override
    public DeliveryBarrier newBarrier(Predicate<String> sinks) {
        return new PartitionBarrier(members, sinks, () -> started);
    }

    @Override
    public Inspection inspection() {
        return started.inspection();
    }

    @Override
    public DeadLetterAdmin deadLetterAdmin() {
        return assignment.deadLetterAdmin();
    }

    @Override
    public StatusCollector statusCollector() {
        return assignment.statusCollector();
    }

    @Override
    public void drain(Duration limit) {
        if (members.stream().noneMatch(member -> member.ownership().hasLost())) {
            assignment.drain(limit);
        }
    }

    @Override
    public void close() {
        endAssignment();
        threads.forEach(AgentThread::stop);
        threads.forEach(thread -> thread.join(LEAVE_LIMIT));
    }
}
