package io.millrace.rules.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.timeline.Timeline;
import io.millrace.rules.reconcile.Books.Event;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three real journals, filled in any order and with any one far behind, read by a timeline into a reconciler. */
class InterleavingPropertyTest {
    @TempDir
    Path folder;

    private final List<Source> sources = new ArrayList<>();

    private final class Source {
        final Journal journal;
        final RetentionHold hold;
        final FrameWriter writer;
        final Deque<Event> unwritten;
        final Map<RowLayout, TableRef> tables = new HashMap<>();
        boolean ended;

        Source(String name, List<Event> history) {
            journal = Journal.open(
                    name,
                    folder.resolve(name),
                    new JournalSettings(Duration.ofDays(1), JournalSettings.MIN_SIZE_BYTES),
                    Clock.systemUTC());
            hold = journal.newHold();
            writer = journal.begin(0, new PartitionPosition("log", 0, 0), false, SnapshotMark.NONE, () -> {});
            unwritten = new ArrayDeque<>(history.stream()
                    .filter(event -> event.source().equals(name))
                    .toList());
        }

        /** Journals that many changes, and at times how long the source then stays idle. */
        void pull(int changes, boolean tellsTime, long endMicros) {
            for (int i = 0; i < changes && !unwritten.isEmpty(); i++) {
                Event event = unwritten.remove();
                long micros = event.moment().earliestMicros();
                byte[] body = event.body();
                // A leap of whole seconds is believed only with such a witness.
                writer.clock(micros == event.moment().latestMicros() ? 0 : micros);
                try (TransactionBuffer rows = writer.newBuffer(folder)) {
                    rows.addRows(
                            tables.computeIfAbsent(event.layout(), writer::newTable),
                            event.kind(),
                            1,
                            body,
                            0,
                            body.length);
                    writer.commit(
                            new Commit(
                                    new PartitionPosition("log", 0, 0).span(event.number(), event.number() + 1, null),
                                    micros,
                                    micros),
                            rows);
                }
            }
            ended = unwritten.isEmpty();
            if (ended || tellsTime) {
                writer.clock(ended ? endMicros : unwritten.element().moment().earliestMicros());
            }
            writer.flush();
        }
    }

    @AfterEach
    void closeJournals() {
        sources.forEach(source -> source.journal.close());
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void alertsAreThoseOfTheReferenceHoweverTheSourcesInterleave(long seed) throws SQLException {
        Random random = new Random(seed);
        List<Event> history = Reference.history(random, 1_000);
        long end = history.get(history.size() - 1).moment().earliestMicros() + 5 * Books.SECOND;
        Reference reference = new Reference(Reference.Expect.of(seed / 2), seed % 2 == 0, false);
        try (reference) {
            history.forEach(reference::accept);
            reference.advance(end);
        }
        Stream.of("a", "b", "c").forEach(name -> sources.add(new Source(name, history)));
        Reconciliation compiled = Books.compile(reference.spec());
        List<Alert> alerts = new ArrayList<>();

        boolean finished = false;
        while (!finished) {
            try (Reconciler reconciler = compiled.open(folder.resolve("windows"), Books.RETAIN, rules -> rules, 5_000);
                    Timeline timeline = Timeline.live(
                            "paid",
                            sources.stream()
                                    .map(source -> new Timeline.Source(source.journal, source.hold))
                                    .toList(),
                            reconciler.place(),
                            (source, db, table) -> true,
                            false)) {
                finished = runUntilCrash(reconciler, timeline, random, end, alerts);
                if (finished) {
                    assertThat(Reference.figuresOf(reconciler)).isEqualTo(reference.figures());
                }
            }
        }

        assertThat(Reference.told(alerts)).isNotEmpty().containsExactlyElementsOf(reference.alerts());
    }

    /** True if it came to the end first. */
    private boolean runUntilCrash(
            Reconciler reconciler, Timeline timeline, Random random, long end, List<Alert> alerts) {
        Source frozen = sources.get(random.nextInt(sources.size()));
        while (random.nextInt(30) > 0) {
            Source source = sources.get(random.nextInt(sources.size()));
            if (!source.equals(frozen) || random.nextInt(4) == 0) {
                source.pull(random.nextInt(30), random.nextBoolean(), end);
            }
            for (int changes = random.nextInt(60); changes > 0 && timeline.next(); changes--) {
                assertThat(reconciler.accept(timeline.change(), timeline.moment()))
                        .isEmpty();
            }
            reconciler.advance(timeline.watermarkMicros());
            boolean finished = timeline.watermarkMicros() == end;
            if (finished || random.nextInt(4) == 0) {
                reconciler.commit(timeline.place());
                timeline.release(reconciler.place());
                ReconcilerPropertyTest.copy(reconciler, Integer.MAX_VALUE, alerts);
            }
            if (finished) {
                return true;
            }
        }
        return false;
    }
}
