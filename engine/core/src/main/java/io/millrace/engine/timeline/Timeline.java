package io.millrace.engine.timeline;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.Gap;
import io.millrace.engine.frame.SourceTime;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalFiles;
import io.millrace.engine.journal.Lookback;
import io.millrace.engine.journal.LookbackFile;
import io.millrace.engine.journal.Lookbacks;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.LogFileReader;
import io.millrace.engine.sql.TableName;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Gives the changes of several sources in order of their earliest times, and then of the sources' names. It gives one only
 * when no other source can still have an earlier one, so the order never depends on how they were pulled. It holds one
 * block of each source. One thread owns it.
 */
public final class Timeline implements TimeCoverage, AutoCloseable {
    private static final int MAX_BLOCKS_PER_CALL = 16;

    /**
     * A live source.
     *
     * @param hold the timeline moves it, and the caller ends it
     * @param passedSequence if the place does not name the source, the journal's entries up to this one are before the start
     * @param reach for how long before that start the changes are given too, as {@link CommitTime#beforeStart}
     */
    public record Source(Journal journal, RetentionHold hold, long passedSequence, Duration reach) {
        /** One of which the whole journal is given, and nothing before. */
        public Source(Journal journal, RetentionHold hold) {
            this(journal, hold, 0, Duration.ZERO);
        }
    }

    private final List<SourceStream> streams;
    private final PriorityQueue<SourceStream> others;
    private SourceStream least;
    private boolean waiting;

    private Timeline(List<SourceStream> streams) {
        this.streams = streams;
        others = new PriorityQueue<>(streams);
        least = others.remove();
    }

    /**
     * Follows at least one journal from that place, and never waits: see {@link Journal#onCommit}.
     *
     * @param label names the one who reads, in messages
     * @param filter the tables whose rows and truncates are given; DDL never is
     * @param snapshots whether the rows of snapshots are given
     */
    public static Timeline live(
            String label, List<Source> sources, TimelinePosition from, ChangeCursor.Filter filter, boolean snapshots) {
        return live(label, sources, from, filter, snapshots, source -> false);
    }

    /**
     * The same for a reader that has forgotten what came before its place. Where the journal still has that place, it is
     * first given the source's reach before it, as {@link CommitTime#beforeStart}.
     */
    public static Timeline again(
            String label, List<Source> sources, TimelinePosition from, ChangeCursor.Filter filter) {
        return live(label, sources, from, filter, false, journal -> {
            SourceProgress start = requireNonNull(from.progress().of(journal.source()));
            return journal.reaches(start) && journal.beginning().journalId().equals(start.journalId());
        });
    }

    private static Timeline live(
            String label,
            List<Source> sources,
            TimelinePosition from,
            ChangeCursor.Filter filter,
            boolean snapshots,
            Predicate<Journal> rereads) {
        Map<String, SourceStream.Reading> readings = new TreeMap<>();
        for (Source source : sources) {
            String name = source.journal().source();
            SourceProgress start = from.progress().of(name);
            boolean reachesBack = start == null ? !source.reach().isZero() : rereads.test(source.journal());
            Supplier<Feed> plain = () -> new JournalFeed(label, source, start);
            Supplier<Feed> back = () -> JournalFeed.reachingBack(label, source, start);
            // The plain one says what a journal that was lost lacks.
            Supplier<Feed> again = start == null && source.passedSequence() == 0 ? plain : back;
            Function<SourceTime, Feed> feed = time -> reachesBack
                    ? new LookbackFeed(
                            back.get(),
                            again,
                            source.journal().lookbacks()::open,
                            tables(filter, name),
                            source.reach(),
                            time)
                    : plain.get();
            readings.put(name, new SourceStream.Reading(feed, !reachesBack));
        }
        return of(readings, from, filter, snapshots);
    }

    private static Predicate<TableName> tables(ChangeCursor.Filter filter, String source) {
        return table -> filter.wants(source, table.db(), table.table());
    }

    /**
     * Reads the files of at least one source, as {@link RecordedFiles#bySource} sorts them. It ends, {@link #isWaiting},
     * where the files of any source do, since nothing is known of that one afterwards. Other threads ask the filter too.
     */
    public static Timeline ofFiles(
            LogFileReader logs, Map<String, List<Path>> files, ChangeCursor.Filter filter, boolean snapshots) {
        return ofFiles(logs, files, filter, snapshots, Duration.ZERO, source -> null);
    }

