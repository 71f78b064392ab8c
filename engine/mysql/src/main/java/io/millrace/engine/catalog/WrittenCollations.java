package io.millrace.engine.catalog;

import io.millrace.engine.sql.Clause;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The collations that a script gives to a table's columns, which a {@link TableDefinition} does not keep. One thread owns it. */
final class WrittenCollations {
    static final String SERVERS_DEFAULT = "utf8mb4_0900_ai_ci";

    private final Map<String, String> byColumn = new TreeMap<>(TableDefinition.NAME_ORDER);
    private String ofTable;

    WrittenCollations(String ofDatabase) {
        ofTable = ofDatabase;
    }

    WrittenCollations copy() {
        WrittenCollations copy = new WrittenCollations(ofTable);
        copy.byColumn.putAll(byColumn);
        return copy;
    }

    /** For a column that holds text. */
    String of(String column) {
        return byColumn.getOrDefault(column, ofTable);
    }

    void create(Clause body) {
        List<Clause> elements = body.takeBracket().takeList();
        ofTable = after(body, ofTable);
        elements.forEach(this::define);
    }

    void alter(List<Clause> clauses) {
        for (Clause in : clauses) {
            if (in.accept("CONVERT TO")) {
                ofTable = after(in, ofTable);
                byColumn.clear();
            } else if (in.accept("RENAME COLUMN")) {
                String collation = of(in.takeColumn());
                in.accept("TO");
                byColumn.put(in.takeColumn(), collation);
            } else if (in.at("ADD", "MODIFY", "CHANGE")) {
                boolean renames = in.take().equalsIgnoreCase("CHANGE");
                in.accept("COLUMN");
                in.accept("IF EXISTS", "IF NOT EXISTS");
                if (renames) {
                    in.takeColumn();
                }
                (in.at("(") ? in.takeBracket().takeList() : List.of(in)).forEach(this::define);
            } else {
                ofTable = after(in, ofTable);
            }
        }
    }

    private void define(Clause in) {
        if (!IndexEditor.isAtKey(in)) {
            byColumn.put(in.takeColumn(), after(in, ofTable));
        }
    }

    /** The collation after the options of a column, a table or a database. */
    static String after(Clause options, String inherited) {
        String collation = inherited;
        String named = null;
        boolean binary = false;
        while (!options.atEnd()) {
            if (options.accept("CHARSET", "CHARACTER SET", "CHAR SET")) {
                options.accept("=");
                String charset = options.take().toLowerCase(Locale.ROOT);
                collation = switch (charset) {
                    case "default" -> inherited;
                    case "utf8mb4" -> SERVERS_DEFAULT;
                    case "latin1" -> "latin1_swedish_ci";
                    default -> charset + "_general_ci";
                };
            } else if (options.accept("COLLATE")) {
                options.accept("=");
                named = options.take().toLowerCase(Locale.ROOT);
            } else if (options.accept("BINARY")) {
                binary = true;
            } else {
                options.skip();
            }
        }
        return named != null ? named : binary ? collation.replaceFirst("_.*", "_bin") : collation;
    }
}
