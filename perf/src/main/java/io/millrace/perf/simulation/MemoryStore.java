package io.millrace.perf.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.perf.guarantees.history.Change;
import io.millrace.perf.guarantees.history.History;
import io.millrace.perf.guarantees.history.History.Delivery;
import io.millrace.perf.guarantees.history.History.Sighting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a sink's server holds: one list, a value for each row, and a lane's progress. It is the sum of its commits. */
final class MemoryStore {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** A copy of a write, which outlives the lane's ring. A delete has no payload. */
    record StoredWrite(WriteKind kind, String key, @Nullable Delivery payload) {
        static StoredWrite of(Write write) {
            Delivery payload = write.kind() == WriteKind.DELETE ? null : parse(write.copyOfValue());
            return new StoredWrite(write.kind(), write.keyText(), payload);
        }

        private int id() {
            return Integer.parseInt(key.substring(key.indexOf(':') + 1));
        }
    }

    /** Writes, and the progress that they bring. */
    record Commit(List<StoredWrite> writes, Progress progress) {}

    private final List<Commit> commits = new ArrayList<>();
    private final List<Sighting> sightings = new ArrayList<>();
    private int losses;

    private static Delivery parse(byte[] payload) {
        try {
            JsonNode json = JSON.readTree(payload);
            JsonNode before = json.path("before");
            JsonNode after = json.path("after");
            Change change = new Change(
                    before.path("id").asInt(),
                    before.path("stamp").asLong(),
                    after.path("id").asInt(),
                    after.path("stamp").asLong());
            return new Delivery(change, json.path("version").asLong());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Progress progress() {
        return commits.isEmpty()
                ? Progress.NONE
                : commits.get(commits.size() - 1).progress();
    }

    /** Stores the commit only if the progress is the expected one. */
    boolean compareAndSet(Progress expected, Commit commit) {
        if (!progress().equals(expected)) {
            return false;
        }
        commits.add(commit);
        for (StoredWrite write : commit.writes()) {
            if (write.kind() == WriteKind.SET && write.payload() != null) {
                sightings.add(new Sighting(
                        write.key(), losses, write.payload().change().newStamp()));
            }
        }
        return true;
    }

    List<Commit> commits() {
        return commits;
    }

    /** Loses all but that many commits, as after a restart from an old backup or from none. */
    void rollBackTo(int count) {
        commits.subList(count, commits.size()).clear();
        losses++;
    }

    /** What it holds, beside what the source has committed. */
    History history(MemoryBinlog binlog, boolean settled) {
        List<Delivery> list = new ArrayList<>();
        Map<Integer, Long> values = new HashMap<>();
        for (Commit commit : commits) {
            for (StoredWrite write : commit.writes()) {
                Delivery payload = write.payload();
                if (payload == null) {
                    values.remove(write.id());
                } else if (write.kind() == WriteKind.APPEND) {
                    list.add(payload);
                } else {
                    values.put(write.id(), payload.change().newStamp());
                }
            }
        }
        List<Change> listed = binlog.changes().stream()
                .filter(change -> change.rowId() <= SteppedPipeline.LAST_LISTED_ID)
                .toList();
        Map<Integer, Long> rows = new HashMap<>(binlog.rows());
        rows.keySet().removeIf(id -> id > SteppedPipeline.LAST_WATCHED_ID);
        return new History(settled, List.of(new History.Log("log", listed, list)), rows, values, sightings);
    }
}
