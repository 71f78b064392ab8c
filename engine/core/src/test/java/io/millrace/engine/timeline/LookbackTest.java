package io.millrace.engine.timeline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.Lookback;
import io.millrace.engine.source.NoLogFiles;
import io.millrace.engine.sql.TableName;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a reader is given from before its start. A change from there is shown with a negative id. */
class LookbackTest {
    private static final long S = 1_000_000;
    private static final Duration REACH = Duration.ofSeconds(10);
    private static final ChangeCursor.Filter FILTER = (source, db, table) -> table.equals("t");

    @TempDir
    Path folder;

    private Scribe scribe;
    private final AtomicInteger fetches = new AtomicInteger();

    @BeforeEach
    void beginAJournal() {
        scribe = new Scribe(folder, "a");
        scribe.writer.gap(100 * S);
        scribe.clock(100 * S + 1);
    }

    @AfterEach
    void close() {
        scribe.close();
    }

    private Lookback.Server server(Consumer<Scribe> earlier) {
        return (wanted, spool, into) -> {
            fetches.incrementAndGet();
            assertThat(wanted.tables().test(new TableName("db", "other"))).isFalse();
            Scribe before = new Scribe(scribe, into);
            before.writer.gap(wanted.fromMicros());
            earlier.accept(before);
            before.flush();
        };
    }

    private Timeline.Source source(long passedSequence) {
        return new Timeline.Source(scribe.journal, scribe.journal.newHold(), passedSequence, REACH);
    }

    private Timeline live(long passedSequence, TimelinePosition from) {
        return Timeline.live("r", List.of(source(passedSequence)), from, FILTER, false);
    }

    private static List<Integer> readUpTo(Timeline timeline, long micros) {
        List<Integer> ids = new ArrayList<>();
        await().pollInSameThread().pollInterval(Duration.ofMillis(1)).until(() -> {
            while (timeline.next()) {
                ids.add(id(timeline));
            }
            return timeline.isWaiting() && timeline.watermarkMicros() >= micros;
        });
        return ids;
    }

    private static int id(Timeline timeline) {
        ByteWriter body = new ByteWriter(6);
        timeline.change().rows().copyBodyTo(body);
        return body.buffer().getInt(2, LITTLE_ENDIAN) * (timeline.moment().beforeStart() ? -1 : 1);
    }

    private static long coveredFrom(Timeline timeline) {
        return timeline.gapEnd(source -> true, 0, Long.MAX_VALUE).orElseThrow();
    }

    private Timeline replay(ChangeCursor.Filter filter, Lookback.@Nullable Server server) {
        Map<String, List<Path>> files = Map.of("a", List.of(folder.resolve("a")));
        return Timeline.ofFiles(NoLogFiles.READER, files, filter, false, REACH, source -> server);
    }

    @Test
    void aFirstStartReadsTheServerOnceForAllAndAReplayNeedsItNoMore() {
        scribe.journal
                .lookbacks()
                .readFrom(server(before -> before.commit(85 * S + 1, 1).commit(95 * S + 1, 2)));
        scribe.commit(101 * S + 1, 3).clock(102 * S);

        for (int readers = 0; readers < 3; readers++) {
            try (Timeline timeline = live(0, TimelinePosition.NONE)) {
                assertThat(readUpTo(timeline, 102 * S)).containsExactly(-2, 3);
                assertThat(coveredFrom(timeline)).isLessThanOrEqualTo(90 * S);
            }
        }
        try (Timeline files = replay(FILTER, null)) {
            assertThat(readUpTo(files, 102 * S)).containsExactly(-2, 3);
        }
        try (Timeline ofOtherTables = replay((source, db, table) -> true, null)) {
            assertThat(readUpTo(ofOtherTables, 102 * S)).containsExactly(3);
            assertThat(coveredFrom(ofOtherTables)).isEqualTo(100 * S);
        }
        assertThat(fetches).hasValue(1);
    }

