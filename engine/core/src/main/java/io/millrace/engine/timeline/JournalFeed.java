package io.millrace.engine.timeline;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.JournalFollower;
import io.millrace.engine.journal.JournalReader;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.SourceProgress;
import org.jspecify.annotations.Nullable;

/** A live journal, as far as it is committed. The timeline's thread owns it. */
final class JournalFeed implements Feed {
    private final JournalFollower follower;
    private final RetentionHold hold;

    /** The entries up to this one, and the changes up to that version, came before the reader's start. */
    private long passedSequence;

    private long passedVersion;

    /** It begins that long before the entry with that sequence; with 0, where its start says. */
    private long backMicros;

    private long backFromSequence;
    private @Nullable ChangeCursor loaded;

    /** One that gives what follows the progress, or else all. */
    JournalFeed(String label, Timeline.Source source, @Nullable SourceProgress start) {
        hold = source.hold();
        follower = new JournalFollower(label, source.journal(), hold, start, false);
        hold.moveTo(start);
    }

    /** One that begins the source's reach before its passed sequence, or before a progress that the journal has. */
    static JournalFeed reachingBack(String label, Timeline.Source source, @Nullable SourceProgress start) {
        long sequence = start == null ? source.passedSequence() : segmentOf(source, start);
        JournalFeed feed = new JournalFeed(label, source, null);
        feed.passedSequence = start == null ? sequence : 0;
        feed.passedVersion = start == null ? 0 : start.version();
        feed.backMicros = LookbackFeed.withMargin(source.reach());
        feed.backFromSequence = sequence;
        return feed;
    }

    /** The sequence that it begins with. */
    private static long segmentOf(Timeline.Source source, SourceProgress progress) {
        try (JournalReader reader = source.journal().read(source.hold(), progress)) {
            return reader.read(null, 0);
        }
    }

    @Override
    public boolean load(ChangeCursor cursor) {
        if (!follower.hasNext()) {
            return false;
        }
        if (loaded == null && backMicros > 0) {
            follower.beginBefore(backFromSequence, backMicros);
        }
        loaded = cursor;
        follower.load(cursor);
        return true;
    }

    @Override
    public boolean admits(ChangeView change) {
        follower.checkNumbering(change.version());
        return true;
    }

    @Override
    public boolean isBeforeStart() {
        return (passedSequence > 0 && follower.sequence() <= passedSequence)
                || (passedVersion > 0 && version() <= passedVersion);
    }

    @Override
    public boolean hasBegun() {
        return follower.sequence() >= passedSequence && version() >= passedVersion;
    }

    private long version() {
        return loaded == null ? 0 : loaded.version();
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
