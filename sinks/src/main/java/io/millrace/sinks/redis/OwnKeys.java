package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.write.Write;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;

/** The keys that Millrace keeps for one lane. Names are URL-encoded, so they hold no colon and no brace. */
record OwnKeys(String pipeline, String sink, String lane) {
    static final String GLOB = "millrace:*";

    private static final byte[] PREFIX = "millrace:".getBytes(US_ASCII);
    private static final Pattern ANY = Pattern.compile(
            "millrace:dictionary:\\d+|millrace:[^:]*:((worker-)?lanes|(lease|estate):\\{[^:]*}|[^:]*:(dictionary|routes|resync)|[^:]*:[^:]*:(writer"
                    + "|partition:[^:]*(:checkpoints)?|worker:[^:]*|(progress|partitions|staging|(worker:[^:]*:)?retry)(:\\{\\w+})?(:unused)?))");

    /** For each hash slot, the smallest number in base 36 that falls in it. Only a cluster loads them. */
    private static final class Tags {
        static final String[] OF_SLOT = new String[SlotHash.SLOT_COUNT];

        static {
            int missing = OF_SLOT.length;
            for (int number = 0; missing > 0; number++) {
                String tag = Integer.toString(number, 36);
                int slot = Request.slotOf(tag);
                if (OF_SLOT[slot] == null) {
                    OF_SLOT[slot] = tag;
                    missing--;
                }
            }
        }

        private Tags() {}
    }

    static String lanes(String pipeline) {
        return prefix(pipeline) + "lanes";
    }

    /** The same for workers, whose progress has no one key that would show whether it exists. */
    static String workerLanes(String pipeline) {
        return prefix(pipeline) + "worker-lanes";
    }

    /** The tag puts it in one hash slot with the {@link #state}. */
    static String lease(String pipeline) {
        return prefix(pipeline) + "lease:{" + escape(pipeline) + "}";
    }

    static String state(String pipeline) {
        return prefix(pipeline) + "estate:{" + escape(pipeline) + "}";
    }

    /** It names no pipeline, so that a reader finds it from a frame alone. */
    static String dictionary(int id) {
        return "millrace:dictionary:" + id;
    }

    /** The key that says which dictionary the sink uses. */
    String dictionaryNote() {
        return prefix(pipeline) + escape(sink) + ":dictionary";
    }

    /** The key that holds the copy of the sink's routes. */
    String routes() {
        return prefix(pipeline) + escape(sink) + ":routes";
    }

    /** The key that holds the row index's note for its successor. */
    String resyncNote() {
        return prefix(pipeline) + escape(sink) + ":resync";
    }

    /** Reads a {@link #member} back; empty if it is not one. */
    static Optional<OwnKeys> ofMember(String pipeline, String member) {
        if (!member.matches("([\\w.*+-]|%\\p{XDigit}{2})*+:([\\w.*+-]|%\\p{XDigit}{2})*+")) {
            return Optional.empty();
        }
        String[] names = member.split(":", -1);
        return Optional.of(
                new OwnKeys(pipeline, URLDecoder.decode(names[0], UTF_8), URLDecoder.decode(names[1], UTF_8)));
    }

    /** Whether the write names a key of any pipeline's. */
    static boolean isTargetOf(Write write) {
        int start = write.keyOffset();
        return write.keyLength() > PREFIX.length
                && Arrays.equals(write.bytes(), start, start + PREFIX.length, PREFIX, 0, PREFIX.length)
                && ANY.matcher(write.keyText()).matches();
    }

    /** Whether any pipeline may keep that key. Its whole prefix counts, so that another release's keys do too. */
    static boolean isOwn(byte[] key) {
        return key.length > PREFIX.length && Arrays.equals(key, 0, PREFIX.length, PREFIX, 0, PREFIX.length);
    }

    /** Whether it is a key of another pipeline than that. */
    static boolean isOfAnother(String key, String pipeline) {
        return !key.startsWith(prefix(pipeline))
                && !key.matches("millrace:dictionary:\\d+")
                && ANY.matcher(key).matches();
    }

    /** How the set of {@link #lanes} names this one. */
    String member() {
        return escape(sink) + ":" + escape(lane);
    }

    String progress() {
        return ofLane() + "progress";
    }

    /** The number of the last retry of dead letters. */
    String retry() {
        return ofLane() + "retry";
    }

    /** With a tag, where a large set is built before it gets its name. */
    String staging() {
        return ofLane() + "staging";
    }

    /** In a cluster, the key that says who writes. */
    String writer() {
        return ofLane() + "writer";
    }

    /** On one server, a partition's progress. */
    String partition(String name) {
        return ofLane() + "partition:" + escape(name);
    }

    /** In a cluster, a partition's {@link PartitionCheckpoints}. */
    String checkpoints(String partition) {
        return partition(partition) + ":checkpoints";
    }

    /** In a cluster, with a tag, the hash of one slot's {@link SlotMark}s. */
    String partitions() {
        return ofLane() + "partitions";
    }

    /** What one worker's retries are compared with. */
    String worker(String instance) {
        return ofLane() + "worker:" + escape(instance);
    }

    /** Each worker has dead letters of its own, and so numbers its own retries. */
    String retry(String instance) {
        return worker(instance) + ":retry";
    }

    private static String prefix(String pipeline) {
        return "millrace:" + escape(pipeline) + ":";
    }

    private String ofLane() {
        return prefix(pipeline) + member() + ":";
    }

    /** The key of that name in one hash slot. */
    static String inSlot(String key, int slot) {
        return key + ":{" + Tags.OF_SLOT[slot] + "}";
    }

    private static String escape(String name) {
        return URLEncoder.encode(name, UTF_8);
    }
}
