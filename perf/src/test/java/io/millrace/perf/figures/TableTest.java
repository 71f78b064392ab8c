package io.millrace.perf.figures;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TableTest {
    private final Table table = new Table();

    @Test
    void aFigureOnItsTargetMeetsItAndOneBeyondDoesNot() {
        table.atMost(2, 2, "time");
        table.atLeast(2, 2, "gain");
        assertThat(table.exitCode()).isZero();
        assertThat(table.verdict()).isEqualTo("Every target is met.");

        table.atMost(2, 3, "time");
        table.atLeast(2, 1, "gain");
        assertThat(table.exitCode()).isOne();
        assertThat(table.verdict()).isEqualTo("Missed: time is 3.00, over 2.00; gain is 1.00, under 2.00");
    }

    @Test
    void aRatioToNothingMeetsNoTarget() {
        table.atMost(2, Double.NaN, "time");
        table.atLeast(2, Double.POSITIVE_INFINITY, "gain");

        assertThat(table.verdict()).isEqualTo("Missed: time was not measured; gain was not measured");
    }

    @Test
    void aRunThatJudgedNothingDoesNotSayThatItMetItsTargets() {
        assertThat(table.verdict()).isEqualTo("Nothing that has a target was run.");
    }
}