    /**
     * The same, with the changes for that long before each source's first file, unless that is a pipe, as {@link CommitTime#beforeStart}.
     *
     * @param servers by source, where those are read unless the journal's folder has them
     */
    public static Timeline ofFiles(
            LogFileReader logs,
            Map<String, List<Path>> files,
            ChangeCursor.Filter filter,
            boolean snapshots,
            Duration reach,
            Function<String, Lookback.@Nullable Server> servers) {
        Map<String, SourceStream.Reading> readings = new TreeMap<>();
        files.forEach((source, paths) -> {
            Supplier<Feed> journal = () -> new FileFeed(logs, source, paths, filter);
            Path first = paths.get(0).toAbsolutePath();
            Path folder = Files.isDirectory(first) ? first : requireNonNull(first.getParent());
            boolean ofJournal = Files.isDirectory(first) || JournalFiles.isSegment(first);
            String logFile = ofJournal ? "" : String.valueOf(first.getFileName());
            Function<Lookback, CompletableFuture<Optional<LookbackFile>>> earlier =
                    wanted -> CompletableFuture.completedFuture(
                            Lookbacks.open(source, folder, wanted.before(logFile), servers.apply(source)));
            Function<SourceTime, Feed> feed = time -> reach.isZero() || !(ofJournal || Files.isRegularFile(first))
                    ? journal.get()
                    : new LookbackFeed(journal.get(), journal, earlier, tables(filter, source), reach, time);
            readings.put(source, new SourceStream.Reading(feed, false));
        });
        return of(readings, TimelinePosition.NONE, filter, snapshots);
    }

    private static Timeline of(
            Map<String, SourceStream.Reading> readings,
            TimelinePosition from,
            ChangeCursor.Filter filter,
            boolean snapshots) {
        List<SourceStream> streams = new ArrayList<>();
        readings.forEach((source, reading) ->
                streams.add(new SourceStream(source, streams.size(), reading, filter, snapshots, from)));
        return new Timeline(streams);
    }

    /**
     * Moves to the next change. False if it {@link #isWaiting}, or has read a few blocks and found none.
     *
     * @throws UnusableJournalException if a journal lacks what comes next
     */
    public boolean next() {
        waiting = false;
        int blocks = 0;
        while (!least.hasChange()) {
            if (!least.isInBlock()) {
                if (blocks++ == MAX_BLOCKS_PER_CALL) {
                    return false;
                }
                waiting = !least.load();
                if (waiting) {
                    return false;
                }
            }
            least.seek();
            SourceStream rival = others.peek();
            if (rival != null && rival.compareTo(least) < 0) {
                others.remove();
                others.add(least);
                least = rival;
            }
        }
        least.take();
        return true;
    }

    /** The change that {@link #next} has moved to. It is valid until that is called again. */
    public ChangeView change() {
        return least.change();
    }

    /** When that change was committed. */
    public CommitTime moment() {
        return least.moment();
    }

    /** Whether the last {@link #next} had read all that there is of the {@link #slowestSource}. */
    public boolean isWaiting() {
        return waiting;
    }

    /** The source whose time is the watermark. */
    public String slowestSource() {
        return least.source();
    }

    /** No change that is still to come is earlier. After a restart it may be lower at first than it was. */
    public long watermarkMicros() {
        return least.micros();
    }

    /** From where another timeline gives exactly the changes and moments that this one has yet to give. */
    public TimelinePosition place() {
        Map<String, SourceProgress> progress = new HashMap<>();
        Map<String, Long> clocks = new HashMap<>();
        Map<String, List<Gap>> gaps = new HashMap<>();
        for (SourceStream stream : streams) {
            stream.addPlace(progress, clocks);
            if (progress.containsKey(stream.source())) {
                gaps.put(stream.source(), List.copyOf(stream.gaps()));
            }
        }
        return new TimelinePosition(new Progress(progress), clocks, gaps);
    }

    @Override
    public OptionalLong gapEnd(Predicate<String> sources, long firstMicros, long lastMicros) {
        return streams.stream()
                .filter(stream -> sources.test(stream.source()))
                .flatMap(stream -> stream.gaps().stream())
                .filter(gap -> gap.overlaps(firstMicros, lastMicros))
                .mapToLong(Gap::untilMicros)
                .max();
    }

    /** Lets the journals delete what lies before a place that has been stored. */
    public void release(TimelinePosition stored) {
        streams.forEach(stream -> stream.release(stored));
    }

    @Override
    public void close() {
        CloseHelper.closeAll(streams);
    }
}
