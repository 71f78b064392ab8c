package io.millrace.engine.priority;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.position.Progress;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.route.LaneShare;
import io.millrace.engine.route.RouteEpochs;
import io.millrace.engine.thread.Futures;
import io.millrace.engine.write.FencedSink;
import io.millrace.engine.write.ForwardingSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.ShardedSink;
import io.millrace.engine.write.Write;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One lane's sink, behind the {@link CrossLaneOrder} that it shares with the sink's other lanes. Whoever has the lane's turn owns it. */
public final class OrderedLaneSink extends ForwardingSink implements ShardedSink {
    private static final long STEP_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long JOURNAL_WAIT_NS = TimeUnit.SECONDS.toNanos(5);
    private static final String TOO_EARLY =
            "A lane has written its key for a later change, which it has yet to finish. Retry once the lanes have caught up.";

    /**
     * What the order needs of a lane.
     *
     * @param checkpoint how far it had come before this process began
     * @param rules gives the sink's rules, for use outside a ring
     * @param onNoProgress gets the open sink if the lane is about to start from nothing, and may throw to refuse that
     */
    public record Member(String lane, Progress checkpoint, Supplier<Rules> rules, Consumer<LaneSink> onNoProgress) {}

    private final CrossLaneOrder order;
    private final Member member;
    private final String lane;

    /** The keys of a batch that the sink never answered. */
    private volatile List<ByteBuffer> inDoubt = List.of();

    /** How far a retry has looked. Another lane may announce a further batch since. */
    private volatile Progress toldFrontier = Progress.NONE;

    private Progress checkpoint;
    private volatile @Nullable LaneShare share;
    private @Nullable LaneRouter router;
    private @Nullable PendingWrites pending;
    private volatile @Nullable LastWriteIndexRebuilder rebuilder;
    private Supplier<List<Rules>> earlierRules = List::of;
    private LongSupplier evictions = () -> 0;
    private long seenEvictions;

    public OrderedLaneSink(CrossLaneOrder order, Member member, LaneSink sink) {
        super(sink);
        this.order = order;
        this.member = member;
        lane = member.lane();
        checkpoint = member.checkpoint();
    }

    /** The lane's part of the changes. It is known once {@link #open} has returned. */
    public LaneShare share() {
        return requireNonNull(share);
    }

    /** Any thread may ask. */
    public int maxBatchWrites() {
        return order.scheduler.maxBatchWrites(lane);
    }

    /** Runs the action while the other lanes send nothing, so that {@link #frontier} stays true. */
    public <T> T alone(Supplier<T> action) {
        return order.scheduler.alone(lane, action);
    }

    /** Unlike other sinks it does write: it fences off earlier connections, and gives a new lane its start. */
    @Override
    public Progress open() {
        Progress found = connect();
        EpochKeeper keeper = order.plan.epochKeeper();
        RouteEpochs epochs = order.startBarrier.answer(
                lane,
                ShardedSink.of(sink).frontier().union(checkpoint),
                !member.checkpoint().equals(Progress.NONE));
        if (share == null) {
            share = new LaneShare(lane, epochs, keeper.bySource(), order.plan.compiler());
            router = share().newRouter();
        }
        Progress born = found.union(keeper.birthOf(lane, epochs));
        if (!born.equals(found) && !(Futures.join(sink.commit(List.of(), born)) instanceof Outcome.Done)) {
            throw new UnavailableException("The lane's progress changed unexpectedly.");
        }
        goOnFrom(born);
        return born;
    }

    /** Notes where the lane goes on from. After {@link #open}, that may be later than the progress of a sink that has lost data. */
    public void goOnFrom(Progress start) {
        Progress from = report(start);
        pending = new PendingWrites(order, lane, share().newRouter(), this::ruleSets);
        CloseHelper.close(rebuilder);
        rebuilder = order.uncovered(lane).isEmpty() ? null : newRebuilder(from);
    }

    private LastWriteIndexRebuilder newRebuilder(Progress from) {
        return new LastWriteIndexRebuilder(
                from, order.uncovered(lane), ruleSets(), share().newRouter(), order::rebuild);
    }

    private List<Rules> ruleSets() {
        return Stream.concat(
                        earlierRules.get().stream(), Stream.of(member.rules().get()))
                .toList();
    }

    /**
     * Comes before {@link #open}, where rules can be reloaded.
     *
     * @param earlier gives the sets before the newest that a lane which is behind may still use
     * @param evictions counts the sets that were let go of although a lane had yet to pass them
     */
    public void followReloads(Supplier<List<Rules>> earlier, LongSupplier evictions) {
        earlierRules = earlier;
        this.evictions = evictions;
        seenEvictions = evictions.getAsLong();
    }

    /** The lane may now evaluate changes by a later set than the other lanes did, and so write keys that they never noted. */
    private void rebuildAfterEviction() {
        long count = evictions.getAsLong();
        if (count != seenEvictions) {
            seenEvictions = count;
            synchronized (this) {
                order.requireOpen();
                CloseHelper.close(rebuilder);
                rebuilder = newRebuilder(order.uncover(lane));
            }
        }
    }

    /** Opens it for a retry while the pipeline is stopped, which leaves the routes as they are. */
    public Progress openForRetry() {
        Progress found = connect();
        report(found);
        return found;
    }

    private Progress connect() {
        Progress found = sink.open();
        if (share == null && found.equals(Progress.NONE) && checkpoint.equals(Progress.NONE)) {
            member.onNoProgress().accept(sink);
        }
        // Comparing progress keeps a late batch from passing this lane's next one, but not from passing another lane's.
        if (share == null) {
            FencedSink.of(sink).fenceAll();
        } else {
            FencedSink.of(sink).fence(inDoubt);
        }
        inDoubt = List.of();
        order.scheduler.release(lane);
        return found;
    }

