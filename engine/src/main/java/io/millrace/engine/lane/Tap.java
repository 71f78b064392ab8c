package io.millrace.engine.lane;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.Checkpoint;
import io.millrace.engine.frame.FrameJoiner;
import io.millrace.engine.journal.JournalReader;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Rules;
import java.util.HashSet;
import java.util.Set;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A lane's place in one journal. The reader's thread owns it; any thread may ask how far behind it is. */
final class Tap implements AutoCloseable, ChangeCursor.Filter {
    private static final Logger LOG = LoggerFactory.getLogger(Tap.class);

    private final LaneContext context;
    private final String lane;
    private final LaneSource source;
    private final @Nullable SourceProgress start;
    private final boolean healing;
    private final ChangeCursor cursor;
    private final FrameJoiner joiner = new FrameJoiner();
    private @Nullable JournalReader reader;
    private boolean numberingChecked;
    private final Set<String> passedTables = new HashSet<>();
    private @Nullable Rules rules;
    private boolean betweenTransactions = true;
    private long reportedChanges;
    private volatile long loadedSequence;
    private volatile long publishedSequence;

    /** If it is healing, the sink has lost data, and what the journal no longer has cannot be helped. */
    Tap(LaneContext context, LaneSource source, @Nullable SourceProgress start, boolean healing) {
        this.context = context;
        lane = context.label();
        this.source = source;
        this.start = start;
        this.healing = healing;
        cursor = new ChangeCursor(this, start);
    }

    @Override
    public boolean wants(String name, String db, String table) {
        return !table.isEmpty() && rules().watches(name, db, table);
    }

    /** Rows that were pulled while no rule named their table are older than the reload that names it. */
    @Override
    public boolean passesUnknownColumns(TableSchema schema) {
        boolean passes = context.rulebook().wasReplaced();
        if (passes && passedTables.add(schema.qualifiedName())) {
            LOG.warn(
                    "{} passes over the rows of {} that were pulled before a rule named it",
                    lane,
                    schema.qualifiedName());
        }
        return passes;
    }

    /** The rules for the entry that was loaded last. */
    Rules rules() {
        return requireNonNull(rules);
    }

    @SuppressWarnings("ReferenceEquality") // Each reload makes new rules.
    private void chooseRules() {
        Rules previous = rules;
        rules = context.rulebook().rulesAt(context.id(), source.name(), loadedSequence);
        if (rules != previous) {
            cursor.askAgain();
        }
    }

    boolean hasNext() {
        return source.journal().committedSequence() > loadedSequence;
    }

    /** Reads the next entry to the arena's head, and tells whether the cursor now has frames. */
    boolean load(Arena arena) {
        JournalReader in = reader != null ? reader : open();
        int offset = arena.headOffset();
        loadedSequence = in.read(arena.bytes(), offset);
        if (betweenTransactions) {
            chooseRules();
        }
        betweenTransactions = in.end() == Blocks.End.COMMIT;
        if (!joiner.wants(in.end())) {
            cursor.wrap(arena.bytes(), in.blockOffset(), in.blockOffset() + in.blockLength());
            arena.use(in.blockOffset() + in.blockLength() - offset);
            return true;
        }
        byte[] frame = joiner.add(arena.bytes(), in.blockOffset(), in.blockLength());
        if (frame != null) {
            cursor.wrap(frame, 0, frame.length);
            arena.use(frame.length);
        }
        return frame != null;
    }

    private JournalReader open() {
        JournalReader opened = source.journal().read(source.hold(), start);
        reader = opened;
        if (start == null ? opened.startsAtOrigin() : opened.reaches(start)) {
            return opened;
        }
        Checkpoint oldest = opened.start();
        String from = start == null
                ? "all its changes"
                : "its changes after version %d at %s".formatted(start.version(), start.position());
        String gap = "%s up to version %d at %s, which were pulled before %s"
                .formatted(from, oldest.lastVersion(), oldest.position(), opened.startTime());
        if (healing) {
            LOG.error(
                    "{} cannot rewrite everything: the journal of source {} no longer has {}. Their writes stay missing"
                            + " until those rows change again. Raise journal.retain and journal.maxSize to reach further back.",
                    lane,
                    source.name(),
                    gap);
        } else if (start != null) {
            throw new UnusableJournalException(
                    source.name(),
                    "%s needs what the journal of source %s is missing: %s.".formatted(lane, source.name(), gap),
                    null);
        } else if (oldest.continued()) {
            LOG.warn(
                    "{} has no progress in source {}, whose journal was lost, so it misses {}. If it needs them, run"
                            + " millrace snapshot for its tables.",
                    lane,
                    source.name(),
                    gap);
        }
        return opened;
    }

    /** Points the view at the next change for the lane; false at the end of the block. */
    boolean next(ChangeView view) {
        if (!cursor.next(view)) {
            return false;
        }
        if (!numberingChecked && !healing && start != null && view.version() <= start.version()) {
            throw new UnusableJournalException(
                    source.name(),
                    "The journal of source %s numbers its changes below those that %s has delivered."
                            .formatted(source.name(), lane),
                    null);
        }
        numberingChecked = true;
        return true;
    }

    ChangeCursor cursor() {
        return cursor;
    }

    /** How many changes it has passed since the last call. */
    long takePassed() {
        long passed = cursor.passed() - reportedChanges;
        reportedChanges = cursor.passed();
        return passed;
    }

    SourceClock clock() {
        return source.journal().sourceClock();
    }

    /** Notes that all it has loaded is in the ring. */
    void published() {
        publishedSequence = loadedSequence;
        cursor.release();
    }

    long unreadEntries() {
        return source.journal().committedSequence() - loadedSequence;
    }

    boolean isAtEnd() {
        return publishedSequence == source.journal().committedSequence();
    }

    @Override
    public void close() {
        CloseHelper.close(reader);
    }
}
