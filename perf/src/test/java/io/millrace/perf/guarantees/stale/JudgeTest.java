package io.millrace.perf.guarantees.stale;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.perf.guarantees.history.Differences;
import io.millrace.perf.index.Documents;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Gives the checkers what they must refuse. */
class JudgeTest {
    private static final Map<String, String> EXPECTED = Map.of("lost", "1", "old", "2", "right", "3");
    private static final Map<String, String> FOUND = Map.of("left", "0", "old", "1", "right", "3");
    private static final List<String> EVENTS = List.of("a", "b", "c");

    @Test
    void findsExtraMissingAndStaleKeys() {
        assertThat(Differences.between(EXPECTED, FOUND, true))
                .containsExactly(
                        "left is 0, and should be gone",
                        "lost is missing, and should be 1",
                        "old is 1, and should be 2");
    }

    @Test
    void aMirrorThatNeedNotBeWholeMayOnlyLackKeys() {
        assertThat(Differences.between(EXPECTED, FOUND, false))
                .containsExactly("left is 0, and should be gone", "old is 1, and should be 2");
    }

    @Test
    void aValueDiffersByItsTypesButNotByTheOrderOfItsFields() {
        assertThat(Entries.text(Documents.parse("{\"a\":1,\"b\":null}")))
                .isEqualTo(Entries.text(Documents.parse("{\"b\":null,\"a\":1}")))
                .isNotEqualTo(Entries.text(Documents.parse("{\"a\":\"1\",\"b\":null}")))
                .isNotEqualTo(Entries.text(Documents.parse("{\"a\":1}")));
    }

    @Test
    void aListMayLackItsBeginningOnlyIfTheJournalDid() {
        assertThat(Judge.listDifference(EVENTS, EVENTS, true)).isEmpty();
        assertThat(Judge.listDifference(EVENTS, List.of("b", "c"), false)).isEmpty();
        assertThat(Judge.listDifference(EVENTS, List.of("b", "c"), true)).isNotEmpty();
        assertThat(Judge.listDifference(EVENTS, List.of("a", "c"), false)).isNotEmpty();
        assertThat(Judge.listDifference(EVENTS, List.of("a", "b", "resync", "c"), false))
                .isNotEmpty();
        assertThat(Judge.listDifference(EVENTS, List.of("a", "a", "b", "c"), false))
                .isNotEmpty();
    }
}
