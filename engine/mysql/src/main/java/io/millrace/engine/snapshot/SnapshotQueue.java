package io.millrace.engine.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.change.Aim;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.sql.TableName;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The snapshots of one source that have not reached every lane, in the order of their ids. They are kept in a file
 * beside the journal, because unlike a change they cannot be pulled again. Any thread may call it.
 */
final class SnapshotQueue {
    private static final int FORMAT = 2;

    /** It is written where it will do, so that a standby of an earlier release can still take over. */
    private static final int FORMAT_WITHOUT_AIMS = 1;

    private static final String EVERY_TABLE = "all";

    /** They enclose a line that was appended. One that a crash has cut short or left as zeros was never confirmed, and is passed over. */
    private static final String APPENDED = "[";

    private static final String APPENDED_END = "]";

    /**
     * How long the file may go on listing a finished job, for each job that it lists. Saving at each end would cost the
     * square of their number. The journal knows which are finished, so only its loss makes that matter.
     */
    private static final long SAVE_DELAY_NS_PER_JOB = TimeUnit.MILLISECONDS.toNanos(1);

    private final Path file;
    private final Map<Long, SnapshotJob> jobs = new LinkedHashMap<>();
    private long lastId;
    private boolean everyTableDue;
    private boolean behind;
    private boolean takesAppends;
    private long savedNs = System.nanoTime();

