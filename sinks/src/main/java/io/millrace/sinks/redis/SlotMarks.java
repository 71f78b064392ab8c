package io.millrace.sinks.redis;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.position.SourceProgress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** What each hash slot of a cluster is expected to hold under some fields of its hash. One thread at a time owns it. */
final class SlotMarks {
    private static final int SLOTS = SlotHash.SLOT_COUNT;
    private static final int READ_STEP = 1024;

    private final ClusterServers servers;
    private final EvictionWatch watch;
    private final String key;
    private final String[] fields;

    /** By field, and then by slot. */
    private final SlotMark[][] marks;

    SlotMarks(ClusterServers servers, String key, List<String> fields, EvictionWatch watch) {
        this.watch = watch;
        this.servers = servers;
        this.key = key;
        this.fields = fields.toArray(String[]::new);
        marks = new SlotMark[fields.size()][SLOTS];
        Arrays.stream(marks).forEach(ofField -> Arrays.fill(ofField, SlotMark.NONE));
    }

    String key(int slot) {
        return OwnKeys.inSlot(key, slot);
    }

    SlotMark get(int field, int slot) {
        return marks[field][slot];
    }

    void set(int field, int slot, SlotMark mark) {
        marks[field][slot] = mark;
    }

    CommitScript.Guard guard(int field, int slot, SlotMark next) {
        return new CommitScript.Guard(key(slot), fields[field], get(field, slot).text(), next.text());
    }

    /** Neighbours mostly share a mark, which is given once for them. */
    List<SlotMark> ofField(int field) {
        SlotMark[] all = marks[field];
        return IntStream.range(0, SLOTS)
                .filter(slot -> slot == 0 || !all[slot].equals(all[slot - 1]))
                .mapToObj(slot -> all[slot])
                .distinct()
                .toList();
    }

    /** Reads every slot. */
    void read(EvictedProgress evicted) {
        SlotMark[][] found = readAll();
        for (int field = 0; field < fields.length; field++) {
            SlotMark[] now = found[field];
            SlotMark[] before = marks[field];
            SourceProgress stored = evicted.stored().of(fields[field]);
            SlotMark noted = stored == null
                    ? SlotMark.NONE
                    : new SlotMark("", SlotMark.journalOf(stored.journalId()), stored.version());
            evicted.ofSlots(
                            slot -> !now[slot].exists(),
                            slot -> now[slot].unlessEmpty(),
                            slot -> (evicted.isFirstOpen() ? noted : before[slot]).unlessEmpty(),
                            BinaryOperator.minBy(Comparator.comparingLong(SlotMark::version)))
                    .forEach((slot, mark) -> now[slot] = mark.evicted());
        }
        System.arraycopy(found, 0, marks, 0, fields.length);
    }

    /** In steps, so that only distinct values are held. */
    private SlotMark[][] readAll() {
        SlotMark[][] found = new SlotMark[fields.length][SLOTS];
        Map<String, SlotMark> parsed = new HashMap<>();
        for (int from = 0; from < SLOTS; from += READ_STEP) {
            List<List<?>> replies =
                    fetch(IntStream.range(from, from + READ_STEP).boxed().toList());
            for (int i = 0; i < replies.size(); i++) {
                int slot = from + i;
                for (int field = 0; field < fields.length; field++) {
                    Object value = replies.get(i).get(field);
                    found[field][slot] = value == Replies.Plain.NIL
                            ? SlotMark.NONE
                            : parsed.computeIfAbsent(Replies.text(value), text -> SlotMark.parse(text, key(slot)));
                }
            }
        }
        return found;
    }

    /** Whether those slots hold what is expected, or have had it evicted. */
    boolean areStored(List<Integer> slots) {
        List<List<?>> replies = fetch(slots);
        List<Integer> lacking = new ArrayList<>();
        for (int i = 0; i < slots.size(); i++) {
            for (int field = 0; field < fields.length; field++) {
                String text = Replies.text(replies.get(i).get(field));
                SlotMark expected = get(field, slots.get(i));
                if (text.isEmpty() && !expected.equals(SlotMark.NONE)) {
                    lacking.add(slots.get(i));
                } else if (!text.equals(expected.text())) {
                    return false;
                }
            }
        }
        if (!watch.confirms(lacking)) {
            return false;
        }
        for (int i = 0; i < slots.size(); i++) {
            for (int field = 0; field < fields.length; field++) {
                if (replies.get(i).get(field) == Replies.Plain.NIL) {
                    set(field, slots.get(i), get(field, slots.get(i)).evicted());
                }
            }
        }
        return true;
    }

    private List<List<?>> fetch(List<Integer> slots) {
        List<Object> replies = servers.run(slots.stream()
                .map(slot -> Request.of("HMGET", key(slot), fields))
                .toList());
        List<List<?>> values = new ArrayList<>();
        for (int i = 0; i < slots.size(); i++) {
            String holder = key(slots.get(i));
            if (!(servers.readReply(holder, replies.get(i)) instanceof List<?> marksOfSlot)) {
                throw StoredProgress.foreign(holder);
            }
            values.add(marksOfSlot);
        }
        return values;
    }
}
