package io.millrace.engine.journal;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.frame.Blocks;
import io.millrace.engine.frame.WholeFrames;
import io.millrace.engine.frame.WriterRecovery;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a journal's folder to its last whole transaction, however the last process ended. What is dropped is pulled
 * again from the source.
 */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    private static final String REPAIR_FOLDER = "repair";
    private static final long REPAIR_MAPPING_BYTES = 16 << 20;

    /** The journal's segments, and how the newest ends. */
    record Result(List<Segment> segments, long lastSequence, long totalBytes, WriterRecovery writer) {}

    private Recovery() {}

    /** Null if the folder holds no whole entry. */
    static @Nullable Result run(Path directory) throws IOException {
        IoUtil.delete(directory.resolve(REPAIR_FOLDER).toFile(), false);
        List<Path> files = new ArrayList<>(Segment.filesIn(directory));
        while (!files.isEmpty()) {
            Path newest = files.get(files.size() - 1);
            long lastSequence = cutToLastCommit(newest);
            if (lastSequence > 0) {
                return read(files, lastSequence);
            }
            LOG.warn("{} holds no whole entry, and is dropped. Its changes are pulled again.", newest);
            Files.delete(files.remove(files.size() - 1));
        }
        return null;
    }

    private static long cutToLastCommit(Path file) throws IOException {
        long lastCommit = 0;
        boolean clean = false;
        try (SegmentFile in = new SegmentFile(file)) {
            while (in.next()) {
                clean = in.entry().end() == Blocks.End.COMMIT;
                lastCommit = clean ? in.entry().sequence() : lastCommit;
            }
            if (in.stop() == SegmentFile.Stop.DAMAGED && lastCommit > 0) {
                LOG.warn(
                        "{} is torn or corrupt at byte {}. The rest is dropped and pulled again.", file, in.position());
            }
            clean &= in.stop() != SegmentFile.Stop.DAMAGED;
        }
        if (!clean && lastCommit > 0) {
            rewrite(file, lastCommit);
        }
        return lastCommit;
    }

    /** Chronicle cannot take entries back, so the sound ones are copied into a new file of the same name. */
    private static void rewrite(Path file, long lastSequence) throws IOException {
        Path folder = Files.createDirectory(file.resolveSibling(REPAIR_FOLDER));
        try (SegmentFile in = new SegmentFile(file);
                Cycles out = new Cycles(folder, Cycles.cycleOf(file), REPAIR_MAPPING_BYTES)) {
            while (in.next() && in.entry().sequence() <= lastSequence) {
                byte[] entry = in.entry().bytes();
                out.append(entry, Entry.HEADER_BYTES + in.entry().blockLength(), entry, 0);
            }
        }
        Files.move(folder.resolve(file.getFileName()), file, StandardCopyOption.ATOMIC_MOVE);
        IoUtil.delete(folder.toFile(), false);
    }

    private static Result read(List<Path> files, long lastSequence) throws IOException {
        List<Segment> segments = new ArrayList<>();
        for (Path file : files) {
            Segment segment = Segment.read(file);
            if (segment != null) {
                segments.add(segment);
            } else {
                LOG.warn("{} is damaged at its start, and is dropped.", file);
                Files.delete(file);
            }
        }
        Path newest = files.get(files.size() - 1);
        WriterRecovery writer = new WriterRecovery(requireNonNull(newest.getParent()));
        WholeFrames frames = new WholeFrames(writer::read);
        long totalBytes = 0;
        try (SegmentFile in = new SegmentFile(newest)) {
            while (in.next()) {
                Entry entry = in.entry();
                frames.accept(entry.bytes(), entry.blockOffset(), entry.blockLength(), entry.end());
                totalBytes = entry.bytesAfter();
            }
        }
        return new Result(segments, lastSequence, totalBytes, writer);
    }
}
