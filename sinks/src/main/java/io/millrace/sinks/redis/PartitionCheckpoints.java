package io.millrace.sinks.redis;

import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Some of the places that one partition's batches have ended at, in a hash on a cluster. Each is stored before any hash
 * slot reaches it, and a lane goes on from the latest that all slots have reached. One thread at a time owns it.
 *
 * <p>One a second is kept until the slots have passed it. Older ones thin out with distance, so that after a failover a
 * lane goes back about as far as the loss does.
 */
final class PartitionCheckpoints {
    private static final long KEEP_NS = TimeUnit.SECONDS.toNanos(1);

    private final String key;
    private final String partition;
    private final Map<String, SourceProgress> byField = new HashMap<>();

    /** Those that are needed only until a later batch is committed. */
    private final Set<String> passing = new HashSet<>();

    private long keptNs;
    private @Nullable SourceProgress reached;

    PartitionCheckpoints(OwnKeys keys, String partition) {
        key = keys.checkpoints(partition);
        this.partition = partition;
    }

    void read(Servers servers) {
        Object reply = servers.read("HGETALL", key);
        if (reply == null) {
            throw StoredProgress.foreign(key);
        }
        byField.clear();
        passing.clear();
        reached = null;
        keptNs = System.nanoTime() - KEEP_NS;
        Replies.fields(reply).forEach((field, json) -> {
            SourceProgress place =
                    Progress.fromJson(json, "The Redis key " + key).of(partition);
            if (place == null) {
                throw StoredProgress.foreign(key);
            }
            byField.put(field, place);
        });
    }

    /** Adds a place that the hash may have held before it was evicted. Like any, it counts only if the slots have reached it. */
    void assume(Progress progress) {
        SourceProgress place = progress.of(partition);
        if (place != null) {
            byField.putIfAbsent(fieldOf(place), place);
        }
    }

    private static String fieldOf(SourceProgress place) {
        return place.journalId() + ":" + place.version();
    }

    /** The requests that store where the next batch ends, and drop what is no longer needed. */
    List<Request> add(SourceProgress next, @Nullable SourceProgress committed) {
        List<Request> requests = new ArrayList<>();
        String[] needless = needless(next, committed).toArray(String[]::new);
        String field = fieldOf(next);
        long nowNs = System.nanoTime();
        if (byField.put(field, next) == null && nowNs - keptNs < KEEP_NS) {
            passing.add(field);
        } else {
            keptNs = nowNs;
        }
        requests.add(Request.of("HSET", key, field, new Progress(Map.of(partition, next)).toJson()));
        if (needless.length > 0) {
            for (String each : needless) {
                byField.remove(each);
                passing.remove(each);
            }
            requests.add(Request.of("HDEL", key, needless));
        }
        return requests;
    }

    private List<String> needless(SourceProgress next, @Nullable SourceProgress committed) {
        List<String> fields = new ArrayList<>();
        Set<Integer> distances = new HashSet<>();
        List<Map.Entry<String, SourceProgress>> oldestFirst = new ArrayList<>(byField.entrySet());
        oldestFirst.sort(Comparator.comparingLong(entry -> entry.getValue().version()));
        for (Map.Entry<String, SourceProgress> entry : oldestFirst) {
            SourceProgress place = entry.getValue();
            if (reached == null || committed == null || place.equals(reached) || place.equals(next)) {
                continue;
            }
            boolean needless;
            if (!place.journalId().equals(reached.journalId())) {
                needless = next.journalId().equals(reached.journalId());
            } else if (place.version() < reached.version()) {
                needless = !distances.add(Long.numberOfLeadingZeros(reached.version() - place.version()));
            } else {
                needless = place.version() < committed.version() && passing.contains(entry.getKey());
            }
            if (needless) {
                fields.add(entry.getKey());
            }
        }
        return fields;
    }

    /** Finds the latest that each of those marks has taken; null if there is none. */
    @Nullable
    SourceProgress reachedBy(Collection<SlotMark> marks) {
        reached = byField.values().stream()
                .filter(place -> marks.stream().allMatch(mark -> mark.hasTaken(place.journalId(), place.version())))
                .max(Comparator.comparingLong(SourceProgress::version))
                .orElse(null);
        return reached;
    }

    /** The earliest that none of those marks has passed, or else the latest. Null if they have taken nothing. */
    @Nullable
    SourceProgress frontierOf(Collection<SlotMark> marks) {
        List<SourceProgress> places = byField.values().stream()
                .filter(place -> marks.stream().anyMatch(mark -> mark.goesWith(place)))
                .sorted(Comparator.comparingLong(SourceProgress::version))
                .toList();
        return places.stream()
                .filter(place ->
                        marks.stream().noneMatch(mark -> mark.hasTaken(place.journalId(), place.version() + 1)))
                .findFirst()
                .orElse(places.isEmpty() ? null : places.get(places.size() - 1));
    }
}
