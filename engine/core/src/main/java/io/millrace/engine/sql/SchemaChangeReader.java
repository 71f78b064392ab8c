package io.millrace.engine.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the tables and databases that a statement changes. It never fails, so that they can at least be forgotten. */
final class SchemaChangeReader {
    /** MariaDB keeps a sequence as a table of one row. */
    private static final String SEQUENCE_COLUMNS = "(next_not_cached_value BIGINT, minimum_value BIGINT,"
            + " maximum_value BIGINT, start_value BIGINT, increment BIGINT, cache_size BIGINT UNSIGNED,"
            + " cycle_option TINYINT UNSIGNED, cycle_count BIGINT)";

    private final List<Clause.Token> tokens;
    private final Clause in;
    private final String defaultDb;
    private final List<SchemaChange> changes = new ArrayList<>();

    SchemaChangeReader(List<Clause.Token> tokens, String defaultDb) {
        this.tokens = tokens;
        in = new Clause(tokens).takeUntil(";");
        this.defaultDb = defaultDb;
    }

    List<SchemaChange> read() {
        while (in.accept("SET STATEMENT")) {
            in.takeUntil("FOR");
            in.take();
        }
        if (in.accept("CREATE")) {
            create(in.accept("OR REPLACE"));
        } else if (in.accept("ALTER")) {
            alter();
        } else if (in.accept("DROP")) {
            drop();
        } else if (in.accept("REPAIR")) {
            in.accept("TABLE", "TABLES");
            in.takeList()
                    .forEach(name ->
                            changes.add(new SchemaChange.ChangeRows(name.takeTable(defaultDb), true, "REPAIR TABLE")));
        } else if (in.accept("RENAME TABLE", "RENAME TABLES")) {
            in.accept("IF EXISTS");
            for (Clause pair : in.takeList()) {
                TableName from = pair.takeTable(defaultDb);
                pair.takeUntil("TO");
                pair.take();
                changes.add(new SchemaChange.RenameTable(from, pair.takeTable(defaultDb)));
            }
        }
        return changes;
    }

    private void create(boolean replaces) {
        in.accept("ONLINE", "OFFLINE");
        if (in.accept("DATABASE", "SCHEMA")) {
            boolean ifNotExists = in.accept("IF NOT EXISTS");
            String db = in.take();
            if (replaces) {
                changes.add(new SchemaChange.DropDatabase(db));
            }
            changes.add(new SchemaChange.CreateDatabase(db, ifNotExists, in));
        } else if (in.accept("SEQUENCE")) {
            boolean ifNotExists = in.accept("IF NOT EXISTS");
            Clause columns = new Clause(new Tokens(SEQUENCE_COLUMNS, 0).toList());
            changes.add(new SchemaChange.CreateTable(in.takeTable(defaultDb), ifNotExists, columns));
        } else if (in.accept("TABLE")) {
            boolean ifNotExists = in.accept("IF NOT EXISTS");
            TableName table = in.takeTable(defaultDb);
            changes.add(
                    in.accept("LIKE", "( LIKE")
                            ? new SchemaChange.CopyTable(table, ifNotExists, in.takeTable(defaultDb))
                            : new SchemaChange.CreateTable(table, ifNotExists, in));
        } else if (in.at("INDEX", "UNIQUE INDEX", "FULLTEXT INDEX", "SPATIAL INDEX", "VECTOR INDEX")) {
            createIndex(replaces);
        }
    }

    private void createIndex(boolean replaces) {
        Clause head = in.takeUntil("ON");
        in.take();
        TableName table = in.takeTable(defaultDb);
        List<Clause> clauses = new ArrayList<>();
        if (replaces) {
            Clause name = head.copy();
            name.takeUntil("INDEX");
            clauses.add(join("DROP", name));
        }
        clauses.add(join("ADD", head, in));
        changes.add(new SchemaChange.AlterTable(table, clauses));
    }

    private static Clause join(String verb, Clause... parts) {
        List<Clause.Token> tokens = new ArrayList<>(List.of(new Clause.Token(Clause.Kind.WORD, verb)));
        Stream.of(parts).forEach(part -> {
            for (; !part.atEnd(); part.take()) {
                tokens.add(part.peek(0));
            }
        });
        return new Clause(tokens);
    }

    private void alter() {
        in.accept("ONLINE", "OFFLINE");
        boolean ignores = in.accept("IGNORE");
        in.accept("ONLINE");
        if (in.accept("DATABASE", "SCHEMA")) {
            boolean unnamed = in.at("DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ")
                    || (in.at("CHARSET", "ENCRYPTION", "COMMENT") && !startsOption(in.copy()));
            changes.add(new SchemaChange.AlterDatabase(unnamed ? defaultDb : in.take(), in));
        } else if (in.accept("TABLE")) {
            in.accept("IF EXISTS");
            TableName table = in.takeTable(defaultDb);
            if (!in.accept("NOWAIT") && in.accept("WAIT")) {
                in.take();
                if (in.accept(".")) {
                    in.take();
                }
            }
            alterTable(table, ignores);
        }
    }

