package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Calls {@code commit.lua}, which takes every kind of write. A new kind needs a letter here and an entry there. */
final class CommitScript {
    private static final String SOURCE = source();
    private static final byte[] SHA = sha();
    private static final byte[] EVALSHA = "EVALSHA".getBytes(US_ASCII);
    private static final byte[] SET = {'S'};
    private static final byte[] DELETE = {'D'};
    private static final byte[] RETRY_MARK = {'R'};
    private static final byte[] RENAME = {'N'};

    /** Replaces the key's value, if it is still the expected one. */
    record Swap(String key, StoredProgress expected, StoredProgress next) {
        /** If not, it only compares. */
        boolean changes() {
            return !next.stamp().equals(expected.stamp());
        }

        Guard guard() {
            return new Guard(key, "", expected.stamp(), changes() ? next.text() : "");
        }
    }

    /**
     * A value that the script compares, and may replace.
     *
     * @param field empty if the key holds a string, and not a hash
     * @param expected how the value must begin; empty if there must be none
     * @param next empty to leave it
     */
    record Guard(String key, String field, String expected, String next) {}

    private CommitScript() {}

    static void load(RedisLink link) {
        link.require("SCRIPT", "LOAD", SOURCE);
    }

    /**
     * The call that stores the writes, if all the guards hold.
     *
     * @param unusedKey in a cluster, a key of the slot that never exists; else empty
     */
    static Request request(int slot, List<Write> writes, List<Guard> guards, String unusedKey) {
        return new Request(slot, resp -> {
            int keys = writes.size() + guards.size();
            resp.reserve(PlainCommands.bytes(writes));
            resp.begin(EVALSHA, 4 + 4 * keys).bulk(SHA).bulk(ascii(Integer.toString(keys)));
            writes.forEach(resp::key);
            guards.forEach(guard -> resp.bulk(guard.key().getBytes(UTF_8)));
            resp.bulk(ascii(Integer.toString(writes.size()))).bulk(unusedKey.getBytes(UTF_8));
            int mark = RetryMarks.endsWithMark(writes) ? writes.size() - 1 : -1;
            int renamed = SetLoader.isRenaming(writes) ? 0 : -1;
            for (int i = 0; i < writes.size(); i++) {
                Write write = writes.get(i);
                resp.bulk(i == mark ? RETRY_MARK : i == renamed ? RENAME : action(write));
                boolean endsTtl = write.effect() == Effect.MEMBER
                        && write.ttlMs() == 0
                        && !write.vacates()
                        && write.change().isOfResync();
                (endsTtl ? resp.bulk(new byte[0]) : resp.ttl(write)).value(write);
            }
            for (Guard guard : guards) {
                resp.bulk(guard.field().getBytes(UTF_8))
                        .bulk(guard.expected().getBytes(UTF_8))
                        .bulk(guard.next().getBytes(UTF_8));
            }
        });
    }

    /** For each write, whether its key is missing. One that the ACL forbids is not. */
    static List<Boolean> missing(Servers servers, List<Write> writes) {
        // A cluster answers for several keys at once only while none of them is moving.
        List<List<Write>> groups = servers instanceof SingleServer
                ? List.of(writes)
                : writes.stream().map(List::of).toList();
        List<Object> replies =
                servers.run(groups.stream().map(CommitScript::whichAreMissing).toList());
        List<Boolean> missing = new ArrayList<>();
        for (int i = 0; i < groups.size(); i++) {
            List<Write> group = groups.get(i);
            if (!RedisError.forbidsKey(replies.get(i))) {
                List<?> answers = (List<?>) servers.checked(Request.slotOf(group.get(0)), replies.get(i));
                answers.forEach(answer -> missing.add(answer.equals(1L)));
            } else if (group.size() == 1) {
                missing.add(false);
            } else {
                missing.addAll(missing(servers, group.subList(0, group.size() / 2)));
                missing.addAll(missing(servers, group.subList(group.size() / 2, group.size())));
            }
        }
        return missing;
    }

