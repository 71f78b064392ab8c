package io.millrace.engine.datadir;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.position.SourceKind;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** Says where each thing lies in a {@code dataDir}. */
public final class DataFiles {
    public static final String JOURNALS = "journal";
    public static final String LANES = "lanes";
    public static final String RECONCILE = "reconcile";
    private static final String ALERTS = "alerts";
    public static final String AWAITED_START = "awaited-start";
    static final String SET_ASIDE = "set-aside";
    public static final String LATENCY = "latency";
    public static final String UNSENT_ALERTS = "unsent-alerts";
    public static final String SINK_STARTS = "sink-starts";

    private DataFiles() {}

    public static Path journal(Path root, String source) {
        return SourceKind.of(source) == SourceKind.DERIVED
                ? reconciliation(root, SourceKind.reconciliationOf(source)).resolve(ALERTS)
                : root.resolve(JOURNALS).resolve(source);
    }

    public static Path reconciliation(Path root, String name) {
        return root.resolve(RECONCILE).resolve(name);
    }

    public static Path reconciliationDeadLetters(Path root, String name) {
        return reconciliation(root, name).resolve("dead-letters");
    }

    public static Path deadLetters(Path root, String sink, String lane) {
        return root.resolve(LANES).resolve(sink).resolve(lane + ".dead-letters");
    }

    /** The file that names the group in which a Kafka source has run. */
    public static Path group(Path root, String source) {
        return root.resolve(source + ".group");
    }

    /** Where the background audit goes on. */
    public static Path auditPlaces(Path root) {
        return root.resolve("audit-places");
    }

    /** The folder of the row index. */
    public static Path index(Path root) {
        return root.resolve("index");
    }

    /** What a worker knows of its mirrors. */
    public static Path workerMirrors(Path root) {
        return root.resolve("mirrors");
    }

    public static Path snapshots(Path root, String source) {
        return root.resolve("snapshots").resolve(source + ".queue");
    }

    public static Path ownProgress(Path root, String sink, String lane) {
        return root.resolve(LANES).resolve(sink).resolve(lane + ".progress");
    }

    public static Path checkpoint(Path root, String sink, String lane) {
        return root.resolve(LANES).resolve(sink).resolve(lane + ".json");
    }

    /** Those of all the sink's lanes. */
    static Stream<Path> checkpoints(Path root, String sink) {
        return children(root.resolve(LANES).resolve(sink)).stream()
                .filter(file -> file.toString().endsWith(".json"));
    }

    /** None if there is no such folder. */
    public static List<Path> children(Path folder) {
        File[] files = folder.toFile().listFiles();
        return files == null ? List.of() : Stream.of(files).map(File::toPath).toList();
    }

    public static Path routeEpochs(Path root, String sink) {
        return root.resolve(LANES).resolve(sink).resolve("routes");
    }

    public static Path lastWriteIndex(Path root, String sink) {
        return root.resolve(LANES).resolve(sink).resolve("gate");
    }

    static Path setAside(Path root, String name) {
        return root.resolve(SET_ASIDE).resolve(name);
    }

    /** The same place, cleared of what was set aside there before. */
    static Path emptyPlaceAside(Path root, String name) throws IOException {
        Path aside = setAside(root, name);
        Files.createDirectories(requireNonNull(aside.getParent()));
        IoUtil.delete(aside.toFile(), false);
        return aside;
    }
}
