package io.millrace.engine.write;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a mirrored row from removing a member that another row holds too. Whoever has the lane's turn owns it.
 *
 * <p>In a set the member is added in the removal's place. A retry, and a lane that rebuilds the last-write index, take every
 * removal in the journal as made, and give up the older write that would have added the member. In a sorted set the removal is
 * dropped, and the {@link MirrorKeeper} has the member written again, with a score.
 */
public final class SharedMemberSink extends FilteringSink {
    private record Member(ByteBuffer key, ByteBuffer value) {}

    private final MirrorKeeper keeper;
    private final Supplier<Rules> rules;

    private SharedMemberSink(LaneSink sink, MirrorKeeper keeper, Supplier<Rules> rules) {
        super(sink);
        this.keeper = keeper;
        this.rules = rules;
    }

    /** The sink itself where the keeper knows no rows. The rules are the sink's newest. */
    public static LaneSink before(LaneSink sink, MirrorKeeper keeper, Supplier<Rules> rules) {
        return keeper.readsTables() ? new SharedMemberSink(sink, keeper, rules) : sink;
    }

    @Override
    boolean concerns(Write write) {
        return write.vacates() && write.effect() == Effect.MEMBER;
    }

    @Override
    Function<Write, @Nullable Write> newFilter() {
        Map<Member, Boolean> held = new HashMap<>();
        Map<String, Long> ttlsMs = new HashMap<>();
        return removal -> {
            Member member = new Member(removal.copyOfKey(), ByteBuffer.wrap(removal.copyOfValue()));
            if (!held.computeIfAbsent(member, unused -> keeper.isHeld(removal))) {
                return removal;
            }
            return removal.kind() == WriteKind.SET_REMOVE
                    ? removal.asKeptMember().ttlMs(ttlsMs.computeIfAbsent(removal.rule(), this::ttlMsOf))
                    : null;
        };
    }

    private long ttlMsOf(String rule) {
        return rules.get().tracked().stream()
                .filter(tracked -> tracked.hasMembers() && tracked.name().equals(rule))
                .mapToLong(tracked ->
                        tracked.ttl().isZero() ? 0 : Math.max(1, tracked.ttl().toMillis()))
                .findFirst()
                .orElse(0);
    }
}
