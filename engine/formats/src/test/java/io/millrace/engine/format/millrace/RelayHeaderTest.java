package io.millrace.engine.format.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.MessageChange;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.message.UnreadableMessageException;
import io.millrace.engine.mysql.position.BinlogSpan;
import io.millrace.engine.mysql.position.GtidAccumulator;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.mysql.replication.BinlogFiles;
import io.millrace.engine.position.SnapshotPhase;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.ImagesJson;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.source.RecordedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Sends every change of the recorded binlogs through the typed form. */
class RelayHeaderTest {
    private static final List<ChangeView> CORPUS = new ArrayList<>();

    private final RelayWriter writer = new RelayWriter();
    private final RelayReader reader = new RelayReader();

    @BeforeAll
    static void readCorpus() throws IOException {
        try (Stream<Path> folders = Files.list(Path.of("../mysql/src/test/resources/corpus"))) {
            for (Path folder : folders.filter(Files::isDirectory).sorted().toList()) {
                try (Stream<Path> files = Files.list(folder)) {
                    readFiles(files.filter(file -> file.getFileName().toString().startsWith("binlog."))
                            .sorted()
                            .toList());
                }
            }
        }
    }

    private static void readFiles(List<Path> files) {
        ChangeCursor cursor = new ChangeCursor((source, db, table) -> !table.isEmpty(), null);
        RecordedFiles.read(BinlogFiles::read, files, "shop", table -> false, false, (bytes, offset, limit) -> {
            cursor.wrap(Arrays.copyOfRange(bytes, offset, limit), 0, limit - offset);
            for (ChangeView view = new ChangeView(); cursor.next(view); view = new ChangeView()) {
                CORPUS.add(view);
            }
        });
    }

    private MessageChange read(byte[] typed) {
        List<MessageChange> carried = reader.read(new Message("t", 0, null, null, typed));
        assertThat(carried).hasSize(1);
        return carried.get(0);
    }

    private byte[] write(ChangeView change, BitSet columns) {
        return writer.write(change, columns, PartitionMove.WHOLE, "s", true);
    }

    private static RowChange rowsOf(MessageChange.Row row) {
        RowChange rows = new RowChange();
        int first = row.offset() + row.layout().bitmapsLength(row.kind());
        rows.wrap(row.layout(), row.kind(), row.bytes(), row.offset(), first, row.limit());
        return rows;
    }

    private static String json(RowChange rows, BitSet columns) {
        ByteWriter out = new ByteWriter(0);
        try {
            new ImagesJson().write(rows, columns, false, out);
            return out.toString();
        } catch (MillraceException e) {
            return e.getMessage();
        }
    }

    @Test
    void everyChangeArrivesWithItsSchemaValuesAndPlace() {
        Set<RowsKind> kinds = EnumSet.noneOf(RowsKind.class);
        Set<ColumnType> types = EnumSet.noneOf(ColumnType.class);
        for (ChangeView change : CORPUS) {
            Transaction transaction = change.transaction();
            BinlogSpan span = (BinlogSpan) transaction.span();
            MessageChange carried = read(write(change, null));

            assertThat(carried.provenance())
                    .isEqualTo(new Provenance(
                            transaction.commitMicros(),
                            transaction.changes(),
                            span.file() + ":" + span.startOffset(),
                            Objects.toString(span.gtid(), null),
                            new Provenance.Relayed("s", "shop", transaction.progressAt(change.version()), true),
                            change.op() == Op.TRUNCATE));
            if (carried instanceof MessageChange.Row row) {
                assertThat(row.layout().schema())
                        .isEqualTo(change.rows().layout().schema());
                assertThat(row.statement()).isEqualTo(change.statement());
                assertThat(json(rowsOf(row), null)).isEqualTo(json(change.rows(), null));
                kinds.add(row.kind());
                row.layout().schema().columns().forEach(column -> types.add(column.type()));
            } else {
                assertThat(carried)
                        .isEqualTo(new MessageChange.Truncate(change.db(), change.table(), carried.provenance()));
            }
        }
        assertThat(CORPUS).anyMatch(change -> change.op() == Op.TRUNCATE);
        assertThat(kinds).contains(RowsKind.INSERT, RowsKind.UPDATE, RowsKind.PARTIAL_UPDATE, RowsKind.DELETE);
        assertThat(types).hasSizeGreaterThan(18);
    }

