package io.millrace.tools.reload;

import io.millrace.tools.config.RuleFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files that a configuration was read from, each as it was just before. They are compared rather than watched, since
 * no event tells of a swapped link further up, or of a change on a network disk. Any thread may call it.
 */
public final class Inputs {
    private sealed interface Stamp permits Mark, FileStamp {}

    private enum Mark implements Stamp {
        FOLDER,
        UNREADABLE,
        CHANGING
    }

    private record FileStamp(@Nullable Object key, long sizeBytes, FileTime modified, boolean readable)
            implements Stamp {}

    /** Those that were named. The others were found in a folder. */
    private final Set<Path> named = ConcurrentHashMap.newKeySet();

    private final Map<Path, Stamp> stamps = new ConcurrentHashMap<>();

    /** Notes a file, or a {@code rulesDir} with its files, that is about to be read. */
    public void add(Path path) {
        if (named.add(path) && stamps.computeIfAbsent(path, Inputs::stamp) == Mark.FOLDER) {
            try {
                RuleFiles.in(path).forEach(file -> stamps.computeIfAbsent(file, Inputs::stamp));
            } catch (IOException e) {
                stamps.put(path, Mark.UNREADABLE);
            }
        }
    }

    /** Has those count as changed, however they are found later. */
    void distrust(Set<Path> paths) {
        paths.forEach(path -> stamps.put(path, Mark.CHANGING));
    }

    /** The same paths, as they are now. */
    Inputs now() {
        Inputs now = new Inputs();
        named.forEach(now::add);
        return now;
    }

    /** How many files a look takes in. */
    long count() {
        return stamps.size();
    }

    boolean has(Path path) {
        return stamps.containsKey(path);
    }

    boolean isSameAs(Inputs other) {
        return stamps.equals(other.stamps);
    }

    /** Those that differ, or that only one of the two has. */
    Set<Path> changesSince(Inputs earlier) {
        return Stream.concat(stamps.keySet().stream(), earlier.stamps.keySet().stream())
                .filter(path -> !Objects.equals(stamps.get(path), earlier.stamps.get(path)))
                .collect(Collectors.toSet());
    }

    /** Whether it is named and missing, is empty, or stops within a line. */
    boolean looksUnfinished(Path path) {
        if (!has(path)) {
            return false;
        }
        try {
            if (!Files.isRegularFile(path)) {
                return !Files.isDirectory(path);
            }
            try (SeekableByteChannel file = Files.newByteChannel(path)) {
                ByteBuffer last = ByteBuffer.allocate(1);
                return file.position(Math.max(0, file.size() - 1)).read(last) < 1 || last.get(0) != '\n';
            }
        } catch (IOException e) {
            return true;
        }
    }

    private static Stamp stamp(Path path) {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            if (file.isDirectory()) {
                return Mark.FOLDER;
            }
            return new FileStamp(file.fileKey(), file.size(), file.lastModifiedTime(), Files.isReadable(path));
        } catch (IOException e) {
            return Mark.UNREADABLE;
        }
    }
}
