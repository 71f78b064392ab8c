package io.millrace.perf.guarantees.stale;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.perf.launch.CommandResult;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Instance;
import io.millrace.perf.launch.Launch;
import io.millrace.tools.servers.DatabaseServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.agrona.CloseHelper;

/** One pipeline between its database and its sinks, as the steps of a script act on it. One thread controls it. */
final class MirrorRig implements AutoCloseable {
    /** The background audit is off, since it would mend what a resync has missed. */
    private static final String SETTINGS = """
            name: kit
            workers: 2
            audit: { sampleRate: "off" }
            sources:
              db: { type: mysql, host: %s, port: %d, user: %s, password: '%s', snapshot: %b, snapshotRate: 5000 }
            sinks:
            %srules:
            %s""";

    private final Deployment deployment;
    private final Endpoint endpoint;
    private final Sinks sinks;
    private final MysqlConnection connection;
    private final Instance millrace;
    private List<Mirror> mirrors;
    private boolean stopped = true;

    /** Whether the dataDir may hold the only trace of former rules, or of the fact that a sink has lost data. */
    private boolean dataDirIsNeeded;

    /** Whether only Redis knows where the pipeline stands. */
    private boolean progressIsNeeded;

    private boolean dataDirWasLost;
    private boolean indexIsNew;
    private boolean listMayBeShort;
    private boolean auditMayBeDue;
    private int repairs;

    MirrorRig(Deployment deployment, DatabaseServer database, Sinks sinks, List<Mirror> mirrors, Path jar, Path folder)
            throws IOException {
        this.deployment = deployment;
        this.sinks = sinks;
        this.mirrors = mirrors;
        endpoint = database.endpoint();
        millrace = new Instance(Launch.light(jar), folder, settings());
        connection = database.connect();
        sinks.plant(sinks.ownEntries().keySet());
    }

    private String settings() {
        String rules =
                mirrors.stream().map(mirror -> mirror.yaml(sinks.indexName())).collect(joining());
        return SETTINGS.formatted(
                endpoint.host(),
                endpoint.port(),
                endpoint.user(),
                endpoint.password(),
                deployment.snapshot(),
                sinks.yaml(),
                Judge.RULES + rules);
    }

    Instance millrace() {
        return millrace;
    }

    List<Mirror> mirrors() {
        return mirrors;
    }

    Tables tables() throws IOException {
        return new Tables(connection);
    }

    /** Whether Redis was flushed when the journal no longer had its beginning. */
    boolean listMayBeShort() {
        return listMayBeShort;
    }

    /** Whether the dataDir has been lost since the last call. */
    boolean takeAuditMayBeDue() {
        boolean due = auditMayBeDue;
        auditMayBeDue = false;
        return due;
    }

    void execute(String sql) throws IOException {
        connection.query(sql);
    }

    void pause(int durationMs) {
        Host.hold(durationMs);
    }

    /** Another event's step may have started it already. */
    void start() throws IOException {
        if (stopped) {
            millrace.start();
            stopped = false;
        }
    }

    void awaitReady() throws IOException {
        start();
        millrace.awaitReady();
    }

    void kill(int delayMs) throws IOException {
        awaitReady();
        Host.hold(delayMs);
        millrace.kill();
        stopped = true;
    }

    void terminate() throws IOException {
        awaitReady();
        millrace.terminate();
        stopped = true;
    }

    void loseDataDir(int delayMs) throws IOException {
        if (dataDirIsNeeded) {
            settle();
        }
        kill(delayMs);
        Host.delete(millrace.dataDir());
        dataDirWasLost = true;
        progressIsNeeded = true;
        auditMayBeDue = true;
    }

    /** A running pipeline reloads them, and a stopped one finds them at its start. */
    void configure(List<Mirror> now) throws IOException {
        if (!stopped) {
            millrace.awaitReady();
        }
        mirrors = now;
        dataDirIsNeeded = true;
        millrace.configure(settings());
        if (!stopped) {
            millrace.reload().accepted();
        }
    }

    /** It follows {@link #settle}. */
    void repairIfAsked() throws IOException {
        if (millrace.asksForRepair()) {
            repairs++;
            millrace.audit(true).accepted();
            settle();
            sinks.plant(Sinks.LOOKALIKES.stream()
                    .filter(sinks.ownEntries()::containsKey)
                    .collect(toSet()));
        }
    }

    int repairs() {
        return repairs;
    }

    void purge(String rule) throws IOException {
        awaitReady();
        CommandResult purged = millrace.ask("purge", rule);
        if (!auditMayBeDue || !purged.err().contains("may have left others")) {
            purged.accepted();
        }
    }

    void flush(String key) throws IOException {
        // With neither its dataDir nor its progress, a pipeline rightly makes a first run.
        if (progressIsNeeded) {
            settle();
        }
        sinks.keyspace().flush(key);
        plant(Predicate.not(Sinks::isDocument));
        dataDirIsNeeded = true;
        listMayBeShort |= dataDirWasLost;
    }

    void replaceIndex() {
        sinks.replaceIndex();
        indexIsNew = true;
        dataDirIsNeeded = true;
    }

    private void plant(Predicate<String> keys) {
        sinks.plant(sinks.ownEntries().keySet().stream().filter(keys).collect(toSet()));
    }

    /** Returns when {@code millrace wait} does. */
    void settle() throws IOException {
        awaitReady();
        millrace.settle(Host.PATIENCE);
        dataDirIsNeeded = false;
        progressIsNeeded = false;
        // Any sooner, and Millrace would rightly doubt a new index that is not empty.
        if (indexIsNew) {
            plant(Sinks::isDocument);
            indexIsNew = false;
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(millrace, connection);
    }
}
