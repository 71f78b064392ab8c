package io.millrace.engine.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.position.AlertPosition;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.TimeStanding;
import io.millrace.engine.write.Rules;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells each sink once of a source's stall, and once of its end, however many reconciliations read the source. One of
 * those whose entries of {@code alerts} take the message carries it to the sink. Any thread may call it.
 */
public final class Stalls {

    /** How long a reconciliation leaves a message to one that suits it better, which may be unable to send it. */
    private static final long DEFERENCE_MICROS = 3_000_000;

    /** Beyond this many notices, an end is forgotten once it is journalled, although a sink lacks it. */
    private static final int MAX_NOTICES = 256;

    /** Where a new notice goes in its carrier's journal: see {@link StallNotice}. */
    record Place(long after, AlertPosition position) {}

    private final StallNotices notices;
    private final Supplier<Map<String, Rules>> rulesBySink;
    private final Supplier<Map<String, Progress>> deliveredBySink;
    private final Map<String, StallWatch> watches = new HashMap<>();

    /** Up to where each reconciliation's journal has its notices. The lanes read on in that of one that is removed. */
    private final Map<String, AlertPosition> journalEnds = new HashMap<>();

    private final Path dataDir;

    /** When a notice last had to wait for an earlier one. That time does not count against its carrier. */
    private long putOffMicros;

    Stalls(Path dataDir, Supplier<Map<String, Rules>> rulesBySink, Supplier<Map<String, Progress>> deliveredBySink) {
        this.dataDir = dataDir;
        this.deliveredBySink = deliveredBySink;
        notices = new StallNotices(dataDir.resolve("stalls"));
        this.rulesBySink = rulesBySink;
    }

    /** The time of a source that has stopped. No patience would help it, so its stall is reported at once. */
    public static TimeStanding ofStopped(String why) {
        return new TimeStanding(ChronoUnit.FOREVER.getDuration(), ChronoUnit.FOREVER.getDuration(), why);
    }

    /** The reconciliations that have yet to begin, and to say which sources they read. It asks the disk. */
    private List<String> awaited() {
        return ReconcileFolder.allIn(dataDir).stream()
                .filter(folder -> !watches.containsKey(folder.name()) && !folder.isRemoved())
                .map(ReconcileFolder::name)
                .toList();
    }

    /** In place of any of that name. */
    synchronized void add(StallWatch watch) {

        watches.put(watch.name(), watch);
        notices.open().stream()
                .filter(notice -> watch.patience.compareTo(notice.patience()) <= 0)
                .forEach(notice -> watch.resume(notice.source()));
    }

    synchronized void remove(String name) {

        watches.remove(name);
    }

    /** Takes over a stall that an older release has reported to all of that reconciliation's sinks. */
    synchronized void adopt(StallWatch watch, String source) {
        List<String> sinks = untold(watch, source, rulesBySink.get());
        if (!sinks.isEmpty()) {
            notices.add(new StallNotice(
                    source,
                    idOf(watch, source, 0),
                    "",
                    watch.name(),
                    sinks,
                    watch.patience,
                    0,
                    0,
                    AlertPosition.START));
        }
        watch.resume(source);
    }

    /**
     * Makes the notices that are now for that reconciliation to carry, and tells whether there were any.
     *
     * @param last whether it will not be asked again
     * @param places gives the place for one more; null while that is not known
     */
    synchronized boolean check(StallWatch watch, long nowMicros, boolean last, @Nullable Supplier<Place> places) {
        watch.update(nowMicros);
        if (places == null || (notices.all().isEmpty() && watch.stalled().isEmpty())) {
            return false;
        }

        int before = notices.all().size();
        Map<String, Rules> rules = rulesBySink.get();
        for (StallNotice stall : notices.open()) {
            if (hasEnded(stall)) {
                List<String> sinks = stall.sinks().stream()
                        .filter(sink -> carriesEnd(watch, stall, sink, rules, nowMicros))
                        .toList();
                add(watch, stall.source(), stall, sinks, nowMicros, places);
            }
        }

        for (String source : watch.stalled()) {
            if (watch.canCarry(nowMicros) && watch.isOverdue(source)) {
                boolean defers = !last
                        && nowMicros - Math.max(watch.stalledSinceMicros(source), putOffMicros) < DEFERENCE_MICROS;
                List<String> sinks = untold(watch, source, rules).stream()
                        .filter(sink -> !defers || suitsBest(watch, source, sink, rules, nowMicros))
                        .toList();
                add(watch, source, null, sinks, nowMicros, places);
            }
        }
        return notices.all().size() > before;
    }

    private List<String> untold(StallWatch watch, String source, Map<String, Rules> rules) {
        Set<String> told = notices.told(source);
        return watch.receivers(source, Alert.Kind.STALLED, rules).stream()
                .filter(sink -> !told.contains(sink))
                .toList();
    }

