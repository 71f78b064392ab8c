package io.millrace.engine.pipeline;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.WholeFrames;
import io.millrace.engine.journal.JournalFiles;
import io.millrace.engine.source.LogFileReader;
import io.millrace.engine.source.RecordedFiles;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/** Reads changes from files, with no database. */
public final class OfflineChanges {
    private final ChangeCursor cursor;
    private final ChangeView view = new ChangeView();
    private final Consumer<ChangeView> consumer;

    private static final class Everything implements ChangeCursor.Filter {
        @Override
        public boolean wants(String source, String db, String table) {
            return true;
        }

        @Override
        public boolean takesUnknownColumns() {
            return true;
        }
    }

    private record TablesOnly(ChangeCursor.Filter filter) implements ChangeCursor.Filter {
        @Override
        public boolean wants(String source, String db, String table) {
            return !table.isEmpty() && filter.wants(source, db, table);
        }

        @Override
        public boolean wantsAimed(Aim aim, boolean tableWanted) {
            return filter.wantsAimed(aim, tableWanted);
        }
    }

    private OfflineChanges(ChangeCursor.Filter filter, Consumer<ChangeView> consumer) {
        cursor = new ChangeCursor(filter, null);
        this.consumer = consumer;
    }

    /**
     * Gives every change in log files, journal segments or journal folders to the consumer, in order, on the calling
     * thread. The view is valid during the call. It changes nothing on disk, so a pipeline may be running beside it.
     * Columns that a log does not name are called {@code @1}, {@code @2} and so on.
     *
     * @param source the name for the changes of log files; a journal knows its own
     */
    public static void read(LogFileReader logs, List<Path> paths, String source, Consumer<ChangeView> consumer) {
        new OfflineChanges(new Everything(), consumer).read(logs, paths, source, table -> true, false, bytes -> {});
    }

    /**
     * The same for the tables that the filter wants, and as strictly as a pipeline: no column's name is made up.
     *
     * @param onBytes hears of each piece that is read, towards {@link RecordedFiles#sizeBytes}
     */
    public static void read(
            LogFileReader logs,
            List<Path> paths,
            String source,
            ChangeCursor.Filter filter,
            Consumer<ChangeView> consumer,
            LongConsumer onBytes) {
        new OfflineChanges(new TablesOnly(filter), consumer)
                .read(logs, paths, source, table -> filter.wants(source, table.db(), table.table()), true, onBytes);
    }

    /** Gives the consumer the wanted changes that one segment of a running pipeline's journal holds so far. */
    public static void readGrowing(Path segment, ChangeCursor.Filter filter, Consumer<ChangeView> consumer)
            throws IOException {
        OfflineChanges changes = new OfflineChanges(new TablesOnly(filter), consumer);
        JournalFiles.readGrowing(segment, changes::accept);
    }

    /** The folder of a source's journal. */
    public static Path journalOf(Path dataDir, String source) {
        return DataFiles.journal(dataDir, source);
    }

    private void read(
            LogFileReader logs,
            List<Path> paths,
            String source,
            Predicate<TableName> watched,
            boolean strict,
            LongConsumer onBytes) {
        RecordedFiles.read(logs, paths, source, watched, strict, new WholeFrames.Reader() {
            @Override
            public void read(byte[] bytes, int offset, int limit) {
                accept(bytes, offset, limit);
            }

            @Override
            public void advanced(long bytes) {
                onBytes.accept(bytes);
            }
        });
    }

    private void accept(byte[] bytes, int offset, int limit) {
        cursor.wrap(bytes, offset, limit);
        while (cursor.next(view)) {
            consumer.accept(view);
        }
    }
}
