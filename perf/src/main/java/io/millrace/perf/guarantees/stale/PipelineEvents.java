package io.millrace.perf.guarantees.stale;

import static io.millrace.perf.guarantees.stale.EventKind.Subject.PROCESS;
import static io.millrace.perf.guarantees.stale.EventKind.Subject.RULES;
import static io.millrace.perf.guarantees.stale.EventKind.Subject.SINKS;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** What happens to the rules, the sinks and the process. */
final class PipelineEvents {
    private static final List<String> HIDDEN_STATES = List.of("", "DONE", "PAID");
    private static final int GENERATIONS = 3;
    private static final Step START = new Step("start", MirrorRig::start);
    private static final Step READY = new Step("wait until it is ready", MirrorRig::awaitReady);

    private final Random random;
    private final boolean search;
    private final List<Mirror> mirrors;
    private final List<Mirror> removed = new ArrayList<>();

    PipelineEvents(Random random, boolean search) {
        this.random = random;
        this.search = search;
        mirrors = new ArrayList<>(Mirror.first(search));
    }

    List<EventKind> kinds() {
        List<EventKind> kinds = new ArrayList<>(List.of(
                live("`when` edited", this::editWhen),
                live("`key` edited", this::editKey),
                live("`columns` edited", this::editColumns),
                new EventKind("mirror removed or added", 8, RULES, this::removeOrAdd),
                new EventKind("rules edited while stopped", 3, Set.of(RULES, PROCESS), this::editStopped),
                new EventKind("Redis flushed", 6, SINKS, this::flush),
                new EventKind("kill -9", 5, PROCESS, () -> List.of(kill(), START)),
                new EventKind("dataDir lost", 2, Set.of(RULES, SINKS, PROCESS), this::loseDataDir)));
        if (search) {
            kinds.add(new EventKind(
                    "index replaced", 2, SINKS, () -> List.of(new Step("replace it", MirrorRig::replaceIndex))));
        }
        return kinds;
    }

    private EventKind live(String name, Supplier<Step> edit) {
        return new EventKind(name, 8, RULES, () -> List.of(edit.get()));
    }

    private Step editWhen() {
        Mirror old = take(mirror -> true);
        String state = other(HIDDEN_STATES, old.hiddenState());
        return put(new Mirror(old.kind(), old.generation(), state, old.narrow()));
    }

    private Step editKey() {
        Mirror old = take(mirror -> true);
        int generation = (old.generation() + 1 + random.nextInt(GENERATIONS - 1)) % GENERATIONS;
        return put(new Mirror(old.kind(), generation, old.hiddenState(), old.narrow()));
    }

    private Step editColumns() {
        Mirror old = take(mirror -> mirror.kind().member.isEmpty());
        return put(new Mirror(old.kind(), old.generation(), old.hiddenState(), !old.narrow()));
    }

    /** A mirror may come back at once, unpurged, and must then make up for what it has missed. */
    private List<Step> removeOrAdd() {
        if (!removed.isEmpty()) {
            return List.of(put(removed.remove(0)));
        }
        Mirror mirror = take(any -> true);
        Step removal = configure("remove " + mirror.name());
        if (random.nextInt(3) == 0) {
            return List.of(READY, removal, Step.pause(random.nextInt(100)), put(mirror));
        }
        removed.add(mirror);
        return List.of(READY, removal, new Step("purge " + mirror.name(), rig -> rig.purge(mirror.name())));
    }

    private List<Step> editStopped() {
        Step stop = random.nextBoolean() ? kill() : new Step("SIGTERM", MirrorRig::terminate);
        return List.of(stop, editWhen(), editKey(), editColumns(), START);
    }

    private List<Step> flush() {
        String key = "key" + random.nextInt(100);
        return List.of(new Step("flush the server of " + key, rig -> rig.flush(key)));
    }

    /** It falls at some moment of the work that the steps before have caused. */
    private Step kill() {
        int delayMs = random.nextInt(300);
        return new Step("kill after " + delayMs + " ms", rig -> rig.kill(delayMs));
    }

    private List<Step> loseDataDir() {
        int delayMs = random.nextInt(300);
        return List.of(
                new Step("kill after " + delayMs + " ms, and delete dataDir", rig -> rig.loseDataDir(delayMs)),
                START,
                READY);
    }

    private Mirror take(Predicate<Mirror> fit) {
        List<Mirror> candidates = mirrors.stream().filter(fit).toList();
        Mirror mirror = candidates.get(random.nextInt(candidates.size()));
        mirrors.remove(mirror);
        return mirror;
    }

    private Step put(Mirror mirror) {
        mirrors.add(mirror);
        return configure("configure " + mirror);
    }

    private Step configure(String text) {
        List<Mirror> now = List.copyOf(mirrors);
        return new Step(text, rig -> rig.configure(now));
    }

    private String other(List<String> choices, String old) {
        return choices.get((choices.indexOf(old) + 1 + random.nextInt(choices.size() - 1)) % choices.size());
    }
}
