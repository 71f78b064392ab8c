package io.millrace.engine.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpellingTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            amout, amount, true
            di, id, true
            PAYED, PAID, true
            orderId, order_id, true
            shop.ordres, shop.orders, true
            shpo.orders, shop.orders, true
            amount, count, false
            total, note, false
            x, n, false
            tax, id, false
            stock, state, false
            user_id, order_id, false
            created_at, updated_at, false
            shop.users, shop.orders, false
            """)
    void suggestsOnlyWhatIsCloseAndOtherwiseListsTheNames(String typed, String name, boolean close) {
        String listed = "Use one of: " + name + ".";
        assertThat(Spelling.remedy(typed, List.of(name))).isEqualTo(close ? "Did you mean '" + name + "'?" : listed);
        assertThat(Spelling.hint(typed, List.of(name))).isEqualTo(close ? " Did you mean " + name + "?" : " " + listed);
    }
}
