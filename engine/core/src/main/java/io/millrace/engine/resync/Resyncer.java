package io.millrace.engine.resync;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.Outage;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.thread.Signal;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Feeds the index from one source's journal, and works through that source's resyncs. Its own thread owns it, apart from what says otherwise. */
final class Resyncer implements Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Resyncer.class);

    private static final long MIN_WAIT_NS = TimeUnit.MICROSECONDS.toNanos(500);
    private static final long MAX_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long COMMIT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    /** Where only the place has changed. */
    private static final long QUIET_COMMIT_INTERVAL_NS = TimeUnit.SECONDS.toNanos(5);

    private static final long REST_AFTER_NS = TimeUnit.SECONDS.toNanos(5);
    private static final long HURRY_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long TRAILING_NS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long SURVEY_AGAIN_NS = TimeUnit.SECONDS.toNanos(10);

    /** Surveys take at most this part of the time while DDL goes on. */
    private static final int SURVEY_PARTS = 4;

    private final SharedIndex shared;
    private final ResyncSource source;
    private final ResyncLanes lanes;
    private final Set<String> sinks;
    private final Consumer<RowIndex> notes;
    private final NanoClock clock;
    private final Clock wallClock;
    private final TableAccess access;
    private final ResyncRateLimit rateLimit;
    private final IndexPacing pacing;
    private final PageTurns turns;
    private final Signal signal = new Signal();
    private final Outage diskOutage = new Outage(LOG, "the row index");
    private final Outage serverOutage;

    private @Nullable SourceSteps steps;
    private boolean surveyTried;
    private boolean connected;
    private long workedNs;
    private long readNs;
    private long committedNs;
    private long diskRetryNs;
    private long serverRetryNs;
    private long surveyNs;
    private volatile long hurriedNs;
    private volatile long atEndNs;
    private volatile long readEntry;
    private volatile String diskProblem = "";
    private volatile String serverProblem = "";
    private volatile boolean stopping;

    /** It calls {@code notes} with the index now and then. */
    Resyncer(
            SharedIndex shared,
            ResyncSource source,
            ResyncLanes lanes,
            Set<String> sinks,
            Consumer<RowIndex> notes,
            NanoClock clock,
            Clock wallClock) {
        this.shared = shared;
        this.source = source;
        this.lanes = lanes;
        this.sinks = sinks;
        this.notes = notes;
        this.clock = clock;
        this.wallClock = wallClock;
        SourceRun run = source.run().join();
        long nowNs = clock.nanoTime();
        access = run.newTableAccess();
        rateLimit = new ResyncRateLimit(source.name(), run.snapshots().rowsPerSecond(), lanes, nowNs);
        pacing = new IndexPacing(source, lanes, nowNs);
        turns = new PageTurns(shared, source, lanes, clock, signal, () -> stopping);
        serverOutage = new Outage(LOG, "the resync of source " + source.name());
        workedNs = nowNs;
        committedNs = nowNs;
        diskRetryNs = nowNs;
        serverRetryNs = nowNs;
        surveyNs = nowNs;
        atEndNs = nowNs;
        hurriedNs = nowNs - HURRY_NS;
    }

    @Override
    public String roleName() {
        return "resync-" + source.name();
    }

    @Override
    public int doWork() {
        long nowNs = clock.nanoTime();
        if (nowNs - diskRetryNs < 0) {
            return 0;
        }
        try {
            boolean worked = askServer(this::survey, nowNs);
            // The foreign keys are better known before the rows that they cascade to.
            if (surveyTried || source.journal().isFull()) {
                worked |= shared.get(index -> keepUp(index, nowNs));
                worked |= askServer(this::step, nowNs);
            }
            diskOutage.end();
            diskProblem = "";
            return worked ? 1 : 0;
        } catch (UnavailableException e) {
            if (!stopping) {
                diskProblem = String.valueOf(e.getMessage());
                diskRetryNs = nowNs + diskOutage.failed(diskProblem).toNanos();
                shared.makeRoom(source);
            }
            return 0;
        }
    }

    /** The source reports its own outages, and the work waits until it streams. */
    private boolean askServer(LongPredicate work, long nowNs) {
        SourceRun run = source.run().join();
        if (nowNs - serverRetryNs < 0
                || !run.streaming().isDone()
                || run.snapshots().isClosed()) {
            return false;
        }
        try {
            boolean worked = work.test(nowNs);
            if (worked) {
                workedNs = clock.nanoTime();
                serverOutage.end();
                serverProblem = "";
            } else if (connected && nowNs - readNs > REST_AFTER_NS) {
                connected = false;
                access.rest();
            }
            return worked;
        } catch (UnusableJournalException e) {
            throw e;
        } catch (MillraceException e) {
            if (!stopping) {
                surveyTried = true;
                serverProblem = String.valueOf(e.getMessage());
                serverRetryNs =
                        clock.nanoTime() + serverOutage.failed(serverProblem).toNanos();
            }
            return false;
        }
    }

    private boolean survey(long nowNs) {
        String name = source.name();
        List<Surveys.Question> asked = nowNs - surveyNs < 0
                ? List.of()
                : shared.get(index -> {
                    index.surveys.decide(source, lanes, sinks);
                    boolean again = !index.surveys.problems(name).isEmpty() && nowNs - surveyNs > SURVEY_AGAIN_NS;
                    return index.surveys.isDue(name) || again ? List.of(index.surveys.question(name)) : List.of();
                });
        for (Surveys.Question question : asked) {
            reading(nowNs);
            Survey survey = Survey.take(name, question.rules(), access);
            shared.run(index -> {
                // An index that was opened again numbers its questions anew.
                if (index.surveys.equals(question.asker())) {
                    index.surveys.answer(name, question, survey);
                }
            });
            surveyNs = surveyTried ? nowNs + SURVEY_PARTS * (clock.nanoTime() - nowNs) : nowNs;
            surveyTried = true;
        }
        return !asked.isEmpty();
    }

    private void reading(long nowNs) {
        connected = true;
        readNs = nowNs;
    }

    private SourceSteps stepsOf(RowIndex index) {
        if (steps == null || !steps.isFor(index)) {
            steps = new SourceSteps(index, source, lanes, wallClock, clock.nanoTime());
        }
        return steps;
    }

    private boolean keepUp(RowIndex index, long nowNs) {
        Indexer indexer = index.indexer(source.name());
        SourceSteps own = stepsOf(index);
        indexer.endWatch();
        boolean waits = pacing.givesWay(indexer.unreadBytes(), nowNs) && nowNs - hurriedNs > HURRY_NS;
        boolean fed = !waits && indexer.feedSome();
        readEntry = indexer.entry();
        if (indexer.unreadEntries() == 0) {
            pacing.atEnd(nowNs);
            atEndNs = nowNs;
        }
        boolean tidied = own.tidy(nowNs);
        notes.accept(index);
        long sinceNs = nowNs - committedNs;
        boolean pressing = index.file.uncommitted() > 0 || source.journal().isFull();
        if (pressing ? sinceNs > COMMIT_INTERVAL_NS : sinceNs > QUIET_COMMIT_INTERVAL_NS && indexer.hasMoved()) {
            index.commit();
            committedNs = clock.nanoTime();
        }
        return tidied || (fed && indexer.unreadEntries() > 0);
    }

    /** A step, and where its watch began. */
    private record Begun(Step step, SourcePosition position, SourceSteps maker) {}

    private boolean step(long nowNs) {
        if (!rateLimit.allowsPage(nowNs)) {
            return false;
        }
        int limit = rateLimit.pageRows();
        Begun begun = shared.get(index -> begin(index, limit, nowNs)).orElse(null);
        if (begun == null) {
            return false;
        }
        Step step = begun.step;
        PageTurns.Written page = new PageTurns.Written(0, 0, Set.of());
        if (!step.isEmpty()) {
            reading(nowNs);
            Readings readings = new Readings(access, begun.position);
            step.read(readings, limit);
            rateLimit.rowsTake(readings.bytesPerRow());
            page = turns.write(step, readings);
        }
        if (page != null) {
            PageTurns.Written written = page;
            shared.run(index -> begun.maker.settled(step, written));
            rateLimit.sent(
                    nowNs,
                    clock.nanoTime(),
                    Math.max(page.rows(), step.pacedRows()),
                    step.pacedRows(),
                    page.lastVersion(),
                    page.sinks());
        }
        return true;
    }

    private Optional<Begun> begin(RowIndex index, int limit, long nowNs) {
        Indexer indexer = index.indexer(source.name());
        SourceSteps own = stepsOf(index);
        if (indexer.entry() == 0 || !own.isBusy() || !indexer.hasCaughtUp()) {
            return Optional.empty();
        }
        Step step = own.next(limit, nowNs);
        if (step == null) {
            return Optional.empty();
        }
        if (step.isEmpty()) {
            step.settle();
        }
        return Optional.of(new Begun(step, indexer.begin(step.watch), own));
    }

    /** Waits an eighth of the time for which no resync has had anything to do. */
    void idle() {
        long nowNs = clock.nanoTime();
        signal.await(Math.max(MIN_WAIT_NS, Math.min(MAX_WAIT_NS, Math.min(nowNs - workedNs, nowNs - hurriedNs) / 8)));
    }

    /** Has it keep up for a while, since someone waits for it. Any thread may call it. */
    void hurry() {
        hurriedNs = clock.nanoTime();
        signal.raise();
    }

    /** How long ago the index last had all of the journal. Any thread may ask. */
    long trailsNs() {
        return clock.nanoTime() - atEndNs;
    }

    /** Whether the lanes may have passed a cause of stale keys long before the index comes to it. Any thread may ask. */
    boolean trails() {
        return trailsNs() > TRAILING_NS && source.journal().committedSequence() > readEntry;
    }

    /** What holds it up; empty if nothing does. Any thread may ask. */
    String problem() {
        return diskProblem.isEmpty() ? serverProblem : diskProblem;
    }

    /** Ends whatever it is waiting for. Any thread may call it. */
    void stop() {
        stopping = true;
        access.close();
        signal.raise();
    }
}
