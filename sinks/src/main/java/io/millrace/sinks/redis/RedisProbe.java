package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.api.Op;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.WriteKind;
import io.millrace.sinks.destination.SinkUse;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds out whether a Redis would take a lane's writes, and makes none: they are queued, and then discarded. */
final class RedisProbe {
    private static final Pattern LASTING_REFUSAL =
            Pattern.compile("WRONGPASS|NOAUTH|ERR AUTH|NOPERM|READONLY|\\(OOM\\)");
    private static final String NO_SCRIPT = "0".repeat(40);

    private final Servers servers;
    private final SinkUse use;

    private RedisProbe(Servers servers, SinkUse use) {
        this.servers = servers;
        this.use = use;
    }

    /**
     * Tries the commands and the keys that the sink needs.
     *
     * @throws UnavailableException if Redis cannot be reached
     * @throws MillraceException if it refuses the login or a command
     */
    static void check(
            RedisSettings settings,
            boolean dictionary,
            SinkUse use,
            Consumer<String> errors,
            Consumer<String> warnings) {
        try (Servers servers = Servers.of(settings)) {
            servers.connect();
            RedisProbe probe = new RedisProbe(servers, use);
            probe.requireLaneCommands();
            probe.checkKeysOfRules(warnings);
            EvictionCheck.check(servers, use, warnings);
            if (!use.rules().isEmpty()) {
                probe.requireWriteCommands();
            }
            if (use.partitioned() && settings.cluster()) {
                probe.requireClusterWorkerCommands();
            }
            if (dictionary) {
                probe.checkDictionaryKeys(errors);
            }
        } catch (UnavailableException e) {
            String message = String.valueOf(e.getMessage());
            throw LASTING_REFUSAL.matcher(message).find()
                    ? new MillraceException(message, e)
                    : new UnavailableException(
                            message + " If it is down, start it, or else correct the sink's uri or tls.", e);
        }
    }

    private void checkKeysOfRules(Consumer<String> warnings) {
        Set<String> tried = new HashSet<>();
        for (SinkUse.Rule rule : use.rules()) {
            String key = rule.key().replaceAll("\\$\\{[^}]*}", "0");
            // A key that starts with an expression could be anything.
            if (!rule.key().startsWith("$") && tried.add(key) && forbids(key)) {
                warnings.accept(("its ACL forbids the key %s, and so may forbid those of the rule '%s'."
                                + " Allow them with ACL SETUSER USER ~PATTERN.")
                        .formatted(key, rule.name()));
            }
        }
    }

    private void checkDictionaryKeys(Consumer<String> errors) {
        String note = new OwnKeys(use.pipeline(), use.sink(), "").dictionaryNote();
        for (String key : List.of(OwnKeys.dictionary(Integer.MAX_VALUE), note)) {
            if (forbids(key)) {
                errors.accept(
                        "its ACL forbids %s, which dictionary: true needs. Allow it with ACL SETUSER USER ~millrace:*."
                                .formatted(key.replaceFirst("\\d+$", "*")));
            }
        }
    }

    private boolean forbids(String key) {
        return RedisError.forbidsKey(
                queue(key, resp -> resp.command("SET", key, "")).get(0));
    }

    private void requireClusterWorkerCommands() {
        String key = OwnKeys.workerLanes(use.pipeline());
        requireNoRefusal(queue(
                key,
                resp -> resp.command("HSET", key, "", "")
                        .command("HMGET", key, "")
                        .command("HGETALL", key)
                        .command("HDEL", key, "")));
    }

    private void requireWriteCommands() {
        Set<WriteKind> kinds = EnumSet.noneOf(WriteKind.class);
        for (SinkUse.Rule rule : use.rules()) {
            kinds.add(rule.output().as().kind());
            if (rule.ops().contains(Op.DELETE)) {
                kinds.add(rule.output().as().removal());
            }
        }
        boolean trims = use.rules().stream()
                .map(SinkUse.Rule::output)
                .anyMatch(output -> output.as() == Shape.LIST && output.maxLen() != 0);
        String key = OwnKeys.lanes(use.pipeline());
        requireNoRefusal(queue(key, resp -> {
            kinds.forEach(kind -> PlainCommands.trial(kind, key.getBytes(UTF_8), resp));
            if (trims) {
                resp.command("LTRIM", key, "0", "0");
            }
        }));
    }

    private void requireLaneCommands() {
        String key = OwnKeys.lanes(use.pipeline());
        List<Object> replies = new ArrayList<>(queue(
                key,
                resp -> resp.command("GET", key)
                        .command("SET", key, "")
                        .command("MSET", key, "")
                        .command("PSETEX", key, "1", "")
                        .command("DEL", key)
                        .command("RPUSH", key, "")
                        .command("PEXPIRE", key, "1")
                        .command("TYPE", key)
                        .command("SADD", key, "")
                        .command("EVALSHA", NO_SCRIPT, "1", key)
                        .command("SCRIPT", "LOAD", "")));
        replies.addAll(servers.link(Request.slotOf(key))
                .call(resp -> resp.command("WATCH", key).command("MULTI").command("EXEC")));
        requireNoRefusal(replies);
    }

    private static void requireNoRefusal(List<Object> replies) {
        String refusals = replies.stream()
                .flatMap(reply -> reply instanceof RedisError refusal ? Stream.of(refusal.explain()) : Stream.empty())
                .distinct()
                .collect(Collectors.joining("; "));
        if (!refusals.isEmpty()) {
            throw new MillraceException("Redis refuses what a lane needs: " + refusals + ".");
        }
    }

    private List<Object> queue(String key, Consumer<Resp> commands) {
        RedisLink link = servers.link(Request.slotOf(key));
        // MULTI goes alone: if it were refused, what follows would run.
        requireAccepted(link, "MULTI");
        List<Object> replies = link.call(commands);
        requireAccepted(link, "DISCARD");
        return replies;
    }

    private static void requireAccepted(RedisLink link, String command) {
        if (link.call(resp -> resp.command(command)).get(0) instanceof RedisError refusal) {
            throw new MillraceException("Redis refuses " + command + ": " + refusal.explain() + ".");
        }
    }
}
