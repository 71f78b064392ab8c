package io.millrace.rules.term;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;

/** Files each condition under its most selective equality, so that a change meets few of them. Immutable. */
final class ConditionIndex {
    private static final Entry[] NONE = new Entry[0];

    private final Entry[] unindexed;
    private final Probe[] probes;

    /** A condition, and the terms that are still to be tested. */
    private static final class Entry {
        private final int condition;
        private final Term[] terms;

        Entry(int condition, Stream<Term> terms) {
            this.condition = condition;
            this.terms = terms.toArray(Term[]::new);
        }

        void test(Candidates candidates) {
            boolean certain = true;
            for (Term term : terms) {
                Verdict verdict = term.test(candidates.cursor);
                if (verdict == Verdict.FALSE) {
                    return;
                }
                certain &= verdict == Verdict.TRUE;
            }
            candidates.add(condition, certain);
        }
    }

    /** The conditions that are filed under one operand. */
    private static final class Probe {
        private final Digits operand;
        private final Long2ObjectHashMap<Entry[]> byKey = new Long2ObjectHashMap<>();

        /** For a row that does not give the operand's value. */
        private final Entry[] all;

        Probe(Digits operand, Map<Integer, Term.Indexable> members, Term[][] terms) {
            this.operand = operand;
            Map<Long, List<Entry>> buckets = new HashMap<>();
            members.forEach((condition, filed) -> {
                // Finding a number proves the equality; finding a hash does not.
                Entry entry = new Entry(
                        condition,
                        Arrays.stream(terms[condition])
                                .filter(term -> !term.equals(filed) || operand instanceof Digits.Hash));
                for (long key : filed.keys()) {
                    buckets.computeIfAbsent(key, k -> new ArrayList<>()).add(entry);
                }
            });
            buckets.forEach((key, entries) -> byKey.put(key, entries.toArray(NONE)));
            all = members.keySet().stream()
                    .map(condition -> new Entry(condition, Arrays.stream(terms[condition])))
                    .toArray(Entry[]::new);
        }

        Entry[] find(Cursor cursor) {
            long key = operand.read(cursor);
            return key == Digits.UNSURE ? all : byKey.getOrDefault(key, NONE);
        }
    }

    ConditionIndex(Term[][] terms) {
        Comparator<Term.Indexable> selectivity = selectivity(terms);
        List<Entry> rest = new ArrayList<>();
        Map<Digits, Map<Integer, Term.Indexable>> filed = new LinkedHashMap<>();
        for (int condition = 0; condition < terms.length; condition++) {
            Term.Indexable best = equalities(terms[condition]).min(selectivity).orElse(null);
            if (best == null) {
                rest.add(new Entry(condition, Arrays.stream(terms[condition])));
            } else {
                filed.computeIfAbsent(best.probe(), probe -> new LinkedHashMap<>())
                        .put(condition, best);
            }
        }
        unindexed = rest.toArray(NONE);
        probes = filed.entrySet().stream()
                .map(group -> new Probe(group.getKey(), group.getValue(), terms))
                .toArray(Probe[]::new);
    }

    /**
     * The data is not known, but the rules say much about it: an operand that they compare with many constants has many
     * values, as a tenant's id does. So the best term asks for the smallest share of its operand's constants.
     */
    private static Comparator<Term.Indexable> selectivity(Term[][] terms) {
        Map<Digits, Set<Long>> constants = new HashMap<>();
        Arrays.stream(terms).flatMap(ConditionIndex::equalities).distinct().forEach(term -> {
            Set<Long> known = constants.computeIfAbsent(term.probe(), probe -> new HashSet<>());
            Arrays.stream(term.keys()).forEach(known::add);
        });
        return Comparator.comparingDouble(term -> term.keys().length
                / (1.0 + requireNonNull(constants.get(term.probe())).size()));
    }

    private static Stream<Term.Indexable> equalities(Term[] terms) {
        return Arrays.stream(terms).filter(Term.Indexable.class::isInstance).map(Term.Indexable.class::cast);
    }

    void select(Candidates candidates) {
        for (Entry entry : unindexed) {
            entry.test(candidates);
        }
        for (Probe probe : probes) {
            for (Entry entry : probe.find(candidates.cursor)) {
                entry.test(candidates);
            }
        }
    }

    void select(Candidates candidates, TermTimer timer) {
        test(unindexed, candidates, timer);
        for (Probe probe : probes) {
            test(probe.find(candidates.cursor), candidates, timer);
        }
    }

    private static void test(Entry[] entries, Candidates candidates, TermTimer timer) {
        for (Entry entry : entries) {
            long startNs = System.nanoTime();
            entry.test(candidates);
            timer.tested(entry.condition, startNs);
        }
    }
}
