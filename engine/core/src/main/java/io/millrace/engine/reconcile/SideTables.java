package io.millrace.engine.reconcile;

import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.schema.TableSchema;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables that a timeline gives to one reconciliation. Any thread may call it. */
final class SideTables implements ChangeCursor.Filter {
    private static final Logger LOG = LoggerFactory.getLogger(SideTables.class);

    private final ReconcilePlan plan;
    private final Set<String> passed = ConcurrentHashMap.newKeySet();

    SideTables(ReconcilePlan plan) {
        this.plan = plan;
    }

    @Override
    public boolean wants(String source, String db, String table) {
        return plan.tables().wants(source, db, table);
    }

    @Override
    public boolean passesUnknownColumns(TableSchema schema) {
        if (passed.add(schema.qualifiedName())) {
            LOG.warn(
                    "reconciliation {} passes over the rows of {} that were pulled before anything named it, since"
                            + " their columns are not known. Keys whose partners may be among them are not reported.",
                    plan.name(),
                    schema.qualifiedName());
        }
        return true;
    }
}
