package io.millrace.engine.priority;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a sink holds, with the whole history of it, so that it can lose its last commits. */
final class Model {
    /** A key's or a member's last write: null for a removal. */
    record Held(@Nullable String value, long version) {}

    private record State(Map<String, Held> targets, Map<String, Progress> progress) {}

    private final List<State> history = new ArrayList<>(List.of(new State(Map.of(), Map.of())));

    /** The writes that took their target back to an older version. */
    final List<String> undone = new ArrayList<>();

    /** The lanes whose connection is broken. */
    private final Set<String> broken = new HashSet<>();

    /** Whether the next commit is never answered, and if so whether it is stored. */
    @Nullable
    Boolean unansweredIsStored;

    private State now() {
        return history.get(history.size() - 1);
    }

    static String targetOf(Write write) {
        return write.keyText() + (write.effect() == Effect.MEMBER ? "/" + new String(write.copyOfValue(), UTF_8) : "");
    }

    synchronized @Nullable Held held(String target) {
        return now().targets().get(target);
    }

    synchronized Map<String, String> contents() {
        Map<String, String> contents = new TreeMap<>();
        now().targets().forEach((target, held) -> {
            if (held.value() != null) {
                contents.put(target, held.value());
            }
        });
        return contents;
    }

    synchronized void loseLastCommits(Random random) {
        history.subList(random.nextBoolean() ? 1 : 1 + random.nextInt(history.size()), history.size())
                .clear();
        broken.addAll(List.of("default", "a", "b"));
    }

    private synchronized Progress progressOf(String lane) {
        return now().progress().getOrDefault(lane, Progress.NONE);
    }

    private synchronized void connect(String lane) {
        broken.remove(lane);
    }

    private synchronized CompletableFuture<Outcome> answer(String lane) {
        return broken.contains(lane)
                ? CompletableFuture.failedFuture(new UnavailableException("broken"))
                : CompletableFuture.completedFuture(Outcome.DONE);
    }

    private synchronized CompletableFuture<Outcome> store(String lane, List<Write> writes, Progress progress) {
        if (!broken.contains(lane) && !Boolean.FALSE.equals(unansweredIsStored)) {
            State next = new State(new HashMap<>(now().targets()), new HashMap<>(now().progress()));
            for (Write write : writes) {
                Held present = next.targets().get(targetOf(write));
                if (write.isIfPresent() && (present == null || present.value() == null)) {
                    continue;
                }
                boolean removes = write.kind() == WriteKind.DELETE || write.kind() == WriteKind.SET_REMOVE;
                Held held = new Held(
                        removes ? null : new String(write.copyOfValue(), UTF_8),
                        write.change().version());
                Held before = next.targets().put(targetOf(write), held);
                if (before != null && before.version() > held.version()) {
                    undone.add(targetOf(write) + ": " + before + " by " + held + " of lane " + lane);
                }
            }
            next.progress().put(lane, progress);
            history.add(next);
        }
        if (unansweredIsStored != null) {
            unansweredIsStored = null;
            broken.add(lane);
        }
        return answer(lane);
    }

    LaneSink sinkOf(String lane) {
        return new LaneSink() {
            @Override
            public Progress open() {
                connect(lane);
                return progressOf(lane);
            }

            @Override
            public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
                return store(lane, writes, progress);
            }

            @Override
            public List<Outcome.Rejection> apply(List<Write> writes) {
                store(lane, writes, progressOf(lane)).join();
                return List.of();
            }

            @Override
            public CompletableFuture<Outcome> probe() {
                return answer(lane);
            }

            @Override
            public Progress resumePoint() {
                return progressOf(lane);
            }

            @Override
            public void close() {}
        };
    }
}
