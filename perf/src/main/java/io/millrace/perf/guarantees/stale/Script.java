package io.millrace.perf.guarantees.stale;

import io.millrace.perf.guarantees.stale.EventKind.Subject;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Deals a run's events to rounds, and interleaves their steps. The same seed gives the same script. */
final class Script {
    private static final int EVENTS_PER_ROUND = 20;
    private static final int MAX_OPEN_EVENTS = 3;
    private static final List<Subject> SUBJECTS = List.of(Subject.values());

    /** An event that has begun. */
    private record Open(String label, EventKind kind, Deque<Step> left) {}

    private final Random random;
    private final Shop shop;
    private final List<Step> opening;
    private final List<List<Step>> rounds = new ArrayList<>();
    private final Map<String, Integer> counts = new TreeMap<>();
    private int begun;

    /**
     * Each kind comes once, as far as the count allows, and the rest are drawn by weight.
     *
     * @param wanted chooses kinds by name
     */
    Script(long seed, int events, boolean search, Predicate<String> wanted) {
        // Random's first values are alike for neighbouring seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        shop = new Shop(random);
        opening = shop.opening();
        List<EventKind> kinds = Stream.concat(
                        new TableEvents(shop, random).kinds().stream(),
                        new PipelineEvents(random, search).kinds().stream())
                .filter(kind -> wanted.test(kind.name()))
                .toList();
        List<EventKind> deck = kinds.stream()
                .flatMap(kind -> Collections.nCopies(kind.weight(), kind).stream())
                .toList();
        List<EventKind> hand = new ArrayList<>(kinds);
        while (hand.size() < events && !deck.isEmpty()) {
            hand.add(deck.get(random.nextInt(deck.size())));
        }
        Collections.shuffle(hand, random);
        int count = Math.min(events, hand.size());
        for (int from = 0; from < count; from += EVENTS_PER_ROUND) {
            rounds.add(interleave(new ArrayDeque<>(hand.subList(from, Math.min(count, from + EVENTS_PER_ROUND)))));
        }
    }

    /** Creates and fills the tables, before the pipeline's first run. */
    List<Step> opening() {
        return opening;
    }

    List<List<Step>> rounds() {
        return rounds;
    }

    /** How many events there are of each kind. */
    Map<String, Integer> counts() {
        return counts;
    }

    private List<Step> interleave(Deque<EventKind> due) {
        List<Step> steps = new ArrayList<>();
        List<Open> open = new ArrayList<>();
        while (!due.isEmpty() || !open.isEmpty()) {
            while (!due.isEmpty()
                    && open.size() < MAX_OPEN_EVENTS
                    && free(open).containsAll(due.element().subjects())) {
                open.add(begin(due.remove()));
            }
            Open event = open.get(random.nextInt(open.size()));
            Step step = event.left().remove();
            steps.add(new Step(event.label() + ": " + step.text(), step.action()));
            open.removeIf(each -> each.left().isEmpty());
            // Too much traffic would rewrite the very keys that an event has left stale.
            if (random.nextInt(3) == 0) {
                Subject subject = SUBJECTS.get(random.nextInt(SUBJECTS.size()));
                steps.addAll(free(open).contains(subject) ? shop.traffic(subject) : List.of());
            }
        }
        return steps;
    }

    private Open begin(EventKind kind) {
        counts.merge(kind.name(), 1, Integer::sum);
        return new Open(
                "event " + ++begun + ", " + kind.name(),
                kind,
                new ArrayDeque<>(kind.steps().get()));
    }

    private static Set<Subject> free(List<Open> open) {
        Set<Subject> free = EnumSet.allOf(Subject.class);
        open.forEach(event -> free.removeAll(event.kind().subjects()));
        return free;
    }
}
