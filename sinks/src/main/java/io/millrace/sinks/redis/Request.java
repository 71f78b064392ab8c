package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.write.Write;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One command, all of whose keys are in that hash slot. */
record Request(int slot, Consumer<Resp> command) {
    static Request of(String name, String key, String... rest) {
        String[] arguments = Stream.concat(Stream.of(key), Stream.of(rest)).toArray(String[]::new);
        return new Request(slotOf(key), resp -> resp.command(name, arguments));
    }

    static int slotOf(String key) {
        return SlotHash.getSlot(key.getBytes(UTF_8));
    }

    static int slotOf(Write write) {
        return SlotHash.getSlot(
                Arrays.copyOfRange(write.bytes(), write.keyOffset(), write.keyOffset() + write.keyLength()));
    }
}
