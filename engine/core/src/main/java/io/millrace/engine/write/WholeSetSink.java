package io.millrace.engine.write;

/** A {@link LaneSink} whose sets can vanish, and that writes a mirrored one again as a whole. */
public interface WholeSetSink {
    /** Comes before the first {@link LaneSink#open}: the keeper knows the members of each mirrored set. */
    void takeMembersFrom(MirrorKeeper keeper);

    /** A sink without this ability ignores the call. */
    static WholeSetSink of(LaneSink sink) {
        return ForwardingSink.find(sink, WholeSetSink.class).orElse(keeper -> {});
    }
}
