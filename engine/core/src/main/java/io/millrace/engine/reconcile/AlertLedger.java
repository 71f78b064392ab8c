package io.millrace.engine.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoppingException;
import io.millrace.engine.file.SqliteDatabase;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.reconcile.AlertStore.Entry;
import io.millrace.engine.reconcile.AlertStore.State;
import io.millrace.engine.reconcile.AlertStore.Summary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * One reconciliation's open alerts, its mute, and the messages that a sink still lacks. A message keeps its number
 * however long it is held back, so lanes take it once and in order. The file is made with the first alert, and is open
 * only while it is in use. Any thread may call it.
 */
final class AlertLedger implements AutoCloseable {
    /** So many alerts, or about so many bytes of them, share a commit. */
    private static final int COMMIT_ALERTS = 4096;

    private static final int COMMIT_BYTES = 16 << 20;
    private static final int IDS_PER_SEARCH = 1024;
    private static final long IDLE_MS = 10_000;

    private final Path folder;
    private final Path journal;
    private final Clock clock;
    private @Nullable AlertStore store;
    private long usedMs;
    private boolean loaded;
    private boolean closed;

    /** As it was last committed. */
    private volatile Summary summary = Summary.EMPTY;

    /** Touches no file. */
    AlertLedger(Path dataDir, String name, Clock clock) {
        folder = DataFiles.reconciliation(dataDir, name);
        journal = DataFiles.journal(dataDir, SourceKind.derivedFrom(name));
        this.clock = clock;
    }

    /** It never waits, and is empty before {@link #load}. */
    Summary summary() {
        return summary;
    }

    /** Reads the file. If there is none, it is made from a predecessor's copy or the journal of alerts, where those exist. */
    synchronized Summary load() {
        if (!loaded) {
            if (Files.exists(folder.resolve(AlertStore.FILE))
                    || AlertCopy.existsIn(folder)
                    || JournalledAlerts.existIn(journal)) {
                summary = withStore(this::storedOrRecovered);
                release();
            }
            loaded = true;
        }
        return summary;
    }

    private Summary storedOrRecovered(AlertStore tables) {
        Summary stored = tables.summary();
        if (stored != null) {
            return stored;
        }

        Summary recovered = AlertCopy.restore(folder, tables);
        if (recovered == null) {
            AtomicReference<Summary> reached = new AtomicReference<>(Summary.EMPTY);
            JournalledAlerts.read(
                    journal,
                    alert -> reached.set(enter(tables, requireNonNull(reached.get()), alert, AlertTable.body(alert))));
            recovered = requireNonNull(reached.get());
        }
        tables.commit(recovered);
        return recovered;
    }

    /**
     * Takes some of the alerts that follow the last one taken, and tells whether there were any.
     *
     * @param alertsAfter gives the next few after a number
     */
    boolean take(LongFunction<List<Alert>> alertsAfter) {
        List<Alert> first = alertsAfter.apply(load().taken());
        if (first.isEmpty()) {
            return false;
        }

        change((tables, before) -> {
            Summary next = before;
            long count = 0;
            long bytes = 0;
            List<Alert> page = first;
            while (!page.isEmpty()) {
                for (Alert alert : page) {
                    byte[] body = AlertTable.body(alert);
                    next = enter(tables, next, alert, body);
                    bytes += body.length;
                }
                count += page.size();
                page = count < COMMIT_ALERTS && bytes < COMMIT_BYTES ? alertsAfter.apply(next.taken()) : List.of();
            }
            return next;
        });
        return true;
    }

    private static Summary enter(AlertStore tables, Summary before, Alert alert, byte[] body) {
        Summary next = before.withTaken(Math.max(before.taken(), alert.number()));
        if (alert.kind() != Alert.Kind.RESOLVED) {
            return next.plusOpen(
                    tables.add(new Entry(alert.number(), alert.key(), alert.id(), State.OPEN, body)) ? 1 : 0);
        }

        List<Entry> ended = alert.resolves().isEmpty()
                ? tables.unresolved(alert.key())
                : alert.resolves().stream()
                        .flatMap(id -> tables.find(alert.key(), id).stream())
                        .toList();
        Set<String> unsent = new HashSet<>();
        for (Entry entry : ended) {
            boolean neverSent = entry.state() == State.WITHHELD || entry.number() > next.released();
            if (neverSent) {
                unsent.add(entry.id());
            }
            if (neverSent || entry.number() <= next.delivered()) {
                tables.drop(entry.number());
            } else {
                tables.mark(entry.number(), State.ENDED);
            }
            next = next.plusOpen(entry.state() == State.OPEN ? -1 : 0);
        }

        // One that is not here was sent, and acknowledged since.
        if (unsent.isEmpty()
                || unsent.size() < Math.max(ended.size(), alert.resolves().size())) {
            tables.add(new Entry(
                    alert.number(),
                    alert.key(),
                    alert.id(),
                    State.ENDED,
                    unsent.isEmpty() ? body : AlertTable.body(without(unsent, alert))));
        }
        return next;
    }

    private static Alert without(Set<String> ids, Alert resolved) {
        return new Alert(
                resolved.number(),
                resolved.id(),
                resolved.name(),
                resolved.kind(),
                resolved.key(),
                resolved.leftRows(),
                resolved.rightRows(),
                resolved.deadlineMicros(),
                resolved.owner(),
                resolved.severity(),
                resolved.resolves().stream().filter(id -> !ids.contains(id)).toList(),
                resolved.reason());
    }