    @Test
    void aReplayAsksTheServerItselfAndLeavesTheFolderAlone() {
        scribe.commit(101 * S + 1, 2).clock(102 * S);

        try (Timeline files = replay(FILTER, server(before -> before.commit(95 * S + 1, 1)))) {
            assertThat(readUpTo(files, 102 * S)).containsExactly(-1, 2);
        }
        assertThat(folder.resolve("a")).isDirectoryNotContaining("glob:**/lookback-*");
    }

    @Test
    void whatTheServerCannotGiveStaysAGap() {
        scribe.journal.lookbacks().readFrom(server(before -> {
            throw new MillraceException("purged");
        }));
        scribe.commit(101 * S + 1, 1).clock(102 * S);

        try (Timeline timeline = live(0, TimelinePosition.NONE)) {
            assertThat(readUpTo(timeline, 102 * S)).containsExactly(1);
            assertThat(coveredFrom(timeline)).isEqualTo(100 * S);
        }
        assertThat(folder.resolve("a")).isDirectoryNotContaining("glob:**/lookback-*");
    }

    @Test
    void aNewReaderReadsTheJournalBackAndHasNoPlaceUntilItHasReachedItsStart() {
        scribe.journal.lookbacks().readFrom(server(before -> {}));
        scribe.commit(110 * S + 1, 1)
                .roll()
                .commit(120 * S + 1, 2)
                .commit(195 * S + 1, 3)
                .roll();
        scribe.commit(199 * S + 1, 4, 5).clock(200 * S);
        long passed = scribe.journal.committedSequence();
        scribe.commit(201 * S + 1, 6).clock(202 * S);

        try (Timeline timeline = live(passed, TimelinePosition.NONE)) {
            for (int id = 3; id <= 5; id++) {
                assertThat(timeline.next()).isTrue();
                assertThat(id(timeline)).isEqualTo(-id);
                assertThat(timeline.place()).isEqualTo(TimelinePosition.NONE);
            }
            assertThat(readUpTo(timeline, 202 * S)).containsExactly(6);
            assertThat(coveredFrom(timeline)).isEqualTo(120 * S + 1);

            scribe.commit(203 * S + 1, 7).flush();
            try (Timeline resumed = live(passed, timeline.place())) {
                assertThat(readUpTo(resumed, 203 * S)).containsExactly(7);
            }
        }
        assertThat(fetches).hasValue(0);
    }

    @Test
    void rowsOfATableThatWasEmptiedSinceAreNoPartners() {
        scribe.journal
                .lookbacks()
                .readFrom(server(
                        before -> before.commit(95 * S + 1, 1).empty(96 * S + 1).commit(97 * S + 1, 2)));
        scribe.commit(101 * S + 1, 3).flush();
        long beforeEmptying = scribe.journal.committedSequence();
        scribe.empty(102 * S + 1).commit(103 * S + 1, 4).clock(104 * S);

        try (Timeline early = live(beforeEmptying, TimelinePosition.NONE);
                Timeline late = live(scribe.journal.committedSequence(), TimelinePosition.NONE)) {
            assertThat(readUpTo(early, 104 * S)).containsExactly(-2, -3, 4);
            assertThat(readUpTo(late, 104 * S)).containsExactly(-4);
        }
    }

    @Test
    void aReaderThatHasForgottenReadsBackFromItsPlace() {
        scribe.commit(120 * S + 1, 1).roll().commit(195 * S + 1, 2).roll();
        scribe.commit(199 * S + 1, 3, 4).roll().commit(300 * S + 1, 5).flush();
        TimelinePosition place;
        try (Timeline timeline = live(0, TimelinePosition.NONE)) {
            while (!timeline.next() || id(timeline) < 3) {
                assertThat(timeline.isWaiting()).isFalse();
            }
            place = timeline.place();
        }

        try (Timeline timeline = Timeline.again("r", List.of(source(0)), place, FILTER)) {
            assertThat(timeline.place().progress()).isEqualTo(place.progress());
            assertThat(readUpTo(timeline, 300 * S)).containsExactly(-2, -3, 4, 5);
        }
    }
}
