package io.millrace.engine.change;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The rules that are to take some rows of a page. Every other rule, and every reconciliation, passes over them.
 *
 * @param targets none for rows that only the row index takes
 */
public record Aim(Purpose purpose, List<Target> targets) {
    public static final Aim RELAYED = new Aim(Purpose.RELAYED, List.of());

    /** Why the rows are in the journal. The journal stores the name. */
    public enum Purpose {
        /** A user asked for a snapshot through those rules, which take its rows as they take any snapshot's. */
        SNAPSHOT,
        /** A resync reads the whole table. The rules take its rows whatever their {@code ops}, and make no dead letter. */
        FILL,
        /** As {@link #FILL}, for rows that a resync has verified. A DELETE has only the columns that the index keeps. */
        CORRECTION,
        /** On a worker, a relay's resync. It is for every tracked rule, and nothing is known of what the rows held. */
        RELAYED
    }

    /**
     * One rule.
     *
     * @param entry 0 for the rule itself, or the number of an entry of its {@code refreshOn}, from 1
     * @param ifPresent whether the sink is to write a key or member only if it has it already
     * @param formerDefinition for a DELETE through a mirror that has since been edited or removed, its definition; else empty
     * @param definitionHash for a DELETE through a mirror in force, the {@link String#hashCode} of its definition; else 0. A lane
     *     that has another definition by then passes over the row, which a later page removes through the former one.
     */
    public record Target(
            String sink, String rule, int entry, boolean ifPresent, String formerDefinition, int definitionHash) {
        public Target(String sink, String rule, int entry, boolean ifPresent, String formerDefinition) {
            this(sink, rule, entry, ifPresent, formerDefinition, 0);
        }
    }

    public Aim {
        targets = List.copyOf(targets);
    }

    /** Whether it is part of a resync, and so nothing that a user asked for or that happened. */
    public boolean isResync() {
        return purpose != Purpose.SNAPSHOT;
    }

    public boolean isAt(String sink) {
        return targets.stream().anyMatch(target -> target.sink().equals(sink));
    }

    public static Aim read(ByteReader in) {
        Purpose purpose = Purpose.valueOf(in.string());
        List<Target> targets = new ArrayList<>();
        for (int left = in.i32(); left > 0; left--) {
            targets.add(new Target(in.string(), in.string(), in.i32(), in.u8() != 0, in.string(), in.i32()));
        }
        return new Aim(purpose, targets);
    }

    public byte[] toBytes() {
        ByteWriter out = new ByteWriter(64).putString(purpose.name()).putInt(targets.size());
        for (Target target : targets) {
            out.putString(target.sink()).putString(target.rule()).putInt(target.entry());
            out.putByte(target.ifPresent() ? 1 : 0)
                    .putString(target.formerDefinition())
                    .putInt(target.definitionHash());
        }
        return out.toArray();
    }
}
