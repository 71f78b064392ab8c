package io.millrace.engine.frame;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.file.SpillFile;
import io.millrace.engine.row.RowsKind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The changes of a transaction that has not committed yet, as frames. What does not fit in a megabyte goes to a
 * temporary file, so a transaction may be larger than the heap. One thread owns it.
 */
public final class TransactionBuffer implements AutoCloseable {
    private static final int MEMORY_BYTES = 1 << 20;

    /** A point to roll back to. */
    public record Mark(long bytes, long changes) {}

    private final Path spoolDirectory;
    private final BooleanSupplier freeDisk;
    private ByteWriter memory = new ByteWriter(0);
    private final List<TableRef> tables = new ArrayList<>();
    private @Nullable SpillFile spool;
    private long changes;
    private final List<String> ddl = new ArrayList<>();

    public TransactionBuffer(Path spoolDirectory) {
        this(spoolDirectory, () -> false);
    }

    TransactionBuffer(Path spoolDirectory, BooleanSupplier freeDisk) {
        this.freeDisk = freeDisk;
        this.spoolDirectory = spoolDirectory;
    }

    /** Adds a rows body: see {@link RowLayout#countRows}. */
    public void addRows(TableRef table, RowsKind kind, int count, byte[] bytes, int offset, int limit) {
        if (!uses(table)) {
            tables.add(table);
        }
        memory.putByte(Frames.ROWS).putInt(Frames.ROWS_PREFIX_BYTES + limit - offset);
        memory.putInt(table.id()).putByte(kind.code()).putInt(count);
        append(bytes, offset, limit - offset);
        changes += count;
    }

    private boolean uses(TableRef table) {
        for (int i = tables.size() - 1; i >= 0; i--) {
            if (tables.get(i).id() == table.id()) {
                return true;
            }
        }
        return false;
    }

    /** Names the SQL of the rows that follow; empty for none. */
    public void addStatement(byte[] utf8, int offset, int length) {
        addFrame(Frames.STATEMENT, utf8, offset, length);
    }

    /** Names the rules that are to take the rows that follow, in a page. */
    public void addAim(Aim aim) {
        byte[] body = aim.toBytes();
        addFrame(Frames.AIM, body, 0, body.length);
    }

    /** The statement's own change must follow it, since it counts as taken when that is. */
    public void addTableEvent(TableEvent event) {
        byte[] body = event.toBytes();
        addFrame(Frames.TABLE_EVENT, body, 0, body.length);
    }

    public void addTruncate(String db, String table) {
        addChange(Frames.TRUNCATE, db, table);
    }

    public void addDdl(String db, String statement) {
        addChange(Frames.DDL, db, statement);
    }

    private void addChange(int type, String db, String text) {
        ByteWriter body = new ByteWriter(64).putString(db).putString(text);
        addFrame(type, body.array(), 0, body.size());
        changes++;
        ddl.add(text);
    }

    private void addFrame(int type, byte[] body, int offset, int length) {
        memory.putByte(type).putInt(length);
        append(body, offset, length);
    }

    private void append(byte[] bytes, int offset, int length) {
        if (length <= MEMORY_BYTES - memory.size()) {
            memory.put(bytes, offset, length);
            return;
        }
        spill().append(bytes, offset, length);
    }

    /** Moves what is in the heap to the file. */
    SpillFile spill() {
        if (spool == null) {
            spool = new SpillFile(spoolDirectory, "A large transaction", freeDisk);
        }
        spool.append(memory.array(), 0, memory.size());
        memory.clear();
        return spool;
    }

    /** Gives back the heap that it does not use. */
    void trim() {
        memory = new ByteWriter(memory.size()).put(memory.array(), 0, memory.size());
    }

    int heapBytes() {
        return memory.array().length;
    }

    public Mark mark() {
        return new Mark(bytes(), changes);
    }

    public void rollBackTo(Mark mark) {
        long spooled = bytes() - memory.size();
        if (spool != null && mark.bytes() < spooled) {
            spool.cutTo(mark.bytes());
            memory.clear();
        } else {
            memory.size((int) (mark.bytes() - spooled));
        }
        changes = mark.changes();
    }

    long bytes() {
        return memory.size() + (spool == null ? 0 : spool.size());
    }

    long changes() {
        return changes;
    }

    List<TableRef> tables() {
        return tables;
    }

    void showTo(CommitWatcher watcher) {
        ddl.forEach(watcher::ddl);
        for (TableRef table : tables) {
            boolean watched = watcher.watches(table.layout().schema());
            if (watched && spool != null) {
                watcher.missed();
            } else if (watched) {
                showRows(table, watcher);
            }
        }
    }

    private void showRows(TableRef table, CommitWatcher watcher) {
        byte[] bytes = memory.array();
        ByteReader body = new ByteReader();
        for (int at = 0; at < memory.size(); at = body.limit()) {
            body.wrap(bytes, at + Frames.HEADER_BYTES, at + Frames.lengthAt(bytes, at));
            if (bytes[at] == Frames.ROWS && body.i32() == table.id()) {
                watcher.rows(table.layout(), RowsKind.of(body.u8()), body.i32(), bytes, body.position(), body.limit());
            }
        }
    }

    void copyTo(BlockCutter out) {
        if (spool != null) {
            byte[] piece = new byte[Blocks.MAX_BYTES];
            for (long at = 0; at < spool.size(); ) {
                int length = (int) Math.min(piece.length, spool.size() - at);
                spool.read(at, piece, length);
                at += out.add(piece, length);
            }
        }
        out.add(memory.array(), memory.size());
    }

    /** Empties it. It can be used again. */
    @Override
    public void close() {
        if (spool != null) {
            spool.close();
            spool = null;
        }
        memory.clear();
        tables.clear();
        changes = 0;
        ddl.clear();
    }
}
