package io.millrace.sinks.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.WholeSetSink;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.writes.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** What every kind of Redis does with a resync's writes and with mirrored sets. It stands in for the row index too. */
final class MirrorContract implements MirrorKeeper {
    static final long HOUR_MS = 3_600_000;

    /** For each set, how many members rows hold: 1, 2 and so on, each its own score. */
    final Map<String, Integer> sizes = new HashMap<>();

    final List<String> asked = new ArrayList<>();
    IntConsumer beforeMember = member -> {};
    boolean rewriting;

    private final LaneSink sink;
    private final RedisAdmin admin;
    private final Function<String, RedisServer> serverOfKey;
    private long change;

    /** It opens the sink. */
    MirrorContract(LaneSink sink, RedisAdmin admin, Function<String, RedisServer> serverOfKey) {
        this.sink = sink;
        this.admin = admin;
        this.serverOfKey = serverOfKey;
        WholeSetSink.of(sink).takeMembersFrom(this);
        sink.open();
    }

    @Override
    public boolean readsTables() {
        return true;
    }

    @Override
    public boolean isRewriting() {
        return rewriting;
    }

    @Override
    public void forEachMember(Write member, Consumer<Write> adds) {
        asked.add(member.keyText());
        for (int i = 1; i <= sizes.getOrDefault(member.keyText(), 0); i++) {
            beforeMember.accept(i);
            Batch one = Batch.of(0).add(member.kind(), member.keyText(), Integer.toString(i), 0);
            adds.accept(one.writes().get(0).score(i));
        }
    }

    List<Object> redis(String command, String key, Object... rest) {
        return admin.call(
                serverOfKey.apply(key),
                command,
                Stream.concat(Stream.of(key), Stream.of(rest)).toArray());
    }

    long number(String command, String key) {
        return (Long) redis(command, key).get(0);
    }

    Batch next() {
        return Batch.of(++change);
    }

    /** Makes the batch's writes those of a mirror. */
    static Batch mirrored(Batch batch) {
        batch.writes().forEach(write -> {
            if (write.kind() == WriteKind.SET_ADD || write.kind() == WriteKind.ZSET_ADD) {
                write.score(7).takenBy(8);
            } else {
                write.vacatedBy(8);
            }
        });
        return batch;
    }

    static Batch ifPresent(Batch batch) {
        batch.writes().forEach(write -> write.score(7).ifPresent(true));
        return batch;
    }

    private static byte[] hash(String name, String text) {
        ByteWriter fields = new ByteWriter(0);
        Stream.of(name, text).forEach(word -> fields.putInt(word.length()).putUtf8(word));
        return fields.toArray();
    }

    void replacesOnlyWhatIsThere() {
        List<Consumer<Batch>> paths = List.of(
                batch -> batch.storeIn(sink),
                batch -> assertThat(sink.apply(batch.writes())).isEmpty(),
                batch -> assertThat(sink.redeliver(batch.writes(), change)).isEqualTo(Outcome.DONE));
        for (Consumer<Batch> path : paths) {
            Batch before = next().add(WriteKind.SET, "kept", "old", HOUR_MS)
                    .add(WriteKind.SET, "shortened", "old", 3 * HOUR_MS)
                    .add(WriteKind.SET, "freed", "old", HOUR_MS)
                    .set("limited", "old")
                    .add(WriteKind.HASH, "hash", hash("dropped", "old"), HOUR_MS)
                    .add(WriteKind.ZSET_ADD, "zset", "a", HOUR_MS)
                    .add(WriteKind.SET_ADD, "set", "a", 0);
            Batch resync = next().add(WriteKind.SET, "kept", "new", 2 * HOUR_MS)
                    .add(WriteKind.SET, "shortened", "new", HOUR_MS)
                    .set("freed", "new")
                    .add(WriteKind.SET, "limited", "new", HOUR_MS)
                    .add(WriteKind.HASH, "hash", hash("added", "new"), 2 * HOUR_MS)
                    .add(WriteKind.ZSET_ADD, "zset", "a", 2 * HOUR_MS)
                    .add(WriteKind.ZSET_ADD, "zset", "b", 2 * HOUR_MS)
                    .add(WriteKind.SET_ADD, "set", "b", 0);
            List<WriteKind> kinds = List.of(WriteKind.SET, WriteKind.HASH, WriteKind.SET_ADD, WriteKind.ZSET_ADD);
            kinds.forEach(kind -> resync.add(kind, "absent", hash("a", "b"), HOUR_MS));
            before.storeIn(sink);
            path.accept(ifPresent(resync));

            for (String key : List.of("kept", "shortened", "freed", "limited")) {
                assertThat(redis("GET", key)).containsExactly("new");
            }
            assertThat(redis("HGETALL", "hash")).containsExactly("added", "new");
            assertThat(redis("ZRANGE", "zset", 0, -1, "WITHSCORES")).containsExactly("a", "7");
            assertThat(redis("SMEMBERS", "set")).containsExactly("a");
            assertThat(number("EXISTS", "absent")).isZero();
            assertThat(number("PTTL", "freed")).isEqualTo(-1);
            Stream.of("kept", "shortened", "limited", "hash", "zset")
                    .forEach(key -> assertThat(number("PTTL", key)).as(key).isBetween(HOUR_MS / 2, HOUR_MS));
        }

        Batch both = next().set("made", "old").delete("kept");
        both.writes()
                .addAll(ifPresent(next().set("made", "new").set("kept", "new")).writes());
        both.storeIn(sink);
        assertThat(redis("GET", "made")).containsExactly("new");
        assertThat(number("EXISTS", "kept")).isZero();
    }