    /**
     * One that would send the end too comes first. The choice is the same for each stall, so that a sink which is behind
     * reads them all from one journal, in order.
     */
    private boolean suitsBest(StallWatch watch, String source, String sink, Map<String, Rules> rules, long nowMicros) {
        Comparator<StallWatch> order = Comparator.comparing((StallWatch each) ->
                        !each.receivers(source, Alert.Kind.RESOLVED, rules).contains(sink))
                .thenComparing(each -> each.patience)
                .thenComparing(StallWatch::name);
        return watches.values().stream()
                .noneMatch(other -> other.canCarry(nowMicros)
                        && other.isOverdue(source)
                        && other.receivers(source, Alert.Kind.STALLED, rules).contains(sink)
                        && order.compare(other, watch) < 0);
    }

    /** A source that no reconciliation reads any more holds no window open. */
    private boolean hasEnded(StallNotice stall) {
        return watches.values().stream()
                .flatMap(watch -> Stream.ofNullable(watch.timeOf(stall.source())))
                .findFirst()
                .map(time -> StallWatch.hasRecovered(time, stall.patience()))
                .orElseGet(() -> awaited().isEmpty());
    }

    /** The end follows its beginning in the same journal, also during a mute, unless that reconciliation has stopped or gone. */
    private boolean carriesEnd(
            StallWatch watch, StallNotice stall, String sink, Map<String, Rules> rules, long nowMicros) {
        StallWatch carrier = watches.get(stall.carrier());
        if (watch.name().equals(stall.carrier())) {
            return true;
        } else if (!watch.canCarry(nowMicros)
                || (carrier == null ? awaited().contains(stall.carrier()) : carrier.isPresent(nowMicros))) {
            return false;
        }

        Predicate<StallWatch> reaches = each ->
                each.receivers(stall.source(), Alert.Kind.RESOLVED, rules).contains(sink);
        // An end that nobody would send is noted all the same, so that the sink can be told of the next stall.
        return reaches.test(watch)
                || (carrier == null
                        && awaited().isEmpty()
                        && watches.values().stream().noneMatch(reaches));
    }

    private void add(
            StallWatch carrier,
            String source,
            @Nullable StallNotice ended,
            List<String> due,
            long nowMicros,
            Supplier<Place> places) {
        List<String> sinks = due.stream()
                .filter(sink -> !wouldOvertake(carrier, source, sink, nowMicros))
                .toList();
        putOffMicros = sinks.size() < due.size() ? nowMicros : putOffMicros;

        if (!sinks.isEmpty()) {
            Place place = places.get();
            notices.add(new StallNotice(
                    source,
                    idOf(carrier, source, place.position().offset()),
                    ended == null ? "" : ended.id(),
                    carrier.name(),
                    sinks,
                    carrier.patience,
                    ended == null ? nowMicros : ended.sinceMicros(),
                    place.after(),
                    place.position()));
        }
    }

    /** A lane reads each journal in order, but takes them by turns. So a notice waits for those in other journals. */
    private boolean wouldOvertake(StallWatch carrier, String source, String sink, long nowMicros) {
        return notices.all().stream()
                .filter(earlier ->
                        earlier.source().equals(source) && earlier.sinks().contains(sink))
                .filter(earlier -> !earlier.carrier().equals(carrier.name()))
                .anyMatch(earlier -> isOnItsWay(earlier, sink, nowMicros));
    }

    private boolean isOnItsWay(StallNotice notice, String sink, long nowMicros) {
        StallWatch carrier = watches.get(notice.carrier());
        return (isJournalled(notice) || (carrier != null && carrier.isPresent(nowMicros))) && lacks(sink, notice);
    }

    private boolean isJournalled(StallNotice notice) {
        return journalEnds.getOrDefault(notice.carrier(), AlertPosition.START).includes(notice.position());
    }

    /** A sink that has left the configuration lacks nothing. */
    private boolean lacks(String sink, StallNotice notice) {
        Progress delivered = deliveredBySink.get().get(sink);
        if (delivered == null) {
            return false;
        }
        SourceProgress has = delivered.of(SourceKind.derivedFrom(notice.carrier()));
        return !(has == null ? AlertPosition.START : has.position()).includes(notice.position());
    }

    /** Notes that the reconciliation's journal has its notices up to there. */
    synchronized void journalled(String name, AlertPosition end) {
        journalEnds.put(name, end);
    }

    private static String idOf(StallWatch carrier, String source, long micros) {
        return UUID.nameUUIDFromBytes((carrier.name() + "\nstalled\n" + source + "\n" + micros).getBytes(UTF_8))
                .toString();
    }

    /** That reconciliation's notices, in the order of their positions. */
    synchronized List<StallNotice> carriedBy(String name) {
        return notices.all().stream()
                .filter(notice -> notice.carrier().equals(name))
                .toList();
    }

    /** Forgets the stalls whose ends that reconciliation has got to every sink, and those of reconciliations that are gone. */
    synchronized void forget(String name, AlertPosition journalled, AlertPosition delivered) {
        AlertPosition passed = notices.all().size() > MAX_NOTICES ? journalled : delivered;
        notices.forget(notices.all().stream()
                .filter(StallNotice::isEnd)
                .filter(end -> end.carrier().equals(name) ? passed.includes(end.position()) : isLeftBehind(end))
                .toList());
    }

    private boolean isLeftBehind(StallNotice end) {
        return !watches.containsKey(end.carrier())
                && !(isJournalled(end) && end.sinks().stream().anyMatch(sink -> lacks(sink, end)))
                && !awaited().contains(end.carrier());
    }
}