    /** Whether an option follows the next word, which is then a database's name. */
    private static boolean startsOption(Clause rest) {
        rest.take();
        return rest.at("DEFAULT", "CHARACTER", "CHARSET", "COLLATE");
    }

    private void alterTable(TableName table, boolean ignores) {
        List<Clause> clauses = new ArrayList<>();
        List<SchemaChange> ofRows = new ArrayList<>();
        TableName newName = table;
        // What follows these may hold commas, and changes no column.
        for (Clause clause :
                in.takeUntil("PARTITION BY", "REMOVE PARTITIONING", "ORDER BY").takeList()) {
            if (clause.accept("CONVERT PARTITION")) {
                clause.takeUntil("TABLE");
                clause.take();
                TableName made = clause.takeTable(defaultDb);
                changes.add(new SchemaChange.CopyTable(made, false, table));
                ofRows.addAll(moved(table, made, "CONVERT PARTITION"));
            } else if (clause.accept("CONVERT TABLE")) {
                TableName taken = clause.takeTable(defaultDb);
                changes.add(new SchemaChange.DropTable(taken));
                ofRows.addAll(moved(table, taken, "CONVERT TABLE"));
            } else if (clause.peek(1).is("PARTITION") || clause.at("DISCARD TABLESPACE", "IMPORT TABLESPACE")) {
                ofRows.addAll(alterStorage(table, clause));
                break;
            } else if (!clause.at("RENAME COLUMN", "RENAME INDEX", "RENAME KEY") && clause.accept("RENAME")) {
                clause.accept("TO", "AS", "=");
                newName = clause.takeTable(defaultDb);
            } else {
                clauses.add(clause);
            }
        }
        SchemaChange.AlterTable alter = new SchemaChange.AlterTable(table, clauses);
        changes.add(alter);
        changes.addAll(ofRows);
        // It drops the rows that a new key, check or partitioning refuses.
        if (ignores && (!alter.keepsRows() || in.at("PARTITION BY"))) {
            changes.add(new SchemaChange.ChangeRows(table, true, "ALTER IGNORE TABLE"));
        }
        if (!newName.equals(table)) {
            changes.add(new SchemaChange.RenameTable(table, newName));
        }
    }

    /** What a clause on partitions or on the tablespace does to rows. */
    private List<SchemaChange> alterStorage(TableName table, Clause clause) {
        String verb = clause.take().toUpperCase(Locale.ROOT);
        String cause = verb + " " + clause.take().toUpperCase(Locale.ROOT);
        return switch (verb) {
            case "ADD", "COALESCE", "REBUILD", "OPTIMIZE", "ANALYZE", "CHECK" -> List.of();
            case "DROP", "TRUNCATE", "DISCARD", "REPAIR" -> List.of(new SchemaChange.ChangeRows(table, true, cause));
            // Rows whose value the new lists lack are dropped without a word.
            case "REORGANIZE" -> listsValues() ? List.of(new SchemaChange.ChangeRows(table, true, cause)) : List.of();
            case "EXCHANGE" -> {
                clause.takeUntil("TABLE");
                clause.take();
                yield moved(table, clause.takeTable(defaultDb), cause);
            }
            case "IMPORT" -> List.of(new SchemaChange.ChangeRows(table, false, cause));
            default -> List.of(new SchemaChange.ChangeRows(table, false, "ALTER TABLE"));
        };
    }

    private boolean listsValues() {
        return IntStream.range(1, tokens.size()).anyMatch(i -> tokens.get(i).is("IN"));
    }

    private static List<SchemaChange> moved(TableName one, TableName other, String cause) {
        return List.of(
                new SchemaChange.ChangeRows(one, false, cause), new SchemaChange.ChangeRows(other, false, cause));
    }

    private void drop() {
        in.accept("ONLINE", "OFFLINE");
        if (in.accept("DATABASE", "SCHEMA")) {
            in.accept("IF EXISTS");
            changes.add(new SchemaChange.DropDatabase(in.take()));
        } else if (in.at("TABLE", "TABLES", "SEQUENCE")) {
            boolean sequences = in.take().equalsIgnoreCase("SEQUENCE");
            in.accept("IF EXISTS");
            for (Clause name : in.takeList()) {
                TableName table = name.takeTable(defaultDb);
                changes.add(new SchemaChange.DropTable(table));
                if (sequences) {
                    // IF EXISTS is logged too where the name is a table's, which then stays.
                    changes.add(new SchemaChange.ChangeRows(table, true, "DROP SEQUENCE"));
                }
            }
        } else if (in.at("INDEX")) {
            Clause clause = join("DROP", in.takeUntil("ON"));
            in.take();
            changes.add(new SchemaChange.AlterTable(in.takeTable(defaultDb), List.of(clause)));
        }
    }
}