    /** The script asks, since {@code EXISTS} would need a right of its own, and the reply to {@code TYPE} is only a status. */
    private static Request whichAreMissing(List<Write> writes) {
        return new Request(Request.slotOf(writes.get(0)), resp -> {
            resp.begin(EVALSHA, 3 + writes.size()).bulk(SHA).bulk(ascii(Integer.toString(writes.size())));
            writes.forEach(resp::key);
            resp.bulk(ascii("-1"));
        });
    }

    /** The kind's letter, and after it the length limit or the score. */
    private static byte[] action(Write write) {
        return switch (write.kind()) {
            case SET -> write.isIfPresent() ? ascii("s") : SET;
            case DELETE -> DELETE;
            case APPEND -> ascii("A" + write.maxLen());
            case STREAM_ADD -> ascii("X" + write.maxLen());
            case HASH -> ascii(write.isIfPresent() ? "h" : "H");
            case SET_ADD -> ascii(write.isIfPresent() ? "n" : write.isIfKeyPresent() ? "K" : "M");
            case SET_REMOVE -> ascii("m");
            case ZSET_ADD -> ascii((write.isIfPresent() ? "y" : write.isIfKeyPresent() ? "Y" : "Z") + write.score());
            case ZSET_REMOVE -> ascii("z");
        };
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }

    /** Whether the script found the expected progress, and then had no room for the next. */
    static boolean isFull(Object reply) {
        return reply instanceof RedisError refusal && refusal.text().contains("OOM command not allowed");
    }

    /** What the reply to a {@link #request} means. Rejections count within these writes. */
    static Outcome outcome(Servers servers, int slot, List<Write> writes, Object reply) {
        if (RedisError.forbidsKey(reply)) {
            List<Outcome.Rejection> forbidden = WriteValidator.forbidden(servers.link(slot), writes);
            if (!forbidden.isEmpty()) {
                return new Outcome.Rejected(forbidden);
            }
        }
        if (RedisError.is(reply, "WRONGTYPE")) {
            return Outcome.DIVERGED; // Only the guards are read unchecked.
        }
        if (servers.checked(slot, reply) instanceof List<?> refused) {
            return new Outcome.Rejected(rejections(writes, refused));
        }
        return reply.equals(1L) ? Outcome.DONE : Outcome.DIVERGED;
    }

    /** Reads the script's pairs of an index and a cause. */
    private static List<Outcome.Rejection> rejections(List<Write> writes, List<?> refused) {
        Map<Integer, String> causes = new TreeMap<>();
        for (int i = 0; i < refused.size(); i += 2) {
            int index = ((Long) refused.get(i)).intValue();
            String cause = Replies.text(refused.get(i + 1));
            causes.put(index, cause);
            // The stream's later entries would else cost a call each.
            for (int later = index + 1; cause.equals("exhausted") && later < writes.size(); later++) {
                if (writes.get(later).kind() == WriteKind.STREAM_ADD
                        && writes.get(later).hasKeyOf(writes.get(index))) {
                    causes.put(later, cause);
                }
            }
        }
        return causes.entrySet().stream()
                .map(cause -> new Outcome.Rejection(cause.getKey(), reason(cause.getValue())))
                .toList();
    }

    private static String reason(String cause) {
        return switch (cause) {
            case "exhausted" ->
                "The stream has exhausted its ids, so Redis adds no entry. Delete the key, or change the rule's.";
            case "invalid" -> "Redis refuses the write's score, TTL or size. Change the rule, or the row.";
            default ->
                "WRONGTYPE: the key holds a %s, which this write cannot change. Delete the key, or change the rule's."
                        .formatted(cause);
        };
    }

    private static String source() {
        try (InputStream in = requireNonNull(CommitScript.class.getResourceAsStream("commit.lua"))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] sha() {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-1").digest(SOURCE.getBytes(UTF_8));
            return HexFormat.of().formatHex(digest).getBytes(US_ASCII);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
