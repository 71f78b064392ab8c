package io.millrace.engine.sql;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Tells the kind of one statement from its first words. */
final class StatementReader {
    private final Tokens in;
    private final String defaultDb;

    StatementReader(Tokens in, String defaultDb) {
        this.in = in;
        this.defaultDb = defaultDb;
    }

    Statement read() {
        while (in.accept("SET")) {
            if (!in.accept("STATEMENT") || !skipPast("FOR")) {
                return new Statement.Other();
            }
        }
        // MariaDB runs the statement that it analyzes.
        if (in.accept("ANALYZE")) {
            in.acceptAll("FORMAT", "=", "JSON");
        }
        String verb = in.take().toUpperCase(Locale.ROOT);
        return switch (verb) {
            case "BEGIN" -> new Statement.Begin();
            case "COMMIT" -> new Statement.End(true);
            case "ROLLBACK" -> rollback();
            case "SAVEPOINT" -> new Statement.Savepoint(savepoint());
            case "XA" -> xa();
            case "TRUNCATE" -> {
                in.accept("TABLE");
                yield new Statement.Truncate(in.takeTable(defaultDb));
            }
            case "INSERT", "REPLACE" -> {
                in.acceptAll("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO");
                yield new Statement.Write(List.of(in.takeTable(defaultDb)));
            }
            case "LOAD" -> {
                skipPast("TABLE");
                yield new Statement.Write(List.of(in.takeTable(defaultDb)));
            }
            case "UPDATE" -> new Statement.Write(namesBefore("SET"));
            case "DELETE" -> new Statement.Write(namesBefore("WHERE"));
            case "WITH" -> new Statement.Write(namesBefore());
            // The server logs a call of a stored function that writes as a SELECT.
            case "SELECT", "DO", "CALL" -> new Statement.Write(List.of());
            case "CREATE", "ALTER", "DROP", "RENAME" -> definition(verb.equals("CREATE"));

            default -> new Statement.Other();
        };
    }

    private Statement rollback() {
        in.accept("WORK");
        if (!in.accept("TO")) {
            return new Statement.End(false);
        }
        in.accept("SAVEPOINT");
        return new Statement.RollbackTo(savepoint());
    }

    /** The server compares these names without case or accents. */
    private String savepoint() {
        return Normalizer.normalize(in.take(), Normalizer.Form.NFD)
                .replaceAll("[\\u0300-\\u036f]", "")
                .toLowerCase(Locale.ROOT);
    }

    private Statement xa() {
        if (in.at("COMMIT", "ROLLBACK")) {
            return new Statement.Resolve(in.rest().strip().toLowerCase(Locale.ROOT), in.at("COMMIT"));
        }
        return in.at("START", "BEGIN") ? new Statement.Begin() : new Statement.Other();
    }

    private Statement definition(boolean creates) {
        in.acceptAll("OR", "REPLACE", "ONLINE", "OFFLINE", "IGNORE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR");
        if (creates && in.accept("TABLE")) {
            return createTable();
        }
        return in.at("TABLE", "TABLES", "INDEX", "DATABASE", "SCHEMA", "SEQUENCE")
                ? new Statement.Ddl(false)
                : new Statement.Other();
    }

    /** In row format the server logs CREATE TABLE … SELECT without its SELECT. */
    private Statement createTable() {
        in.acceptAll("IF", "NOT", "EXISTS");
        TableName table = in.takeTable(defaultDb);
        while (!in.atEnd()) {
            if (in.at("SELECT")) {
                return new Statement.Write(List.of(table));
            }
            if (!in.accept("START")) {
                in.take();
            } else if (in.accept("TRANSACTION") && in.atEnd()) {
                return new Statement.Ddl(true);
            }
        }
        return new Statement.Ddl(false);
    }

    private boolean skipPast(String word) {
        while (!in.atEnd() && !in.at(word)) {
            in.take();
        }
        return in.accept(word);
    }

    /** Every name that could be a table. A few too many only matter if a watched table has such a name. */
    private List<TableName> namesBefore(String... end) {
        List<TableName> names = new ArrayList<>();
        int depth = 0;
        while (!in.atEnd() && !(depth == 0 && in.at(end))) {
            if (in.at("FROM", "USING", "JOIN", "AS", "ON", "IGNORE", "LOW_PRIORITY", "QUICK") || !in.atName()) {
                depth += in.at("(") ? 1 : in.at(")") ? -1 : 0;
                in.take();
            } else {
                names.add(in.takeTable(defaultDb));
            }
        }
        return names;
    }
}
