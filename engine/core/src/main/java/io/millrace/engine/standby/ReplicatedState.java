package io.millrace.engine.standby;

import static io.millrace.engine.datadir.DataFiles.children;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.PipelineNames;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.file.SmallFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.agrona.IoUtil;

/**
 * What an instance leaves to its successor: the small files of its {@code dataDir} that no source and no sink could give
 * again. Immutable.
 *
 * @param epoch that of the lease under which they were written
 * @param files each one's text, by its path in the {@code dataDir}
 */
public record ReplicatedState(long epoch, Map<String, String> files) {
    public static final ReplicatedState NONE = new ReplicatedState(0, Map.of());

    private static final int FORMAT = 1;

    private static final String START = "standby/start";
    private static final String EPOCH = "standby/epoch";
    private static final String PROGRESS = ".progress";
    private static final String LETTERS = "dead-letters";

    /**
     * Nothing else is read, or written for a value that came from Redis. A sink may keep files of its own beside its progress,
     * under that file's name and a further suffix.
     */
    private static final Pattern REPLICATED = Pattern.compile(START + "|" + DataFiles.SINK_STARTS
            + "|rule-files|stalls|standby/N\\.schemas|snapshots/N\\.queue|reconcile/N/(stalled|open-alerts|windows/rebuild)|lanes/N/(routes|removed|N\\.(json(\\.history)?|progress(\\.(?!new$)[a-z]+)?))"
                    .replace("N", "(?!\\.\\.?/)[^/\\x00]+"));

    /** A file that vouches for another is read before it, so that the copy could have been left by a crash. */
    private static final List<String> READING_ORDER = List.of(START, ".queue", "/rebuild", "stalls", ".json", PROGRESS);

    public ReplicatedState {
        files = Map.copyOf(files);
    }

    /** The file that says where a source must be pulled from for a lane that cannot tell. */
    static Path startFile(Path dataDir) {
        return dataDir.resolve(START);
    }

    public static Path schemasFile(Path dataDir, String source) {
        return startFile(dataDir).resolveSibling(source + ".schemas");
    }

    /** The epoch of the last term that the folder has served; 0 if there was none. */
    public static long epochOf(Path dataDir) {
        String text = SmallFiles.read(dataDir.resolve(EPOCH));
        return text.matches("\\d{1,18}") ? Long.parseLong(text) : 0;
    }

    /** Reads it from a folder in which a pipeline may be running. */
    public static ReplicatedState collect(PipelineNames names, long epoch) {
        Path root = names.dataDir();
        List<String> paths = new ArrayList<>(List.of(START, DataFiles.SINK_STARTS, "rule-files", "stalls"));
        for (String source : names.sources()) {
            paths.add(nameOf(root, DataFiles.snapshots(root, source)));
            paths.add(nameOf(root, schemasFile(root, source)));
        }
        // Not by the names, which a reload changes.
        for (Path folder : children(root.resolve(DataFiles.RECONCILE))) {
            if (!Files.exists(folder.resolve("removed"))) {
                String path = nameOf(root, folder);
                paths.addAll(List.of(path + "/windows/rebuild", path + "/open-alerts"));
            }
        }
        for (Path sink : children(root.resolve(DataFiles.LANES))) {
            children(sink).forEach(file -> paths.add(nameOf(root, file)));
        }
        paths.removeIf(REPLICATED.asMatchPredicate().negate());
        paths.sort(Comparator.comparingInt(ReplicatedState::rank));
        Map<String, String> files = new HashMap<>();
        for (String path : paths) {
            if (path.endsWith(PROGRESS)) {
                files.putAll(readProgress(root, path, paths));
            } else if (!files.containsKey(path)) {
                files.putAll(read(root, List.of(path)));
            }
        }
        return new ReplicatedState(epoch, files);
    }

    /** With the sink's own files as they were at that moment, since only the sink knows in which order it writes them. */
    private static Map<String, String> readProgress(Path root, String progress, List<String> paths) {
        List<String> ofSink =
                paths.stream().filter(path -> path.startsWith(progress + ".")).toList();
        while (true) {
            Map<String, String> files = read(root, ofSink);
            Map<String, String> between = read(root, List.of(progress));
            if (files.equals(read(root, ofSink))) {
                files.putAll(between);
                return files;
            }
        }
    }

