package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableRows;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads suspect rows from their tables, by key. The resyncer's thread owns it, and holds no lock meanwhile. */
final class Readings {
    /** Past this, the further tables wait for the next page. */
    private static final int MAX_BYTES = 2 << 20;

    /** What a table has of one suspect. */
    sealed interface Reading {}

    /** More than one only if the table has no primary key, and none if the row is gone. */
    record Found(List<RowCopy> rows) implements Reading {}

    /** It must be read again. */
    record Doubtful() implements Reading {}

    /** A user must first mend that. */
    record Refused(String problem) implements Reading {}

    /** A row to read, with what the index or its task had of it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Wanted(TrackedTable table, byte[] key, RowCopy row) {}

    private record Group(TrackedTable table, List<String> columns) {}

    private final TableAccess access;
    private final SourcePosition visible;
    private final Map<ByteBuffer, Reading> byKey = new HashMap<>();
    private @Nullable SourcePosition after;
    private long bytes;
    private int rows;

    /** The rows are to show every transaction before that position. */
    Readings(TableAccess access, SourcePosition visible) {
        this.access = access;
        this.visible = visible;
    }

    void read(List<Wanted> wanted) {
        Map<Group, List<Wanted>> groups = new LinkedHashMap<>();
        for (Wanted each : wanted) {
            Group group = new Group(each.table, RowCopy.namesOf(each.row.layout(), each.row.identityColumns()));
            groups.computeIfAbsent(group, unknown -> new ArrayList<>()).add(each);
        }
        groups.forEach((group, members) -> {
            try {
                if (bytes < MAX_BYTES) {
                    read(group, members);
                }
            } catch (UnavailableException e) {
                throw e;
            } catch (MillraceException e) {
                members.forEach(
                        each -> byKey.put(ByteBuffer.wrap(each.key), new Refused(String.valueOf(e.getMessage()))));
            }
        });
    }

    private void read(Group group, List<Wanted> members) {
        List<TableAccess.Key> keys = members.stream()
                .map(each -> new TableAccess.Key(each.row.image(), each.row.identityColumns()))
                .toList();
        TableRows read = counted(access.read(group.table.name, group.columns, keys, visible));
        RowLayout layout = read.layout();
        int[] columns = layout == null ? null : RowCopy.columnsOf(layout, group.columns);
        Map<ByteBuffer, List<RowCopy>> found = new HashMap<>();
        Set<ByteBuffer> doubtful = new HashSet<>();
        for (int i = 0; layout != null && columns != null && i < read.bodies().size(); i++) {
            RowCopy row = new RowCopy(layout, read.bodies().get(i));
            ByteBuffer key = ByteBuffer.wrap(requireNonNull(RowNames.key(group.table.id, row, columns)));
            found.computeIfAbsent(key, unknown -> new ArrayList<>(1)).add(row);
            if (read.doubtful().get(i)) {
                doubtful.add(key);
            }
        }
        for (Wanted each : members) {
            ByteBuffer key = ByteBuffer.wrap(each.key);
            List<RowCopy> its = found.getOrDefault(key, List.of());
            if (!doubtful.contains(key) && (read.conclusive() || !its.isEmpty())) {
                byKey.put(key, new Found(its));
            }
        }
    }

    /** The next rows that a foreign key has moved to that parent. */
    TableRows scan(TrackedTable child, Task.Move move, int limit) {
        int[] columns = requireNonNull(RowCopy.columnsOf(move.parent().layout(), move.parentColumns()));
        return counted(access.scan(
                child.name,
                move.columns(),
                new TableAccess.Key(move.parent().image(), columns),
                move.from(),
                limit,
                visible));
    }

    private TableRows counted(TableRows read) {
        after = read.after();
        rows += read.bodies().size();
        read.bodies().forEach(body -> bytes += body.length);
        return read;
    }

    Reading of(byte[] key) {
        return byKey.getOrDefault(ByteBuffer.wrap(key), new Doubtful());
    }

    /** A position after every transaction that the rows show, and that a lane can have delivered. */
    SourcePosition after() {
        return after != null ? after : access.end();
    }

    /** 0 if it found none. */
    long bytesPerRow() {
        return rows == 0 ? 0 : bytes / rows;
    }
}
