package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.rules.ruleset.RuleSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyPatternTest {
    private static KeyPattern of(String key) {
        RuleSpec rule = new RuleSpec(
                "r",
                null,
                List.of("shop_*.orders"),
                List.of(),
                Set.of(Op.INSERT),
                null,
                "cache",
                key,
                Output.of(Shape.VALUE, Duration.ZERO, Compression.NONE));
        return KeyPattern.ofKey(rule, List.of("eu"), "id"::equals);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            order:${row.id}                  | order:-7            | true
            order:${row.id}                  | order:0             | true
            order:${row.id}                  | order:007           | false
            order:${row.id}                  | order:7:lock        | false
            order:${row.name}                | order:7:lock        | true
            é.${row.id + 1}                  | é.x                 | true
            é.${row.id + 1}                  | éxx                 | false
            ${source}:${db}:${table}:$${x}   | eu:shop_1:orders:${x} | true
            ${source}:${row.id}              | us:1                | false
            ${db}:${row.id}                  | store_1:1           | false
            """)
    void knowsWhatATemplateCouldHaveMade(String template, String key, boolean could) {
        assertThat(of(template).matches(key.getBytes(UTF_8))).isEqualTo(could);
    }

    @Test
    void readsOnlyTheColumnsThatAKeyShowsBeyondDoubt() {
        KeyPattern pattern = of("${row.id}/${row.a}:${row.b}");

        assertThat(pattern.columnsOf("12/é:y".getBytes(UTF_8))).isEqualTo(Map.of("id", "12", "a", "é", "b", "y"));
        assertThat(pattern.columnsOf("12/x:y:z".getBytes(UTF_8))).isEqualTo(Map.of("id", "12"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            k:${row.a}:${row.a}      | k:é:x:é:x      | true
            k:${row.a}:${row.a}      | k:é:x:é:x:copy | false
            k:${row.n % 8}:${row.a}  | k:3:é:x        | true
            k:${row.n % 8}:${row.a}  | k:copy:é:x     | false
            k:${upper(row.a)}        | k:É:X:copy     | false
            k:${row.omitted}         | k:settings     | false
            k:${row.a}:${db}         | k:é:x:shop_1   | true
            k:${row.a}:${db}         | k:é:x:shop_1:b | false
            """)
    void aRowGivesAKeyOnlyIfItAccountsForAllOfItsText(String template, String key, boolean gives) {
        assertThat(of(template).isGivenBy(key.getBytes(UTF_8), Map.of("a", "é:x")::get))
                .isEqualTo(gives);
    }

    @Test
    void tellsTemplatesApartByTheirEnds() {
        assertThat(of("a:${row.x}").mayOverlap(of("a:b:${row.x}:c"))).isTrue();
        assertThat(of("a:${row.x}").mayOverlap(of("b:${row.x}"))).isFalse();
        assertThat(of("a:${row.x}:b").mayOverlap(of("a:${row.x}:c"))).isFalse();
    }
}
