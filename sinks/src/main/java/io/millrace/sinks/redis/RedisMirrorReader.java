package io.millrace.sinks.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.compress.Decompressor;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.output.Shape;
import io.millrace.sinks.destination.MirrorReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Reads mirrors' keys from the primaries, on connections of its own. One thread owns it. */
final class RedisMirrorReader implements MirrorReader {
    private static final byte[] NO_BYTES = {};
    private static final byte[] FIRST_CURSOR = ascii("0");
    private static final byte[] COUNT = ascii("COUNT");
    private static final byte[] MATCH = ascii("MATCH");
    private static final byte[] PAGE_KEYS = ascii("2000");
    private static final byte[] PAGE_MEMBERS = ascii("1000");

    /** A tombstone ends before this offset, in any compression. */
    private static final byte[] HEAD_END = ascii("63");

    /** Bounds the members that are held at once. */
    private static final int SETS_AT_ONCE = 64;

    private static final long NO_EXPIRY = -1;

    private enum Verb {
        EXISTS,
        GET,
        GETRANGE,
        HGETALL,
        HLEN,
        PTTL,
        SCAN,
        SISMEMBER,
        SMEMBERS,
        SSCAN,
        ZSCAN,
        ZSCORE;

        @SuppressWarnings("ImmutableEnumChecker") // Never written.
        private final byte[] word = ascii(name());

        Consumer<Resp> of(byte[]... arguments) {
            return resp -> {
                resp.begin(word, arguments.length);
                for (byte[] argument : arguments) {
                    resp.bulk(argument);
                }
            };
        }
    }

    private final RedisSettings settings;
    private final Decompressor decompressor = new Decompressor(this::dictionary);
    private @Nullable Servers servers;

    RedisMirrorReader(RedisSettings settings) {
        this.settings = settings;
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }

    @Override
    public String address() {
        RedisURI uri = RedisSettings.parse(settings.uri()).get(0);
        return "redis %s %s %d %d"
                .formatted(uri.getSentinelMasterId(), uri.getHost(), uri.getPort(), uri.getDatabase());
    }

    private Servers servers() {
        if (servers == null) {
            Servers made = Servers.of(settings);
            servers = made;
            connected(made::connect);
        }
        return requireNonNull(servers);
    }

    /** After a failure, the next call finds the primaries anew. */
    private void connected(Runnable action) {
        try {
            action.run();
        } catch (MillraceException e) {
            CloseHelper.close(servers);
            servers = null;
            throw e;
        }
    }

    private Request request(Verb verb, byte[]... arguments) {
        return new Request(settings.cluster() ? SlotHash.getSlot(arguments[0]) : 0, verb.of(arguments));
    }

    /** The replies, of which only a wrong type's may be a refusal. */
    private List<Object> run(List<Request> requests) {
        List<Object> replies = new ArrayList<>(requests.size());
        if (!requests.isEmpty()) {
            Servers all = servers();
            connected(() -> {
                replies.addAll(
                        all instanceof ClusterServers
                                ? all.run(requests)
                                : all.link(0)
                                        .call(resp -> requests.forEach(
                                                request -> request.command().accept(resp))));
                for (int i = 0; i < replies.size(); i++) {
                    if (!RedisError.is(replies.get(i), "WRONGTYPE")) {
                        all.checked(requests.get(i).slot(), replies.get(i));
                    }
                }
            });
        }
        return replies;
    }

    @Override
    public List<Stored> read(List<Read> reads) {
        List<Request> requests = new ArrayList<>(reads.size());
        for (Read read : reads) {
            requests.add(first(read));
            if (hasSecond(read)) {
                requests.add(request(
                        read.depth() == Depth.PRESENCE ? Verb.EXISTS : Verb.PTTL,
                        read.place().key()));
            }
        }
        Iterator<Object> replies = run(requests).iterator();
        List<Stored> answers = new ArrayList<>(reads.size());
        for (Read read : reads) {
            Object reply = replies.next();
            answers.add(answer(read, reply, hasSecond(read) ? (Long) replies.next() : 1));
        }
        return answers;
    }

    private Request first(Read read) {
        byte[] key = read.place().key();
        boolean whole = read.depth() != Depth.PRESENCE;
        return switch (read.place().shape()) {
            case SET -> request(Verb.SISMEMBER, key, requireNonNull(read.place().member()));
            case ZSET -> request(Verb.ZSCORE, key, requireNonNull(read.place().member()));
            case HASH -> request(whole ? Verb.HGETALL : Verb.HLEN, key);
            default -> whole ? request(Verb.GET, key) : request(Verb.GETRANGE, key, FIRST_CURSOR, HEAD_END);
        };
    }

    /** GETRANGE does not tell a missing key from an empty one. */
    private static boolean hasSecond(Read read) {
        return read.place().member() == null && read.depth() != Depth.VALUE;
    }

    private static Stored answer(Read read, Object reply, long second) {
        if (reply instanceof RedisError) {
            return Stored.OTHER_TYPE;
        }
        byte[] value;
        if (reply instanceof byte[] bytes) {
            value = read.depth() == Depth.PRESENCE && second == 0 ? null : bytes;
        } else if (reply instanceof List<?> fields && !fields.isEmpty()) {
            ByteWriter out = new ByteWriter(32 * fields.size());
            fields.forEach(part -> out.putInt(((byte[]) part).length).put((byte[]) part));
            value = out.toArray();
        } else {
            value = reply instanceof Long count && count > 0 ? NO_BYTES : null;
        }
        return value == null ? Stored.ABSENT : new Stored(State.PRESENT, value, second == NO_EXPIRY, 0);
    }

