package io.millrace.engine.deadletter;

import io.millrace.engine.position.Progress;
import io.millrace.engine.write.LaneSink;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A lane's dead letters and sink, for use between two of its commits.
 *
 * @param progress gives what the sink has taken, or throws if the sink cannot be reached; it is asked before the sink is used
 */
public record SinkGrant(DeadLetters letters, LaneSink sink, Supplier<Progress> progress) {

    /** For an action of several turns that is to run within this one. */
    public Source asSource() {
        return new Source() {
            @Override
            public <T> T take(Function<SinkGrant, T> action) {
                return action.apply(SinkGrant.this);
            }
        };
    }

    /** Gives out turns. */
    public interface Source {
        /** Waits for a turn, and runs the action on the calling thread. The lane delivers nothing meanwhile. */
        <T> T take(Function<SinkGrant, T> action);
    }
}