    private Progress report(Progress found) {
        Progress from = order.opened(lane, found, ShardedSink.of(sink).frontier(), checkpoint);
        checkpoint = Progress.NONE;
        return from;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        if (writes.isEmpty()) {
            order.sending(lane, progress);
            return confirming(() -> sink.commit(writes, progress));
        }
        rebuildAfterEviction();
        finishRebuilding();
        if (pending != null) {
            pending.findBefore(writes);
        }
        order.sending(lane, progress.union(reachOf(writes)));
        return send(writes, this::admit, passed -> confirming(() -> sink.commit(passed, progress)));
    }

    /** Up to each source's newest write. A page of look-ups is ahead of the progress that it is committed under. */
    static Progress reachOf(List<Write> writes) {
        Map<String, ChangeView> newest = new HashMap<>();
        for (Write write : writes) {
            ChangeView change = write.change();
            newest.merge(change.source(), change, (one, other) -> one.version() >= other.version() ? one : other);
        }
        Progress reach = Progress.NONE;
        for (ChangeView change : newest.values()) {
            reach = reach.with(change.source(), change.transaction().progressAt(change.version()));
        }
        return reach;
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        finishRebuilding();
        Outcome outcome = Futures.join(send(
                writes,
                this::admit,
                passed -> CompletableFuture.completedFuture(new Outcome.Rejected(sink.apply(passed)))));
        return ((Outcome.Rejected) outcome).rejections();
    }

    /**
     * A retry has looked for newer writes only up to the frontier. If it replaced one from beyond, a change in between
     * would be dropped as older than that, and the key would stay stale.
     */
    @Override
    public Outcome redeliver(List<Write> writes, long mark) {
        List<Outcome.Rejection> early = IntStream.range(0, writes.size())
                .filter(i -> order.isWrittenBeyond(writes.get(i), toldFrontier))
                .mapToObj(i -> new Outcome.Rejection(i, TOO_EARLY))
                .toList();
        if (!early.isEmpty()) {
            return new Outcome.Rejected(early);
        }
        return Futures.join(send(
                writes, order::admitAll, passed -> CompletableFuture.completedFuture(sink.redeliver(passed, mark))));
    }

    private AdmittedWrites admit(List<Write> writes) {
        return share == null || router == null ? order.admitAll(writes) : order.admit(lane, share, router, writes);
    }

    private CompletableFuture<Outcome> send(
            List<Write> writes,
            Function<List<Write>, AdmittedWrites> admission,
            Function<List<Write>, CompletableFuture<Outcome>> call) {
        order.scheduler.enter(lane, writes);
        long startNs = System.nanoTime();
        return CompletableFuture.completedFuture(writes)
                .thenApply(admission)
                .thenCompose(admitted -> call.apply(admitted.writes()).thenApply(outcome -> inBatch(outcome, admitted)))
                .whenComplete((outcome, failure) -> {
                    if (failure == null) {
                        order.scheduler.release(lane);
                    } else {
                        inDoubt = writes.stream().map(Write::copyOfKey).toList();
                    }
                    order.scheduler.answered(lane, writes.size(), System.nanoTime() - startNs);
                });
    }

    private Outcome inBatch(Outcome outcome, AdmittedWrites admitted) {
        if (!(outcome instanceof Outcome.Rejected rejected)) {
            return outcome;
        }
        List<Outcome.Rejection> rejections = admitted.inBatch(rejected.rejections());
        order.takeBack(admitted.undos(rejections));
        return new Outcome.Rejected(rejections);
    }

    private CompletableFuture<Outcome> confirming(Supplier<CompletableFuture<Outcome>> call) {
        long doubts = order.doubts();
        return call.get().thenApply(outcome -> {
            if (outcome instanceof Outcome.Done) {
                order.confirm(lane, sink.resumePoint(), doubts);
            }
            return outcome;
        });
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        rebuild();
        order.tidy();
        return confirming(sink::probe);
    }

    private void finishRebuilding() {
        long movedNs = System.nanoTime();
        for (HistoryScan.End end = rebuild(); end != HistoryScan.End.REACHED; end = rebuild()) {
            order.requireOpen();
            if (end == HistoryScan.End.OUT_OF_TIME) {
                movedNs = System.nanoTime();
            } else if (requireNonNull(rebuilder).awaitsOnlyEmptyJournals()) {
                return;
            } else if (System.nanoTime() - movedNs > JOURNAL_WAIT_NS) {
                throw new UnavailableException("It waits until the journal has what its other lanes have written.");
            } else {
                LockSupport.parkNanos(STEP_NS / 10);
            }
        }
    }

    private HistoryScan.End rebuild() {
        LastWriteIndexRebuilder current = rebuilder;
        if (current == null) {
            return HistoryScan.End.REACHED;
        }
        long endNs = System.nanoTime() + STEP_NS;
        HistoryScan.End end;
        synchronized (this) {
            order.requireOpen();
            end = current.advance(order.furthestBeside(lane), () -> System.nanoTime() - endNs > 0);
        }
        if (end == HistoryScan.End.REACHED) {
            rebuilder = null;
            order.rebuilt(lane);
        }
        return end;
    }

    /** That of this lane alone. */
    public Progress ownFrontier() {
        return ShardedSink.of(sink).frontier();
    }

    /** That of all the sink's lanes. */
    @Override
    public Progress frontier() {
        toldFrontier = ShardedSink.of(sink).frontier().union(order.furthestBeside(lane));
        return toldFrontier;
    }

    /** It closes the order too: a sink's lanes only stop together. */
    @Override
    public void close() {
        order.close();
        sink.close();
        synchronized (this) {
            CloseHelper.close(rebuilder);
        }
    }
}
