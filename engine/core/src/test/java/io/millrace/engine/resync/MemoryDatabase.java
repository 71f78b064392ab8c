package io.millrace.engine.resync;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.Commit;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.frame.TableRef;
import io.millrace.engine.frame.TransactionBuffer;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.source.JournalTurns;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableRows;
import io.millrace.engine.sql.TableName;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Clock;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A source whose tables are maps. Items belong to shops, and go with them unlogged. The test's thread does all its work. */
final class MemoryDatabase {
    static final String NAME = "memory";
    static final TableName ITEMS = new TableName("db", "items");
    static final TableName SHOPS = new TableName("db", "shops");
    static final RowLayout ITEM = layout(ITEMS, "id", "shop", "place", "price");

    private static final RowLayout SHOP = layout(SHOPS, "id");

    record Item(int id, int shop, int place, int price) {
        int[] values() {
            return new int[] {id, shop, place, price};
        }
    }

    final Map<Integer, Item> items = new TreeMap<>();
    final Journal journal;

    /** Comes between the reading of a page and its turn. */
    Runnable meanwhile = () -> {};

    int rowsAskedFor;
    long rowsPerSecond;
    boolean refusesReading;

    private final FrameWriter writer;
    private final TableRef itemTable;
    private final TableRef shopTable;

    MemoryDatabase(Path folder) {
        journal = Journal.open(NAME, folder, JournalSettings.DEFAULT, Clock.systemUTC());
        writer = journal.begin(0, new PartitionPosition("log", 0, 0), false, SnapshotMark.NONE, () -> {});
        itemTable = writer.newTable(ITEM);
        shopTable = writer.newTable(SHOP);
    }

    /** As one of the seams, of which it has only the methods that these resyncs call. */
    <T> T as(Class<T> seam) {
        return seam.cast(Proxy.newProxyInstance(
                seam.getClassLoader(), new Class<?>[] {seam}, (proxy, method, arguments) -> {
                    try {
                        return getClass()
                                .getMethod(method.getName(), method.getParameterTypes())
                                .invoke(this, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private static RowLayout layout(TableName name, String... columns) {
        return new RowLayout(new TableSchema(
                name.db(),
                name.table(),
                Stream.of(columns)
                        .map(column -> Column.of(column, ColumnType.INT))
                        .toList(),
                List.of(0)));
    }

    private static byte[] body(int[]... images) {
        ByteWriter out = new ByteWriter(64);
        Stream.of(images).forEach(image -> out.putByte(0xff));
        for (int[] image : images) {
            out.putByte(0);
            IntStream.of(image).forEach(out::putInt);
        }
        return out.toArray();
    }

    private void commit(Consumer<TransactionBuffer> changes) {
        TransactionBuffer buffer = writer.newBuffer(journal.directory());
        changes.accept(buffer);
        long offset = writer.position().stored().offset();
        writer.commit(new Commit(writer.position().span(offset, offset + 1, null), 0, 0), buffer);
        writer.flush();
    }

    private void log(TableRef table, RowsKind kind, int[]... images) {
        byte[] body = body(images);
        commit(buffer -> buffer.addRows(table, kind, 1, body, 0, body.length));
    }

    void put(Item item) {
        Item old = items.put(item.id, item);
        if (old == null) {
            log(itemTable, RowsKind.INSERT, item.values());
        } else {
            log(itemTable, RowsKind.UPDATE, old.values(), item.values());
        }
    }

    void delete(int id) {
        Item old = items.remove(id);
        if (old != null) {
            log(itemTable, RowsKind.DELETE, old.values());
        }
    }

    void deleteShop(int shop) {
        items.values().removeIf(item -> item.shop == shop);
        log(shopTable, RowsKind.DELETE, new int[] {shop});
    }

    /** Logs DDL that has changed the items, as the caller has just done. */
    void ddl(TableEvent.Kind kind) {
        commit(buffer -> {
            buffer.addTableEvent(TableEvent.of(kind, ITEMS, "DDL"));
            buffer.addDdl("db", "DDL");
        });
    }

    public List<TableName> tables() {
        return List.of(ITEMS, SHOPS);
    }

    public List<ForeignKey> foreignKeys(List<TableName> children) {
        return children.contains(ITEMS)
                ? List.of(new ForeignKey(ITEMS, List.of("shop"), SHOPS, List.of("id"), true, false))
                : List.of();
    }

    public RowLayout layout(TableName table) {
        return ITEM;
    }

    public boolean canFollow(TableName table) {
        return true;
    }

    public TableRows read(TableName table, List<String> columns, List<TableAccess.Key> keys, SourcePosition visible) {
        if (refusesReading) {
            throw new MillraceException("Grant SELECT on it.");
        }
        rowsAskedFor += keys.size();
        List<byte[]> bodies = keys.stream()
                .map(key -> (int) key.image().getLong(0))
                .distinct()
                .flatMap(id -> Stream.ofNullable(items.get(id)))
                .map(item -> body(item.values()))
                .toList();
        return new TableRows(ITEM, bodies, new BitSet(), true, null, end());
    }

    public SourcePosition end() {
        return writer.position();
    }

    public JournalTurns turns() {
        return (position, turn) -> {
            meanwhile.run();
            assertThat(turn.take(writer)).isTrue();
            writer.flush();
            return CompletableFuture.completedFuture(null);
        };
    }

    public long rowsPerSecond() {
        return rowsPerSecond;
    }

    public boolean fillsMirrors() {
        return false;
    }

    public TableAccess newTableAccess() {
        return as(TableAccess.class);
    }

    public SourceSnapshots snapshots() {
        return as(SourceSnapshots.class);
    }

    public CompletableFuture<Void> streaming() {
        return CompletableFuture.completedFuture(null);
    }

    public boolean isClosed() {
        return false;
    }

    public void rest() {}

    public void close() {}
}
