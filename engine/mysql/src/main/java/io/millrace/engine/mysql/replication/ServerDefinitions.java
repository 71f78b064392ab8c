package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.TableMaps;
import io.millrace.engine.catalog.Catalog;
import io.millrace.engine.catalog.FetchedSchemas;
import io.millrace.engine.catalog.ResolvedTable;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.JournalMetadata;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A server's definitions, for the rows in some binlog files that name no columns. One holds for a row only if it fits the
 * row's table map and its table has not been changed since. The binlog proves that where the files and the server have all of
 * it, and the table's time of creation where they do not. The server is asked once, at the first need. Any thread may call it.
 */
final class ServerDefinitions {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    /** A server with many tables takes long to list them. */
    private static final Duration TIMEOUT = Duration.ofMinutes(10);

    /** Other engines keep a time of their own, which not every ALTER renews. */
    private static final String CREATED = "SELECT TABLE_SCHEMA, TABLE_NAME, UNIX_TIMESTAMP(CREATE_TIME)"
            + " FROM information_schema.TABLES WHERE ENGINE = 'InnoDB' AND CREATE_OPTIONS NOT LIKE '%partitioned%'";

    /**
     * What a server has told.
     *
     * @param datesEveryChange whether all DDL on a table gives it a new time of creation
     */
    private record Survey(
            Endpoint server,
            Catalog catalog,
            Map<TableName, Long> createdSeconds,
            boolean datesEveryChange,
            LaterDdl history) {}

    private final List<Endpoint> hosts;
    private final List<Path> files;
    private @Nullable Survey survey;

    ServerDefinitions(List<Endpoint> hosts, List<Path> files) {
        this.hosts = hosts;
        this.files = files;
    }

    /** How the rows of the map at that place are read. Throws an {@link UnreadableException} if that is not certain. */
    synchronized ResolvedTable resolve(TableMaps.Parsed map, LaterDdl.Place place) {
        TableName table = new TableName(map.schema().db(), map.schema().table());
        if (survey == null) {
            survey = survey(table);
        }
        String doubt = doubt(survey, table, place);
        ResolvedTable resolved = doubt == null ? survey.catalog().resolve(map) : null;
        if (resolved != null) {
            return resolved;
        }
        throw refusal(
                table,
                doubt != null
                        ? "The definition on %s may not be theirs, since %s.".formatted(survey.server(), doubt)
                        : survey.catalog().schema(table) == null
                                ? "%s has no such table, or its account lacks SELECT on it.".formatted(survey.server())
                                : "The definition on %s has other types than their rows.".formatted(survey.server()));
    }

    private static @Nullable String doubt(Survey survey, TableName table, LaterDdl.Place place) {
        String change = survey.history().changeAfter(table, place);
        if (change != null) {
            return "DDL at " + change + " has changed the table after these rows";
        }
        Long created = survey.createdSeconds().get(table.lowerCased());
        LaterDdl.Hole hole = survey.history().holeAfter(place);
        if (hole != null
                && (created == null
                        || !survey.datesEveryChange()
                        || created >= hole.start().seconds())) {
            return "the binlog after %s is not all there, and the table may have been changed in what is missing (name the later files too, up to the oldest that the server has)"
                    .formatted(hole.afterFile());
        }
        return created != null && created > place.seconds() && !survey.history().wasRebuiltAt(table, created)
                ? "the table was made or changed at " + Instant.ofEpochSecond(created) + ", after these rows"
                : null;
    }

    private static UnreadableException refusal(TableName table, String cause) {
        return new UnreadableException(
                "The files do not define the columns of %s. %s Add the earlier files, back to its CREATE DATABASE, or leave the table's rules out with --rule."
                        .formatted(table, cause));
    }

    private Survey survey(TableName needed) {
        if (!files.stream().allMatch(Files::isRegularFile)) {
            throw refusal(
                    needed,
                    "The server's definition is used only for files that can be read twice, and so not for a pipe.");
        }
        List<String> causes = new ArrayList<>();
        for (Endpoint host : hosts) {
            try (MysqlConnection connection = MysqlConnection.open(host, CONNECT_TIMEOUT)) {
                connection.timeout(TIMEOUT);
                Survey found = survey(host, connection);
                if (found != null) {
                    return found;
                }
                causes.add("Nothing shows that they are from " + host + ", so its definition is not used.");
            } catch (IOException | MillraceException e) {
                causes.add("%s could not be asked for it (%s).".formatted(host, e.getMessage()));
            }
        }
        throw refusal(needed, String.join(" ", causes));
    }

    /** The binlog is read last, so that it has all DDL that the definitions show. Null for a server with another history. */
    private @Nullable Survey survey(Endpoint host, MysqlConnection connection) throws IOException {
        FetchedSchemas schemas = new FetchedSchemas();
        schemas.readAll(connection);
        Map<TableName, Long> created = new HashMap<>();
        for (List<@Nullable String> row : connection.query(CREATED)) {
            if (row.get(2) != null) {
                TableName table = new TableName(String.valueOf(row.get(0)), String.valueOf(row.get(1)));
                created.merge(table.lowerCased(), (long) Double.parseDouble(String.valueOf(row.get(2))), Math::max);
            }
        }
        ServerInfo server = ServerInfo.inspect(host, connection);
        boolean ignoresCase =
                !server.variables().getOrDefault("lower_case_table_names", "0").equals("0");
        Catalog catalog = new Catalog(new JournalMetadata(), server.mariaDb(), ignoresCase, true);
        catalog.begin(schemas);
        // The others give the time of the table's .frm file. MySQL 8 keeps a table's time when it is renamed.
        boolean datesEveryChange =
                server.mariaDb() || connection.serverVersion().startsWith("5.");
        LaterDdl history = new LaterDdl(files);
        return history.extend(server, TIMEOUT) ? new Survey(host, catalog, created, datesEveryChange, history) : null;
    }
}