    void restoresAbsentSetsWhole() {
        int large = 2 * SetLoader.MAX_STEP_MEMBERS + 1;
        sizes.putAll(Map.of("small", 22, "ranked", 2, "large", large, "lasting", 5));
        List<Long> seenMeanwhile = new ArrayList<>();
        beforeMember = member -> {
            if (member == large) {
                seenMeanwhile.add(number("EXISTS", "large"));
            }
        };
        mirrored(next().add(WriteKind.SET_ADD, "small", "1", HOUR_MS)
                        .add(WriteKind.SET_ADD, "small", "2", HOUR_MS)
                        .add(WriteKind.ZSET_ADD, "ranked", "1", HOUR_MS)
                        .add(WriteKind.ZSET_ADD, "large", "1", HOUR_MS)
                        .add(WriteKind.SET_ADD, "deleted since", "1", HOUR_MS)
                        .add(WriteKind.SET_ADD, "lasting", "1", 0))
                .storeIn(sink);
        assertThat(asked).containsExactly("small", "ranked", "large", "deleted since");
        assertThat(seenMeanwhile).containsExactly(0L);
        assertThat(number("SCARD", "small")).isEqualTo(22);
        assertThat(redis("ZRANGE", "ranked", 0, -1, "WITHSCORES")).containsExactly("2", "2", "1", "7");
        assertThat(number("ZCARD", "large")).isEqualTo(large);
        assertThat(number("EXISTS", "deleted since")).isZero();
        assertThat(redis("SMEMBERS", "lasting")).containsExactly("1");
        for (String key : List.of("small", "ranked", "large")) {
            assertThat(number("PTTL", key)).isBetween(HOUR_MS / 2, HOUR_MS);
        }

        asked.clear();
        mirrored(next().add(WriteKind.ZSET_REMOVE, "ranked", "1", 0)
                        .add(WriteKind.ZSET_REMOVE, "ranked", "2", 0)
                        .add(WriteKind.ZSET_ADD, "ranked", "3", HOUR_MS)
                        .delete("small")
                        .add(WriteKind.SET_ADD, "small", "3", HOUR_MS))
                .storeIn(sink);
        assertThat(asked).isEmpty();
        assertThat(redis("ZRANGE", "ranked", 0, -1)).as("emptied and refilled").containsExactly("3");
        assertThat(number("EXISTS", "small")).as("invalidated").isZero();

        Batch retried = mirrored(next().add(WriteKind.SET_ADD, "small", "3", HOUR_MS));
        assertThat(sink.redeliver(retried.writes(), change)).isEqualTo(Outcome.DONE);
        assertThat(number("SCARD", "small")).isEqualTo(22);

        redis("DEL", "lasting");
        redis("SET", "text", "x");
        rewriting = true;
        Batch clashing =
                mirrored(next().add(WriteKind.SET_ADD, "lasting", "1", 0).add(WriteKind.SET_ADD, "text", "1", 0));
        assertThat(clashing.rejectedBy(sink, "WRONGTYPE")).containsExactly(1);
        assertThat(number("SCARD", "lasting")).isEqualTo(5);
        assertThat(number("PTTL", "lasting")).isEqualTo(-1);
    }
}
