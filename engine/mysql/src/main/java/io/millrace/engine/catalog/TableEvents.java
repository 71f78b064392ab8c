package io.millrace.engine.catalog;

import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.change.TableEvent.Kind;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Clause;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one DDL statement does to the rows of tables. It says that a table is empty only where that is certain. */
public final class TableEvents {
    static final String FOREIGN_KEY = "a foreign key's change";

    /** What is known of the tables as they were before the statement. It takes names as the statement spells them. */
    public interface Known {
        /** The name that its rows have. */
        TableName asMapped(TableName table);

        /** Null if it is not known. It may be slow. */
        @Nullable
        TableSchema schema(TableName table);

        /** It may be slow. */
        TableDetails details(TableName table);

        /** Whether a tool is copying it to a table that is to take its name. */
        boolean isBeingRebuilt(TableName table);
    }

    private final QueryEvent query;
    private final boolean mariaDb;
    private final Known known;
    private final Map<TableName, TableEvent> ofRows = new LinkedHashMap<>();
    private final List<TableEvent> ofLinks = new ArrayList<>();

    private TableEvents(QueryEvent query, boolean mariaDb, Known known) {
        this.query = query;
        this.mariaDb = mariaDb;
        this.known = known;
    }

    /** The events of the statement that makes those changes. It uses up their clauses. */
    public static List<TableEvent> of(List<SchemaChange> changes, QueryEvent query, boolean mariaDb, Known known) {
        TableEvents events = new TableEvents(query, mariaDb, known);
        changes.forEach(events::follow);
        List<TableEvent> all = new ArrayList<>(events.ofRows.values());
        all.addAll(events.ofLinks);
        return all;
    }

    private void follow(SchemaChange change) {
        if (change instanceof SchemaChange.CreateTable create) {
            Clause body = create.body();
            create(create.table(), create.ifNotExists(), AlterEffect.keepsRowsElsewhere(body.copy()));
            if (body.takeBracket().takeList().stream().anyMatch(AlterEffect::references)) {
                relink(create.table());
            }
        } else if (change instanceof SchemaChange.CopyTable copy) {
            create(copy.table(), copy.ifNotExists(), false);
        } else if (change instanceof SchemaChange.AlterTable alter) {
            alter(alter);
        } else if (change instanceof SchemaChange.ChangeRows rows) {
            add(rows.onlyRemoves() ? Kind.REDUCED : Kind.REPLACED, rows.table(), rows.cause());
        } else if (change instanceof SchemaChange.RenameTable rename) {
            add(Kind.REPLACED, rename.from(), "a rename");
            add(Kind.REPLACED, rename.to(), "a rename");
        } else if (change instanceof SchemaChange.DropTable drop) {
            // pt-online-schema-change's drop_swap drops the table first, and then gives its copy the name.
            add(known.isBeingRebuilt(drop.table()) ? Kind.REPLACED : Kind.EMPTIED, drop.table(), "DROP TABLE");
        } else if (change instanceof SchemaChange.DropDatabase drop) {
            add(Kind.EMPTIED, new TableName(drop.db(), ""), "DROP DATABASE");
        }
    }

    private void create(TableName table, boolean ifNotExists, boolean mayHaveRows) {
        if (mayHaveRows) {
            add(Kind.REPLACED, table, "CREATE TABLE");
        } else if (!ifNotExists) {
            add(Kind.EMPTIED, table, TableEvent.CREATION);
        }
    }

    private void alter(SchemaChange.AlterTable alter) {
        AlterEffect effect = new AlterEffect(alter, query, mariaDb, known);
        String replacement = effect.replacement();
        if (replacement != null) {
            add(Kind.REPLACED, alter.table(), replacement);
        } else if (effect.altersRows()) {
            add(Kind.ALTERED, alter.table(), effect.columns(), AlterEffect.ALTER);
        }
        if (effect.relinks()) {
            relink(alter.table());
        }
    }

    private void relink(TableName table) {
        ofLinks.add(TableEvent.of(Kind.RELINKED, known.asMapped(table), FOREIGN_KEY));
    }

    private void add(Kind kind, TableName table, String cause) {
        add(kind, table, Set.of(), cause);
    }

    private void add(Kind kind, TableName spelled, Set<String> columns, String cause) {
        TableName table = known.asMapped(spelled);
        ofRows.merge(table, new TableEvent(kind, table.db(), table.table(), columns, cause), TableEvents::both);
    }

    /** What holds of a table that one statement changes in two ways. */
    private static TableEvent both(TableEvent first, TableEvent second) {
        if (first.kind() == Kind.REPLACED || first.kind() == second.kind()) {
            return first;
        }
        return first.kind() == Kind.EMPTIED ? second : second.as(Kind.REPLACED);
    }
}
