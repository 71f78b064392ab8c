package io.millrace.engine.mysql.position;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BinlogProgressTest {
    private static final String A = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
    private static final BinlogSpan SPAN =
            new BinlogSpan(1, "b.000002", 40, 90, Gtid.parse("0-1-8"), GtidAccumulator.of(GtidSet.parse("0-1-7")));
    private static final Transaction EIGHTH = new Transaction("shop", "j", 100, 5, 0, 0, SPAN);
    private static final String STORED = """
            {"format":1,"sources":{"shop":{"journal":"j","version":101,"server":1,"file":"b.000002","offset":40,\
            "gtids":"0-1-7","partial":"0-1-8","rows":2}}}""";

    private static BinlogPosition position(String text) {
        String[] words = text.split(" ", -1);
        return new BinlogPosition(
                Long.parseLong(words[0]),
                words[1],
                Long.parseLong(words[2]),
                GtidSet.parse(words.length > 3 ? words[3].replace("U", A) : ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 b.000002 4          | 1 b.000001 900       | true  | false
            1 b.1000000 4         | 1 b.999999 4         | true  | false
            1 b.000001 5000000000 | 1 b.000001 900000000 | true  | false
            1 b.000001 4          | 1 b.000001 4         | true  | true
            1 b.000002 4          | 2 b.000001 4         | false | false
            2 b.000001 4 U:1-9    | 1 b.000007 4 U:1-8   | true  | false
            1 b.000002 4 U:1-3:5  | 1 b.000001 4 U:1-4   | false | false
            1 b.000001 90 U:1-9   | 1 b.000001 4 U:1-9   | true  | false
            2 b.000001 90 U:1-9   | 1 b.000002 4 U:1-9   | true  | true
            2 b.000001 4 0-2-9    | 1 b.000007 4 0-1-8   | true  | false
            1 b.000002 4 0-1-3    | 1 b.000001 4 0-1-8   | true  | false
            """)
    void ordersPositions(String first, String second, boolean includes, boolean isIncluded) {
        assertThat(position(first).includes(position(second))).isEqualTo(includes);
        assertThat(position(second).includes(position(first))).isEqualTo(isIncluded);
    }

    @Test
    void countsWhatIsTakenOfATransactionAlsoOnAnotherServer() {
        Transaction moved = new Transaction(
                "shop", "k", 7, 5, 0, 0, new BinlogSpan(2, "c.000001", 4, 9, SPAN.gtid(), SPAN.gtidsBefore()));
        for (int rows = 0; rows <= 5; rows++) {
            SourceProgress progress = EIGHTH.progressAt(99 + rows);
            assertThat(progress.taken(EIGHTH)).isEqualTo(rows);
            assertThat(progress.taken(moved)).isEqualTo(rows);
            for (int other = 0; other <= 5; other++) {
                assertThat(progress.includes(EIGHTH.progressAt(99 + other))).isEqualTo(rows >= other);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0-1-8, true",
        "0-1-18, false",
        "0-1-80, false",
        "0-11-8, false",
        "0-1-, false",
        "0-1:8, false",
        "0-1, false"
    })
    void knowsATransactionByItsStoredId(String id, boolean same) {
        assertThat(SPAN.hasId(id)).isEqualTo(same);
    }

    @Test
    void aBinlogMayHaveTheNameOfAnotherKindOfLog() {
        BinlogPosition position = position("1 alerts.100000 4");
        assertThat(position.stored().decode()).isEqualTo(position);
    }

    @Test
    void keepsItsStoredForm() {
        Progress progress = Progress.NONE.with("shop", EIGHTH.progressAt(101));
        assertThat(progress.toJson()).isEqualTo(STORED);
        assertThat(Progress.fromJson(STORED, "here")).isEqualTo(progress);
        assertThat(progress.includes(Progress.NONE)).isTrue();
        assertThat(Progress.NONE.includes(progress)).isFalse();
    }

    @Test
    void refusesANewerFormat() {
        assertThatThrownBy(() -> Progress.fromJson("{\"format\":3,\"other\":[]}", "here"))
                .hasMessageContaining("in here has format 3");
    }

    @Test
    void refusesTextThatIsCutShort() {
        for (int length = 0; length < STORED.length() - 1; length++) {
            String cut = STORED.substring(0, length);
            assertThatThrownBy(() -> Progress.fromJson(cut, "here")).as(cut).isInstanceOf(MillraceException.class);
        }
    }
}
