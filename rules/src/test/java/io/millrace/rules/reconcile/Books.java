package io.millrace.rules.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.output.Selection;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.engine.write.Writes;
import io.millrace.rules.expr.SourceZones;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Orders and payments, as changes and as the reconciliations that the tests run on them. */
final class Books {
    static final long SECOND = 1_000_000;
    static final Duration WITHIN = Duration.ofSeconds(10);
    static final Duration RETAIN = Duration.ofSeconds(40);
    static final String SAME_AMOUNT = "left.amount == right.amount";
    static final ReconcileSpec.Side PAID = side("shop.orders", "row.state == 'PAID' && before.state != 'PAID'");
    static final ReconcileSpec.Side SETTLED = side("shop.payments", "row.state == 'SETTLED'");

    private static final Map<String, RowEncoder> ENCODERS = new HashMap<>();

    private Books() {}

    /** In an altered table, the amount has moved behind a new column, and has three decimals. */
    record Row(long id, String ref, String state, Integer amount) {
        String json(boolean altered) {
            String sum = amount == null ? "null" : "\"" + amount + (altered ? ".000\"" : ".00\"");
            return "{\"id\":%d,\"ref\":%s,\"state\":\"%s\",%s\"amount\":%s}"
                    .formatted(id, ref == null ? null : '"' + ref + '"', state, altered ? "\"note\":\"n\"," : "", sum);
        }
    }

    /** One change, as transaction {@code number} of its source. */
    record Event(String source, String table, boolean altered, Row before, Row after, long number, CommitTime moment) {
        Row row() {
            return after == null ? before : after;
        }

        RowsKind kind() {
            return before == null ? RowsKind.INSERT : after == null ? RowsKind.DELETE : RowsKind.UPDATE;
        }

        RowLayout layout() {
            return encoder(table, altered).layout();
        }

        byte[] body() {
            RowEncoder encoder = encoder(table, altered);
            List<Row> images = Stream.of(before, after).filter(Objects::nonNull).toList();
            ByteWriter out = new ByteWriter(64);
            images.forEach(image -> out.put(encoder.bitmap()));
            for (Row image : images) {
                int start = encoder.begin(out);
                List<Object> values = new ArrayList<>(Arrays.asList(image.id, image.ref, image.state));
                values.addAll(altered ? List.of("n") : List.of());
                values.add(image.amount == null ? null : image.amount + (altered ? ".000" : ".00"));
                for (int column = 0; column < values.size(); column++) {
                    if (values.get(column) == null) {
                        RowEncoder.putNull(start, column, out);
                    } else {
                        byte[] text = values.get(column).toString().getBytes(UTF_8);
                        encoder.put(column, text, 0, text.length, out);
                    }
                }
            }
            return out.toArray();
        }

        /** As a journal of that id gives it, whose versions start there. */
        ChangeView view(String journal, long firstVersion) {
            long version = firstVersion + number;
            long micros = moment.earliestMicros();
            ChangeView view = new ChangeView();
            view.place(
                    new Transaction(
                            source,
                            journal,
                            version,
                            1,
                            micros,
                            micros + version,
                            new BinlogPosition(1, "binlog.1", 0, GtidSet.EMPTY).span(number, number + 1, null)),
                    version,
                    null);
            byte[] body = body();
            view.wrapRow(layout(), kind(), body, 0, layout().bitmapsLength(kind()), body.length);
            return view;
        }

        List<Writes.Failure> giveTo(Reconciler reconciler) {
            return reconciler.accept(view("j", 0), moment);
        }
    }

    static Event event(String table, Row before, Row after, long micros) {
        return new Event("main", table, false, before, after, micros, new CommitTime(micros, micros));
    }

    static Event order(String ref, Integer amount, long micros) {
        return event("orders", null, new Row(1, ref, "PAID", amount), micros);
    }

    static Event payment(String ref, Integer amount, long micros) {
        return event("payments", null, new Row(1, ref, "SETTLED", amount), micros);
    }

    static RowEncoder encoder(String table, boolean altered) {
        return ENCODERS.computeIfAbsent(table + altered, name -> {
            List<Column> columns =
                    new ArrayList<>(List.of(Column.of("id", ColumnType.BIGINT), text("ref"), text("state")));
            columns.addAll(altered ? List.of(text("note")) : List.of());
            columns.add(Column.of("amount", ColumnType.DECIMAL, 12, altered ? 3 : 2));
            return new RowEncoder(new TableSchema("shop", table, List.copyOf(columns), List.of(0)));
        });
    }

    private static Column text(String name) {
        return Column.of(name, ColumnType.VARCHAR, 40_000, 0).withCharset(CharacterSet.UTF8MB4);
    }

    static ReconcileSpec.Side side(String table, String when) {
        return side(table, when, "${row.ref}", Selection.ALL);
    }

    static ReconcileSpec.Side side(String table, String when, String key, Selection selection) {
        return new ReconcileSpec.Side(
                null,
                List.of(table),
                List.of(),
                Set.of(Op.INSERT, Op.UPDATE),
                when,
                "op == 'delete' || row.state == 'VOID'",
                key,
                selection);
    }

    static ReconcileSpec spec(ReconcileSpec.Side left, ReconcileSpec.Side right, String expect) {
        return new ReconcileSpec("paid", left, right, WITHIN, expect, false);
    }

    static Reconciliation compile(ReconcileSpec spec) {
        return Reconciliation.compile(spec, null, null, SourceZones.STORED, problem -> {
            throw new AssertionError(problem);
        });
    }

    static Reconciler open(ReconcileSpec spec, Path folder) {
        return compile(spec).open(folder, RETAIN, rules -> rules);
    }

    static Reconciler open(Path folder) {
        return open(spec(PAID, SETTLED, SAME_AMOUNT), folder);
    }

    /** A place that stands for a number. */
    static TimelinePosition place(long number) {
        return new TimelinePosition(Progress.NONE, Map.of("main", number), Map.of("main", List.of()));
    }

    static long numberOf(TimelinePosition place) {
        return place.clocks().getOrDefault("main", 0L);
    }

    /** Every alert that is in the outbox once that time is reached. */
    static List<Alert> alertsAt(Reconciler reconciler, long micros) {
        reconciler.advance(micros);
        reconciler.commit(place(micros));
        return reconciler.alertsAfter(0, Integer.MAX_VALUE);
    }
}
