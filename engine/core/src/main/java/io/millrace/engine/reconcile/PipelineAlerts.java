package io.millrace.engine.reconcile;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Rules;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/** What a running pipeline's reconciliations share of their alerts. Any thread may call it. */
public final class PipelineAlerts {
    private final Path dataDir;
    private final boolean shared;
    private final Clock clock;
    private final Stalls stalls;
    private final AlertAdmin admin;
    private final List<ReconcileStage> stages = new CopyOnWriteArrayList<>();

    /**
     * Reads what the sinks have been told of stalls.
     *
     * @param term null unless a lease is shared
     * @param rulesBySink gives the newest rules
     * @param deliveredBySink gives up to where each sink has every alert
     */
    public PipelineAlerts(
            Path dataDir,
            @Nullable LeaseTerm term,
            Supplier<Map<String, Rules>> rulesBySink,
            Supplier<Map<String, Progress>> deliveredBySink,
            Clock clock) {
        this.dataDir = dataDir;
        this.clock = clock;
        shared = term != null;
        stalls = new Stalls(dataDir, rulesBySink, deliveredBySink);
        admin = new AlertAdmin(term, clock);
    }

    public AlertAdmin admin() {
        return admin;
    }

    /** Those that have begun, with any that has been removed since: a sink may lack its last alerts. */
    public List<ReconcileStage> stages() {
        return List.copyOf(stages);
    }

    void add(ReconcileStage stage) {
        stages.add(stage);
    }

    Stalls stalls() {
        return stalls;
    }

    Clock clock() {
        return clock;
    }

    /** That reconciliation's, which opens no file until it is used. */
    AlertPublisher publisher(String name, Journal alerts, ReconcileStage.Lanes lanes, Runnable pause) {
        Path folder = DataFiles.reconciliation(dataDir, name);
        AlertLedger ledger = new AlertLedger(dataDir, name, clock);
        AlertCopy copy = shared ? new AlertCopy(folder, ledger, () -> AlertCopy.roomAmong(admin.size())) : null;
        return new AlertPublisher(name, this, new AlertAdmin.Member(ledger, copy), alerts, lanes, pause);
    }

    /** Hands over the sources whose stalls an older release has noted for its standby, and deletes the note. */
    void handOverReportedStalls(String name, Consumer<String> successor) {
        Path file = DataFiles.reconciliation(dataDir, name).resolve("stalled");
        SmallFiles.read(file).lines().skip(1).forEach(successor);
        IoUtil.delete(file.toFile(), true);
    }
}
