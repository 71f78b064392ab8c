package io.millrace.tools.audit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TallyTest {
    private final Tally tally = new Tally();

    @Test
    void theShareForgetsOldSamplesAndTheCountsDoNot() {
        assertThat(tally.status("")).isEqualTo(AuditStatus.NONE);
        tally.add(4, 1);
        assertThat(tally.status("").shareRight()).isEqualTo(0.75);

        tally.add(9999, 0);
        assertThat(tally.status("").shareRight()).isLessThan(1);
        tally.add(1, 0);
        assertThat(tally.status("")).isEqualTo(new AuditStatus(10_004, 1, 1.0, ""));
    }
}