    @Override
    public void scan(List<List<String>> templates, Consumer<List<List<byte[]>>> pages) {
        scan(
                glob(templates),
                keys -> pages.accept(keys.stream()
                        .filter(key -> !OwnKeys.isOwn(key))
                        .map(List::of)
                        .toList()));
    }

    @Override
    public boolean mayHaveOtherPipelines(String pipeline) {
        AtomicBoolean found = new AtomicBoolean();
        scan(
                ascii(OwnKeys.GLOB),
                keys -> keys.stream()
                        .filter(key -> OwnKeys.isOfAnother(new String(key, UTF_8), pipeline))
                        .forEach(key -> found.set(true)));
        return found.get();
    }

    @Override
    public Set<String> sinksOf(String pipeline) {
        return run(Stream.of(OwnKeys.lanes(pipeline), OwnKeys.workerLanes(pipeline))
                        .map(key -> request(Verb.SMEMBERS, ascii(key)))
                        .toList())
                .stream()
                .flatMap(reply -> reply instanceof List<?> lanes ? lanes.stream() : Stream.empty())
                .flatMap(lane -> OwnKeys.ofMember(pipeline, Replies.text(lane)).stream())
                .map(OwnKeys::sink)
                .collect(Collectors.toSet());
    }

    private void scan(byte[] glob, Consumer<List<byte[]>> pages) {
        Collection<Integer> slots =
                servers() instanceof ClusterServers cluster ? List.copyOf(cluster.slotOfEachPrimary()) : List.of(0);
        for (int slot : slots) {
            byte[] cursor = FIRST_CURSOR;
            do {
                List<?> reply =
                        (List<?>) run(List.of(new Request(slot, Verb.SCAN.of(cursor, MATCH, glob, COUNT, PAGE_KEYS))))
                                .get(0);
                cursor = (byte[]) reply.get(0);
                pages.accept(((List<?>) reply.get(1))
                        .stream().map(byte[].class::cast).toList());
            } while (!Arrays.equals(cursor, FIRST_CURSOR));
        }
    }

    /** Each scan walks every key, so one scan serves all templates, by the beginning that they share. */
    private static byte[] glob(List<List<String>> templates) {
        byte[] shared = templates.get(0).get(0).getBytes(UTF_8);
        for (List<String> literals : templates) {
            int differs = Arrays.mismatch(shared, literals.get(0).getBytes(UTF_8));
            shared = differs < 0 ? shared : Arrays.copyOf(shared, differs);
        }
        ByteWriter glob = new ByteWriter(64);
        for (byte next : shared) {
            ("*?[]\\".indexOf(next) >= 0 ? glob.putByte('\\') : glob).putByte(next);
        }
        return glob.putByte('*').toArray();
    }

    @Override
    public void members(Shape shape, List<byte[]> keys, Consumer<Place> members) {
        Verb verb = shape == Shape.SET ? Verb.SSCAN : Verb.ZSCAN;
        Deque<Map.Entry<byte[], byte[]>> cursors = new ArrayDeque<>();
        keys.forEach(key -> cursors.add(Map.entry(key, FIRST_CURSOR)));
        while (!cursors.isEmpty()) {
            List<Map.Entry<byte[], byte[]>> asked = Stream.generate(cursors::remove)
                    .limit(Math.min(SETS_AT_ONCE, cursors.size()))
                    .toList();
            List<Object> replies = run(asked.stream()
                    .map(set -> request(verb, set.getKey(), set.getValue(), COUNT, PAGE_MEMBERS))
                    .toList());
            for (int i = 0; i < asked.size(); i++) {
                if (replies.get(i) instanceof List<?> reply) {
                    byte[] key = asked.get(i).getKey();
                    List<?> page = (List<?>) reply.get(1);
                    for (int at = 0; at < page.size(); at += shape == Shape.SET ? 1 : 2) {
                        members.accept(new Place(shape, key, (byte[]) page.get(at)));
                    }
                    if (!Arrays.equals((byte[]) reply.get(0), FIRST_CURSOR)) {
                        cursors.add(Map.entry(key, (byte[]) reply.get(0)));
                    }
                }
            }
        }
    }

    @Override
    public byte @Nullable [] decompress(byte[] stored) {
        return decompressor.decompress(stored);
    }

    private byte @Nullable [] dictionary(long id) {
        Object reply = run(List.of(request(Verb.GET, ascii(OwnKeys.dictionary((int) id)))))
                .get(0);
        return reply instanceof byte[] bytes ? bytes : null;
    }

    /** A server that will not say may have. */
    @Override
    public boolean hasEvicted() {
        Servers all = servers();
        List<Object> replies = new ArrayList<>();
        connected(() -> (all instanceof ClusterServers cluster ? cluster.slotOfEachPrimary() : List.of(0))
                .forEach(slot -> replies.addAll(all.link(slot).call(resp -> resp.command("INFO", "stats")))));
        return replies.stream().anyMatch(info -> Replies.text(info).lines().noneMatch("evicted_keys:0"::equals));
    }

    @Override
    public void close() {
        CloseHelper.closeAll(servers, decompressor);
    }
}