    /**
     * Has one that is still empty go on from an older release, whose alerts every sink has.
     *
     * @param open those that nothing has resolved, each numbered no higher than it was
     * @param lastNumber that of the last alert, if it is known
     */
    void inherit(List<Alert> open, long lastNumber) {
        if (open.isEmpty() && lastNumber == 0) {
            return;
        }

        change((tables, before) -> {
            long number = 0;
            long added = 0;
            for (Alert alert : open.stream()
                    .sorted(Comparator.comparingLong(Alert::number))
                    .toList()) {
                number = Math.max(number + 1, alert.number());
                added += tables.add(new Entry(number, alert.key(), alert.id(), State.OPEN, AlertTable.body(alert)))
                        ? 1
                        : 0;
            }

            long last = Math.max(number, lastNumber);
            return new Summary(last, last, last, added, before.mutedUntilMs());
        });
    }

    /** The next of the messages to be sent, with numbers above the first and up to the second. */
    synchronized List<Entry> messages(long after, long upTo) {
        return after >= upTo ? List.of() : withStore(tables -> tables.messages(after, upTo));
    }

    /** Notes that every sink has the messages up to that number. */
    void delivered(long number) {
        if (number > summary.delivered()) {
            change((tables, before) -> {
                tables.dropDelivered(number);
                return before.withDelivered(number);
            });
        }
    }

    /** Gives the consumer the body of each alert that is open, oldest first. A slow consumer holds nothing up. */
    void forEachOpen(Consumer<byte[]> consumer) {
        forEachPageOfOpen(page -> page.forEach(entry -> consumer.accept(entry.body())));
    }

    private void forEachPageOfOpen(Consumer<List<Entry>> consumer) {
        Summary start = load();
        for (long after = 0; start.open() > 0; ) {
            long from = after;
            List<Entry> page = withStore(tables -> tables.open(from, start.taken()));
            if (page.isEmpty()) {
                return;
            }
            consumer.accept(page);
            after = page.get(page.size() - 1).number();
        }
    }

    /** Closes the open alerts that have those ids, and returns their ids. */
    synchronized List<String> acknowledge(List<String> ids) {
        List<String> found = new ArrayList<>();
        for (int from = 0; from < ids.size() && load().open() > 0; from += IDS_PER_SEARCH) {
            List<String> some = ids.subList(from, Math.min(ids.size(), from + IDS_PER_SEARCH));
            List<Entry> entries = withStore(tables -> tables.openAmong(some));
            close(entries);
            entries.forEach(entry -> found.add(entry.id()));
        }
        return found;
    }

    /** Closes all that are open now, and returns how many there were. */
    long acknowledgeAll() {
        AtomicLong count = new AtomicLong();
        forEachPageOfOpen(page -> count.addAndGet(closeIfStillOpen(page)));
        return count.get();
    }

    private synchronized int closeIfStillOpen(List<Entry> page) {
        List<Entry> open = withStore(tables ->
                tables.open(page.get(0).number() - 1, page.get(page.size() - 1).number()));
        close(open);
        return open.size();
    }

    private void close(List<Entry> open) {
        if (open.isEmpty()) {
            return;
        }

        change((tables, before) -> {
            for (Entry entry : open) {
                if (entry.number() <= before.delivered()) {
                    tables.drop(entry.number());
                } else {
                    tables.mark(
                            entry.number(), entry.number() > before.released() ? State.WITHHELD : State.ACKNOWLEDGED);
                }
            }
            return before.plusOpen(-open.size());
        });
    }

    /** Holds new messages back until then, in place of any earlier mute. */
    void mute(Instant until) {
        change((tables, before) -> before.withMute(until.toEpochMilli()));
    }

    /** Releases what was held back, and tells whether there was a mute. */
    synchronized boolean unmute() {
        boolean muted = load().isMuted();
        if (muted) {
            change((tables, before) -> before.withMute(0));
        }
        return muted;
    }

    /** Ends a mute whose time is over, and closes a file that is not in use. */
    synchronized void tick() {
        long nowMs = clock.millis();
        if (load().isMuted() && nowMs >= summary.mutedUntilMs()) {
            unmute();
        }
        if (Math.abs(nowMs - usedMs) >= IDLE_MS) {
            release();
        }
    }

    /** Forgets the alerts and the mute. The numbers go on. */
    synchronized void clear() {
        if (!load().equals(Summary.EMPTY)) {
            change((tables, before) -> {
                tables.dropAll();
                return new Summary(before.taken(), before.taken(), before.taken(), 0, 0);
            });
        }
    }

    /** Runs the step on the tables, with their summary, while nothing else changes them. */
    synchronized <T> T read(BiFunction<AlertStore, Summary, T> step) {
        Summary now = load();
        return withStore(tables -> step.apply(tables, now));
    }

    private synchronized void change(BiFunction<AlertStore, Summary, Summary> step) {
        summary = read((tables, before) -> {
            Summary next = step.apply(tables, before);
            tables.commit(next);
            return next;
        });
    }

    private synchronized <T> T withStore(Function<AlertStore, T> step) {
        if (closed) {
            throw new StoppingException();
        }

        try {
            store = store == null ? new AlertStore(folder) : store;
            usedMs = clock.millis();
            return step.apply(store);
        } catch (RuntimeException e) {
            // That drops the half of the step that was done.
            release();
            if (e instanceof SqliteDatabase.DamagedException) {
                throw new MillraceException(
                        folder.resolve(AlertStore.FILE)
                                + " is damaged. Check the disk. Then stop the pipeline, and move that"
                                + " file and its -wal file away: the open alerts are read again from their journal,"
                                + " without the acknowledgements and the mute.",
                        e);
            }
            throw e;
        }
    }

    /** Closes the file until it is next needed. */
    synchronized void release() {
        CloseHelper.close(store);
        store = null;
    }

    @Override
    public synchronized void close() {
        closed = true;
        release();
    }
}
