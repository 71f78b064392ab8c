package io.millrace.engine.source;

import io.millrace.engine.journal.Journal;
import io.millrace.engine.sql.TableName;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a pipeline gives a source.
 *
 * @param journal the source is its only writer, and goes on after its last commit
 * @param watched the tables whose changes are wanted; a reload may change its answers
 * @param required those of them that rules name. The source stops rather than miss a change of one. For the others, such
 *     as the parents of cascades, it journals a table event in place of what it cannot read.
 * @param requiredStart where an empty journal must begin; if nowhere, the source's own settings decide
 * @param snapshotsFile keeps the snapshots that are not finished
 * @param checkpointFile for what a standby needs to read on from {@link SourceRun#acknowledge}; null if no lease is shared
 * @param onFailure takes what trying again cannot cure, which stops the source
 */
public record SourceContext(
        Journal journal,
        Predicate<TableName> watched,
        Predicate<TableName> required,
        CompletableFuture<Optional<RequiredStart>> requiredStart,
        SnapshotTargets snapshotTargets,
        Path snapshotsFile,
        @Nullable Path checkpointFile,
        Consumer<Throwable> onFailure) {}
