package io.millrace.sinks.redis;

import io.millrace.engine.output.Output;
import io.millrace.engine.write.Effect;
import io.millrace.sinks.destination.SinkUse;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds what would keep a Redis sink's mirrored sets from being whole, or its mirrors' keys from keeping their lifetimes. */
final class MirrorCheck {
    private MirrorCheck() {}

    /** It follows a {@link RedisProbe} that has passed, and writes nothing. */
    static void check(RedisSettings settings, SinkUse use, Consumer<String> warnings) {
        String sets = mirrors(use, output -> output.as().kind().effect() == Effect.MEMBER);
        String expiring = mirrors(
                use,
                output -> output.as().kind().effect() == Effect.REPLACE
                        && !output.ttl().isZero());
        if (use.partitioned()) {
            if (!sets.isEmpty()) {
                warnings.accept(
                        "a worker does not know which rows hold the members of " + sets + ". A member that rows share"
                                + " goes with the first of them, and a set that has expired or was evicted returns with only the members"
                                + " written since. Give each row a member of its own and keep such a set from vanishing, or mirror"
                                + " it from the database.");
            }
        } else if (!sets.isEmpty() || !expiring.isEmpty()) {
            String key = OwnKeys.lanes(use.pipeline());
            try (Servers servers = Servers.of(settings)) {
                servers.connect();
                RedisLink link = servers.link(Request.slotOf(key));
                if (!sets.isEmpty() && forbids(link, "RENAME", key, key)) {
                    warnings.accept(
                            "its ACL forbids RENAME, so the lane would wait when it has to restore a large set of "
                                    + sets + ". Allow it with ACL SETUSER USER +rename.");
                }
                if (!expiring.isEmpty() && forbids(link, "PTTL", key)) {
                    warnings.accept("its ACL forbids PTTL, so a resync would start the ttl of " + expiring
                            + " again. Allow it with ACL SETUSER USER +pttl.");
                }
            }
        }
    }

    private static String mirrors(SinkUse use, Predicate<Output> wanted) {
        return use.rules().stream()
                .filter(rule -> rule.output().mirror() && wanted.test(rule.output()))
                .map(rule -> "'" + rule.name() + "'")
                .collect(Collectors.joining(", "));
    }

    private static boolean forbids(RedisLink link, String command, String... keys) {
        return WriteValidator.forbidsAny(link, List.of(resp -> resp.command(command, keys)));
    }
}
