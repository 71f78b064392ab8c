package io.millrace.engine.deadletter;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.FencedSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.TrackingSink;
import io.millrace.engine.write.Write;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One lane's dead letters, open for changing. The lane's sink stage owns it, and lends it to a retry. */
public final class DeadLetters implements AutoCloseable {
    public static final long DEFAULT_MAX_BYTES = 256L << 20;

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);
    private static final long MIN_REMEMBERED_BYTES = 4 << 20;
    private static final long REMINDER_NS = TimeUnit.MINUTES.toNanos(1);

    private final String lane;
    private final Path file;
    private final DeadLetterIndex letterIndex;
    private final LetterBound bound;
    private final SetAsideRules setAside;
    private final Set<String> loggedRules = new HashSet<>();

    /** No change that is evaluated again has a letter unless it is of one of these rules, and no newer than this. */
    private Set<String> reevaluatedRules = Set.of();

    private long reevaluatedUpToMicros = Long.MIN_VALUE;

    private long added;
    private long forgotten;

    private boolean paused;
    private long remindedNs;

    /** The caller holds the lock of the file's folder. */
    public DeadLetters(String lane, Path file, long maxBytes) {
        this(lane, file, maxBytes, file.toAbsolutePath().resolveSibling("").toFile()::getUsableSpace);
    }

    DeadLetters(String lane, Path file, long maxBytes, LongSupplier freeDiskBytes) {

        this.lane = lane;
        this.file = file;
        setAside = new SetAsideRules(lane, file);
        letterIndex = DeadLetterIndex.open(file);
        bound = new LetterBound(letterIndex, maxBytes, freeDiskBytes);
    }

    /** Keeps to as many letters as an index in that much heap holds. */
    public void limitHeap(long bytes) {
        bound.limitHeap(bytes);
    }

    /**
     * Makes a batch's letters durable, with all that has been noted of the rules that are set aside. A letter that is here
     * already, because its change was evaluated again, is not added twice. A rule that passes its bound is set aside. Only the
     * notes are kept of any further letters of its.
     *
     * @param decided up to where the caller delivers whatever such a rule makes
     * @return false if there is no room, so that the caller must wait
     */
    public boolean store(List<DeadLetter> letters, Progress decided) {
        Map<Long, DeadLetter> fresh = new LinkedHashMap<>();
        for (DeadLetter letter : letters) {
            if (letterIndex.find(letter.id()) == null && !passOver(letter)) {
                fresh.putIfAbsent(letter.id(), letter);
            }
        }
        Map<String, DeadLetter> lastByRule = new LinkedHashMap<>();
        fresh.values().forEach(letter -> lastByRule.put(letter.rule(), letter));
        // No rule could be retried for such a message, so only the topic can keep it.
        String passed = lastByRule.remove(ChangeOrigin.Unreadable.RULE) == null
                ? null
                : bound.passedBy(ChangeOrigin.Unreadable.RULE);
        if (passed != null) {
            return pause(
                    "those of unreadable messages have passed %s. Mend the cause, and --discard them with millrace dead-letters."
                            .formatted(passed));
        }
        if (!tryToWrite(fresh.values(), Map.of())) {
            return false;
        }
        added += fresh.size();
        fresh.values().forEach(this::logFirstOfRule);
        lastByRule.values().forEach(last -> setAsideIfPastBound(last, decided));
        return tryToWrite(List.of(), Map.of());
    }

    /** A change without rows is not evaluated again by a retry of a stretch, so its letter is always stored. */
    private boolean passOver(DeadLetter letter) {
        SetAside rule = setAside.find(letter.rule());
        if (rule == null) {
            return false;
        }
        ChangeView change = letter.change();
        if (change.hasRows() && rule.isNewlyMissed(change)) {
            setAside.add(letter.rule(), Stretch.of(change, change, List.of()), 1);
        }
        return change.hasRows() && rule.misses(change);
    }

    private void setAsideIfPastBound(DeadLetter last, Progress decided) {
        SetAside known = setAside.find(last.rule());
        String passed = known != null && known.active() ? null : bound.passedBy(last.rule());
        if (passed == null) {
            return;
        }
        // A retry of its letters reads the journals from the oldest.
        Map<String, DeadLetterIndex.Entry> oldest = new HashMap<>();
        letterIndex.openLetters(Set.of(last.rule())).forEach(entry -> oldest.putIfAbsent(entry.source(), entry));
        Progress kept = decided;
        for (DeadLetterIndex.Entry entry : oldest.values()) {
            ChangeView change = letterIndex.read(entry).change();
            kept = kept.with(entry.source(), change.transaction().progressAt(change.version()));
        }
        setAside.begin(
                new SetAside(last.rule(), Instant.now(), last.reason(), kept, decided, List.of(), 0, true, false));
        LOG.error(
                "rule {} is set aside in {}, because its dead letters have passed {}. The last: {} Mend the cause, and see millrace dead-letters.",
                last.rule(),
                lane,
                passed,
                last.reason());
    }

    public boolean isPastBound(String rule) {
        return bound.passedBy(rule) != null;
    }

    /** A change to them is durable after the next {@link #store} or {@link #save}. */
    public SetAsideRules setAside() {
        return setAside;
    }

    public void save() {
        update(List.of(), Map.of());
    }

    /** Durably adds letters for a rule's missed changes, whatever its bound, and returns those that were not here already. */
    public List<DeadLetter> addMissed(List<DeadLetter> missed) {
        List<DeadLetter> fresh = missed.stream()
                .filter(letter -> letterIndex.find(letter.id()) == null)
                .toList();
        update(fresh, Map.of());
        return fresh;
    }

    /** Lets go of what those rules have missed, or any if none is named, and returns how many changes that was. They then run again. */
    public long discardStretches(Set<String> rules) {
        List<SetAside> gone = setAside.named(rules);
        gone.forEach(each -> setAside.remove(each.rule()));
        save();
        return gone.stream().mapToLong(SetAside::changes).sum();
    }

    /** Durably notes what is about to be discarded, for {@link #followUp}. */
    public void expectDiscard(List<Discard> discards) {
        setAside.noteDiscarded(discards);
        save();
    }

    /** Notes any loss of a stretch, and gives the consumer each discard. Its owner calls it now and then. */
    public void followUp(Consumer<Discard> discarded) {
        setAside.noteLosses();
        setAside.takeDiscarded(discarded);
        try {
            setAside.save();
        } catch (IOException e) {
            LOG.debug("the rules that are set aside are noted later", e);
        }
    }

    /** Notes that the lane goes back, so that it may meet changes that have letters. */
    public void expectRepeats() {
        setAside.laneGoesBack();
        reevaluatedRules =
                letterIndex.entries().map(DeadLetterIndex.Entry::rule).collect(Collectors.toSet());
        reevaluatedUpToMicros = letterIndex
                .entries()
                .mapToLong(DeadLetterIndex.Entry::commitMicros)
                .max()
                .orElse(Long.MIN_VALUE);
    }

    /**
     * Forgets the letters whose writes the lane is about to make after all, since a retry would make them twice. Until
     * the batch is committed, progress keeps their changes in the journal. A discarded one is not forgotten, since the sink may
     * refuse its write again.
     *
     * @return false if that cannot be noted, so that the lane must wait
     */
    public boolean giveWayTo(List<Write> writes, LaneSink sink) {
        if (reevaluatedRules.isEmpty()) {
            return true;
        }
        Map<Long, DeadLetterState> gone = new HashMap<>();
        List<ByteBuffer> keys = new ArrayList<>();
        for (Write write : writes) {
            if (write.change().transaction().commitMicros() <= reevaluatedUpToMicros
                    && reevaluatedRules.contains(write.rule())) {
                long id = DeadLetter.idOf(write.change(), write.rule());
                DeadLetterIndex.Entry entry = letterIndex.find(id);
                if (entry != null
                        && entry.standing().state() != DeadLetterState.State.DROPPED
                        && !TrackingSink.of(sink).hasTaken(write)) {
                    gone.put(id, DeadLetterState.FORGOTTEN);
                    keys.add(write.copyOfKey());
                }
            }
        }
        if (gone.isEmpty()) {
            return true;
        }
        // An earlier connection's commit, which passes these changes without their writes, must not land any more.
        FencedSink.of(sink).fence(keys);
        forgotten += gone.size();
        return tryToWrite(List.of(), gone);
    }

    private boolean tryToWrite(Collection<DeadLetter> letters, Map<Long, DeadLetterState> states) {
        try {
            write(letters, states);
        } catch (IOException e) {
            return pause("they cannot be written to %s: %s. Make room on that disk.".formatted(file, e.getMessage()));
        }
        if (paused) {
            LOG.info("{} has room for dead letters again, and goes on", lane);
            paused = false;
        }
        return true;
    }

    private void write(Collection<DeadLetter> letters, Map<Long, DeadLetterState> states) throws IOException {
        letterIndex.write(letters, states);
        setAside.save();
    }

    /** Durably replaces those letters, and changes the standing of others. */
    void update(Collection<DeadLetter> letters, Map<Long, DeadLetterState> states) {
        try {
            write(letters, states);
        } catch (IOException e) {
            throw new MillraceException(
                    "%s cannot be written: %s. Make room on that disk.".formatted(file, e.getMessage()), e);
        }
    }

    /** Closes those letters without writing them, and returns how many there were. */
    public int drop(Collection<Long> ids) {
        Map<Long, DeadLetterState> dropped = new HashMap<>();
        for (long id : ids) {
            DeadLetterIndex.Entry entry = letterIndex.find(id);
            if (entry != null && entry.standing().isOpen()) {
                dropped.put(id, DeadLetterState.DROPPED);
            }
        }
        update(List.of(), dropped);
        return dropped.size();
    }

    /** Keeps the new reasons of letters that have failed again. */
    public void restate(List<DeadLetter> letters) {
        update(letters.stream().filter(letter -> isWaiting(letter.id())).toList(), Map.of());
    }

    public boolean isWaiting(long id) {
        DeadLetterIndex.Entry entry = letterIndex.find(id);
        return entry != null && entry.standing().state() == DeadLetterState.State.WAITING;
    }

    /** Gives back the disk space of old closed letters. */
    public void tidy() {
        try {
            letterIndex.compact(Math.max(MIN_REMEMBERED_BYTES, bound.limitBytes() / 8));
        } catch (IOException e) {
            LOG.warn("{} cannot be made smaller for now: {}", file, e.toString());
        }
    }

    /** How many letters wait. Any thread may ask. */
    public long openCount() {
        return letterIndex.openCount();
    }

    /** How many letters it has added since it was opened. */
    public long added() {
        return added;
    }

    /** How many letters have given way to the lane's own writes since it was opened. */
    public long forgotten() {
        return forgotten;
    }

    DeadLetterIndex letterIndex() {
        return letterIndex;
    }

    String lane() {
        return lane;
    }

    private boolean pause(String why) {
        long nowNs = System.nanoTime();
        if (!paused || nowNs - remindedNs >= REMINDER_NS) {
            LOG.error("{} is paused, because its dead letters are full: {}", lane, why);
            paused = true;
            remindedNs = nowNs;
        }
        return false;
    }

    private void logFirstOfRule(DeadLetter letter) {
        if (loggedRules.add(letter.rule())) {
            LOG.warn(
                    "{} made a dead letter, and further ones are only counted: {} (millrace dead-letters lists them)",
                    letter.rule().equals(ChangeOrigin.Unreadable.RULE) ? lane : "rule " + letter.rule(),
                    letter.reason());
        }
    }

    @Override
    public void close() {
        letterIndex.close();
    }
}
