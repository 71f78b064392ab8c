package io.millrace.tools.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.replication.MysqlSource;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.mysql.replication.Start;
import io.millrace.engine.source.SnapshotTargets;
import io.millrace.engine.source.SourceContext;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.Timeline;
import io.millrace.engine.timeline.TimelinePosition;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** A binlog reader that keeps time, and a timeline on its journal that wants the table {@code d.t}. */
final class TimedSource implements AutoCloseable, SnapshotTargets {
    private final Journal journal;
    private final SourceRun run;
    private final Supplier<TimeStanding> time;
    private final Timeline timeline;
    private final List<CommitTime> moments = new ArrayList<>();
    private final CompletableFuture<Void> failure = new CompletableFuture<>();

    TimedSource(Path folder, Endpoint... hosts) {
        journal = Journal.open("s", folder.resolve("journal"), JournalSettings.DEFAULT, Clock.systemUTC());
        SourceSettings settings = new SourceSettings("s", List.of(hosts), new Start.Latest(), 0, Set.of(), null);
        run = new MysqlSource(settings)
                .open(new SourceContext(
                        journal,
                        table -> true,
                        table -> true,
                        CompletableFuture.completedFuture(Optional.empty()),
                        this,
                        folder.resolve("queue"),
                        null,
                        failure::completeExceptionally));
        time = run.keepTime();
        run.start();
        List<Timeline.Source> sources = List.of(new Timeline.Source(journal, journal.newHold()));
        timeline =
                Timeline.live("test", sources, TimelinePosition.NONE, (source, db, table) -> table.equals("t"), false);
        awaitThat(run.streaming()::isDone);
    }

    static long nowMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    long micros() {
        do {
            if (timeline.next()) {
                moments.add(timeline.moment());
            }
        } while (!timeline.isWaiting());
        return timeline.watermarkMicros();
    }

    /** That of the change with that number, from 1. */
    CommitTime awaitChange(int number) {
        awaitThat(() -> micros() >= 0 && moments.size() >= number);
        return moments.get(number - 1);
    }

    /** Waits until the time has passed the present, and returns how many changes came before. */
    int awaitPresent() {
        long now = nowMicros();
        awaitThat(() -> micros() > now);
        return moments.size();
    }

    /** Waits until the source has been blamed for long enough that a wrong advance would have shown. */
    void awaitHeld(long heldMicros, String why) {
        awaitThat(() -> {
            assertThat(micros()).isLessThanOrEqualTo(heldMicros);
            TimeStanding standing = time.get();
            return nowMicros() > heldMicros + 1_000_000
                    && standing.overdue().toMillis() > 500
                    && standing.why().contains(why);
        });
    }

    private void awaitThat(BooleanSupplier condition) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> {
                    failure.getNow(null);
                    assertThat(condition.getAsBoolean())
                            .as(() -> time.get().toString())
                            .isTrue();
                });
    }

    @Override
    public boolean take(TableName table) {
        return false;
    }

    @Override
    public long deliveredVersion(TableName table) {
        return 0;
    }

    @Override
    public void close() {
        run.stop();
        run.snapshots().close();
        assertThat(run.join(Duration.ofSeconds(30))).isTrue();
        timeline.close();
        journal.close();
    }
}