    private static Map<String, String> read(Path root, List<String> paths) {
        Map<String, String> files = new HashMap<>();
        paths.forEach(path -> readWhole(root.resolve(path)).ifPresent(text -> files.put(path, text)));
        return files;
    }

    private static String nameOf(Path root, Path file) {
        return root.relativize(file).toString();
    }

    private static int rank(String path) {
        return (int)
                READING_ORDER.stream().takeWhile(end -> !path.endsWith(end)).count();
    }

    /** Some are overwritten in place, so one reading could mix two texts. */
    private static Optional<String> readWhole(Path file) {
        try {
            byte[] bytes = Files.readAllBytes(file);
            for (byte[] before = null; !Arrays.equals(before, bytes); bytes = Files.readAllBytes(file)) {
                before = bytes;
            }
            return Optional.of(new String(bytes, UTF_8).stripTrailing());
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UnavailableException(file + " cannot be read: " + e + ". Check its permissions.", e);
        }
    }

    /**
     * Makes a folder in which nothing runs ready for the term with that epoch. If another instance has run since its last
     * one, these files replace all that it knew but its dead letters.
     *
     * @return whether they did
     */
    public boolean settle(PipelineNames names, long nextEpoch) {
        Path root = names.dataDir();
        boolean newer = epoch > epochOf(root);
        try {
            if (newer) {
                clear(root);
                for (Map.Entry<String, String> file : files.entrySet()) {
                    if (isOfUse(names, file.getKey())) {
                        write(root.resolve(file.getKey()), file.getValue());
                    }
                }
            }
            // Last, so that a crash before it has all this done again.
            write(root.resolve(EPOCH), Long.toString(nextEpoch));
            return newer;
        } catch (IOException e) {
            throw new MillraceException(
                    "The dataDir %s cannot be made ready for a takeover: %s. Check its permissions, and that its disk has room."
                            .formatted(root, e),
                    e);
        }
    }

    /** A reconciliation that is put back later begins anew. */
    private static boolean isOfUse(PipelineNames names, String path) {
        return (!path.startsWith("reconcile/")
                || names.reconciliations().stream()
                        .anyMatch(reconciliation -> path.startsWith("reconcile/" + reconciliation + "/")));
    }

    private static void clear(Path root) {
        for (String part : List.of(DataFiles.JOURNALS, DataFiles.LANES, DataFiles.RECONCILE)) {
            for (Path folder : children(root.resolve(part))) {
                for (Path file : children(folder)) {
                    if (!file.toString().endsWith(LETTERS)) {
                        IoUtil.delete(file.toFile(), false);
                    }
                }
            }
        }
        IoUtil.delete(root.resolve(DataFiles.SINK_STARTS).toFile(), false);
        IoUtil.delete(root.resolve(DataFiles.AWAITED_START).toFile(), false);
        IoUtil.delete(root.resolve("stalls").toFile(), false);
        IoUtil.delete(root.resolve("snapshots").toFile(), false);
        IoUtil.delete(root.resolve("standby").toFile(), false);
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(requireNonNull(file.getParent()));
        SmallFiles.force(Files.writeString(file, text + "\n"));
    }

    /** As the fields of a hash. */
    public Map<String, String> toFields() {
        Map<String, String> fields = new HashMap<>(files);
        fields.putAll(Map.of("format", Integer.toString(FORMAT), "epoch", Long.toString(epoch)));
        return fields;
    }

    /**
     * Reads what {@link #toFields} gave.
     *
     * @param where names the place that held them, for the error
     */
    public static ReplicatedState fromFields(Map<String, String> fields, String where) {
        if (fields.isEmpty()) {
            return NONE;
        }
        String format = fields.getOrDefault("format", "");
        String epoch = fields.getOrDefault("epoch", "");
        StoredFormat.refuseNewer(where, format, "", FORMAT);
        if (!format.equals(Integer.toString(FORMAT)) || !epoch.matches("\\d{1,18}")) {
            throw new MillraceException(where + " was not written by Millrace. If something else wrote it, delete it.");
        }
        Map<String, String> files = new HashMap<>(fields);
        files.keySet().removeIf(REPLICATED.asMatchPredicate().negate());
        return new ReplicatedState(Long.parseLong(epoch), files);
    }
}
