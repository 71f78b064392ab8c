package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.source.TableSnapshot;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A resync of one whole table: a sweep over the rows that the index has, and then a fill, which reads the table for the
 * others. A further cause adds to it, and begins again what it must. Whoever holds the index's lock owns it.
 */
final class Pass {
    static final long UNKNOWN = -1;

    private static final byte[] START = {};

    String cause = "";

    /** Whether the sweep has yet to be finished and delivered. */
    boolean sweeps;

    /** Whether another sweep must follow this one. */
    boolean repeats;

    /** Whether it reads every row, since any may be gone or changed. */
    boolean verifies;

    /** Whether the table was emptied. */
    boolean empties;

    /** The rules, by name, that get each of their rows in the sweep. */
    final Set<String> rewritten = new TreeSet<>();

    boolean fills;

    /** The rules that get every row in the fill. */
    final Set<String> filled = new TreeSet<>();

    /** The rules that were given rows which the index lacks. Unless they are filled, mirrors only replace the keys of those. */
    final Set<String> adopted = new TreeSet<>();

    /** As {@link #adopted}, for mirrors whose keys are yet to be written, so that no row can have been missed. */
    final Set<String> found = new TreeSet<>();

    /** Whether a fill that has begun must begin again. */
    boolean fillsAnew;

    /** The key of the last row whose writes the lanes have. A restart goes on from here. */
    byte[] deliveredKey = START;

    // The rest is not stored.

    /** The key of the last row that the sweep has dealt with. */
    byte[] sweptKey = START;

    /** Whether it has dealt with all. */
    boolean swept;

    /** How often the sweep has begun. */
    int round;

    /** Whether a further cause has come in a sweep. The fill may then be long in coming, so sweeps write for it too. */
    boolean overtaken;

    long rows;
    long rowsAtStart;
    long startedNs;

    /** Once all else is done, the last task that it may have made. */
    long lastTask = UNKNOWN;

    @Nullable
    TableSnapshot fill;

    /** How many entries the journal had when the fill had ended; 0 before. */
    long filledEntries;

    /** Whether the sweep has rows left. Its last pages may wait for a sink that is down, and the fill need not. */
    boolean isSweeping() {
        return sweeps && !swept;
    }

    /** A sweep that is under way goes on first, or causes that keep coming would never let it reach its last rows. */
    void sweepAgain() {
        if (isSweeping() && sweptKey.length > 0) {
            repeats = true;
            overtaken = true;
        } else {
            beginSweep();
        }
    }

    void goBackToDelivered() {
        sweptKey = deliveredKey;
        swept = false;
        lastTask = UNKNOWN;
        round++;
    }

    void endSweep() {
        sweeps = false;
        if (repeats) {
            beginSweep();
        }
    }

    private void beginSweep() {
        repeats = false;
        sweeps = true;
        swept = false;
        deliveredKey = START;
        sweptKey = START;
        rows = 0;
        startedNs = 0;
        round++;
    }

    void fillAgain() {
        fills = true;
        fillsAnew = true;
        fill = null;
        filledEntries = 0;
    }

    void endFill() {
        fills = false;
        fill = null;
        filled.clear();
        adopted.clear();
        found.clear();
        lastTask = UNKNOWN;
    }

    void write(ByteWriter out) {
        out.putString(cause);
        Stream.of(sweeps, repeats, verifies, empties, fills, fillsAnew).forEach(flag -> Packing.putFlag(out, flag));
        Stream.of(rewritten, filled, adopted, found).forEach(names -> Packing.putNames(out, names));
        Packing.putBytes(out, deliveredKey);
    }

    static Pass read(ByteReader in) {
        Pass pass = new Pass();
        pass.cause = in.string();
        pass.sweeps = Packing.flag(in);
        pass.repeats = Packing.flag(in);
        pass.verifies = Packing.flag(in);
        pass.empties = Packing.flag(in);
        pass.fills = Packing.flag(in);
        pass.fillsAnew = Packing.flag(in);
        pass.rewritten.addAll(Packing.names(in));
        pass.filled.addAll(Packing.names(in));
        pass.adopted.addAll(Packing.names(in));
        pass.found.addAll(Packing.names(in));
        pass.deliveredKey = Packing.bytes(in);
        pass.sweptKey = pass.deliveredKey;
        return pass;
    }
}
