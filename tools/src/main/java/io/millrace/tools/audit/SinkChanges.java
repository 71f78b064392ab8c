package io.millrace.tools.audit;

import io.millrace.engine.change.Aim;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Rules;

/** Picks from a journal the changes that those rules of a sink have been given, a resync's rows included. */
record SinkChanges(String sink, Rules rules) implements ChangeCursor.Filter {
    @Override
    public boolean wants(String source, String db, String table) {
        return !table.isEmpty() && rules.watches(source, db, table);
    }

    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return tableWanted && aim.isAt(sink);
    }

    @Override
    public boolean passesUnknownColumns(TableSchema schema) {
        return true;
    }
}
