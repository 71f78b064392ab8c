package io.millrace.engine.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectsTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '"', textBlock = """
            SELECT 'FROM x.y' -> []
            SELECT EXTRACT(YEAR FROM o.at), o.from, o.id FROM `s`.`o` o ORDER BY o.a, o.b -> [s.o]
            SELECT 1 FROM (s.a, s.b) LEFT JOIN s.c ON (a.x, a.y) = (c.x, c.y), s.d GROUP BY a.x, a.y -> [s.a, s.b, s.c, s.d]
            SELECT (SELECT 1 FROM s.a), t.x FROM (SELECT b.x, b.y FROM s.b) t WHERE t.x IN (SELECT 1 FROM s.c) -> [s.a, s.b, s.c]
            WITH w AS (SELECT 1 FROM s.a) SELECT 1 FROM w UNION SELECT b.x, b.y FROM s.b -> [s.a, s.b]
            """)
    void findsTheTablesThatAQueryReads(String sql, String tables) {
        assertThat(Selects.tables(sql)).hasToString(tables);
    }
}
