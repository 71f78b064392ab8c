package io.millrace.tools.cases;

import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.mysql.position.BinlogSpan;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.tools.config.YamlData;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One entry of a case's {@code changes}. */
sealed interface Step {
    YamlData place();

    /** Moves every source's clock forward. */
    record Advance(YamlData place, long micros) implements Step {}

    /**
     * A change of a row, or a TRUNCATE, which has no {@code kind}. What the file does not give is zero or null.
     *
     * @param span changes that follow each other with the same one are one transaction
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Change(
            YamlData place,
            String source,
            RowLayout layout,
            @Nullable RowsKind kind,
            byte[] body,
            long version,
            long commitMicros,
            @Nullable BinlogSpan span,
            @Nullable String statement)
            implements Step {
        boolean continues(Step previous) {
            return span != null
                    && previous instanceof Change other
                    && source.equals(other.source)
                    && span.equals(other.span);
        }
    }

    /**
     * What those queries give from here on.
     *
     * @param args null for any
     */
    record Answer(YamlData place, Set<String> sql, @Nullable List<YamlData> args, QueryResult.Rows rows)
            implements Step {}
}
