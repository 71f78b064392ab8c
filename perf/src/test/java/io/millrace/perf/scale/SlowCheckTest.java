package io.millrace.perf.scale;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SlowCheckTest {
    @Test
    void failsBothChangesOfAKeyThatSwapPlaces() {
        SlowCheck check = new SlowCheck();

        assertThat(LongStream.of(1, 3, 2, 4).mapToObj(turn -> check.isInTurn(7, turn)))
                .containsExactly(true, false, false, true);
        assertThat(check.isInTurn(8, 1)).isTrue();
    }

    @Test
    void passesAChangeWithNoTurnAgainSoThatARepeatShows() {
        SlowCheck check = new SlowCheck();

        assertThat(check.isInTurn(7, SlowCheck.ANY_TURN)).isTrue();
        assertThat(check.isInTurn(7, SlowCheck.ANY_TURN)).isTrue();
    }
}
