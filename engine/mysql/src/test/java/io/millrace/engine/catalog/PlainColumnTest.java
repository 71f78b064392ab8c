package io.millrace.engine.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class PlainColumnTest {
    private static final String TYPES =
            "TINYINT SMALLINT MEDIUMINT INT INTEGER BIGINT FLOAT DOUBLE DECIMAL BIT YEAR TIME DATETIME"
                    + " TIMESTAMP DATE BOOL BOOLEAN JSON GEOMETRY BINARY VARBINARY TINYBLOB BLOB MEDIUMBLOB LONGBLOB CHAR VARCHAR TINYTEXT TEXT"
                    + " MEDIUMTEXT LONGTEXT ENUM SET";
    private static final List<String> SIZES = List.of("", " ( 6 )", " ( 30 )", " ( 9 , 2 )", " ('')");
    private static final List<String> OPTIONS = List.of(
            "", " UNSIGNED", " CHARSET `latin1`", " COLLATE `ucs2_bin`", " CHARSET `utf8` COLLATE `uca1400_ai_ci`");
    private static final List<String> ATTRIBUTES = List.of(
            "",
            " NULL",
            " NOT NULL",
            " NOT NULL NULL",
            " NULL NOT NULL",
            " AUTO_INCREMENT PRIMARY KEY",
            " PRIMARY KEY",
            " UNIQUE",
            " NOT NULL UNIQUE KEY",
            " PRIMARY KEY AUTO_INCREMENT",
            " UNIQUE NOT NULL");

    @Test
    void agreesWithTheGrammarOnAllThatItReads() {
        int read = 0;
        for (String type : TYPES.split(" ", -1)) {
            for (String size : SIZES) {
                for (String option : OPTIONS) {
                    for (String attribute : ATTRIBUTES) {
                        String text = " " + type + size + option + attribute;
                        ColumnGrammar.Parsed plain = PlainColumn.parse(text);
                        if (plain != null) {
                            read++;
                            assertThat(plain).as(text).isEqualTo(ColumnGrammar.parse(text, false));
                        }
                    }
                }
            }
        }
        assertThat(read).isGreaterThan(1000);
    }
}
