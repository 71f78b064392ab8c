package io.millrace.engine.sql;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;

/** Evaluates a query that a user wrote. The server has the last word, in a session that may only read. */
public final class Selects {
    /** Where a word stands. In an expression, as in {@code EXTRACT(YEAR FROM o.paid_at)}, no table follows a FROM. */
    private enum Place {
        EXPRESSION,
        SELECT,
        BEFORE_TABLE,
        AFTER_TABLE
    }

    private Selects() {}

    /** Whether it is one SELECT that locks nothing and stores nothing. */
    public static boolean onlyReads(String sql) {
        Clause words = new Clause(new Tokens(sql, 0).toList());
        boolean reads = words.at("SELECT", "WITH", "(");
        while (reads && !words.atEnd()) {
            reads = !words.at("INTO", "UPDATE", "DELETE", "FOR SHARE", "LOCK IN", ": =");
            String taken = words.at(".", ";") ? words.take() : "";
            reads &= !taken.equals(";") || words.atEnd();
            // After a dot, a reserved word is a name.
            words.take();
        }
        return reads;
    }

    /** The tables and views that it reads, as far as it names them with their databases. */
    public static Set<TableName> tables(String sql) {
        Set<TableName> tables = new LinkedHashSet<>();
        Clause words = new Clause(new Tokens(sql, 0).toList());
        Deque<Place> outer = new ArrayDeque<>();
        Place place = Place.EXPRESSION;
        while (!words.atEnd()) {
            if (words.accept("(")) {
                outer.push(place == Place.BEFORE_TABLE ? Place.AFTER_TABLE : place);
                place = place == Place.BEFORE_TABLE ? place : Place.EXPRESSION;
            } else if (!outer.isEmpty() && words.accept(")")) {
                place = outer.pop();
            } else if (words.accept("SELECT")
                    || (place == Place.AFTER_TABLE && words.accept("GROUP BY", "ORDER BY", "LIMIT", "WINDOW"))) {
                place = Place.SELECT;
            } else if ((place == Place.SELECT && words.accept("FROM"))
                    || (place == Place.AFTER_TABLE && words.accept(",", "JOIN", "STRAIGHT_JOIN"))) {
                place = Place.BEFORE_TABLE;
            } else if (place == Place.BEFORE_TABLE) {
                TableName table = words.takeTable("");
                if (!table.db().isEmpty()) {
                    tables.add(table);
                }
                place = Place.AFTER_TABLE;
            } else {
                words.takeColumn();
            }
        }
        return tables;
    }

    /** How many {@code ?} marks it has outside strings and comments. */
    public static long marks(String sql) {
        return new Tokens(sql, 0)
                .toList().stream().filter(token -> token.is("?")).count();
    }
}
