package io.millrace.engine.retry;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.deadletter.Redelivery;
import io.millrace.engine.deadletter.SinkGrant;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoppingException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.ShardedSink;
import io.millrace.engine.write.TrackingSink;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Writes rounds of one lane's letters. The long work is done beside the lane, which only waits while a batch of letters is
 * written. The retry's thread owns it.
 */
final class Delivery {
    private static final long TURN_NS = TimeUnit.MILLISECONDS.toNanos(50);

    /**
     * What the caller knows of the later changes.
     *
     * @param clear up to here none concerns the letters
     * @param unwritten those that a rule has yet to write, although no lane has a note of that
     */
    record Known(Progress clear, BiPredicate<ChangeView, String> unwritten) {
        static final Known NOTHING = new Known(Progress.NONE, (change, rule) -> false);
    }

    private final Retry.Target target;
    private final DeadLetterIndex letterIndex;
    private final long forgotten;
    private final List<MissedChanges> missed;

    /** The index was opened after the lane had forgotten that many letters. */
    Delivery(Retry.Target target, DeadLetterIndex letterIndex, long forgotten) {
        this.target = target;
        this.letterIndex = letterIndex;
        this.forgotten = forgotten;
        missed = Stream.concat(Stream.of(target.letters()), target.beside().get().stream())
                .map(MissedChanges::new)
                .toList();
    }

    /** Writes the attempts, which are in version order, and closes the letters that need no more. */
    List<Retried> send(List<RetryAttempt> attempts, RetryRules rules, Known known, SinkGrant.Source turns) {
        Progress reached = frontier(turns);
        List<DeadLetterIndex> beside = new ArrayList<>();
        try {
            target.beside().get().forEach(lane -> beside.add(DeadLetterIndex.open(lane.file())));
            try (LaterWrites later = new LaterWrites(
                    attempts,
                    rules,
                    target.journals(),
                    Stream.concat(Stream.of(letterIndex), beside.stream()).toList())) {
                later.assume(
                        known.clear(),
                        known.unwritten()
                                .or((change, rule) -> missed.stream().anyMatch(lane -> lane.has(change, rule))));
                later.catchUp(reached, this::giveUpIfStopping);
                Deque<RetryAttempt> rest = new ArrayDeque<>(attempts);
                while (!rest.isEmpty()) {
                    // Where the lane is faster than this thread, the turns hold it back until they meet.
                    later.catchUp(frontier(turns), deadline());
                    turns.take(grant -> sendNext(rest, later, beside, grant));
                }
            }
        } finally {
            beside.forEach(DeadLetterIndex::close);
        }
        turns.take(grant -> finish(attempts, grant.letters()));
        return attempts.stream().map(attempt -> attempt.report(target.id())).toList();
    }

    Progress frontier(SinkGrant.Source turns) {
        return turns.take(this::frontierOf);
    }

    private Progress frontierOf(SinkGrant grant) {
        progressOf(grant);
        Progress frontier = ShardedSink.of(grant.sink()).frontier();
        missed.forEach(MissedChanges::refresh);
        return frontier;
    }

    Progress progressOf(SinkGrant grant) {
        Progress progress = grant.progress().get();
        if (grant.letters().forgotten() != forgotten) {
            throw beingRewritten();
        }
        return progress;
    }

    private MillraceException beingRewritten() {
        return new MillraceException(
                "The sink %s is being rewritten from the journal. Retry when that is done.".formatted(target.id()));
    }

    boolean giveUpIfStopping() {
        if (target.stopping().getAsBoolean()) {
            throw new StoppingException();
        }
        return false;
    }

    private BooleanSupplier deadline() {
        long endNs = System.nanoTime() + TURN_NS;
        return () -> giveUpIfStopping() || System.nanoTime() - endNs > 0;
    }

    /** Writes one batch, if there is time to see all that the lane has written first. */
    private boolean sendNext(
            Deque<RetryAttempt> rest, LaterWrites later, List<DeadLetterIndex> beside, SinkGrant grant) {
        Progress progress = progressOf(grant);
        if (!later.catchUp(frontierOf(grant), deadline())) {
            return false;
        }
        // The other lanes forget a letter before they write its change, and write nothing during this turn.
        if (beside.stream().anyMatch(later::isOutdatedBy)) {
            throw beingRewritten();
        }
        List<RetryAttempt> batch = new ArrayList<>();
        long bytes = 0;
        while (!rest.isEmpty()
                && batch.size() < target.limits().maxWrites()
                && bytes < target.limits().maxBytes()) {
            RetryAttempt attempt = rest.remove();
            if (attempt.isPending() && isDue(attempt, progress, grant)) {
                batch.add(attempt);
                bytes += attempt.sizeBytes();
            }
        }
        Map<Long, String> refused = new Redelivery(grant.letters(), grant.sink())
                .send(batch.stream()
                        .map(attempt -> new Redelivery.LetterWrites(attempt.letter.id(), attempt.writes))
                        .toList());
        for (RetryAttempt attempt : batch) {
            String reason = refused.get(attempt.letter.id());
            if (reason == null) {
                attempt.written();
            } else {
                attempt.fail(reason);
            }
        }
        return true;
    }

    private static boolean isDue(RetryAttempt attempt, Progress progress, SinkGrant grant) {
        boolean passed = attempt.change.isTakenBy(progress)
                || attempt.writes.stream().allMatch(TrackingSink.of(grant.sink())::hasTaken);
        if (!grant.letters().isWaiting(attempt.letter.id())) {
            // The sink has turned out to hold what an interrupted retry sent.
            attempt.written();
        } else if (!passed) {
            attempt.keep("The lane has yet to pass this change, and will judge it again. Let the pipeline catch up.");
        }
        return attempt.isPending();
    }

    private static int finish(List<RetryAttempt> attempts, DeadLetters letters) {
        letters.restate(attempts.stream().flatMap(RetryAttempt::restated).toList());
        int dropped = letters.drop(attempts.stream()
                .filter(RetryAttempt::isNeedless)
                .map(attempt -> attempt.letter.id())
                .filter(letters::isWaiting)
                .toList());
        letters.tidy();
        return dropped;
    }
}
