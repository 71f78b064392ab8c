package io.millrace.tools.status;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WordsTest {
    @Test
    void anEstimateNeverSaysThatAllIsDone() {
        assertThat(Words.progress(420, 1000, 180L)).isEqualTo("about 42%, 3 min left");
        assertThat(Words.progress(9999, 10_000, null)).isEqualTo("about 99%");
        assertThat(Words.progress(1000, 1000, 1L)).isEmpty();
        assertThat(Words.progress(0, 0, null)).isEmpty();
    }
}
