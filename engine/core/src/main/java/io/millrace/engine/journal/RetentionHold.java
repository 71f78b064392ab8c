package io.millrace.engine.journal;

import io.millrace.engine.position.SourceProgress;
import org.jspecify.annotations.Nullable;

/** Keeps the segments that one lane may still need from being deleted. Any thread may call it. */
public final class RetentionHold {
    private volatile @Nullable SourceProgress progress;
    private volatile long nextSequence = Long.MAX_VALUE;

    private final boolean soft;

    /** A soft one gives way when the journal needs the room. */
    RetentionHold(boolean soft) {
        this.soft = soft;
    }

    boolean isSoft() {
        return soft;
    }

    /** Lets go of what lies before that progress; null keeps everything. */
    public void moveTo(@Nullable SourceProgress resumePoint) {
        progress = resumePoint;
    }

    void readingAt(long sequence) {
        nextSequence = sequence;
    }

    boolean needsAnyBefore(Segment segment) {
        SourceProgress held = progress;
        return held == null || nextSequence <= segment.firstSequence() || !segment.startsBy(held);
    }
}
