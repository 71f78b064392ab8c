package io.millrace.engine.lane;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.JournalFollower;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.route.LaneShare;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Rules;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A lane's place in one journal. The feeder's thread owns it; any thread may ask how far behind it is. */
final class JournalCursor implements AutoCloseable, ChangeCursor.Filter {
    private static final Logger LOG = LoggerFactory.getLogger(JournalCursor.class);

    private final LaneContext context;
    private final String lane;
    private final LaneSource source;
    private final History history;
    private final ChangeCursor cursor;
    private final JournalFollower follower;
    private final Set<String> passedTables = new HashSet<>();
    private final @Nullable LaneShare share;
    private @Nullable Rules sinkRules;
    private @Nullable Rules rules;
    private long reportedChanges;
    private volatile long loadedSequence;
    private volatile long publishedSequence;

    /** If it is healing, the sink has lost data, and what the journal no longer has cannot be helped. */
    JournalCursor(
            LaneContext context, LaneSource source, @Nullable SourceProgress start, boolean healing, History history) {
        this.history = history;
        this.context = context;
        lane = context.label();
        this.source = source;
        follower = new JournalFollower(lane, source.journal(), source.hold(), start, healing);
        cursor = new ChangeCursor(this, start);
        OrderedLaneSink orderedSink = context.orderedSink();
        share = orderedSink == null ? null : orderedSink.share();
        if (share != null) {
            cursor.sift(share.newSieve(() -> requireNonNull(sinkRules)));
        }
    }

    @Override
    public boolean wants(String name, String db, String table) {
        return !table.isEmpty() && rules().watches(name, db, table);
    }

    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return rules().takesAimed(aim, tableWanted);
    }

    /** Rows that were pulled while no rule named their table are older than the reload that names it, or than a loss of data. */
    @Override
    public boolean passesUnknownColumns(TableSchema schema) {
        boolean passes = context.ruleSets().wasReplaced() || history.has(cursor.transaction(), cursor.version() + 1);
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
        Rules next = context.ruleSets().rulesAt(context.id(), source.name(), loadedSequence);
        if (next != sinkRules) {
            sinkRules = next;
            rules = share == null ? next : share.narrow(next);
            cursor.askAgain();
        }
    }

    boolean hasNext() {
        return follower.hasNext();
    }

    /** The length of the large frame that the next {@link #load} goes on with, or 0. */
    int awaitedBytes() {
        return follower.awaitedBytes();
    }

    /** Reads the next entry to the buffer's head, and tells whether the cursor now has frames. */
    boolean load(BlockBuffer blockBuffer) {
        boolean betweenTransactions = follower.isBetweenTransactions();
        int usedBytes = follower.load(blockBuffer.bytes(), blockBuffer.headOffset(), cursor);
        loadedSequence = follower.sequence();
        if (betweenTransactions) {
            chooseRules();
        }
        if (usedBytes > 0) {
            blockBuffer.use(usedBytes);
        }
        return usedBytes > 0;
    }

    /** Points the view at the next change for the lane; false at the end of the block. */
    boolean next(ChangeView view) {
        if (!cursor.next(view)) {
            return false;
        }
        follower.checkNumbering(view.version());
        if (view.op() == Op.TRUNCATE && context.mirrors().readsTables()) {
            view.markFollowedByResync();
        }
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

    /** Whether its changes come from a server. An alert's latency begins when it is journalled. */
    boolean isPulled() {
        return SourceKind.of(source.name()).isCommitted();
    }

    SourceClock clock() {
        return source.journal().sourceClock();
    }

    /** Notes that all it has loaded is in the ring. */
    void published() {
        publishedSequence = loadedSequence;
        cursor.release();
        if (!isPulled() && follower.isBetweenTransactions()) {
            // Hundreds of quiet journals would each keep the rule set of their last alert in the heap.
            sinkRules = null;
            rules = null;
        }
    }

    long unreadEntries() {
        return source.journal().committedSequence() - loadedSequence;
    }

    boolean isAtEnd() {
        return publishedSequence == source.journal().committedSequence();
    }

    @Override
    public void close() {
        follower.close();
    }
}
