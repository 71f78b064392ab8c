package io.millrace.engine.query;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.catalog.ServerSchemas;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.message.SourceWarnings;
import io.millrace.engine.message.TypeLookup;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.sql.Quoting;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Asks a server for its tables' types, on a connection that is opened when it is needed. One thread owns it. */
public final class LookupHost implements TypeLookup {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private interface ConnectionCall<T> {
        T on(MysqlConnection connection) throws IOException;
    }

    private final Endpoint host;
    private final SourceWarnings warnings;
    private @Nullable MysqlConnection connection;

    public LookupHost(Endpoint host, SourceWarnings warnings) {
        this.host = host;
        this.warnings = warnings;
    }

    @Override
    public Definition describe(TableName table) {
        return ask(open -> {
            Map<String, String> types = new HashMap<>();
            List<String> key = new ArrayList<>();
            try {
                for (List<@Nullable String> row : open.query("SHOW COLUMNS FROM " + Quoting.quoteTable(table))) {
                    String name = requireNonNull(row.get(0));
                    types.put(name.toLowerCase(Locale.ROOT), requireNonNull(row.get(1)));
                    if ("PRI".equals(row.get(3))) {
                        key.add(name);
                    }
                }
            } catch (ServerError e) {
                if (!QueryErrors.isAbsent(e) && !QueryErrors.isDenied(e)) {
                    throw e;
                }
            }
            return new Definition(types, key);
        });
    }

    @Override
    public List<String> labels(TableName table, String column) {
        return ask(open -> {
            TableSchema schema = ServerSchemas.read(open, table);
            return schema == null
                    ? List.of()
                    : schema.columns().stream()
                            .filter(each -> each.name().equalsIgnoreCase(column))
                            .flatMap(each -> each.labels().stream())
                            .toList();
        });
    }

    private <T> T ask(ConnectionCall<T> query) {
        boolean reused = connection != null;
        try {
            if (connection == null) {
                connection = MysqlConnection.open(host, TIMEOUT);
                connection.query("SET SESSION sql_select_limit = 18446744073709551615");
            }
            T answer = query.on(connection);
            warnings.clear(LookupHost.class);
            return answer;
        } catch (IOException e) {
            disconnect();
            if (reused) {
                // A server hangs up on a connection that has been idle, which is no outage.
                return ask(query);
            }
            String reason = "Its messages wait for their types, which lookupHost %s cannot be asked for: %s"
                    .formatted(host, e.getMessage());
            warnings.raise(LookupHost.class, reason);
            throw new UnavailableException(reason, e);
        }
    }

    private void disconnect() {
        CloseHelper.quietClose(connection);
        connection = null;
    }

    /** Another reader that still waits raises the warning again. */
    @Override
    public void close() {
        disconnect();
        warnings.clear(LookupHost.class);
    }
}
