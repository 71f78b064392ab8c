package io.millrace.engine.position;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AlertProgressTest {
    private static final long NUMBER = 1_798_198_260_000_000L;
    private static final SourceProgress SHOP = new SourceProgress("j", 7, new PartitionPosition("log", 0, 9), null, 0);

    private static SourceProgress at(long number) {
        return new SourceProgress("0a1b2c3d4e", number + number % 3 - 1, new AlertPosition(number, 1), null, 0);
    }

    private static Progress of(int reconciliations) {
        Progress progress = Progress.NONE.with("shop", SHOP);
        for (int i = 0; i < reconciliations; i++) {
            progress = progress.with("alerts:team-" + i, at(NUMBER + i));
        }
        return progress;
    }

    @Test
    void aFewAreSpelledOutAndManyArePacked() {
        assertThat(of(4).toJson()).startsWith("{\"format\":1,").contains("\"alerts:team-3\":{");
        assertThat(of(200).toJson()).startsWith("{\"format\":2,").hasSizeLessThan(8000);
        for (int count : List.of(0, 4, 5, 200)) {
            Progress read = Progress.fromJson(of(count).toJson(), "here");
            assertThat(read).isEqualTo(of(count)).hasSameHashCodeAs(of(count));
            assertThat(read.sources()).hasSize(count + 1).isEqualTo(of(count).sources());
        }
    }

    @Test
    void oneThatDoesNotFitIsSpelledOutBesideThem() {
        SourceProgress partial = new SourceProgress("j", 1, new AlertPosition(NUMBER, 0), null, 1);
        Progress mixed = of(9).with("alerts:team-0", partial);
        assertThat(Progress.fromJson(mixed.toJson(), "here").of("alerts:team-0"))
                .isEqualTo(partial);
        assertThat(mixed.with("alerts:team-0", at(NUMBER))).isEqualTo(of(9));
    }

    @Test
    void theyCountInComparisons() {
        Progress ahead = of(9).with("alerts:team-3", at(NUMBER + 100));
        assertThat(ahead).isNotEqualTo(of(9));
        assertThat(ahead.includes(of(9))).isTrue();
        assertThat(of(9).includes(ahead)).isFalse();
        assertThat(of(10).union(ahead)).isEqualTo(ahead.with("alerts:team-9", at(NUMBER + 9)));
        assertThat(ahead.only(Set.of("shop"))).isEqualTo(of(0));
    }

    @Test
    void aDamagedTextIsRefused() {
        assertThatThrownBy(() -> Progress.fromJson(of(9).toJson().replace("team-3 ", ""), "here"))
                .hasMessageContaining("here does not hold a Millrace progress");
    }
}
