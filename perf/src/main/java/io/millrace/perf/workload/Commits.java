package io.millrace.perf.workload;

import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.tools.servers.DatabaseServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;

/** Runs a workload's statements as they are made, so that they need not fit in memory. */
public final class Commits {
    private Commits() {}

    /** Creates the {@link Orders#schema}, and runs on one connection what the workload gives. */
    public static void load(DatabaseServer database, Consumer<Consumer<String>> workload) {
        database.execute(Orders.schema().toArray(String[]::new));
        try (MysqlConnection connection = database.connect()) {
            workload.accept(sql -> {
                try {
                    connection.query(sql);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        }
    }
}
