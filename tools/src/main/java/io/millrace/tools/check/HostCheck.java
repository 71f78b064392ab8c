package io.millrace.tools.check;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.HandshakeException;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.replication.ServerStatus;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.mysql.replication.StartProbe;
import io.millrace.engine.pipeline.OfflineChanges;
import io.millrace.tools.config.Config;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Checks one host of a source. The thread that runs it owns it. */
final class HostCheck {
    static final Duration TIMEOUT = Duration.ofSeconds(10);

    private static final int TOO_MANY_CONNECTIONS = 1040;
    private static final int SHUTTING_DOWN = 1053;

    /** The last two are null if the host did not get as far as telling them. */
    record Result(
            Endpoint host,
            List<Finding> findings,
            @Nullable Variables variables,
            @Nullable WatchedTables tables) {}

    private final Config config;
    private final SourceSettings source;
    private final Endpoint host;
    private final Findings findings;
    private @Nullable Variables variables;
    private @Nullable WatchedTables tables;

    HostCheck(Config config, SourceSettings source, Endpoint host) {
        this.config = config;
        this.source = source;
        this.host = host;
        findings = findingsAt(source.hosts().size() > 1 ? "hosts" : "host");
    }

    private Findings findingsAt(String setting) {
        return new Findings(
                config.places().ofSource(source.name(), setting), "source %s (%s)".formatted(source.name(), host));
    }

    Result run() {
        Findings ofStart = findingsAt("start");
        try (MysqlConnection connection = MysqlConnection.open(host, TIMEOUT)) {
            ask(connection, ofStart);
        } catch (ServerError e) {
            if (e.code() == TOO_MANY_CONNECTIONS || e.code() == SHUTTING_DOWN) {
                findings.unreachable("it said: " + e.getMessage() + ". Try again later.");
            } else {
                findings.error("it said: %s. Correct the source's user, password or tls, or mend the account.%s"
                        .formatted(e.getMessage(), config.places().passwordHint(source.name())));
            }
        } catch (SSLException | HandshakeException | MillraceException e) {
            findings.error(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            findings.unreachable(Objects.requireNonNullElse(e.getMessage(), e.toString())
                            .replaceFirst("\\.?$", ".") + " Start the server, or correct the source's host and port.");
        }
        return new Result(
                host,
                Stream.concat(findings.list().stream(), ofStart.list().stream()).toList(),
                variables,
                tables);
    }

    private void ask(MysqlConnection connection, Findings ofStart) throws IOException {
        Variables read = Variables.read(connection);
        variables = read;
        WatchedTables watched = WatchedTables.read(connection, source.name(), config.readers());
        tables = watched;
        watched.unreadable().forEach(findings::error);
        SettingsCheck settings = new SettingsCheck(connection, read, findings);
        settings.checkBinlog();
        settings.checkReplication(
                source,
                table -> config.readers().stream().anyMatch(rule -> rule.watches(source.name(), table.toString())));
        settings.checkFilters(watched.databases());
        LaneCheck.statements(config, watched, read, findings);
        GrantCheck grants = new GrantCheck(connection, findings);
        grants.checkSelect(watched);
        CascadeCheck.run(connection, watched, config.trackedReaders(), grants, findings);
        boolean mayRead = grants.checkReplication(host, probeId(), read.isOn("log_bin"));
        if (mayRead
                && config.reconciliations().stream()
                        .anyMatch(each -> each.sources().contains(source.name()))) {
            new ServerStatus(connection, source.hosts().size() > 1)
                    .hindrances()
                    .forEach(why -> findings.warning("it delays reconciliations. " + why));
        }
        if (mayRead && isFirstRun()) {
            try {
                StartProbe.verify(host, source.start(), probeId());
            } catch (MillraceException e) {
                // Another host may still have what this one has not.
                if (host.equals(source.hosts().get(0))) {
                    ofStart.error(String.valueOf(e.getMessage()));
                } else {
                    ofStart.warning(String.valueOf(e.getMessage()));
                }
            }
        }
    }

    /** Never the source's own: a server drops the older of two connections with one id. */
    private static long probeId() {
        return ThreadLocalRandom.current().nextLong(0x8000_0000L, 0xFFFF_FFFFL);
    }

    private boolean isFirstRun() {
        String[] files = OfflineChanges.journalOf(config.dataDir(), source.name())
                .toFile()
                .list();
        return files == null || Stream.of(files).noneMatch(name -> name.endsWith(".cq4"));
    }
}