    SnapshotQueue(Path file) {
        this.file = file;
        try {
            if (Files.exists(file)) {
                parse(Files.readAllLines(file));
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(
                    file + " cannot be read. Check its permissions; or delete it, and ask for the snapshots again.", e);
        }
    }

    private void parse(List<String> lines) {
        if (!lines.get(0).equals(StoredFormat.line(FORMAT_WITHOUT_AIMS))) {
            StoredFormat.requireLine(file, lines.get(0), FORMAT);
        }
        lastId = Long.parseLong(lines.get(1));
        for (String line : lines.subList(2, lines.size())) {
            if (line.equals(EVERY_TABLE)) {
                everyTableDue = true;
            } else if (!line.startsWith(APPENDED) && !line.startsWith("\0")) {
                restore(line);
            } else if (line.endsWith(APPENDED_END)) {
                restore(line.substring(APPENDED.length(), line.length() - APPENDED_END.length()));
            }
        }
    }

    private void restore(String line) {
        String[] words = line.split(" ", -1);
        TableName table = new TableName(URLDecoder.decode(words[1], UTF_8), URLDecoder.decode(words[2], UTF_8));
        Aim aim = words.length > 3
                ? Aim.read(new ByteReader().wrap(Base64.getDecoder().decode(words[3])))
                : null;
        SnapshotJob job = new SnapshotJob(Long.parseLong(words[0]), table, aim);
        job.started = true;
        jobs.put(job.id, job);
        lastId = Math.max(lastId, job.id);
        endReplaced(job);
    }

    private static String lineOf(SnapshotJob job) {
        return job.id + " " + URLEncoder.encode(job.table().db(), UTF_8) + " "
                + URLEncoder.encode(job.table().table(), UTF_8)
                + (job.aim == null ? "" : " " + Base64.getEncoder().encodeToString(job.aim.toBytes()));
    }

    synchronized List<SnapshotJob> all() {
        return List.copyOf(jobs.values());
    }

    /** Null once it has ended. */
    synchronized @Nullable SnapshotJob find(long id) {
        return jobs.get(id);
    }

    synchronized @Nullable SnapshotJob first(Predicate<SnapshotJob> wanted) {
        return jobs.values().stream().filter(wanted).findFirst().orElse(null);
    }

    /** Those whose rows are all in the journal. */
    synchronized List<SnapshotJob> read() {
        return jobs.values().stream().filter(SnapshotJob::isRead).toList();
    }

    /** Whether it holds any but the jobs of resyncs. */
    synchronized boolean hasSnapshots() {
        return everyTableDue || first(job -> !job.isResync()) != null;
    }

    /** Whether one of those has rows that are not in the journal. */
    synchronized boolean hasUnreadSnapshots() {
        return everyTableDue || first(job -> !job.isResync() && !job.isRead()) != null;
    }

    synchronized boolean isEveryTableDue() {
        return everyTableDue;
    }

    /** Notes that every table is wanted, before the server has said which there are. */
    synchronized void wantEveryTable() {
        everyTableDue = true;
        save();
    }

    synchronized void addEveryTable(List<TableName> tables) {
        everyTableDue = false;
        add(tables);
    }

    /** The jobs for those tables. Only one that has not started is shared, since every row must be read after this call. */
    synchronized List<SnapshotJob> add(List<TableName> tables) {
        Map<TableName, SnapshotJob> queued = new HashMap<>();
        jobs.values().stream()
                .filter(job -> !job.started && job.aim == null)
                .forEach(job -> queued.put(job.table(), job));
        List<SnapshotJob> result = tables.stream()
                .map(table -> queued.computeIfAbsent(table, each -> enqueue(each, null)))
                .toList();
        save();
        return result;
    }

    /** See {@link SourceSnapshots#request(TableName, Aim, boolean)}. */
    synchronized SnapshotJob add(TableName table, Aim aim, boolean anew) {
        SnapshotJob same = first(job ->
                job.table().equals(table) && aim.equals(job.aim) && (!anew || (!job.started && !job.isResync())));
        if (same != null) {
            return same;
        }
        SnapshotJob job = enqueue(table, aim);
        try {
            store(job);
        } catch (MillraceException e) {
            jobs.remove(job.id);
            throw e;
        }
        endReplaced(job);
        return job;
    }

    private void endReplaced(SnapshotJob by) {
        SnapshotJob replaced = by.isResync()
                ? first(job -> job.id < by.id && job.isResync() && job.table().equals(by.table()))
                : null;
        if (replaced != null) {
            jobs.remove(replaced.id);
            replaced.end(null);
            behind = true;
        }
    }

    private SnapshotJob enqueue(TableName table, @Nullable Aim aim) {
        // By the clock, so that it is above the journal's even if the file was deleted.
        lastId = Math.max(lastId + 1, System.currentTimeMillis() * 1000);
        SnapshotJob job = new SnapshotJob(lastId, table, aim);
        jobs.put(job.id, job);
        return job;
    }

    synchronized void end(SnapshotJob job, @Nullable String problem) {
        jobs.remove(job.id);
        behind = true;
        if (jobs.isEmpty() || (!job.isResync() && !hasSnapshots())) {
            save();
        }
        job.end(problem);
    }

    synchronized void saveIfDue(long nowNs) {
        if (nowNs - savedNs >= jobs.size() * SAVE_DELAY_NS_PER_JOB) {
            saveIfBehind();
        }
    }

    synchronized void saveIfBehind() {
        if (behind) {
            save();
        }
    }

    /** Aimed jobs come one at a time, and saving the whole file for each would cost the square of their number. */
    private void store(SnapshotJob job) {
        if (!takesAppends) {
            save();
            return;
        }
        takesAppends = false;
        try {
            SmallFiles.force(
                    Files.writeString(file, APPENDED + lineOf(job) + APPENDED_END + "\n", StandardOpenOption.APPEND));
            takesAppends = true;
        } catch (IOException e) {
            save();
        }
    }

    private void save() {
        int format = first(job -> job.aim != null) == null ? FORMAT_WITHOUT_AIMS : FORMAT;
        StringBuilder text = new StringBuilder(
                StoredFormat.line(format) + "\n" + lastId + "\n" + (everyTableDue ? EVERY_TABLE + "\n" : ""));
        jobs.values().forEach(job -> text.append(lineOf(job)).append('\n'));
        takesAppends = false;
        try {
            Files.createDirectories(requireNonNull(file.getParent()));
            SmallFiles.replaceDurably(file, text.toString().getBytes(UTF_8));
            behind = false;
            takesAppends = format == FORMAT;
            savedNs = System.nanoTime();
        } catch (IOException e) {
            throw new MillraceException(
                    file + " cannot be written: " + e + ". Check its permissions, and that its disk has room.", e);
        }
    }
}
