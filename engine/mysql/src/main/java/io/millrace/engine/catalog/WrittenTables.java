package io.millrace.engine.catalog;

import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.sql.Clause;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.SqlScript;
import io.millrace.engine.sql.TableName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** The tables that a script would leave on an empty server with today's defaults. One thread owns it. */
public final class WrittenTables {
    private static final int UTF8MB4_0900_AI_CI = 255;
    private static final QueryEvent SESSION = new QueryEvent("", "", 0, 0, 0, UTF8MB4_0900_AI_CI, false, false, false);

    private final Map<TableName, WrittenCollations> collations = new HashMap<>();
    private final Map<String, String> databaseCollations = new HashMap<>();
    private final Map<TableName, TableDefinition> tables = new LinkedHashMap<>();
    private final Map<String, CharacterSet> databases = new HashMap<>();
    private final BiConsumer<TableName, String> problems;

    private WrittenTables(BiConsumer<TableName, String> problems) {
        this.problems = problems;
    }

    /**
     * Reads a {@link SqlScript}.
     *
     * @param problems gets each table that cannot be read, with the reason as a clause
     */
    public static WrittenTables of(String script, BiConsumer<TableName, String> problems) {
        WrittenTables written = new WrittenTables(problems);
        SqlScript.changesOf(script).forEach(written::follow);
        return written;
    }

    /** In the order of their creation. */
    public List<TableDescription> tables() {
        return tables.entrySet().stream()
                .map(table -> new TableDescription(
                        table.getValue().toSchema(table.getKey(), false),
                        table.getValue().uniqueKeys()))
                .toList();
    }

    /** That of a text column of one of its tables. */
    public String collationOf(TableName table, String column) {
        return collationsOf(table).of(column);
    }

    private WrittenCollations collationsOf(TableName table) {
        return collations.computeIfAbsent(
                table,
                unseen -> new WrittenCollations(
                        databaseCollations.getOrDefault(table.db(), WrittenCollations.SERVERS_DEFAULT)));
    }

    private void follow(SchemaChange change) {
        if (change instanceof SchemaChange.CreateDatabase create) {
            databaseCollations.put(
                    create.db(), WrittenCollations.after(create.options().copy(), WrittenCollations.SERVERS_DEFAULT));
            databases.put(create.db(), Charsets.after(create.options(), CharacterSet.UTF8MB4, CharacterSet.UTF8MB4));
        } else if (change instanceof SchemaChange.CreateTable create) {
            TableName name = create.table();
            TableDefinition empty = new TableDefinition(charsetOf(name), List.of(), List.of(), "");
            create(name, create.ifNotExists(), () -> {
                collationsOf(name).create(create.body().copy());
                return editor(empty, name).create(create.body());
            });
        } else if (change instanceof SchemaChange.CopyTable copy) {
            create(copy.table(), copy.ifNotExists(), () -> copy(copy.original(), copy.table()));
        } else if (change instanceof SchemaChange.AlterTable alter) {
            collationsOf(alter.table())
                    .alter(alter.clauses().stream().map(Clause::copy).toList());
            define(
                    alter.table(),
                    () -> editor(existing(alter.table()), alter.table()).alter(alter.clauses()));
        } else if (change instanceof SchemaChange.RenameTable rename) {
            create(rename.to(), false, () -> copy(rename.from(), rename.to()));
            drop(rename.from());
        } else if (change instanceof SchemaChange.DropTable drop) {
            drop(drop.table());
        }
    }

    private void create(TableName name, boolean ifNotExists, Supplier<TableDefinition> definition) {
        if (!tables.containsKey(name)) {
            define(name, definition);
        } else if (!ifNotExists) {
            problems.accept(name, "it is created twice");
        }
    }

    private void define(TableName name, Supplier<TableDefinition> definition) {
        try {
            tables.put(name, definition.get());
        } catch (NotUnderstoodException e) {
            problems.accept(name, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            problems.accept(name, "its form is not known");
        }
    }

    private TableDefinition copy(TableName from, TableName to) {
        collations.put(to, collationsOf(from).copy());
        return existing(from);
    }

    private void drop(TableName name) {
        tables.remove(name);
        collations.remove(name);
    }

    private TableDefinition existing(TableName name) {
        TableDefinition definition = tables.get(name);
        if (definition == null) {
            throw new NotUnderstoodException("no statement before it creates " + name.table());
        }
        return definition;
    }

    private TableEditor editor(TableDefinition before, TableName name) {
        return new TableEditor(before, charsetOf(name), SESSION, false);
    }

    private CharacterSet charsetOf(TableName name) {
        return databases.computeIfAbsent(name.db(), db -> CharacterSet.UTF8MB4);
    }
}
