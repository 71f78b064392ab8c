package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stores sets so that each appears at once. Small ones go together in one script. A large one is built in steps under a key of
 * the lane's own, which is then renamed. Every step compares the lane's progress. One thread owns it.
 */
final class SetLoader {
    /** Redis serves nobody else while it runs a step. */
    static final int MAX_STEP_MEMBERS = 10_000;

    private static final int MAX_STEP_BYTES = 4 << 20;
    /** How long an unfinished set outlasts a crash, if the finished one would expire. */
    private static final long STAGING_TTL_MS = 600_000;

    private static final byte[] NO_VALUE = {};

    private record Member(ByteBuffer value, double score) {}

    private final OwnKeys keys;
    private final Committer committer;
    private final ChangeView noChange = new ChangeView();
    /** The members of whole sets that have yet to be sent. */
    private final List<Write> waiting = new ArrayList<>();

    private long waitingBytes;
    private boolean diverged;

    SetLoader(OwnKeys keys, Committer committer) {
        this.keys = keys;
        this.committer = committer;
    }

    /** Whether the writes stand for a renaming of the first one's key to the second one's. No rule can write the first. */
    static boolean isRenaming(List<Write> writes) {
        return writes.size() == 2
                && writes.get(0).kind() == WriteKind.DELETE
                && writes.get(1).effect() == Effect.MEMBER
                && OwnKeys.isTargetOf(writes.get(0))
                && !OwnKeys.isTargetOf(writes.get(1));
    }

    /**
     * Loads the set that a write adds to, with that write's lifetime. A small one may wait for {@link #finish}.
     *
     * @param members gives a write for each member
     * @return whether it was a large one
     */
    boolean load(Write add, Consumer<Consumer<Write>> members) {
        if (diverged) {
            return false;
        }
        Load load = new Load(add);
        members.accept(load::take);
        if (load.trouble != null) {
            throw load.trouble;
        }
        load.end();
        return load.staging != null;
    }

    /** Sends what waits. False if the progress was not the expected one. */
    boolean finish() {
        List<Write> rest = waiting;
        while (!rest.isEmpty() && send(rest) instanceof Outcome.Rejected rejected) {
            // Such a set stays absent. The batch's own write to it is refused for the same reason.
            List<Write> sent = rest;
            Set<ByteBuffer> refused = rejected.rejections().stream()
                    .map(rejection -> sent.get(rejection.index()).copyOfKey())
                    .collect(Collectors.toSet());
            rest = sent.stream()
                    .filter(write -> !refused.contains(write.copyOfKey()))
                    .toList();
        }
        waiting.clear();
        waitingBytes = 0;
        return !diverged;
    }

    private Outcome send(List<Write> writes) {
        Outcome outcome = diverged ? Outcome.DIVERGED : committer.amend(writes);
        diverged = outcome instanceof Outcome.Diverged;
        return outcome;
    }

    private Write write(WriteKind kind, byte[] key, byte[] value) {
        Writes writes = new Writes(noChange);
        writes.bytes().put(key).put(value);
        return writes.add(kind, "", 0, key.length).value(key.length, value.length);
    }

    /** One set on its way. */
    private final class Load {
        private final Write add;
        private final byte[] key;
        private final List<Member> members = new ArrayList<>();
        private long bytes;
        private byte @Nullable [] staging;
        private boolean failed;
        /** What Redis threw. It must not pass through the row index, which would take it for a failure of its own. */
        private @Nullable RuntimeException trouble;

        Load(Write add) {
            this.add = add;
            key = add.copyOfKey().array();
        }

        void take(Write member) {
            if (trouble != null) {
                return;
            } else if (members.size() == MAX_STEP_MEMBERS || bytes >= MAX_STEP_BYTES) {
                try {
                    stage();
                } catch (RuntimeException e) {
                    trouble = e;
                }
            }
            members.add(new Member(ByteBuffer.wrap(member.copyOfValue()), member.score()));
            bytes += (long) key.length + member.valueLength();
        }

        /** Only the first step creates the key, so one that is evicted on the way stays away. */
        private byte[] stage() {
            List<Write> step = new ArrayList<>();
            boolean begun = staging != null;
            byte[] target = staging != null
                    ? staging
                    : OwnKeys.inSlot(keys.staging(), Request.slotOf(add)).getBytes(UTF_8);
            staging = target;
            if (!begun) {
                step.add(write(WriteKind.DELETE, target, NO_VALUE));
            }
            for (Member member : members) {
                step.add(adding(member, target, add.ttlMs() > 0 ? STAGING_TTL_MS : 0)
                        .ifKeyPresent(begun));
            }
            failed = failed || !(send(step) instanceof Outcome.Done);
            members.clear();
            bytes = 0;
            return target;
        }

        private Write adding(Member member, byte[] to, long ttlMs) {
            return write(add.kind(), to, member.value().array())
                    .score(member.score())
                    .ttlMs(ttlMs);
        }

        void end() {
            if (staging == null) {
                if (waiting.size() + members.size() > MAX_STEP_MEMBERS || waitingBytes + bytes > MAX_STEP_BYTES) {
                    finish();
                }
                members.forEach(member -> waiting.add(adding(member, key, add.ttlMs())));
                waitingBytes += bytes;
                return;
            }
            // Adding it once more gives the renamed set its lifetime.
            Write last = adding(members.get(members.size() - 1), key, add.ttlMs());
            Write removal = write(WriteKind.DELETE, stage(), NO_VALUE);
            if (failed || send(List.of(removal, last.ifKeyPresent(true))) instanceof Outcome.Rejected) {
                send(List.of(removal));
            }
        }
    }
}
