package io.millrace.engine.write;

import io.millrace.engine.position.Progress;

/** A {@link LaneSink} that can say more of a loss than its progress does. */
public interface RecoverableSink {
    /**
     * What a sink holds, apart from its progress.
     *
     * @param hasEmptyPart whether it, or a node or an index of it, has no progress at all
     * @param ofOtherParts the earliest progress of the parts that may have lost their latest writes; {@link Progress#NONE} if
     *     there are no such parts
     * @param hasUnknownKeys whether the part without progress holds keys all the same
     */
    record Remains(boolean hasEmptyPart, Progress ofOtherParts, boolean hasUnknownKeys) {
        /** Those of a sink that keeps its progress in one piece. */
        public static Remains of(Progress found) {
            return new Remains(found.equals(Progress.NONE), found, false);
        }
    }

    /** As the last {@link LaneSink#open} found them, whatever has been stored since. */
    Remains remains();

    /** For a sink that has just been opened, and has given that progress. */
    static Remains remainsOf(LaneSink sink, Progress found) {
        return ForwardingSink.find(sink, RecoverableSink.class)
                .map(RecoverableSink::remains)
                .orElseGet(() -> Remains.of(found));
    }
}
