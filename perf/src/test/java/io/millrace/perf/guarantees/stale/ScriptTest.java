package io.millrace.perf.guarantees.stale;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ScriptTest {
    private static List<String> texts(long seed) {
        return new Script(seed, 200, true, kind -> true)
                .rounds().stream().flatMap(List::stream).map(Step::text).toList();
    }

    @Test
    void theSeedDecidesEveryStep() {
        assertThat(texts(1)).isEqualTo(texts(1)).isNotEqualTo(texts(2));
    }

    @Test
    void aShortScriptHasEachKindThatALongOneHas() {
        Script longOne = new Script(1, 1000, false, kind -> true);

        assertThat(new Script(2, 40, false, kind -> true).counts())
                .containsOnlyKeys(longOne.counts().keySet());
        assertThat(longOne.counts().values().stream().mapToInt(count -> count).sum())
                .isEqualTo(1000);
    }

    @Test
    void otherEventsFallBetweenTheTwoTransactionsOfAShardMove() {
        assertThat(String.join("\n", texts(1))).containsPattern("shard move: INSERT .*\nevent \\d+, (?!shard move)");
    }
}
