package io.millrace.engine.datadir;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.position.SourceProgress;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps where each sink began, so that one that is added gets only what comes from then on. The supervising thread changes
 * it, under the folder's lock; any thread may ask.
 */
public final class SinkStarts {
    private static final Logger LOG = LoggerFactory.getLogger(SinkStarts.class);
    private static final int FORMAT = 1;
    private static final String CONFIGURED = "sink.";
    private static final String REMOVED = "removed.";

    /**
     * One sink.
     *
     * @param start lacks the sources of which it gets everything
     * @param removed whether the last run went without it
     */
    private record SinkStart(Progress start, boolean removed) {}

    private final Path root;
    private final Path file;
    private volatile Map<String, SinkStart> sinks = Map.of();

    /** It comes before a new sink's folder is made: where there is no file yet, the folders tell which sinks have run. */
    SinkStarts(Path root) {
        this.root = root;
        file = root.resolve(DataFiles.SINK_STARTS);
        if (Files.exists(file)) {
            sinks = read();
        } else {
            save(DataFiles.children(root.resolve(DataFiles.LANES)).stream()
                    .collect(Collectors.toMap(
                            folder -> String.valueOf(folder.getFileName()),
                            folder ->
                                    new SinkStart(Progress.NONE, Files.exists(folder.resolve(RenameGuard.REMOVED))))));
        }
    }

    public Progress of(String name) {
        SinkStart sink = sinks.get(name);
        return sink == null ? Progress.NONE : sink.start();
    }

    /** From where a lane of the sink reads those journals if it has that progress. */
    public Progress readFrom(String sink, Progress progress, List<Journal> journals) {
        Progress start = of(sink);
        if (start.equals(Progress.NONE)) {
            return progress;
        }
        Map<String, SourceProgress> from = new HashMap<>(progress.sources());
        for (JournalView view : JournalView.of(journals, start)) {
            from.compute(view.source(), (source, own) -> view.from(own));
        }
        return new Progress(from);
    }

    /** Fixes, durably, where those of the sinks begin that the last run did not have. Nothing may be pulled before. */
    public void admit(Collection<String> configured, List<Journal> journals) {
        Map<String, SinkStart> next = new HashMap<>();
        sinks.forEach((name, sink) -> next.put(name, new SinkStart(sink.start(), !configured.contains(name))));
        List<String> added = configured.stream().filter(name -> !ranLast(name)).toList();
        Progress now = added.isEmpty() ? Progress.NONE : furthest(journals);
        for (String name : added) {
            Progress start = of(name);
            for (Journal journal : journals) {
                SourceProgress end = now.of(journal.source());
                if (end != null && !canResume(name, journal)) {
                    start = start.with(journal.source(), end);
                }
            }
            if (!sinks.containsKey(name) && !start.equals(Progress.NONE)) {
                LOG.info(
                        "sink {} is new, and gets the changes from now on. millrace snapshot sends it the rows that exist.",
                        name);
            }
            next.put(name, new SinkStart(start, false));
        }
        if (!next.equals(sinks)) {
            save(next);
        }
    }

    private boolean ranLast(String name) {
        SinkStart sink = sinks.get(name);
        return sink != null && !sink.removed();
    }

    /** After a takeover or a power cut, the other sinks have come further than the journals. */
    private Progress furthest(List<Journal> journals) {
        Progress ends = new Progress(journals.stream()
                .filter(journal -> !journal.isEmpty())
                .collect(Collectors.toMap(Journal::source, Journal::end)));
        return sinks.keySet().stream()
                .filter(this::ranLast)
                .flatMap(this::checkpoints)
                .reduce(Progress.NONE, Progress::union)
                .union(ends);
    }

    /** A sink that is put back catches up if it can. Pulling its absence again would hold up all others, or stop the source. */
    private boolean canResume(String name, Journal journal) {
        List<SourceProgress> lanes = checkpoints(name)
                .flatMap(lane -> Stream.ofNullable(lane.of(journal.source())))
                .toList();
        return !lanes.isEmpty() && (journal.isEmpty() || lanes.stream().allMatch(journal::reaches));
    }

    private Stream<Progress> checkpoints(String sink) {
        return DataFiles.checkpoints(root, sink).map(checkpoint -> new ProgressFile(checkpoint).get());
    }

    /** Drops the starts that a journal has left behind, so that no later journal is pulled from that far back. */
    public void forgetPassed(List<Journal> journals) {
        Map<String, SinkStart> next = new HashMap<>(sinks);
        next.replaceAll((name, sink) -> new SinkStart(unpassed(sink.start(), journals), sink.removed()));
        if (!next.equals(sinks)) {
            try {
                save(next);
            } catch (MillraceException e) {
                LOG.debug("the starts that are passed stay for now", e);
            }
        }
    }

    private static Progress unpassed(Progress start, List<Journal> journals) {
        Set<String> kept = new HashSet<>(start.sources().keySet());
        for (Journal journal : journals) {
            SourceProgress own = start.of(journal.source());
            if (own != null && !journal.isEmpty() && !journal.reaches(own)) {
                kept.remove(journal.source());
            }
        }
        return start.only(kept);
    }

    private Map<String, SinkStart> read() {
        Properties fields = new Properties();
        try {
            fields.load(new StringReader(SmallFiles.read(file)));
            StoredFormat.refuseNewer(file, Integer.parseInt(fields.getProperty("format", "")), FORMAT);
        } catch (IOException | IllegalArgumentException e) {
            throw new MillraceException(
                    file
                            + " is damaged. Restore it, or delete it: a sink without progress then gets the whole journal.",
                    e);
        }
        Map<String, SinkStart> found = new HashMap<>();
        for (String key : fields.stringPropertyNames()) {
            if (key.startsWith(CONFIGURED) || key.startsWith(REMOVED)) {
                Progress start = Progress.fromJson(fields.getProperty(key, ""), file.toString());
                found.put(key.substring(key.indexOf('.') + 1), new SinkStart(start, key.startsWith(REMOVED)));
            }
        }
        return Map.copyOf(found);
    }

    private void save(Map<String, SinkStart> next) {
        Properties fields = new Properties();
        fields.setProperty("format", String.valueOf(FORMAT));
        next.forEach((name, sink) -> fields.setProperty(
                (sink.removed() ? REMOVED : CONFIGURED) + name, sink.start().toJson()));
        try {
            StringWriter text = new StringWriter();
            fields.store(text, null);
            SmallFiles.replaceDurably(file, text.toString().getBytes(UTF_8));
        } catch (IOException e) {
            throw new MillraceException(
                    file + " cannot be written: " + e + ". Check its permissions, and that its disk has room.", e);
        }
        sinks = Map.copyOf(next);
    }
}
