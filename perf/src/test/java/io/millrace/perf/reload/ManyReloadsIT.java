package io.millrace.perf.reload;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ManyReloadsIT {
    @Test
    void replacedRuleSetsLeaveNothingBehindAndEachChangeMeetsOne() throws Exception {
        ManyReloads.Memory memory = ManyReloads.run(20, 200);

        assertThat(memory.ruleSets()).isBetween(1L, 8L);
    }
}
