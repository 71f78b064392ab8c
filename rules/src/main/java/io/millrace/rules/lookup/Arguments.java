package io.millrace.rules.lookup;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.lookup.Parameters;
import io.millrace.engine.row.RowChange;
import io.millrace.rules.expr.Columns;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.Expressions;
import io.millrace.rules.expr.Node;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.expr.Time;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The expressions that give a query its values. Immutable, and shared by all threads. */
public record Arguments(List<Expression> expressions, SourceZones zones) {
    private static final DateTimeFormatter SQL = new DateTimeFormatterBuilder()
            .appendPattern("uuuu-MM-dd HH:mm:ss")
            .appendFraction(ChronoField.MICRO_OF_SECOND, 0, 6, true)
            .toFormatter(Locale.ROOT);

    /** All servers take the offsets from -12:59 to here, in whole minutes. */
    private static final int MAX_OFFSET_SECONDS = 13 * 3600;

    /** The {@link Parameters} of one execution, for a session with that offset. */
    public record Call(ZoneOffset offset, ByteBuffer values) {}

    /** Compiles those texts. */
    public static Arguments parse(List<String> texts, Expressions parser) {
        return new Arguments(texts.stream().map(parser::parse).toList(), parser.zones());
    }

    /** The same, read from the row before an update. */
    Arguments onRowBefore() {
        return new Arguments(expressions.stream().map(Expression::onRowBefore).toList(), zones);
    }

    /** The same, read from a row that has no other image. */
    Arguments onRow() {
        return new Arguments(expressions.stream().map(Expression::onRow).toList(), zones);
    }

    /**
     * Their values for a query in the zone of that change's source; a {@link RuleException} or a {@link
     * MillraceException} if it has none.
     */
    Call callOf(ChangeView change) {
        return callOf(values(change), zones.of(change), change.commitMicros());
    }

    /** The same for values that are at hand, which it may replace, for a query about that time. */
    public static Call callOf(@Nullable Object[] values, @Nullable ZoneId zone, long atMicros) {
        return call(values, zone == null ? ZoneOffset.UTC : offset(zone, values, atMicros));
    }

    /** The same for a primary key, which is read in UTC. */
    Call keyOf(ChangeView change) {
        return call(values(change), ZoneOffset.UTC);
    }

    /** The primary key that a query gave. */
    static byte[] ofRow(RowChange row) {
        @Nullable Object[] values = new Object[row.layout().columnCount()];
        for (int i = 0; i < values.length; i++) {
            values[i] = Columns.typed(row.row().get(i), row.layout(), i, () -> null);
        }
        return call(values, ZoneOffset.UTC).values().array();
    }

    private @Nullable Object[] values(ChangeView change) {
        @Nullable Object[] values = new Object[expressions.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = expressions.get(i).tree() instanceof Node.ColumnValue column
                    ? Columns.read(column, change, () -> null)
                    : expressions.get(i).value(change);
        }
        return values;
    }

    /** The zone's at the first time among the values, or else at that time. */
    private static ZoneOffset offset(ZoneId zone, @Nullable Object[] values, long atMicros) {
        Instant at = null;
        for (int i = 0; i < values.length && at == null; i++) {
            if (values[i] instanceof Time time) {
                at = time.instant(zone).filter(Instant.EPOCH::isBefore).orElse(null);
            }
        }
        ZoneOffset offset =
                zone.getRules().getOffset(at != null ? at : Instant.EPOCH.plus(atMicros, ChronoUnit.MICROS));
        int seconds = offset.getTotalSeconds();
        return seconds > -MAX_OFFSET_SECONDS && seconds <= MAX_OFFSET_SECONDS && seconds % 60 == 0
                ? offset
                : ZoneOffset.UTC;
    }

    private static Call call(@Nullable Object[] values, ZoneOffset offset) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof Time time) {
                values[i] = time.guessed() ? time.text() : forServer(time, offset);
            }
        }
        return new Call(offset, ByteBuffer.wrap(Parameters.of(values)));
    }

    /** Not every server reads the T and the Z of a JSON form. */
    private static String forServer(Time time, ZoneOffset offset) {
        return time.instant(offset)
                .filter(instant -> time.kind() == Time.Kind.INSTANT)
                .map(instant -> SQL.format(instant.atOffset(offset)))
                .orElseGet(() -> time.text().replace('T', ' ').replace("Z", ""));
    }
}
