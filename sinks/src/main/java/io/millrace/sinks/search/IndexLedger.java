package io.millrace.sinks.search;

import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a sink's lanes have written to each index, which shows whether an alias may move to one without a loss. It holds no row's
 * value. Any thread may call it.
 */
public final class IndexLedger {
    private static final int FORMAT = 1;

    /** Beyond that, those that were written longest ago are forgotten. */
    private static final int MAX_INDEXES = 256;

    /**
     * One index.
     *
     * @param version that of the latest change that was written to it
     * @param filled whether it has had a snapshot's rows under its own name
     */
    private record Entry(long version, boolean filled) {
        static final Entry NONE = new Entry(0, false);
    }

    private final Path file;

    /** By {@link IndexState#identity}. */
    private final Map<String, Entry> entries = new HashMap<>();

    private final Map<String, Long> sentByName = new HashMap<>();
    private final Map<String, Map<IndexMonitor, Long>> inFlight = new HashMap<>();

    /** For each name that a rule has had in this process, the version of the latest change that the rule has sent to it. */
    private final Map<String, Long> versionByName = new HashMap<>();

    private boolean loaded;

    /** Does not touch the file. */
    public IndexLedger(Path file) {
        this.file = file;
    }

    /** Notes writes that are about to go to that name. */
    synchronized void sending(IndexMonitor lane, String name, long writes) {
        sentByName.merge(name, writes, Long::sum);
        inFlight.computeIfAbsent(name, unknown -> new HashMap<>()).merge(lane, writes, Long::sum);
    }

    synchronized void landed(IndexMonitor lane, String name) {
        inFlight.computeIfAbsent(name, unknown -> new HashMap<>()).remove(lane);
    }

    /** Those of the writes that were sent to that name which can no longer reach a new index under it. */
    synchronized long settled(String name) {
        return sent(name)
                - inFlight.getOrDefault(name, Map.of()).values().stream()
                        .mapToLong(Long::longValue)
                        .sum();
    }

    /** Notes that a rule names it as of that version. */
    synchronized void inUse(String name, long version) {
        versionByName.merge(name, version, Math::max);
    }

    /** Whether a rule has written to the one name for as long as any has to the other. */
    synchronized boolean isAsCurrentAs(String candidate, String former) {
        return versionByName.getOrDefault(candidate, -1L) >= versionByName.getOrDefault(former, 0L);
    }

    /** How many writes have gone to that name since this process began. */
    synchronized long sent(String name) {
        return sentByName.getOrDefault(name, 0L);
    }

    /** Notes stored writes, up to that version. */
    synchronized void wrote(String identity, long version, boolean fills) {
        Entry old = entry(identity);
        put(identity, new Entry(Math.max(version, old.version()), fills || old.filled()));
    }

    /** Whether the one index was filled, and has had a write of every change since, as far as the other has. */
    synchronized boolean canReplace(String identity, String other) {
        return entry(identity).filled()
                && entry(identity).version() >= entry(other).version();
    }

    /** Notes that it has missed changes. The other lanes must find that too, whatever is written to it meanwhile. */
    synchronized void distrust(String identity) {
        put(identity, new Entry(entry(identity).version(), false));
    }

    private Entry entry(String identity) {
        if (!loaded) {
            load();
        }
        return entries.getOrDefault(identity, Entry.NONE);
    }

    private void load() {
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (!lines.isEmpty()) {
            StoredFormat.requireLine(file, lines.get(0), FORMAT);
        }
        lines.stream()
                .filter(line -> line.matches("\\S+ \\d{1,18} (true|false)"))
                .map(line -> line.split(" ", -1))
                .forEach(words ->
                        entries.put(words[0], new Entry(Long.parseLong(words[1]), Boolean.parseBoolean(words[2]))));
        loaded = true;
    }

    private void put(String identity, Entry next) {
        if (next.equals(entries.put(identity, next))) {
            return;
        }
        if (entries.size() > MAX_INDEXES) {
            entries.keySet().stream()
                    .min(Comparator.comparingLong(each -> entry(each).version()))
                    .ifPresent(entries::remove);
        }
        StringBuilder text = new StringBuilder(StoredFormat.line(FORMAT));
        entries.forEach((each, entry) -> text.append("\n" + each + " " + entry.version() + " " + entry.filled()));
        SmallFiles.rewrite(file, text.toString());
    }
}
