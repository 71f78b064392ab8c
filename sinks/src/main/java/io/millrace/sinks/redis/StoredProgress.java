package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.position.Progress;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The value of a progress key: one line of JSON.
 *
 * @param text all of it
 * @param stamp its start, up to the count; no two values with the same stamp differ in what a key has taken
 * @param instance URL-encoded
 */
record StoredProgress(String text, String stamp, String token, String instance, long epoch, Progress progress) {
    static final StoredProgress NOTHING = new StoredProgress("", "", "", "", 0, Progress.NONE);

    private static final int FORMAT = 1;

    private static final Pattern LAYOUT = Pattern.compile(
            "(\\{\"format\":1,\"token\":\"(\\w+)\",\"count\":\\d+,)\"instance\":\"([^\"]*)\",\"epoch\":(\\d{1,18}),\"progress\":(.*)}",
            Pattern.DOTALL);

    static StoredProgress of(String token, long count, String instance, long epoch, Progress progress) {
        String stamp = "{\"format\":" + FORMAT + ",\"token\":\"" + token + "\",\"count\":" + count + ",";
        String name = encoded(instance);
        String text =
                stamp + "\"instance\":\"" + name + "\",\"epoch\":" + epoch + ",\"progress\":" + progress.toJson() + "}";
        return new StoredProgress(text, stamp, token, name, epoch, progress);
    }

    /** No value, in a key that had that progress until it was evicted. */
    static StoredProgress evicted(Progress progress) {
        return new StoredProgress("", "", "", "", 0, progress);
    }

    static String encoded(String instance) {
        return URLEncoder.encode(instance, UTF_8);
    }

    static StoredProgress read(Servers servers, String key) {
        return parse(servers, key, servers.call(Request.of("GET", key)));
    }

    /** Reads the reply to a GET of that key. */
    static StoredProgress parse(Servers servers, String key, Object reply) {
        return reply == Replies.Plain.NIL ? NOTHING : parse(Replies.text(servers.readReply(key, reply)), key);
    }

    static StoredProgress parse(String text, String key) {
        String where = "The Redis key " + key;
        StoredFormat.refuseNewer(where, text, StoredFormat.JSON, FORMAT);
        Matcher fields = LAYOUT.matcher(text);
        if (!fields.matches()) {
            throw foreign(key);
        }
        return new StoredProgress(
                text,
                fields.group(1),
                fields.group(2),
                fields.group(3),
                Long.parseLong(fields.group(4)),
                Progress.fromJson(fields.group(5), where));
    }

    static MillraceException foreign(String key) {
        return new MillraceException(
                "The Redis key " + key + " does not hold a Millrace progress. If something else wrote it, delete it.");
    }

    boolean exists() {
        return !text.isEmpty();
    }

    boolean hasProgress() {
        return !progress.equals(Progress.NONE);
    }

    boolean isEvicted() {
        return !exists() && hasProgress();
    }

    /** Whether that reply to a GET is this value. */
    boolean matches(Object reply) {
        return reply instanceof byte[] bytes
                ? exists() && Arrays.equals(bytes, text.getBytes(UTF_8))
                : reply == Replies.Plain.NIL && !exists();
    }
}
