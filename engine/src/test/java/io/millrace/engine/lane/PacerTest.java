package io.millrace.engine.lane;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PacerTest {
    private static final long MS = 1_000_000;

    @Test
    void spacesSmallBatchesEvenlyAndSavesNothingUpWhileIdle() {
        Pacer pacer = new Pacer(1000, 0);
        assertThat(pacer.maxBatchWrites()).isEqualTo(50);

        pacer.sent(50, 0);
        assertThat(pacer.waitNs(10 * MS)).isEqualTo(40 * MS);
        pacer.sent(50, 53 * MS);
        assertThat(pacer.waitNs(53 * MS)).isEqualTo(47 * MS);
        pacer.sent(50, 60_000 * MS);
        assertThat(pacer.waitNs(60_000 * MS)).isEqualTo(50 * MS);
    }

    @Test
    void sendsSingleWritesAtASlowRateAndNeverWaitsWithoutOne() {
        Pacer slow = new Pacer(0.25, 0);
        slow.sent(1, 0);
        assertThat(slow.maxBatchWrites()).isOne();
        assertThat(slow.waitNs(0)).isEqualTo(4000 * MS);

        Pacer none = new Pacer(0, 0);
        none.sent(1_000_000, 5);
        assertThat(none.waitNs(5)).isZero();
    }
}
