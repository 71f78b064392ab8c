package io.millrace.perf.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrdersTest {
    private static final Pattern TABLE = Pattern.compile("shop\\.(\\w+)");

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 1000, 4321})
    void makesExactlyTheChangesAskedForAndEndsWithTheMarker(int count) {
        List<String> statements = statements(count, count);

        assertThat(statements.stream().mapToInt(OrdersTest::rows).sum()).isEqualTo(count);
        assertThat(statements).last().asString().startsWith("INSERT INTO shop.markers");
    }

    @Test
    void theSeedDecidesTheStatements() {
        assertThat(statements(2000, 7)).isEqualTo(statements(2000, 7)).isNotEqualTo(statements(2000, 8));
    }

    @Test
    void keepsTheMixOfTables() {
        int count = 500_000;
        Map<String, Double> percent = new HashMap<>();
        Orders.changes(count, 1, sql -> {
            Matcher table = TABLE.matcher(sql);
            if (table.find()) {
                percent.merge(table.group(1), rows(sql) * 100.0 / count, Double::sum);
            }
        });

        assertThat(percent.get("orders")).isCloseTo(67, within(2.0));
        assertThat(percent.get("deliveries")).isCloseTo(16, within(2.0));
        assertThat(percent.get("payments")).isCloseTo(9, within(2.0));
        assertThat(percent.get("rider_pings")).isCloseTo(8, within(2.0));
    }

    private static List<String> statements(int count, long seed) {
        List<String> statements = new ArrayList<>();
        Orders.changes(count, seed, statements::add);
        return statements;
    }

    private static int rows(String sql) {
        if (sql.startsWith("INSERT")) {
            return sql.split("\\),\\(", -1).length;
        }
        int ids = sql.indexOf(" WHERE id IN ");
        return ids < 0 ? 0 : sql.substring(ids).split(",", -1).length;
    }
}
