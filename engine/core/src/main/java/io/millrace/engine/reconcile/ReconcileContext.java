package io.millrace.engine.reconcile;

import io.millrace.engine.journal.Journal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.agrona.concurrent.NanoClock;

/**
 * What all of a pipeline's reconciliations share.
 *
 * @param journals gives a source's
 * @param onFailure takes what only the pipeline can mend, such as a damaged journal
 */
public record ReconcileContext(
        Path dataDir,
        Function<String, Journal> journals,
        PipelineAlerts alerts,
        Duration latencyInterval,
        NanoClock clock,
        Consumer<Throwable> onFailure) {}
