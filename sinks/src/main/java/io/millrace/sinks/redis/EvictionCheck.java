package io.millrace.sinks.redis;

import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.Effect;
import io.millrace.sinks.destination.SinkUse;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds what a Redis may evict that its rules mean to keep. It only reads {@code INFO}. */
final class EvictionCheck {
    private static final int MAX_NAMED = 10;

    private EvictionCheck() {}

    static void check(Servers servers, SinkUse use, Consumer<String> warnings) {
        for (int slot : servers.slotOfEachPrimary()) {
            NodeStats node = NodeStats.read(servers.link(slot));
            if (node == null) {
                warnings.accept("it refuses INFO, so a progress key that it evicts would count as lost data."
                        + " Allow it with ACL SETUSER USER +info.");
                return;
            }
            String lists = names(
                    use,
                    output -> appends(output)
                            && (output.ttl().isZero() ? node.evictsAnyKey() : node.evictsExpiringKeys()));
            if (!lists.isEmpty()) {
                warnings.accept(
                        ("its maxmemory-policy %s can evict a list or stream of %s, with entries that nobody has"
                                        + " read. Set it to noeviction, or send those to another Redis.")
                                .formatted(node.policy(), lists));
            }
            // A key with a ttl is a cache's, whose readers expect misses.
            String lasting = names(
                    use,
                    output -> !appends(output)
                            && output.as() != Shape.INVALIDATE
                            && output.ttl().isZero()
                            && node.evictsAnyKey());
            if (!lasting.isEmpty()) {
                warnings.accept(
                        ("its maxmemory-policy %s can evict the keys of %s, which are then missing until their rows"
                                        + " change. Set it to noeviction or volatile-lru, or give a ttl to a rule that is a cache.")
                                .formatted(node.policy(), lasting));
            }
            if (!lists.isEmpty() || !lasting.isEmpty()) {
                return;
            }
        }
    }

    private static boolean appends(Output output) {
        return output.as().kind().effect() == Effect.APPEND;
    }

    private static String names(SinkUse use, Predicate<Output> wanted) {
        List<String> names = use.rules().stream()
                .filter(rule -> wanted.test(rule.output()))
                .map(rule -> "'" + rule.name() + "'")
                .distinct()
                .toList();
        return names.size() <= MAX_NAMED
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, MAX_NAMED)) + " and " + (names.size() - MAX_NAMED) + " more";
    }
}