    @Test
    void narrowedRowsHoldTheChosenColumnsAndNoStatement() {
        Random random = new Random(1);
        for (ChangeView change : CORPUS.stream().filter(ChangeView::hasRows).toList()) {
            BitSet columns = new BitSet();
            Arrays.stream(change.rows().layout().namedColumns())
                    .filter(column -> random.nextInt(3) > 0)
                    .forEach(columns::set);

            MessageChange.Row row = (MessageChange.Row) read(write(change, columns));

            assertThat(json(rowsOf(row), null)).isEqualTo(json(change.rows(), columns));
            assertThat(row.layout().columnCount()).isEqualTo(columns.cardinality());
            assertThat(row.statement()).isNull();
        }
    }

    @Test
    void carriesHalvesSnapshotPhasesAndLongStatements() {
        ChangeView update = CORPUS.stream()
                .filter(change -> change.op() == Op.UPDATE)
                .findFirst()
                .orElseThrow()
                .copy();
        String statement = "UPDATE t SET a = '" + "é".repeat(8000) + "'";
        GtidAccumulator none = GtidAccumulator.of(GtidSet.EMPTY);
        Transaction page = new Transaction(
                "shop", "j", 5, 9, 1, 1, new BinlogSpan(1, "b.1", 4, 4, null, none), SnapshotPhase.PAGE, null);
        update.place(page, 7, statement);
        for (PartitionMove half : PartitionMove.values()) {
            byte[] typed = writer.write(update, null, half, "other", false);
            MessageChange.Row row = (MessageChange.Row) read(typed);

            assertThat(row.half()).isEqualTo(half);
            assertThat(row.statement()).isEqualTo(statement);
            assertThat(row.provenance().relayed())
                    .isEqualTo(new Provenance.Relayed("other", "shop", page.progressAt(7), false));
            assertThat(typed).hasSizeLessThan(4000);
        }
    }

    @Test
    void onlyTheRecordsOfAResyncHaveTheFormatThatOlderWorkersRefuse() {
        ChangeView row = first(Op.DELETE).copy();
        for (Aim.Purpose purpose : Aim.Purpose.values()) {
            row.aim(new Aim(purpose, List.of()));
            boolean resync = purpose != Aim.Purpose.SNAPSHOT;
            byte[] typed = write(row, null);

            assertThat(typed[2]).isEqualTo((byte) (resync ? 2 : 1));
            assertThat(read(typed).provenance().resync()).isEqualTo(resync);
            assertThat(RelayHeader.marksResync(new Message("t", 0, null, null, RelayWriter.mark(row, true))))
                    .isEqualTo(resync);
        }
        assertThat(write(first(Op.DELETE), null)[2]).isEqualTo((byte) 1);
    }

    @Test
    void aReplayedTruncatePromisesNoDeletes() {
        byte[] typed = writer.write(first(Op.TRUNCATE), null, PartitionMove.WHOLE, "s", false);

        assertThat(read(typed).provenance().resync()).isFalse();
    }

    private static ChangeView first(Op op) {
        return CORPUS.stream().filter(change -> change.op() == op).findFirst().orElseThrow();
    }

    @Test
    void equalSchemasShareALayout() {
        byte[] typed = write(CORPUS.get(0), null);
        RowLayout first = ((MessageChange.Row) read(typed)).layout();
        read(write(CORPUS.get(CORPUS.size() - 1), null));

        assertThat(((MessageChange.Row) read(typed.clone())).layout()).isSameAs(first);
    }

    @Test
    void damageIsRefusedOrReadButNeverAnotherFailure() {
        Random random = new Random(2);
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] typed = write(CORPUS.get(random.nextInt(CORPUS.size())), null);
            byte[] cut = Arrays.copyOf(typed, random.nextInt(typed.length));
            assertThatThrownBy(() -> read(cut)).isInstanceOf(UnreadableMessageException.class);
            typed[random.nextInt(typed.length)] = (byte) random.nextInt();
            try {
                if (read(typed) instanceof MessageChange.Row row) {
                    json(rowsOf(row), null);
                }
            } catch (UnreadableMessageException e) {
                refused++;
            }
        }
        assertThat(refused).isPositive();
    }

    @Test
    void saysWhenThereIsNoHeaderOrANewerOne() {
        byte[] typed = write(CORPUS.get(0), null);
        typed[2] = 3;

        assertThatThrownBy(() -> read(typed)).hasMessageContaining("format 3").hasMessageContaining("Upgrade");
        assertThatThrownBy(() -> read(null))
                .isInstanceOf(UnreadableMessageException.class)
                .hasMessageContaining("no header");
    }
}
