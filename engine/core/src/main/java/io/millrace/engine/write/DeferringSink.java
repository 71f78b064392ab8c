package io.millrace.engine.write;

import io.millrace.engine.change.ChangeView;
import java.util.List;
import java.util.function.Predicate;

/** A {@link LaneSink} that may send a write after its commit, and so may learn only then that it is refused. */
public interface DeferringSink {
    /** That rule's write for that change was refused. */
    record Refusal(ChangeView change, String rule, String reason) {}

    /**
     * Offers the refusals that it holds, if there are any. It holds them, also across a restart, until the keeper has
     * answered that they are stored.
     */
    void handOverRefusals(Predicate<List<Refusal>> keeper);

    /** A sink without this ability has none. */
    static DeferringSink of(LaneSink sink) {
        return ForwardingSink.find(sink, DeferringSink.class).orElse(keeper -> {});
    }
}
