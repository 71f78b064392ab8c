package io.millrace.engine.timeline;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.Gap;
import io.millrace.engine.frame.SourceTime;
import io.millrace.engine.journal.Lookback;
import io.millrace.engine.journal.LookbackFile;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.sql.TableName;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A journal for a reader that begins, with the changes just before its start, in which later ones may find their
 * partners. Those come from the journal, and where that is too short, first from the server's log. Both are scanned
 * before they are given, for the time of the start and for emptied tables. The timeline's thread owns it.
 */
final class LookbackFeed implements Feed {
    private static final long SECOND = 1_000_000;

    /** For times in whole seconds. */
    private static final long MARGIN_MICROS = 2 * SECOND;

    private static final byte[] NO_FRAMES = {};

    private enum Step {
        SCANNING_JOURNAL,
        AWAITING_FILE,
        SCANNING_FILE,
        READING_FILE,
        OPENING_JOURNAL,
        READING_JOURNAL
    }

    private final Supplier<Feed> again;
    private final Function<Lookback, CompletableFuture<Optional<LookbackFile>>> files;
    private final Predicate<TableName> tables;
    private final long reachMicros;
    private final SourceTime time;
    private final SourceTime scannedTime = new SourceTime(0, Gap.UNKNOWN);
    private final EmptiedTables emptiedInJournal = new EmptiedTables();
    private final EmptiedTables emptiedInFile = new EmptiedTables();
    private final ChangeView unused = new ChangeView();
    private ChangeCursor scan;
    private Feed journal;
    private Step step = Step.SCANNING_JOURNAL;
    private CompletableFuture<Optional<LookbackFile>> file = CompletableFuture.completedFuture(Optional.empty());
    private @Nullable Transaction head;
    private long startMicros;

    /**
     * Makes one that has read nothing yet.
     *
     * @param journal from a place that is early enough, if it has one
     * @param again gives the same once more
     * @param reach how long before the start a partner may have come
     * @param time that of the cursor which will be given the blocks
     */
    LookbackFeed(
            Feed journal,
            Supplier<Feed> again,
            Function<Lookback, CompletableFuture<Optional<LookbackFile>>> files,
            Predicate<TableName> tables,
            Duration reach,
            SourceTime time) {
        this.journal = journal;
        this.again = again;
        this.files = files;
        this.tables = tables;
        reachMicros = withMargin(reach);
        this.time = time;
        scan = new ChangeCursor(new Events(), null, scannedTime);
    }

    static long withMargin(Duration reach) {
        return TimeUnit.MICROSECONDS.convert(reach) + MARGIN_MICROS;
    }

    private final class Events implements ChangeCursor.Filter {
        @Override
        public boolean wants(String source, String db, String table) {
            return false;
        }

        @Override
        public void tableEvent(TableEvent event) {
            if (step == Step.SCANNING_FILE) {
                emptiedInFile.note(event, scan.version());
            } else if (journal.isBeforeStart()) {
                emptiedInJournal.note(event, scan.version());
            }
        }
    }

    @Override
    public boolean load(ChangeCursor cursor) {
        cursor.wrap(NO_FRAMES, 0, 0);
        switch (step) {
            case SCANNING_JOURNAL -> {
                return scanJournal();
            }
            case AWAITING_FILE -> {
                if (!file.isDone()) {
                    return false;
                }
                scan = new ChangeCursor(new Events(), null);
                file.join().ifPresent(LookbackFile::rewind);
                step = file.join().isPresent() ? Step.SCANNING_FILE : Step.OPENING_JOURNAL;
            }
            case SCANNING_FILE -> {
                if (file.join().orElseThrow().load(scan)) {
                    scanBlock();
                } else {
                    file.join().orElseThrow().rewind();
                    step = Step.READING_FILE;
                }
            }
            case READING_FILE -> {
                if (!file.join().orElseThrow().load(cursor)) {
                    closeFile();
                    time.bridge();
                    step = Step.OPENING_JOURNAL;
                }
            }
            case OPENING_JOURNAL -> {
                journal.close();
                journal = again.get();
                step = Step.READING_JOURNAL;
                return journal.load(cursor);
            }
            case READING_JOURNAL -> {
                return journal.load(cursor);
            }
        }
        return true;
    }

    private void scanBlock() {
        scan.next(unused);
        scan.release();
    }

    private boolean scanJournal() {
        if (!journal.load(scan)) {
            step = journal.hasEnded() ? Step.OPENING_JOURNAL : step;
            return journal.hasEnded();
        }
        scanBlock();
        if (head == null && scan.hasStarted()) {
            head = scan.transaction();
        }
        if (journal.isBeforeStart()) {
            startMicros = scannedTime.micros();
        }
        if (head != null && journal.hasBegun() && scannedTime.micros() > 0) {
            // A replica's journal begins at what that has applied, which may be well before its clock.
            long headMicros = Math.min(scannedTime.gaps().get(0).untilMicros(), scannedTime.micros());
            startMicros = Math.max(startMicros, headMicros);
            long lackedMicros = headMicros - (startMicros - reachMicros);
            if (lackedMicros > 0 && headMicros > 0) {
                file = files.apply(
                        new Lookback(head.journalId(), "", head.end(), headMicros, rounded(lackedMicros), tables));
            }
            step = Step.AWAITING_FILE;
        }
        return true;
    }

    /** Up to a power of two of seconds, so that readers with like needs share a file. */
    private static long rounded(long micros) {
        return Long.highestOneBit(micros / SECOND * 2 + 1) * SECOND;
    }

    @Override
    public boolean admits(ChangeView change) {
        boolean inFile = step == Step.READING_FILE;
        if (!inFile && !journal.isBeforeStart()) {
            return journal.admits(change);
        } else if (time.latestMicros() < startMicros - reachMicros) {
            time.leaveOut();
            return false;
        }
        return change.hasRows()
                && !emptiedInJournal.since(change, inFile ? 0 : change.version())
                && !(inFile && emptiedInFile.since(change, change.version()));
    }

    @Override
    public boolean isBeforeStart() {
        return step != Step.READING_JOURNAL || journal.isBeforeStart();
    }

    @Override
    public boolean hasBegun() {
        return step == Step.READING_JOURNAL && journal.hasBegun();
    }

    @Override
    public void release(SourceProgress progress) {
        journal.release(progress);
    }

    private void closeFile() {
        CompletableFuture<?> unusedResult = file.thenAccept(opened -> opened.ifPresent(LookbackFile::close));
    }

    @Override
    public void close() {
        closeFile();
        journal.close();
    }
}
