package io.millrace.engine.lane;

import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A journal that a lane follows, and the lane's hold on it. */
record LaneSource(JournalView view, RetentionHold hold) {
    private static final Logger LOG = LoggerFactory.getLogger(LaneSource.class);

    Journal journal() {
        return view.journal();
    }

    String name() {
        return view.source();
    }

    /** From where a lane with that progress reads. */
    @Nullable
    SourceProgress from(Progress progress) {
        return view.from(progress.of(name()));
    }

    JournalCursor newCursor(LaneContext lane, LaneStart start) {
        SourceProgress own = start.from().of(name());
        SourceProgress from = view.from(own);
        boolean atSinksStart = !Objects.equals(own, from);
        if (atSinksStart && own != null) {
            LOG.warn(
                    "{} is back, but the journal of source {} no longer has its changes after {}. It goes on like a new"
                            + " sink. Run millrace snapshot for its tables if it needs them.",
                    lane.label(),
                    name(),
                    own.position());
        }
        // Nothing was delivered at a sink's start, so it is no reason to pull a journal again.
        return new JournalCursor(lane, this, from, start.healing() || atSinksStart, start.history());
    }
}
