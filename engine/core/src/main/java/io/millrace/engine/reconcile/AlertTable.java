package io.millrace.engine.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.position.AlertPosition;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.JsonText;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.row.TimeText;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Alerts as changes. Each reconciliation is a {@link SourceKind#DERIVED} source, which inserts a row into one table for
 * each alert. The row's JSON is the alert's.
 */
public final class AlertTable {

    /** The oldest journals have no other columns. */
    private static final int FIRST_COLUMNS = 7;

    /** The hidden column that holds each one's brief form. */
    private static final Map<String, String> BRIEF = Map.of(
            "left", "briefLeft", "right", "briefRight", "leftRows", "briefLeftRows", "rightRows", "briefRightRows");

    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final int MICROS_DIGITS = 6;

    public static final RowLayout LAYOUT = new RowLayout(new TableSchema(
            "millrace",
            "alerts",
            List.of(
                    text("id"),
                    text("name"),
                    text("kind"),
                    text("key"),
                    json("left"),
                    json("right"),
                    text("deadline"),
                    json("briefLeft").with(Column.Flag.HIDDEN),
                    json("briefRight").with(Column.Flag.HIDDEN),
                    json("leftRows"),
                    json("rightRows"),
                    json("briefLeftRows").with(Column.Flag.HIDDEN),
                    json("briefRightRows").with(Column.Flag.HIDDEN),
                    json("leftCount"),
                    json("rightCount"),
                    text("owner").with(Column.Flag.NULLABLE),
                    text("severity").with(Column.Flag.NULLABLE),
                    json("resolves"),
                    text("reason").with(Column.Flag.NULLABLE),
                    text("sinks").with(Column.Flag.NULLABLE).with(Column.Flag.HIDDEN)),
            List.of(0)));

    /** For a message about a stall, the names of the sinks that are to get it, with commas between them. */
    private static final int SINKS = LAYOUT.columnCount() - 1;

    private AlertTable() {}

    private static Column text(String name) {
        return Column.of(name, ColumnType.BLOB, Integer.BYTES, 0).withCharset(CharacterSet.UTF8MB4);
    }

    private static Column json(String name) {
        return Column.of(name, ColumnType.JSON, Integer.BYTES, 0)
                .with(Column.Flag.JSON_TEXT)
                .with(Column.Flag.NULLABLE);
    }

    /** Whether it is the table of alerts, as any release has journalled it. */
    public static boolean describes(TableSchema schema) {
        List<Column> columns = schema.columns();
        return schema.qualifiedName().equals(LAYOUT.schema().qualifiedName())
                && columns.size() >= FIRST_COLUMNS
                && columns.subList(0, FIRST_COLUMNS)
                        .equals(LAYOUT.schema().columns().subList(0, FIRST_COLUMNS));
    }

    /** Appends the alert's JSON, with its brief rows in place of the whole ones. */
    public static void writeBrief(RowChange alert, ByteWriter out) {
        RowImage row = alert.row();
        List<Column> columns = alert.layout().schema().columns();
        List<String> names = columns.stream().map(Column::name).toList();
        for (int column = 0; column < columns.size(); column++) {
            if (!columns.get(column).is(Column.Flag.HIDDEN)) {
                int brief = names.indexOf(BRIEF.getOrDefault(names.get(column), ""));
                JsonText.write(names.get(column), out.putByte(column == 0 ? '{' : ','));
                out.putByte(':').put(row.json(brief >= 0 && !row.isNull(brief) ? brief : column));
            }
        }
        out.putByte('}');
    }

    /** The alert as a change outside any journal. The view stays valid. */
    public static ChangeView changeOf(Alert alert) {
        return changeOf(alert, List.of());
    }

    /** The same for a message about a stall, which only those sinks are to get. */
    public static ChangeView changeOf(Alert alert, List<String> sinks) {
        long number = alert.number();
        ChangeView change = viewOf(body(alert, sinks));

        change.place(
                new Transaction(
                        SourceKind.derivedFrom(alert.name()),
                        "",
                        number,
                        1,
                        number,
                        number,
                        new AlertPosition(number, 0).span(0, 1, null)),
                number,
                null);
        return change;
    }

    private static ChangeView viewOf(byte[] body) {
        ChangeView change = new ChangeView();
        change.wrapRow(LAYOUT, RowsKind.INSERT, body, 0, LAYOUT.bitmapsLength(RowsKind.INSERT), body.length);
        return change;
    }

    /** Whether it says that a source's stall has begun or ended. */
    public static boolean isOfStall(RowChange alert) {
        return alert.layout().columnCount() > SINKS && !alert.row().isNull(SINKS);
    }

    /** Whether that sink is to get it. Of the reconciliations that a source stalls, only one tells each sink. */
    public static boolean isFor(RowChange alert, String sink) {
        return !isOfStall(alert)
                || List.of(new String(alert.row().content(SINKS), UTF_8).split(",", -1))
                        .contains(sink);
    }

    /** The JSON of the alert in a {@link #body}. */
    static String json(byte[] body) {
        ByteWriter out = new ByteWriter(body.length);
        viewOf(body).rows().row().writeJson(out, null);
        return new String(out.array(), 0, out.size(), UTF_8);
    }

    /** The alert in a row that any release has journalled. */
    static Alert alertOf(long number, RowChange row) {
        Map<String, String> values = new HashMap<>();
        List<Column> columns = row.layout().schema().columns();
        for (int column = 0; column < columns.size(); column++) {
            if (!row.row().isNull(column)) {
                values.put(columns.get(column).name(), new String(row.row().content(column), UTF_8));
            }
        }

        return new Alert(
                number,
                values.getOrDefault("id", ""),
                values.getOrDefault("name", ""),
                Alert.Kind.valueOf(values.getOrDefault("kind", "").toUpperCase(Locale.ROOT)),
                values.getOrDefault("key", ""),
                rowsOf("left", values),
                rowsOf("right", values),
                ChronoUnit.MICROS.between(Instant.EPOCH, Instant.parse(values.getOrDefault("deadline", ""))),
                values.getOrDefault("owner", ""),
                values.getOrDefault("severity", ""),
                Stream.of(values.getOrDefault("resolves", "").split("[\\[\\]\",]+", -1))
                        .filter(id -> !id.isEmpty())
                        .toList(),
                values.getOrDefault("reason", ""));
    }

    private static Alert.Rows rowsOf(String side, Map<String, String> values) {
        String latest = values.get(side);
        String brief = values.get(BRIEF.get(side));
        String all = values.get(side + "Rows");
        return all == null
                ? Alert.Rows.of(latest, brief)
                : new Alert.Rows(
                        latest,
                        brief,
                        all,
                        values.get(BRIEF.get(side + "Rows")),
                        Long.parseLong(values.getOrDefault(side + "Count", "0")));
    }

    /** A rows body with the alert's row. */
    static byte[] body(Alert alert) {
        return body(alert, List.of());
    }

    /** The same for a message about a stall, which only those sinks are to get. */
    static byte[] body(Alert alert, List<String> sinks) {
        ByteWriter deadline = new ByteWriter(32);
        TimeText.writeInstant(
                alert.deadlineMicros() / MICROS_PER_SECOND,
                (int) (alert.deadlineMicros() % MICROS_PER_SECOND),
                MICROS_DIGITS,
                deadline);
        Alert.Rows left = alert.leftRows();
        Alert.Rows right = alert.rightRows();
        List<@Nullable String> values = Arrays.asList(
                alert.id(),
                alert.name(),
                alert.kind().label(),
                alert.key(),
                left.latest(),
                right.latest(),
                deadline.toString(),
                left.briefLatest(),
                right.briefLatest(),
                left.all(),
                right.all(),
                left.briefAll(),
                right.briefAll(),
                Long.toString(left.count()),
                Long.toString(right.count()),
                orNull(alert.owner()),
                orNull(alert.severity()),
                alert.resolves().isEmpty() ? null : array(alert.resolves()),
                orNull(alert.reason()),
                orNull(String.join(",", sinks)));
        ByteWriter out = new ByteWriter(512);
        putBitmap(column -> true, out);
        putBitmap(column -> values.get(column) == null, out);
        values.stream().filter(Objects::nonNull).forEach(value -> put(value.getBytes(UTF_8), out));
        return out.toArray();
    }

    private static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }

    private static String array(List<String> texts) {
        ByteWriter json = new ByteWriter(64);
        texts.forEach(text -> JsonText.write(text, json.putByte(json.size() == 0 ? '[' : ',')));
        return new String(json.putByte(']').toArray(), UTF_8);
    }

    private static void putBitmap(IntPredicate isSet, ByteWriter out) {
        int bits = IntStream.range(0, LAYOUT.columnCount())
                .filter(isSet)
                .map(column -> 1 << column)
                .sum();
        for (int column = 0; column < LAYOUT.columnCount(); column += Byte.SIZE) {
            out.putByte(bits >> column);
        }
    }

    private static void put(byte[] value, ByteWriter out) {
        out.putInt(value.length).put(value);
    }
}
