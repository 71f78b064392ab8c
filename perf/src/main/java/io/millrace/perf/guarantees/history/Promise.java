package io.millrace.perf.guarantees.history;

import io.millrace.perf.guarantees.history.History.Delivery;
import io.millrace.perf.guarantees.history.History.Log;
import io.millrace.perf.guarantees.history.History.Sighting;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The promises that hold for a Redis sink. */
public enum Promise implements Checker {
    /** Before a history is settled, only a change that a later one has overtaken is lost. */
    NOTHING_LOST {
        @Override
        public Optional<String> breach(History history) {
            for (Log log : history.logs()) {
                Set<Change> delivered = new HashSet<>();
                log.delivered().forEach(delivery -> delivered.add(delivery.change()));
                List<Change> committed = log.committed();
                boolean due = history.settled();
                int lost = 0;
                int first = 0;
                for (int i = committed.size() - 1; i >= 0; i--) {
                    boolean present = delivered.contains(committed.get(i));
                    due |= present;
                    if (due && !present) {
                        lost++;
                        first = i;
                    }
                }
                if (lost > 0) {
                    return found("%s lacks %d of %d changes, the first being number %d, %s"
                            .formatted(log.key(), lost, committed.size(), first, committed.get(first)));
                }
            }
            return Optional.empty();
        }
    },
    NOTHING_TWICE {
        @Override
        public Optional<String> breach(History history) {
            for (Log log : history.logs()) {
                Set<Change> seen = new HashSet<>();
                for (Delivery delivery : log.delivered()) {
                    if (!seen.add(delivery.change())) {
                        return found("%s repeats %s at index %d".formatted(log.key(), delivery, seen.size()));
                    }
                }
            }
            return Optional.empty();
        }
    },
    /** A change that was rolled back, or has a wrong value, has no place in the commit order either. */
    COMMIT_ORDER {
        @Override
        public Optional<String> breach(History history) {
            for (Log log : history.logs()) {
                int next = 0;
                for (Delivery delivery : log.delivered()) {
                    List<Change> later =
                            log.committed().subList(next, log.committed().size());
                    int skipped = later.indexOf(delivery.change());
                    if (skipped < 0) {
                        boolean known = log.committed().contains(delivery.change());
                        return found("%s holds %s, which %s"
                                .formatted(log.key(), delivery, known ? "is out of order" : "was never committed"));
                    }
                    next += skipped + 1;
                }
            }
            return Optional.empty();
        }
    },
    RISING_VERSIONS {
        @Override
        public Optional<String> breach(History history) {
            for (Log log : history.logs()) {
                long last = 0;
                for (Delivery delivery : log.delivered()) {
                    if (delivery.version() <= last) {
                        return found("%s holds %s after version %d".formatted(log.key(), delivery, last));
                    }
                    last = delivery.version();
                }
            }
            return Optional.empty();
        }
    },
    VALUES_CONVERGE {
        @Override
        public Optional<String> breach(History history) {
            if (!history.settled()) {
                return Optional.empty();
            }
            Map<Integer, Long> rows = history.rows();
            Map<Integer, Long> values = history.values();
            return Stream.concat(rows.keySet().stream(), values.keySet().stream())
                    .filter(id -> !Objects.equals(rows.get(id), values.get(id)))
                    .findFirst()
                    .flatMap(id -> found(
                            "the key of row %d holds stamp %s, not %s".formatted(id, values.get(id), rows.get(id))));
        }
    },
    VALUES_NEVER_GO_BACK {
        @Override
        public Optional<String> breach(History history) {
            Map<String, Sighting> latest = new HashMap<>();
            for (Sighting now : history.sightings()) {
                Sighting before = latest.put(now.key(), now);
                if (before != null && before.era() == now.era() && before.stamp() > now.stamp()) {
                    return found("the key %s went from stamp %d back to %d"
                            .formatted(now.key(), before.stamp(), now.stamp()));
                }
            }
            return Optional.empty();
        }
    };

    Optional<String> found(String breach) {
        return Optional.of(name() + ": " + breach);
    }
}
