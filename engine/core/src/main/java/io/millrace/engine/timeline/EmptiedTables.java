package io.millrace.engine.timeline;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.sql.TableName;
import java.util.HashMap;
import java.util.Map;

/**
 * Where tables were last truncated or dropped in a stretch of changes. The rows that they had before are nobody's
 * partners. The timeline's thread owns it.
 */
final class EmptiedTables {
    /** The last version before that. A whole database has an empty table name. */
    private final Map<TableName, Long> versions = new HashMap<>();

    void note(TableEvent event, long lastVersion) {
        if (event.kind() == TableEvent.Kind.EMPTIED) {
            versions.put(new TableName(event.db(), event.table()), lastVersion);
        }
    }

    /** Whether the change's table was emptied after that version. */
    boolean since(ChangeView change, long version) {
        return !versions.isEmpty()
                && (versions.getOrDefault(new TableName(change.db(), change.table()), -1L) >= version
                        || versions.getOrDefault(new TableName(change.db(), ""), -1L) >= version);
    }
}
