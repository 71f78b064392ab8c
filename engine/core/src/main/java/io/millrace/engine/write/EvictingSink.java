package io.millrace.engine.write;

import io.millrace.engine.position.Progress;

/** A {@link LaneSink} whose server may remove keys to make room. An evicted progress is no loss, so it gives what that held. */
public interface EvictingSink {
    /** Evicts nothing. */
    EvictingSink NONE = new EvictingSink() {
        @Override
        public boolean evictsAnyKey() {
            return false;
        }

        @Override
        public void expectAtLeast(Progress known) {}
    };

    /** Whether keys without a {@code ttl} may go, as of the last {@link LaneSink#open} or {@link LaneSink#probe}. It asks nothing. */
    boolean evictsAnyKey();

    /** Comes before each {@link LaneSink#open}, with the lane's own record of what the sink had. */
    void expectAtLeast(Progress known);

    /** {@link #NONE} for a sink without this ability. */
    static EvictingSink of(LaneSink sink) {
        return ForwardingSink.find(sink, EvictingSink.class).orElse(NONE);
    }
}
