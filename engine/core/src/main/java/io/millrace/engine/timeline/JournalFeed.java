package io.millrace.engine.timeline;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.JournalFollower;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.SourceProgress;
import org.jspecify.annotations.Nullable;

/** A live journal, as far as it is committed. The timeline's thread owns it. */
final class JournalFeed implements Feed {
    private final JournalFollower follower;
    private final RetentionHold hold;

    /** The entries up to this one came before the reader's start. */
    private final long passedSequence;

    /** How long before those it begins; 0 for where its start says. */
    private final long backMicros;

    /** @param quiet whether it only looks, and so need not say what a lost journal lacks */
    JournalFeed(String label, Timeline.Source source, @Nullable SourceProgress start, boolean quiet) {
        hold = source.hold();
        follower = new JournalFollower(label, source.journal(), hold, start, false);
        passedSequence = start == null ? source.passedSequence() : 0;
        backMicros = passedSequence > 0 || quiet ? LookbackFeed.withMargin(source.reach()) : 0;
        hold.moveTo(start);
    }

    @Override
    public boolean load(ChangeCursor cursor) {
        if (!follower.hasNext()) {
            return false;
        }
        if (backMicros > 0 && follower.sequence() == 0) {
            follower.beginAtNewestSegment();
        }
        follower.load(cursor);
        return true;
    }

    @Override
    public boolean admits(ChangeView change) {
        follower.checkNumbering(change.version());
        return !isBeforeStart();
    }

    @Override
    public boolean isBeforeStart() {
        return passedSequence > 0 && follower.sequence() <= passedSequence;
    }

    @Override
    public boolean hasBegun() {
        return follower.sequence() >= passedSequence;
    }

    @Override
    public void release(SourceProgress progress) {
        hold.moveTo(progress);
    }

    @Override
    public void close() {
        follower.close();
    }
}
