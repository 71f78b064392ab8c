package io.millrace.engine.datadir;

import static io.millrace.engine.datadir.DataFiles.JOURNALS;
import static io.millrace.engine.datadir.DataFiles.LANES;

import io.millrace.engine.error.SettingsException;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.ListingSink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Keeps a folder in the {@code dataDir} for each source and sink, and refuses what looks like the renaming of
 * one, which would orphan its progress. The caller holds the lock.
 */
public final class RenameGuard {
    /** Marks the folder of a source, sink or reconciliation that a run has done without. A later new one is not its renaming. */
    static final String REMOVED = "removed";

    private final Path root;
    private final boolean wasNew;

    /** Claims the folders for those names. */
    RenameGuard(Path root, PipelineNames names) throws IOException {
        this.root = root;
        wasNew = namesWithState(names.stateFolder()).isEmpty();
        claim(JOURNALS, "source", names.sources());
        claim(LANES, "sink", names.sinks());
    }

    /** Makes a folder for each name. One that has gone while another has come looks like a renaming. */
    private void claim(String folder, String what, List<String> names) throws IOException {
        Path parent = root.resolve(folder);
        List<String> gone = namesWithState(folder).stream()
                .filter(name -> !names.contains(name)
                        && !Files.exists(parent.resolve(name).resolve(REMOVED)))
                .toList();
        Optional<String> fresh = names.stream()
                .filter(name -> !Files.exists(parent.resolve(name)))
                .findFirst();
        if (!gone.isEmpty() && fresh.isPresent()) {
            throw new SettingsException(
                    ("The %s %s is gone and %s is new. If it was renamed, its progress would be orphaned:"
                                    + " change the name back. If it was replaced, make the empty folder %s.")
                            .formatted(what, gone.get(0), fresh.get(), parent.resolve(fresh.get())));
        }
        for (String name : names) {
            Files.deleteIfExists(Files.createDirectories(parent.resolve(name)).resolve(REMOVED));
        }
        for (String name : gone) {
            Files.createFile(parent.resolve(name).resolve(REMOVED));
        }
    }

    private List<String> namesWithState(String folder) throws IOException {
        try (Stream<Path> children = Files.list(Files.createDirectories(root.resolve(folder)))) {
            return children.filter(RenameGuard::hasState)
                    .map(child -> String.valueOf(child.getFileName()))
                    .toList();
        }
    }

    private static boolean hasState(Path folder) {
        String[] files = folder.toFile().list((parent, name) -> name.endsWith(".cq4") || name.endsWith(".json"));
        return files != null && files.length > 0;
    }

    /**
     * For a sink that holds no progress. Only a new folder asks it, since an old one knows the earlier names itself. Any
     * thread may call it.
     */
    public void refuseRenamedSink(String name, LaneSink sink) {
        for (String other : wasNew ? listed(sink, ListingSink::sinksWithProgress) : List.<String>of()) {
            Path folder = root.resolve(LANES).resolve(other);
            if (!Files.exists(folder)) {
                throw new SettingsException(
                        ("The sink %s has no progress, but its server holds that of a sink %s, which is not configured. If it"
                                        + " was renamed, its progress would be orphaned: change the name back. If it was replaced, make the empty folder %s.")
                                .formatted(name, other, folder));
            }
        }
    }

    /** The same for one of a sink's several lanes. Without the old folder, nothing says what a lane that is gone was given. */
    public void refuseRenaming(String name, List<String> lanes, LaneSink sink) {
        refuseRenamedSink(name, sink);
        for (String other : wasNew && !Files.exists(DataFiles.routeEpochs(root, name))
                ? listed(sink, ListingSink::lanesWithProgress)
                : List.<String>of()) {
            if (!lanes.contains(other) && !Files.exists(DataFiles.checkpoint(root, name, other))) {
                throw new SettingsException(
                        ("The sink %s has a new lane, and its server holds the progress of a lane %s, which is not configured and which"
                                        + " this dataDir does not know. If it was renamed, run once with the old name. If it had nothing left to write, make the empty file %s.")
                                .formatted(name, other, DataFiles.checkpoint(root, name, other)));
            }
        }
    }

    private static List<String> listed(LaneSink sink, Function<ListingSink, List<String>> names) {
        return ListingSink.of(sink).map(names).orElse(List.of());
    }
}
