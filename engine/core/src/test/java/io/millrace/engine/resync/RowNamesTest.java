package io.millrace.engine.resync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowNamesTest {
    private static final RowLayout LAYOUT = new RowLayout(new TableSchema(
            "db",
            "t",
            List.of(Column.of("code", ColumnType.VARCHAR, 200, 0).withCharset(CharacterSet.UTF8MB4)),
            List.of(0)));
    private static final ForeignKey KEY = new ForeignKey(
            new TableName("db", "child"), List.of("code"), new TableName("db", "t"), List.of("code"), true, true);

    private static RowCopy row(String code) {
        byte[] text = code.getBytes(UTF_8);
        return new RowCopy(
                LAYOUT,
                new ByteWriter(64)
                        .putByte(1)
                        .putByte(0)
                        .putByte(text.length)
                        .put(text)
                        .toArray());
    }

    private static long link(String code) {
        return RowNames.link(KEY, LAYOUT, row(code).image(), LAYOUT.primaryKey());
    }

    @ParameterizedTest
    @CsvSource({"José,JOSE", "'a  ',a", "Łódź,Lodz", "Œuvre,oeuvre", "Straße,strase", "Müller,Mueller", "カナ,かな", "🍣,🍺"
    })
    void whatACollationMayFindEqualHasOneLinkAndTwoKeys(String one, String other) {
        assertThat(link(one)).isEqualTo(link(other)).isNotEqualTo(link(one + "x"));
        assertThat(RowNames.key(1, row(one), LAYOUT.primaryKey()))
                .isNotEqualTo(RowNames.key(1, row(other), LAYOUT.primaryKey()));
    }
}
