package io.millrace.perf.guarantees.history;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What a round has committed and delivered.
 *
 * @param settled whether the pipeline has had its time to catch up; until then the newest changes may be missing
 * @param rows the stamp that each row's value key must end with; a row that is absent must have no key
 * @param values the stamp that each row's value key holds
 * @param sightings what watched keys held, in the order in which they were read
 */
public record History(
        boolean settled, List<Log> logs, Map<Integer, Long> rows, Map<Integer, Long> values, List<Sighting> sightings) {

    /** One list: the changes that belong in it in commit order, and those that are in it. */
    public record Log(String key, List<Change> committed, List<Delivery> delivered) {
        /** A log for each row, where order is promised only within a row's key. */
        public List<Log> byRow() {
            Map<Integer, Log> rows = new TreeMap<>();
            Function<Change, Log> ofRow = change -> rows.computeIfAbsent(
                    change.rowId(), id -> new Log("row " + id + " of " + key, new ArrayList<>(), new ArrayList<>()));
            committed.forEach(change -> ofRow.apply(change).committed().add(change));
            delivered.forEach(
                    delivery -> ofRow.apply(delivery.change()).delivered().add(delivery));
            return List.copyOf(rows.values());
        }
    }

    /** One entry of a list. */
    public record Delivery(Change change, long version) {}

    /** A key at one moment. The era changes whenever the server that holds the key is made to lose data. */
    public record Sighting(String key, int era, long stamp) {}
}
