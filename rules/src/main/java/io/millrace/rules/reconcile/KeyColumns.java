package io.millrace.rules.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.lookup.Parameters;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.lookup.UnansweredException;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.row.ValueKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.rules.expr.Side;
import io.millrace.rules.expr.TemplateScanner;
import io.millrace.rules.ruleset.Reads;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds how the columns of one side's key compare, once for each table. The binlog does not always name a column's
 * collation, so that is asked of the source. The reconciler's thread owns it.
 */
final class KeyColumns {
    private static final Query COLLATION = new Query.Select("SELECT COLLATION_NAME FROM information_schema.COLUMNS"
            + " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLUMN_NAME = ?");

    private static final Set<ColumnType> WITH_TIME_OF_DAY =
            Set.of(ColumnType.TIME, ColumnType.DATETIME, ColumnType.TIMESTAMP);

    private final Collations collations;
    /** The columns that each expression of the key reads. */
    private final List<List<String>> expressions;
    /** A trait that says that the source has answered for this side, in this run or an earlier one. */
    private final int answered;

    private final Map<RowLayout, String> seenLayouts = new WeakHashMap<>();
    private final Set<Map.Entry<String, TableSchema>> seen = new HashSet<>();

    KeyColumns(Side side, String template, Collations collations) {
        this.collations = collations;
        List<String> pieces = TemplateScanner.split(template);
        expressions = IntStream.range(0, pieces.size() / 2)
                .mapToObj(i -> Reads.columnsOfCondition(pieces.get(2 * i + 1)).toList())
                .toList();
        answered = side == Side.LEFT ? 64 : 128;
    }

    /** Asks a source's server, with a client that the function gives. */
    static Collations askingFrom(Function<String, @Nullable QueryClient> clients) {
        return (source, table, column) -> {
            try (QueryClient client = clients.apply(source)) {
                if (client == null) {
                    return null;
                }
                byte[] call = Parameters.of(new Object[] {table.db(), table.table(), column});
                if (!(client.ask(COLLATION, List.of(call), null, QueryResult.MAX_BYTES)
                                        .get(0)
                                instanceof QueryResult.Rows rows)
                        || rows.count() == 0) {
                    return "";
                }
                ChangeView row = new ChangeView();
                row.wrapRow(rows.layout(), RowsKind.SNAPSHOT, rows.body(), 0, rows.start(), rows.body().length);
                return row.rows().row().get(0) instanceof String name ? name : "";
            }
        };
    }

    /**
     * The equality that also suits the change's table.
     *
     * @throws UnansweredException if a source that has never answered cannot be asked now
     */
    KeyEquality widen(KeyEquality known, String source, RowLayout layout) {
        if (source.equals(seenLayouts.get(layout))) {
            return known;
        }
        KeyEquality wider = known;
        if (seen.add(Map.entry(source, layout.schema()))) {
            boolean hasAnswered = known.traits().stream().anyMatch(traits -> (traits & answered) != 0);
            for (int i = 0; i < expressions.size(); i++) {
                for (String name : expressions.get(i)) {
                    int column = layout.indexOf(name);
                    wider = column < 0 ? wider : wider.with(i, traits(source, layout, column, hasAnswered));
                }
            }
        }
        seenLayouts.put(layout, source);
        return wider;
    }

    private int traits(String source, RowLayout layout, int index, boolean hasAnswered) {
        Column column = layout.schema().columns().get(index);
        ValueKind kind = layout.kind(index);
        if (kind == ValueKind.INTEGER || kind == ValueKind.UNSIGNED_LONG) {
            return KeyEquality.NUMBER;
        } else if (column.is(Column.Flag.UNTYPED) || kind == ValueKind.JSON) {
            return KeyEquality.TEXT;
        } else if (kind == ValueKind.DECIMAL || kind == ValueKind.FLOATING) {
            return KeyEquality.NUMBER | KeyEquality.FRACTION;
        } else if (WITH_TIME_OF_DAY.contains(column.type())) {
            return KeyEquality.FRACTION;
        } else if (column.charset() == CharacterSet.BINARY && kind != ValueKind.ENUM) {
            return 0;
        }
        try {
            String collation = collations.of(source, layout.schema(), column.name());
            // Every server's default ignores case.
            return KeyEquality.TEXT
                    | (collation == null
                            ? KeyEquality.IGNORES_CASE
                            : answered | traitsOf(collation.toLowerCase(Locale.ROOT)));
        } catch (UnavailableException e) {
            if (hasAnswered) {
                return KeyEquality.TEXT;
            }
            throw new UnansweredException(
                    "Its windows stay open until it learns how the key's columns compare. " + e.getMessage(), e);
        }
    }

    /** Accents count as a difference wherever a language may take some for letters of their own. */
    private static int traitsOf(String collation) {
        boolean padded = !collation.isEmpty() && !collation.contains("_0900_") && !collation.contains("nopad");
        return (collation.endsWith("_ci") ? KeyEquality.IGNORES_CASE : 0)
                | (collation.matches(
                                "(utf|ucs).*_(general|unicode|unicode_520|0900_ai|uca1400(_nopad)?_ai)(_nopad)?_c[is]")
                        ? KeyEquality.IGNORES_ACCENTS
                        : 0)
                | (padded ? KeyEquality.IGNORES_PADDING : 0);
    }
}
