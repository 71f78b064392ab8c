package io.millrace.rules.reconcile;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Selection;
import io.millrace.rules.ruleset.TableFilter;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A reconciliation as the configuration gives it, with defaults filled in.
 *
 * @param requireBoth whether a right with no left is missing too
 * @param owner who answers for it; empty if nobody is named
 * @param severity what its alerts say of their urgency; empty if nothing
 */
public record ReconcileSpec(
        String name,
        Side left,
        Side right,
        Duration within,
        @Nullable String expect,
        boolean requireBoth,
        @Nullable Confirm confirm,
        String owner,
        String severity) {
    /** One with no {@code confirm}, owner or severity. */
    public ReconcileSpec(
            String name, Side left, Side right, Duration within, @Nullable String expect, boolean requireBoth) {
        this(name, left, right, within, expect, requireBoth, null, "", "");
    }

    /**
     * A query that is asked at the deadline. If it gives a row, there is no alert.
     *
     * @param args expressions on {@code left} and {@code right}, one for each {@code ?}
     */
    public record Confirm(String source, String sql, List<String> args) {}

    /** Whether either side is on that {@code db.table} of that source. */
    public boolean watches(String source, String qualifiedName) {
        return left.watches(source, qualifiedName) || right.watches(source, qualifiedName);
    }

    /**
     * One side. Its settings mean what they mean in a rule.
     *
     * @param selection the columns that an alert shows of its row
     * @param timeout its own {@code ruleTimeout}, if it has one
     */
    public record Side(
            @Nullable String source,
            List<String> tables,
            List<String> excludeTables,
            Set<Op> ops,
            @Nullable String when,
            @Nullable String cancelWhen,
            String key,
            Selection selection,
            @Nullable Duration timeout) {
        /** One with no timeout of its own. */
        public Side(
                @Nullable String source,
                List<String> tables,
                List<String> excludeTables,
                Set<Op> ops,
                @Nullable String when,
                @Nullable String cancelWhen,
                String key,
                Selection selection) {
            this(source, tables, excludeTables, ops, when, cancelWhen, key, selection, null);
        }

        /** Whether the side is on that {@code db.table} of that source. */
        public boolean watches(String sourceName, String qualifiedName) {
            return new TableFilter(source, tables, excludeTables).accepts(sourceName, qualifiedName);
        }
    }
}
