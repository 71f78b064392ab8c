package io.millrace.engine.pipeline;

import io.millrace.engine.sql.TableName;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Remembers a predicate's answers until a reload. A source asks about a table that nothing names at each of its statements,
 * and hundreds of rules and reconciliations would each be consulted. Any thread may call it.
 */
final class TableAnswers implements Predicate<TableName> {
    private static final int MAX_TABLES = 10_000;

    private final Predicate<TableName> answer;
    private volatile Map<TableName, Boolean> known = new ConcurrentHashMap<>();

    TableAnswers(Predicate<TableName> answer) {
        this.answer = answer;
    }

    @Override
    public boolean test(TableName table) {
        Map<TableName, Boolean> current = known;
        if (current.size() >= MAX_TABLES) {
            current.clear();
        }
        return current.computeIfAbsent(table, answer::test);
    }

    /** It must follow each change of the answers. */
    void forget() {
        known = new ConcurrentHashMap<>();
    }
}
