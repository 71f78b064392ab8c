package io.millrace.engine.mysql.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.source.SourceGauge;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class TimeGaugeTest {
    private long nowNs;
    private final SourceGauge source = new SourceGauge(BinlogDump.HEARTBEAT);
    private final SteadyClock clock = new SteadyClock(() -> nowNs);
    private final TimeGauge gauge = new TimeGauge(source, clock, () -> nowNs);

    @Test
    void blamesTheSourceOnlyOnceItHasBeenTried() {
        assertThat(overdueAfterWatching(60)).isZero();

        source.enter(SourceGauge.State.CONNECTING, "Connection refused");
        assertThat(overdueAfterWatching(7)).hasSeconds(7);
    }

    @Test
    void doesNotBlameTheSourceForThisProcessBeingSuspended() {
        gauge.polled("", Duration.ZERO);
        nowNs += Duration.ofMinutes(1).toNanos();

        assertThat(gauge.standing().overdue()).isZero();
        assertThat(overdueAfterWatching(7)).hasSeconds(7);
    }

    @Test
    void doesNotBlameTheSourceForAFullJournal() {
        source.enter(SourceGauge.State.PAUSED, "Its journal is full");
        assertThat(overdueAfterWatching(60)).isZero();
    }

    @Test
    void doesNotBlameAServerThatAnswersWhileThePullerIsBusy() {
        source.enter(SourceGauge.State.STREAMING, "");
        assertThat(overdueAfterWatching(60, () -> gauge.polled("", Duration.ZERO)))
                .isZero();
        assertThat(overdueAfterWatching(7)).hasSeconds(7);
    }

    @Test
    void doesNotBlameAServerThatAnswersWhileItSearchesItsBinlog() {
        assertThat(overdueAfterWatching(60, () -> gauge.polled("", Duration.ZERO)))
                .isZero();

        source.enter(SourceGauge.State.UNAVAILABLE, "It sends nothing");
        assertThat(overdueAfterWatching(7, () -> gauge.polled("", Duration.ZERO)))
                .hasSeconds(7);
    }

    @Test
    void blamesAClockThatWasSetBackBehindTheJournal() {
        source.enter(SourceGauge.State.STREAMING, "");
        gauge.journalled(clock.nowMicros() + 3_600_000_000L);
        Duration overdue = overdueAfterWatching(60, () -> {
            gauge.polled("", Duration.ZERO);
            gauge.level(nowNs);
        });
        assertThat(overdue).hasSeconds(60);
        assertThat(gauge.standing().why()).contains("set back");
        nowNs += Duration.ofMinutes(59).toNanos();
        assertThat(gauge.standing().behind()).isZero();
    }

    private Duration overdueAfterWatching(int seconds) {
        return overdueAfterWatching(seconds, () -> {});
    }

    private Duration overdueAfterWatching(int seconds, Runnable eachSecond) {
        Duration overdue = Duration.ZERO;
        for (int i = 0; i < seconds; i++) {
            nowNs += Duration.ofSeconds(1).toNanos();
            eachSecond.run();
            overdue = gauge.standing().overdue();
        }
        return overdue;
    }
}
