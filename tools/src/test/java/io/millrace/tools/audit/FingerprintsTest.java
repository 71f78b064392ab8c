package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FingerprintsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"a":1.50,"b":"\\u00e9"} | { "b": "é", "a": 1.5 } | true
            {"a":1,"b":2}            | {"a":2,"b":1}          | false
            {"a":1}                  | {"a":"1"}              | false
            {"a":null}               | {}                     | false
            [1,2]                    | [2,1]                  | false
            {"a":1}                  | {"a":1} 2              | false
            {"a":1}                  | {"a":1                 | false
            """)
    void comparesJsonByItsMeaning(String one, String other, boolean same) {
        assertThat(Fingerprints.ofMeaning(one.getBytes(UTF_8)) == Fingerprints.ofMeaning(other.getBytes(UTF_8)))
                .isEqualTo(same);
    }

    @Test
    void takesTheRowAfterAChangeAndNoColumnOfThatName() {
        assertThat(Fingerprints.rowAfter(
                        "{\"before\":{\"after\":{}},\"after\":{\"é\":[1]},\"version\":7}".getBytes(UTF_8)))
                .asString(UTF_8)
                .isEqualTo("{\"é\":[1]}");
        assertThat(Fingerprints.rowAfter("{\"before\":{\"after\":{}},\"after\":null}".getBytes(UTF_8)))
                .isNull();
    }
}
