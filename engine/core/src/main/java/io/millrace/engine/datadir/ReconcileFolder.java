package io.millrace.engine.datadir;

import io.millrace.engine.error.UnavailableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One reconciliation's folder in a {@code dataDir}. The caller holds the lock. */
public record ReconcileFolder(Path root, String name) {
    private static final String RELEASED = "released";

    /** Those of all that have run there. */
    public static List<ReconcileFolder> allIn(Path root) {
        return DataFiles.children(root.resolve(DataFiles.RECONCILE)).stream()
                .filter(Files::isDirectory)
                .map(folder -> new ReconcileFolder(root, String.valueOf(folder.getFileName())))
                .toList();
    }

    public Path path() {
        return DataFiles.reconciliation(root, name);
    }

    public Path windows() {
        return path().resolve("windows");
    }

    /** Its note of where it began to read. */
    public Path start() {
        return path().resolve("start");
    }

    /** Whether the pipeline has run without it. */
    public boolean isRemoved() {
        return Files.exists(path().resolve(RenameGuard.REMOVED));
    }

    public void markRemoved() {
        mark(RenameGuard.REMOVED);
    }

    /** Whether it has let the journals go on without it, so that they may lack what follows its place. */
    public boolean isReleased() {
        return Files.exists(path().resolve(RELEASED));
    }

    public void markReleased() {
        mark(RELEASED);
    }

    public void clearReleased() {
        change(() -> Files.deleteIfExists(path().resolve(RELEASED)));
    }

    /** Makes it ready for one of which nothing is open. One that was removed begins anew: the journals have not kept what it missed. */
    public void claim() {
        change(() -> {
            if (isRemoved()) {
                Files.move(path(), emptyPlaceAside());
            }
            Files.createDirectories(path());
        });
    }

    /** Has it begin anew. Its windows must be closed; its alerts and dead letters stay. */
    public void setWindowsAside() {
        change(() -> {
            Path aside = Files.createDirectories(emptyPlaceAside());
            for (Path part : List.of(start(), windows())) {
                if (Files.exists(part)) {
                    Files.move(part, aside.resolve(path().relativize(part)));
                }
            }
            Files.deleteIfExists(path().resolve(RELEASED));
            Files.deleteIfExists(path().resolve(RenameGuard.REMOVED));
        });
    }

    private Path emptyPlaceAside() throws IOException {
        return DataFiles.emptyPlaceAside(root, DataFiles.RECONCILE + ":" + name);
    }

    private void mark(String marker) {
        change(() -> Files.write(path().resolve(marker), new byte[0]));
    }

    private interface FileChange {
        void run() throws IOException;
    }

    private void change(FileChange change) {
        try {
            change.run();
        } catch (IOException e) {
            throw new UnavailableException(
                    "%s cannot be changed: %s. Check its permissions, and that its disk has room.".formatted(path(), e),
                    e);
        }
    }
}
