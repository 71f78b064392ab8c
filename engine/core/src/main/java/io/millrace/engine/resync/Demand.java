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
 * @param cascaded whether a foreign key may have changed it, so that every rule takes it as it would an update
 */
record Demand(Set<String> rules, boolean gives, boolean cascaded) {
    static final Demand CASCADED = new Demand(Set.of(), false, true);

    static Demand of(Collection<String> rules) {
        return new Demand(Set.copyOf(rules), false, false);
    }

    void write(ByteWriter out) {
        Packing.putFlag(Packing.putFlag(Packing.putNames(out, rules), gives), cascaded);
    }

    static Demand read(ByteReader in) {
        return new Demand(Set.copyOf(Packing.names(in)), Packing.flag(in), Packing.flag(in));
    }
}
