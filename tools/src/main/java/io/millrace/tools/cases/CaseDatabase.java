package io.millrace.tools.cases;

import static java.util.stream.Collectors.joining;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.lookup.Parameters;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.lookup.QuerySource;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.sql.TableName;
import io.millrace.tools.config.YamlData;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the sources' databases during one case. It knows the rows that the case's changes have left, and the answers
 * that the case has given. Any other question fails the case. One thread owns it.
 */
final class CaseDatabase {
    private final Queries queries;
    private final Consumer<String> unanswered;

    /** The latest first. */
    private final Deque<Step.Answer> answers = new ArrayDeque<>();

    /** By source and table, and then by primary key. A row that was deleted stays, as a result without rows. */
    private final Map<Map.Entry<String, TableName>, Map<String, QueryResult.Rows>> tables = new HashMap<>();

    CaseDatabase(Queries queries, Consumer<String> unanswered) {
        this.queries = queries;
        this.unanswered = unanswered;
    }

    void learn(Step.Answer answer) {
        answers.addFirst(answer);
    }

    /** Follows a change of a row. */
    void apply(ChangeView change) {
        Map<String, QueryResult.Rows> rows = rowsOf(change.source(), new TableName(change.db(), change.table()));
        RowLayout layout = change.rows().layout();
        RowImage before = change.rows().before();
        RowImage after = change.rows().after();
        if (before != null) {
            rows.put(keyOf(before, layout), none(layout));
        }
        if (after != null) {
            rows.put(keyOf(after, layout), new QueryResult.Rows(layout, RowEncoder.bodyOf(null, after), 1));
        }
    }

    /** Follows a TRUNCATE, and returns the rows that it has removed. */
    List<QueryResult.Rows> truncate(ChangeView change) {
        Map<String, QueryResult.Rows> rows = rowsOf(change.source(), new TableName(change.db(), change.table()));
        List<QueryResult.Rows> removed =
                rows.values().stream().filter(row -> row.count() > 0).toList();
        rows.replaceAll((key, row) -> none(row.layout()));
        return removed;
    }

    private Map<String, QueryResult.Rows> rowsOf(String source, TableName table) {
        return tables.computeIfAbsent(Map.entry(source, table), unseen -> new LinkedHashMap<>());
    }

    private static QueryResult.Rows none(RowLayout layout) {
        return new QueryResult.Rows(layout, new byte[layout.bitmapsLength(RowsKind.SNAPSHOT)], 0);
    }

    private static String keyOf(RowImage row, RowLayout layout) {
        IntStream columns = layout.primaryKey().length > 0
                ? IntStream.of(layout.primaryKey())
                : IntStream.range(0, layout.columnCount());
        return columns.mapToObj(column -> shown(row.get(column))).collect(joining(", ", "[", "]"));
    }

    /** As a test file would have it. Values that SQL takes for equal have the same text. */
    private static String shown(@Nullable Object value) {
        if (value instanceof Number) {
            return new BigDecimal(value.toString()).stripTrailingZeros().toPlainString();
        } else if (value instanceof byte[] bytes) {
            return WrittenJson.string(Base64.getEncoder().encodeToString(bytes));
        }
        return value == null ? "null" : WrittenJson.string(withSqlTime(value.toString()));
    }

    private static String withSqlTime(String text) {
        return text.replaceFirst("^(\\d{4}-\\d\\d-\\d\\d)T([\\d:.]+)Z?$", "$1 $2");
    }

    private static String shown(List<@Nullable Object> values) {
        return values.stream().map(value -> shown(value)).collect(joining(", ", "[", "]"));
    }

    private QueryResult answer(String source, Query question, byte[] call) {
        if (question instanceof Query.RowByKey byKey) {
            String key = shown(Parameters.valuesOf(call, byKey.keyColumns()));
            QueryResult row = rowsOf(source, byKey.table()).get(key);
            return row != null
                    ? row
                    : fail(("refreshOn reads the row %s of %s, of which the case has said nothing."
                                    + " Put its insert before this entry, or its delete if there is no such row.")
                            .formatted(key, byKey.table()));
        }
        Queries.Named query = queries.of(((Query.Select) question).sql());
        List<@Nullable Object> args = Parameters.valuesOf(call, query.args());
        for (Step.Answer answer : answers) {
            if (answer.sql().contains(query.sql()) && matches(answer.args(), args)) {
                return answer.rows();
            }
        }
        return fail(("A query is asked here, and there is no server. Say what it gives, before this entry:"
                        + " - { %s: %s, args: %s, rows: [] }")
                .formatted(query.kind(), query.name(), shown(args)));
    }

    private static boolean matches(@Nullable List<YamlData> written, List<@Nullable Object> args) {
        return written == null
                || (written.size() == args.size()
                        && IntStream.range(0, args.size()).allMatch(i -> matches(written.get(i), args.get(i))));
    }

    private static boolean matches(YamlData written, @Nullable Object value) {
        if (value == null || written.isNull()) {
            return value == null && written.isNull();
        }
        return value instanceof Number
                ? ExpectedWrites.isSameNumber(written.text(), value.toString())
                : shown(written.text()).equals(shown(value));
    }

    private QueryResult fail(String message) {
        unanswered.accept(message);
        return new QueryResult.Failed(message);
    }

    /** Where that source is queried. */
    QuerySource of(String source) {
        return new Client(source);
    }

    private final class Client implements QuerySource, QueryClient {
        private final String source;

        Client(String source) {
            this.source = source;
        }

        @Override
        public String source() {
            return source;
        }

        @Override
        public QueryClient newClient() {
            return this;
        }

        @Override
        public List<QueryResult> ask(Query question, List<byte[]> calls, @Nullable Transaction asOf, long maxBytes) {
            return calls.stream().map(call -> answer(source, question, call)).toList();
        }

        @Override
        public List<QueryResult> stream(
                Query question, List<byte[]> calls, @Nullable Transaction asOf, RowHandler handler) {
            List<QueryResult> results = ask(question, calls, asOf, Long.MAX_VALUE);
            RowChange row = new RowChange();
            for (int call = 0; call < results.size(); call++) {
                if (results.get(call) instanceof QueryResult.Rows rows) {
                    for (int i = 0, at = rows.start(); i < rows.count(); i++) {
                        at = row.wrap(rows.layout(), RowsKind.SNAPSHOT, rows.body(), 0, at, rows.body().length);
                        handler.accept(call, row);
                    }
                }
            }
            return results;
        }

        @Override
        public void close() {}
    }
}
