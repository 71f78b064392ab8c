package io.millrace.rules.reconcile;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.frame.Gap;
import io.millrace.engine.position.Progress;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.rules.ruleset.TableFilter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a commit stores beside the windows and the alerts.
 *
 * @param nowMicros every window that was due before this time has ended
 * @param keys null in format 1
 */
record CommitSummary(
        TimelinePosition place,
        long nowMicros,
        long lastAlert,
        Counts counts,
        Basis left,
        Basis right,
        @Nullable KeyFacts keys) {

    /** Its {@code ended} is of the alerts that a {@code resolved} has ended, of which one may end several. */
    record Counts(
            long open,
            long matched,
            long missing,
            long mismatched,
            long resolved,
            long duplicate,
            long unjudged,
            long ended) {
        Counts withNoneOpen() {
            return new Counts(0, matched, missing, mismatched, resolved, duplicate, unjudged, ended);
        }
    }

    /**
     * What the changes so far have shown of the keys.
     *
     * @param traits see {@link KeyEquality}
     * @param keylessLeftMicros when the left side last had a change whose key could not be evaluated
     */
    record KeyFacts(List<Integer> traits, long keylessLeftMicros, long keylessRightMicros) {
        static final KeyFacts NONE = new KeyFacts(List.of(), Window.NEVER, Window.NEVER);
    }

    /**
     * The settings of a side that its stored windows rest on.
     *
     * @param source empty for any
     */
    record Basis(String key, String source, List<String> tables) {
        static Basis of(ReconcileSpec.Side side) {
            return new Basis(side.key(), Objects.toString(side.source(), ""), side.tables());
        }

        /** Whether every row that a window of the other waits for would still come, and under the same key. */
        boolean covers(Basis earlier) {
            return key.equals(earlier.key)
                    && (source.isEmpty() || source.equals(earlier.source))
                    && earlier.tables.stream()
                            .allMatch(old -> tables.stream().anyMatch(pattern -> TableFilter.matches(pattern, old)));
        }

        private static Basis read(ByteReader in) {
            String key = in.string();
            String source = in.string();
            List<String> tables = new ArrayList<>();
            for (int left = in.i32(); left > 0; left--) {
                tables.add(in.string());
            }
            return new Basis(key, source, tables);
        }

        private void write(ByteWriter out) {
            out.putString(key).putString(source).putInt(tables.size());
            tables.forEach(out::putString);
        }
    }

    static CommitSummary first(ReconcileSpec spec) {
        return new CommitSummary(
                TimelinePosition.NONE,
                Window.NEVER + 1,
                0,
                new Counts(0, 0, 0, 0, 0, 0, 0, 0),
                Basis.of(spec.left()),
                Basis.of(spec.right()),
                KeyFacts.NONE);
    }

    /** Reads what format 1 has. {@link #withFormat2} must follow. */
    static CommitSummary read(ByteReader in, String where) {
        return new CommitSummary(
                readPlace(in, where),
                in.i64(),
                in.i64(),
                new Counts(in.i64(), in.i64(), in.i64(), in.i64(), in.i64(), 0, 0, 0),
                Basis.read(in),
                Basis.read(in),
                KeyFacts.NONE);
    }

    /** With what format 2 has added at the end of the record, if that is there. */
    CommitSummary withFormat2(ByteReader in) {
        boolean has = in.remaining() > 0;
        Counts all = new Counts(
                counts.open(),
                counts.matched(),
                counts.missing(),
                counts.mismatched(),
                counts.resolved(),
                has ? in.i64() : 0,
                has ? in.i64() : 0,
                has ? in.i64() : counts.resolved());
        List<Integer> traits = new ArrayList<>();
        for (int count = has ? in.i32() : 0; count > 0; count--) {
            traits.add(in.u8());
        }
        return new CommitSummary(
                place, nowMicros, lastAlert, all, left, right, has ? new KeyFacts(traits, in.i64(), in.i64()) : null);
    }

    /**
     * The place to go on from. Format 1 took a source to be covered for the windows that opened from its start on, and
     * those windows must still be reported. A gap now counts until a window's length after its end.
     */
    TimelinePosition placeFor(ReconcileSpec spec) {
        if (keys != null) {
            return place;
        }
        long withinMicros = TimeUnit.MICROSECONDS.convert(spec.within());
        Map<String, List<Gap>> gaps = new HashMap<>(place.gaps());
        gaps.replaceAll((source, own) -> own.stream()
                .map(gap -> gap.fromMicros() > 0 || gap.untilMicros() == Long.MAX_VALUE
                        ? gap
                        : new Gap(0, Math.max(0, gap.untilMicros() - withinMicros)))
                .toList());
        return new TimelinePosition(place.progress(), place.clocks(), gaps);
    }

    KeyFacts keyFacts() {
        return keys == null ? KeyFacts.NONE : keys;
    }

    void writeFormat2(ByteWriter out) {
        KeyFacts keys = keyFacts();
        out.putLong(counts.duplicate()).putLong(counts.unjudged()).putLong(counts.ended());
        out.putInt(keys.traits().size());
        keys.traits().forEach(out::putByte);
        out.putLong(keys.keylessLeftMicros()).putLong(keys.keylessRightMicros());
    }

    static TimelinePosition readPlace(ByteReader in, String where) {
        Progress progress = Progress.fromJson(in.string(), where);
        Map<String, Long> clocks = new HashMap<>();
        Map<String, List<Gap>> gaps = new HashMap<>();
        for (int left = in.i32(); left > 0; left--) {
            String source = in.string();
            clocks.put(source, in.i64());
            List<Gap> own = new ArrayList<>();
            for (int count = in.i32(); count > 0; count--) {
                own.add(new Gap(in.i64(), in.i64()));
            }
            gaps.put(source, own);
        }
        return new TimelinePosition(progress, clocks, gaps);
    }

    /** Whether its windows hold under those settings. */
    boolean suits(ReconcileSpec spec) {
        return Basis.of(spec.left()).covers(left) && Basis.of(spec.right()).covers(right);
    }

    static void writePlace(TimelinePosition place, ByteWriter out) {
        out.putString(place.progress().toJson()).putInt(place.clocks().size());
        new TreeMap<>(place.clocks()).forEach((source, micros) -> {
            List<Gap> gaps = place.gaps().getOrDefault(source, List.of());
            out.putString(source).putLong(micros).putInt(gaps.size());
            gaps.forEach(gap -> out.putLong(gap.fromMicros()).putLong(gap.untilMicros()));
        });
    }

    void write(ByteWriter out) {
        writePlace(place, out);
        out.putLong(nowMicros).putLong(lastAlert).putLong(counts.open()).putLong(counts.matched());
        out.putLong(counts.missing()).putLong(counts.mismatched()).putLong(counts.resolved());
        left.write(out);
        right.write(out);
    }
}
