package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.catalog.StoredPrograms;
import io.millrace.engine.sql.LoggedStatement;
import io.millrace.engine.sql.ProgramChange;
import io.millrace.engine.sql.ProgramChange.Kind;
import io.millrace.engine.sql.SchemaChange;
import io.millrace.engine.sql.SqlEffects;
import io.millrace.engine.sql.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a write that was logged as its statement may have reached a watched table, also through views, triggers
 * and stored routines. It knows those from the binlog, and asks the server for older ones. The binlog reader's thread owns it.
 */
final class StatementWrites {
    private final StoredPrograms logged;
    private final Function<String, @Nullable StoredPrograms> server;
    private final Map<String, @Nullable StoredPrograms> byDatabase = new HashMap<>();

    /** The server gives what it has in a database; null if there is none to ask. */
    StatementWrites(StoredPrograms logged, Function<String, @Nullable StoredPrograms> server) {
        this.logged = logged;
        this.server = server;
    }

    /** Follows a statement that may create or drop a view, a trigger or a routine. */
    void followPrograms(QueryEvent query) {
        for (ProgramChange change : ProgramChange.of(query.sql(), query.db(), query.sqlMode())) {
            logged.apply(change);
            byDatabase.clear();
        }
    }

    void followTables(List<SchemaChange> changes) {
        changes.forEach(logged::apply);
        byDatabase.clear();
    }

    /** Whether a trigger copies its rows to a table that is named as pt-online-schema-change names a copy. */
    boolean isBeingRebuilt(TableName table) {
        return logged.find(Kind.TRIGGER, table, SqlEffects.ANY_EVENT).stream()
                .flatMap(effects -> effects.tables().stream())
                .anyMatch(copy -> copy.table().matches("(?i)_+" + Pattern.quote(table.table()) + "_new"));
    }

    /** Names, for a message, what it has written that must not be missed; null if there is no such thing. */
    @Nullable
    String missed(
            LoggedStatement statement,
            QueryEvent query,
            UnaryOperator<TableName> asMapped,
            Predicate<TableName> watched,
            BiPredicate<TableName, String> lacksColumn) {
        List<TableName> calls = SqlEffects.calls(query.sql(), query.db(), query.sqlMode());
        List<TableName> tables = List.of();
        if (statement instanceof LoggedStatement.Write write) {
            tables = write.tables().size() < 2 || query.usesTemporaryTable()
                    ? List.of()
                    : SqlEffects.updated(query.sql(), query.db(), query.sqlMode(), lacksColumn);
            tables = tables.isEmpty() ? write.tables() : tables;
        } else if (statement instanceof LoggedStatement.CreateAs create) {
            tables = List.of(create.table());
        } else if (calls.isEmpty() || find(Kind.FUNCTION, calls.get(0)).isEmpty()) {
            return "tables that a stored function chose";
        }
        int events = query.mayBeCut() ? SqlEffects.ANY_EVENT : SqlEffects.events(query.sql(), query.sqlMode());
        Set<SqlEffects> seen = new HashSet<>();
        Deque<SqlEffects> left = new ArrayDeque<>(List.of(new SqlEffects(tables, calls, events)));
        while (!left.isEmpty()) {
            SqlEffects effects = left.remove();
            List<SqlEffects> next = new ArrayList<>();
            for (TableName spelled : effects.tables()) {
                TableName table = asMapped.apply(spelled);
                List<SqlEffects> view = find(Kind.VIEW, table);
                if (view.isEmpty() && watched.test(table)) {
                    return table.toString();
                }
                if (view.stream().anyMatch(over -> over.tables().isEmpty())) {
                    return "the view " + table
                            + " (with SHOW VIEW, the account could tell whether its tables are watched)";
                }
                view.forEach(over -> next.add(new SqlEffects(over.tables(), over.routines(), effects.events())));
                next.addAll(logged.find(Kind.TRIGGER, table, effects.events()));
                next.addAll(onServer(Kind.TRIGGER, table, effects.events()));
            }
            for (TableName routine : effects.routines()) {
                next.addAll(find(Kind.FUNCTION, routine));
                // No CALL is logged, so a logged statement reaches a procedure only through another program.
                if (!seen.isEmpty()) {
                    next.addAll(find(Kind.PROCEDURE, routine));
                }
            }
            next.stream().filter(seen::add).forEach(left::add);
        }
        return null;
    }

    /** The binlog has it as it was then, and the server only as it is now. */
    private List<SqlEffects> find(Kind kind, TableName name) {
        List<SqlEffects> found = logged.find(kind, name, 0);
        return found.isEmpty() ? onServer(kind, name, 0) : found;
    }

    private List<SqlEffects> onServer(Kind kind, TableName name, int events) {
        StoredPrograms programs = name.db().isEmpty() ? null : byDatabase.computeIfAbsent(name.db(), server);
        return programs == null ? List.of() : programs.find(kind, name, events);
    }
}
