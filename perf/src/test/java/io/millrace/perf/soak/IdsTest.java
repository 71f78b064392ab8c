package io.millrace.perf.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class IdsTest {
    @Test
    void aRepeatOrAStrangerDoesNotMakeUpForALoss() {
        assertThat(Ids.differences(List.of(1L, 2L), List.of(2L, 1L))).isZero();
        assertThat(Ids.differences(List.of(1L, 2L), List.of(1L, 1L))).isEqualTo(2);
        assertThat(Ids.differences(List.of(1L, 2L), List.of(1L, 3L))).isEqualTo(2);
    }
}
