package io.millrace.engine.write;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.concurrent.AgentTerminationException;
import org.jspecify.annotations.Nullable;

/**
 * Shows another thread which call of a rule an evaluator is in, so that it can take the change away from one that does
 * not return. The evaluator's thread enters and leaves; one other thread may look and take over.
 */
public final class RuleTimer {
    /** What {@link #call} gives between two calls. */
    public static final long IDLE = 0;

    private static final long TAKEN = -1;

    private final AtomicLong state = new AtomicLong(IDLE);
    private long calls;
    private @Nullable Caller caller;
    private @Nullable Thread thread;
    private @Nullable Duration ownLimit;
    private volatile boolean returned;

    /** An evaluator that makes watched calls. */
    public interface Caller {
        /**
         * Suspends the rule that is being called. Another thread calls this, and the evaluator's own does no more.
         *
         * @return an evaluator whose first evaluation goes on with the same change and writes, from that rule
         */
        Rules.Evaluator suspend(Duration limit, RuleTimer next);
    }

    /** Ends a thread whose change was taken from it. On its way out it must touch neither the change nor its writes. */
    public static final class Abandoned extends AgentTerminationException {
        private Abandoned() {}
    }

    /**
     * Begins a call, during which the evaluator does not touch its writes.
     *
     * @param limit the rule's own, if it has one
     */
    public void enter(Caller entering, @Nullable Duration limit) {
        caller = entering;
        ownLimit = limit;
        thread = Thread.currentThread();
        state.setRelease(++calls);
    }

    /**
     * Ends the call.
     *
     * @throws Abandoned if it took too long
     */
    public void leave() {
        if (!state.compareAndSet(calls, IDLE)) {
            returned = true;
            throw new Abandoned();
        }
        // A rule that interrupts its own thread must not end its next wait.
        Thread.interrupted();
    }

    /** The number of the call in progress. */
    public long call() {
        return state.get();
    }

    /** The thread of the call that {@link #call} gave. */
    public Thread thread() {
        return requireNonNull(thread);
    }

    /** The time limit of that call, given the one for rules without their own. */
    public Duration limit(Duration usual) {
        return Objects.requireNonNullElse(ownLimit, usual);
    }

    /** Whether a call that was taken over has ended after all. Any thread may ask. */
    public boolean hasReturned() {
        return returned;
    }

    /** Takes the change away, and gives the evaluator that goes on with it; null if that call has ended meanwhile. */
    public Rules.@Nullable Evaluator takeOver(long call, Duration usualLimit, RuleTimer next) {
        if (!state.compareAndSet(call, TAKEN)) {
            return null;
        }
        Rules.Evaluator successor = requireNonNull(caller).suspend(limit(usualLimit), next);
        thread().interrupt();
        return successor;
    }
}
