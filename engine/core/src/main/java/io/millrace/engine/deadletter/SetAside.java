package io.millrace.engine.deadletter;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.Uris;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A rule that has passed its bound of dead letters in one lane, and what it has missed since.
 *
 * @param reason that of its last letter
 * @param kept from where a retry needs the journals
 * @param decided up to here the lane has already passed over a change of the rule, or not
 * @param stretches in each source's order
 * @param changes how many the lane has passed over in them
 * @param active whether the lane passes over its new changes too
 * @param lost whether a part of a stretch is known to be gone from its source
 */
public record SetAside(
        String rule,
        Instant since,
        String reason,
        Progress kept,
        Progress decided,
        List<Stretch> stretches,
        long changes,
        boolean active,
        boolean lost) {
    /** Whether the lane is to pass over that change, and has not done so before. */
    public boolean isNewlyMissed(ChangeView change) {
        return active && !change.isTakenBy(decided);
    }

    /** Whether the lane is to pass over that change of its own. */
    public boolean misses(ChangeView change) {
        return isNewlyMissed(change) || stretches.stream().anyMatch(stretch -> stretch.spans(change));
    }

    public List<Stretch> stretchesOf(String source) {
        return stretches.stream()
                .filter(stretch -> stretch.source().equals(source))
                .toList();
    }

    /** With that many more changes. It extends the source's last stretch if the lane itself has read all in between. */
    SetAside plus(Stretch more, long count, boolean follows) {
        List<Stretch> all = new ArrayList<>(stretches);
        List<Stretch> own = stretchesOf(more.source());
        Stretch before = own.isEmpty() || !follows ? null : own.get(own.size() - 1);
        if (before != null && before.routes().equals(more.routes())) {
            all.set(all.indexOf(before), new Stretch(more.source(), before.after(), more.last(), more.routes()));
        } else {
            all.add(more);
        }
        Progress keptNow = kept.of(more.source()) == null ? kept.with(more.source(), more.after()) : kept;
        return new SetAside(
                rule,
                since,
                reason,
                keptNow,
                decided.with(more.source(), more.last()),
                List.copyOf(all),
                changes + count,
                active,
                lost);
    }

    /** Without what a retry has taken up to that progress, which was that many changes. */
    SetAside beyond(Progress done, long count) {
        List<Stretch> rest = stretches.stream()
                .flatMap(stretch -> {
                    SourceProgress own = done.of(stretch.source());
                    return own == null ? Stream.of(stretch) : stretch.beyond(own);
                })
                .toList();
        // A mended rule may match more changes than were counted, or fewer.
        long left = rest.isEmpty() ? 0 : Math.max(1, changes - count);
        return new SetAside(rule, since, reason, kept, decided, rest, left, active, lost);
    }

    /** Once more, with what is left of the last time. */
    SetAside again(SetAside next) {
        Map<String, SourceProgress> earliest = new HashMap<>(next.kept.sources());
        earliest.putAll(stretches.isEmpty() ? Map.of() : kept.sources());
        return new SetAside(
                rule,
                next.since,
                next.reason,
                new Progress(earliest),
                decided.union(next.decided),
                stretches,
                changes,
                true,
                lost);
    }

    SetAside resumed() {
        return new SetAside(rule, since, reason, kept, decided, stretches, changes, false, lost);
    }

    SetAside withLoss() {
        return new SetAside(rule, since, reason, kept, decided, stretches, changes, active, true);
    }

    /** Whether a retry has anything to do for it. */
    public boolean waits() {
        return active || !stretches.isEmpty();
    }

    public SetAsideStatus status() {
        return new SetAsideStatus(rule, since.toString(), Uris.withoutSecrets(reason), changes, waits(), lost);
    }

    static SetAside read(ByteReader in) {
        return new SetAside(
                in.string(),
                Instant.ofEpochMilli(in.i64()),
                in.string(),
                SetAsideFile.readProgress(in),
                SetAsideFile.readProgress(in),
                SetAsideFile.readList(in, () -> Stretch.read(in)),
                in.i64(),
                in.u8() != 0,
                in.u8() != 0);
    }

    void write(ByteWriter out) {
        out.putString(rule).putLong(since.toEpochMilli()).putString(reason);
        out.putString(kept.toJson()).putString(decided.toJson()).putInt(stretches.size());
        stretches.forEach(stretch -> stretch.write(out));
        out.putLong(changes).putByte(active ? 1 : 0).putByte(lost ? 1 : 0);
    }
}
