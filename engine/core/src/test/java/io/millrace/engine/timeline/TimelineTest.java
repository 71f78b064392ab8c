package io.millrace.engine.timeline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.Gap;
import io.millrace.engine.journal.UnusableJournalException;
import io.millrace.engine.source.NoLogFiles;
import io.millrace.engine.source.RecordedFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimelineTest {
    private static final long S = 1_000_000;
    static final long RECEIVED = 1_000_000 * S + 1;
    private static final ChangeCursor.Filter FILTER = (source, db, table) -> table.equals("t");

    @TempDir
    Path folder;

    private final List<Scribe> scribes = new ArrayList<>();

    private record Seen(String source, int id, long earliest, long latest) {}

    private Scribe source(String name) {
        Scribe scribe = new Scribe(folder, name);
        scribes.add(scribe);
        return scribe;
    }

    @AfterEach
    void close() {
        CloseHelper.closeAll(scribes);
    }

    private Timeline live(TimelinePosition from, boolean snapshots) {
        List<Timeline.Source> sources = scribes.stream()
                .map(scribe -> new Timeline.Source(scribe.journal, scribe.journal.newHold()))
                .toList();
        return Timeline.live("reconciliation r", sources, from, FILTER, snapshots);
    }

    private List<Seen> all(TimelinePosition from) {
        try (Timeline timeline = live(from, true)) {
            return drain(timeline);
        }
    }

    private static List<Seen> drain(Timeline timeline) {
        return take(timeline, Integer.MAX_VALUE);
    }

    private static List<Seen> take(Timeline timeline, int limit) {
        List<Seen> seen = new ArrayList<>();
        while (seen.size() < limit) {
            long watermark = timeline.watermarkMicros();
            if (timeline.next()) {
                ByteWriter body = new ByteWriter(6);
                timeline.change().rows().copyBodyTo(body);
                CommitTime moment = timeline.moment();
                assertThat(moment.earliestMicros()).isBetween(watermark, moment.latestMicros());
                seen.add(new Seen(
                        timeline.change().source(),
                        body.buffer().getInt(2, LITTLE_ENDIAN),
                        moment.earliestMicros(),
                        moment.latestMicros()));
            } else if (timeline.isWaiting()) {
                break;
            }
        }
        return seen;
    }

    /** With odd seeds the times are whole seconds that leap about, which only a reading in one go can foretell. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void givesOneSequenceHoweverItIsWrittenAndRestarted(long seed) {
        Random random = new Random(seed);
        boolean wholeSeconds = seed % 2 == 1;
        List<String> names = List.of("c", "a", "b");
        names.forEach(this::source);
        long[] times = new long[names.size()];
        List<Seen> reference = new ArrayList<>();
        List<Seen> seen = new ArrayList<>();
        Timeline timeline = live(TimelinePosition.NONE, true);
        for (int step = 0, id = 1; step < 400; step++) {
            int index = random.nextInt(names.size());
            Scribe scribe = scribes.get(index);
            long micros = Math.max(1, times[index] / S + random.nextInt(-3, 6)) * S + (wholeSeconds ? 0 : 1);
            int[] ids = new int[random.nextInt(4)];
            for (int i = 0; i < ids.length; i++) {
                ids[i] = random.nextInt(4) == 0 ? -id++ : id++;
            }
            int kind = random.nextInt(20);
            if (kind < 3) {
                scribe.clock(micros);
                ids = new int[0];
            } else if (kind == 3) {
                scribe.page(micros, ids);
            } else {
                if (kind == 4) {
                    scribe.writer.doubt(micros);
                }
                scribe.commitPadded(micros, random.nextInt(40) == 0 ? 300_000 : 0, ids);
            }
            times[index] = kind == 3 || kind == 4 ? times[index] : Math.max(times[index], micros);
            IntStream.of(ids)
                    .filter(row -> row > 0)
                    .forEach(row -> reference.add(
                            new Seen(names.get(index), row, times[index], Math.max(times[index], micros))));
            if (random.nextInt(60) == 0) {
                scribe.roll();
            } else if (random.nextInt(4) == 0) {
                scribe.flush();
            }
            seen.addAll(take(timeline, random.nextInt(4)));
            if (random.nextInt(3) == 0) {
                timeline.close();
                timeline = live(timeline.place(), true);
            }
        }
        scribes.forEach(scribe -> scribe.clock(2 * RECEIVED));
        seen.addAll(drain(timeline));
        timeline.close();

        assertThat(seen).hasSameSizeAs(reference).isEqualTo(all(TimelinePosition.NONE));
        if (!wholeSeconds) {
            reference.sort(Comparator.comparingLong(Seen::earliest).thenComparing(Seen::source));
            assertThat(seen).isEqualTo(reference);
        }
        List<Path> folders = names.stream().map(folder::resolve).toList();
        try (Timeline files = Timeline.ofFiles(NoLogFiles.READER, RecordedFiles.bySource(folders, ""), FILTER, true)) {
            assertThat(drain(files)).isEqualTo(seen);
        }
    }

    @Test
    void waitsForTheSourceThatMayStillHaveAnEarlierChange() {
        Scribe a = source("a").clock(5 * S + 1);
        source("b").commit(5 * S + 1, 1).clock(9 * S);
        try (Timeline timeline = live(TimelinePosition.NONE, false)) {
            assertThat(drain(timeline)).isEmpty();
            assertThat(timeline.slowestSource()).isEqualTo("a");
            a.clock(5 * S + 2);
            assertThat(drain(timeline)).extracting(Seen::id).containsExactly(1);
            assertThat(timeline.watermarkMicros()).isEqualTo(5 * S + 2);
        }
    }

    @Test
    void correctsWholeSecondsThatAClientHasSetByTheirNeighbours() {
        source("a")
                .clock(100 * S + 5)
                .commit(100 * S, 1)
                .commit(500 * S, 2)
                .commit(101 * S, 3)
                .commit(7 * S, 4)
                .commit(150 * S, 5)
                .commit(8 * S, 6)
                .flush();
        assertThat(all(TimelinePosition.NONE))
                .containsExactly(
                        new Seen("a", 1, 100 * S + 5, 101 * S - 1),
                        new Seen("a", 2, 101 * S, 501 * S - 1),
                        new Seen("a", 3, 101 * S, 102 * S - 1),
                        new Seen("a", 4, 101 * S, 151 * S - 1),
                        new Seen("a", 5, 150 * S, 151 * S - 1),
                        new Seen("a", 6, 150 * S, RECEIVED));
    }

    @Test
    void keepsTheTimeThroughARestartOfThePuller() {
        Scribe before = source("a").commit(S + 1, 1).flush();
        TimelinePosition place;
        try (Timeline timeline = live(TimelinePosition.NONE, false)) {
            drain(timeline);
            place = timeline.place();
        }
        before.clock(9 * S).close();
        scribes.clear();
        source("a").commit(8 * S + 1, 2).flush();
        assertThat(all(place)).containsExactly(new Seen("a", 2, 9 * S, 9 * S));
    }

    @Test
    void leavesOutSnapshotsIfAskedTo() {
        source("a").page(S + 3, 3).commit(S + 4, 4).flush();
        try (Timeline timeline = live(TimelinePosition.NONE, false)) {
            assertThat(drain(timeline)).extracting(Seen::id).containsExactly(4);
        }
        assertThat(all(TimelinePosition.NONE)).extracting(Seen::id).containsExactly(3, 4);
    }

    @Test
    void takesACommitThatHasWaitedForAnyTimeUpToTheNext() {
        Scribe a = source("a").commit(100 * S, 1);
        a.writer.doubt(RECEIVED);
        a.commit(110 * S, 2).writer.doubt(RECEIVED);
        a.commit(111 * S, 3).commit(118 * S, 4).writer.doubt(RECEIVED);
        a.commit(119 * S, 5).flush();

        assertThat(all(TimelinePosition.NONE))
                .containsExactly(
                        new Seen("a", 1, 100 * S, 101 * S - 1),
                        new Seen("a", 2, 110 * S, 119 * S - 1),
                        new Seen("a", 3, 111 * S, 119 * S - 1),
                        new Seen("a", 4, 118 * S, 119 * S - 1),
                        new Seen("a", 5, 119 * S, RECEIVED));
    }

    @Test
    void holdsTheJournalUntilReleasedAndRefusesAGap() {
        Scribe a = source("a")
                .commit(S + 1, 1)
                .roll()
                .commit(S + 2, 2)
                .roll()
                .commit(S + 3, 3)
                .roll()
                .roll();
        TimelinePosition early;
        try (Timeline timeline = live(TimelinePosition.NONE, false)) {
            a.journal.tidy();
            assertThat(take(timeline, 1)).extracting(Seen::id).containsExactly(1);
            early = timeline.place();
            drain(timeline);
            timeline.release(timeline.place());
        }
        a.journal.tidy();
        assertThatThrownBy(() -> all(early))
                .isInstanceOf(UnusableJournalException.class)
                .hasMessageContaining("reconciliation r needs what the journal of source a is missing");
    }

    private List<Gap> gapsOfA(TimelinePosition from) {
        try (Timeline timeline = live(from, false)) {
            drain(timeline);
            return timeline.place().gaps().get("a");
        }
    }

    @Test
    void knowsFromWhenASourceIsCoveredAndItsGapsThroughRestarts() {
        Scribe a = source("a");
        a.writer.gap(5 * S);
        a.commit(20 * S + 1, 1).clock(30 * S).writer.gap(50 * S);
        a.commit(45 * S + 1, 2).commit(60 * S + 1, 3).clock(70 * S);
        List<Gap> gaps = List.of(new Gap(0, 5 * S), new Gap(30 * S, 45 * S + 1));

        for (int changes = 0; changes <= 4; changes++) {
            try (Timeline timeline = live(TimelinePosition.NONE, false)) {
                take(timeline, changes);
                assertThat(gapsOfA(timeline.place())).isEqualTo(gaps);
            }
        }
        try (Timeline files =
                Timeline.ofFiles(NoLogFiles.READER, Map.of("a", List.of(folder.resolve("a"))), FILTER, false)) {
            drain(files);
            assertThat(files.gapEnd("a"::equals, 4 * S, 9 * S)).hasValue(5 * S);
            assertThat(files.gapEnd("a"::equals, 5 * S, 29 * S)).isEmpty();
            assertThat(files.gapEnd("a"::equals, 20 * S, 30 * S)).hasValue(45 * S + 1);
            assertThat(files.gapEnd("b"::equals, 0, 70 * S)).isEmpty();
        }
    }

    @Test
    void isCoveredOnlyAfterWhatIsTrimmed() {
        Scribe a = source("a");
        a.writer.gap(S);
        a.clock(2 * S).commit(10 * S + 1, 1).roll().roll().commit(20 * S + 1, 2).flush();
        a.journal.tidy();

        assertThat(gapsOfA(TimelinePosition.NONE)).containsExactly(new Gap(0, 10 * S + 1));
    }

    @Test
    void reportsAFileThatCannotBeRead() {
        try (Timeline files =
                Timeline.ofFiles(NoLogFiles.READER, Map.of("a", List.of(folder.resolve("binlog.1"))), FILTER, false)) {
            assertThatThrownBy(files::next).hasMessageContaining("There is no file");
        }
    }
}
