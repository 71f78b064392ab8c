package io.millrace.engine.resync;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.Collection;
import java.util.Set;

/**
 * Which rules are to get a row that has been read, even if it looks unchanged.
 *
 * @param rules by name. A mirror among them takes the row only if it holds it.
 * @param gives whether those mirrors take it even if they do not
 * @param depth 0, or if a foreign key may have changed it, how many lie between it and a row that is known to have changed
 */
record Demand(Set<String> rules, boolean gives, int depth) {
    static final Demand CASCADED = cascaded(1);

    static Demand cascaded(int depth) {
        return new Demand(Set.of(), false, depth);
    }

    /** Whether every rule takes it as it would an update. */
    boolean isCascaded() {
        return depth > 0;
    }

    static Demand of(Collection<String> rules) {
        return new Demand(Set.copyOf(rules), false, 0);
    }

    void write(ByteWriter out) {
        Packing.putFlag(Packing.putNames(out, rules), gives).putByte(depth);
    }

    static Demand read(ByteReader in) {
        return new Demand(Set.copyOf(Packing.names(in)), Packing.flag(in), in.u8());
    }
}
