package io.millrace.perf.contest;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A program that copies the workload's changes to Redis under its rules. */
public enum Contender {
    MILLRACE,
    DEBEZIUM,
    CANAL,
    /** One shared queue and five threads. It keeps no order, and so leaves some keys stale. */
    HANDMADE,
    /** One thread, and so in order by construction. It gives the expected state. */
    REFERENCE;

    /** The rounds of all the peers, out of those of each contender. */
    public static <T> List<T> ofPeers(Map<Contender, List<T>> rounds) {
        return rounds.entrySet().stream()
                .filter(entry -> entry.getKey() != MILLRACE && entry.getKey() != REFERENCE)
                .flatMap(entry -> entry.getValue().stream())
                .toList();
    }

    /** Those named, or else Millrace and every peer. */
    public static List<Contender> orDefault(List<Contender> named) {
        return named.isEmpty()
                ? List.of(MILLRACE, DEBEZIUM, CANAL, HANDMADE)
                : named.stream().distinct().toList();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
