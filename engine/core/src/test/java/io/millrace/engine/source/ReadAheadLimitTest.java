package io.millrace.engine.source;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadAheadLimitTest {
    private static final long MS = 1_000_000;

    private final ReadAheadLimit window = new ReadAheadLimit();

    /** The rows that wait after a while, at a sink that takes that long for a batch, and for each row. */
    private long settle(long batchNs, long rowNs) {
        for (int page = 0; page < 100; page++) {
            window.delivered(window.rows(), batchNs + window.rows() * rowNs);
        }
        return window.rows();
    }

    @ParameterizedTest
    @ValueSource(longs = {10_000, MS, 20 * MS})
    void aLiveChangeWaitsAboutATenthOfASecondWhateverTheSinksSpeed(long rowNs) {
        assertThat(settle(MS, rowNs) * rowNs).isBetween(80 * MS, 150 * MS);
    }

    @Test
    void aFastSinkThatIsFarAwayStillGetsFullPages() {
        assertThat(settle(500 * MS, 1000)).isEqualTo(12_288);
    }

    @Test
    void followsASinkThatSlowsDownAndRecovers() {
        settle(MS, 1000);
        window.delivered(window.rows(), window.rows() * 10 * MS);
        assertThat(window.rows()).isLessThanOrEqualTo(11);
        assertThat(settle(60_000 * MS, 60_000 * MS)).isLessThanOrEqualTo(3);
        assertThat(settle(MS, 1000)).isEqualTo(12_288);
    }

    @Test
    void rowsThatMakeNoWriteDoNotOpenItFarBeyondAKnownRate() {
        window.startTable(1000);
        assertThat(settle(MS, 0)).isEqualTo(500);
    }
}
