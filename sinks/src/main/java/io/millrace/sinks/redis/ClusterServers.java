package io.millrace.sinks.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import io.millrace.engine.error.UnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The primaries of a Redis Cluster, and which serves which slot. Lettuce's own cluster client is not used, because its
 * redirects can repeat and reorder commands. One thread at a time owns it; any may close it.
 */
final class ClusterServers implements Servers {
    private static final int MAX_PIPELINED = 4096;
    private static final Duration MIGRATION_WAIT = Duration.ofSeconds(5);
    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(10);

    private final RedisURI login;
    private final RedisConnector connector;
    private final List<Address> seeds;
    private final Map<Address, RedisLink> links = new LinkedHashMap<>();
    private final Address[] owners = new Address[SlotHash.SLOT_COUNT];

    /** Whom to ask for the slots; a node that fails goes to the end. */
    private final Set<Address> known = new LinkedHashSet<>();

    private Map<Address, Integer> firstSlots = Map.of();
    private boolean replaced;

    /** A request that has no final reply yet, and the node that an ASK sent it to. */
    private record Attempt(
            int index, Request request, @Nullable Address asked) {}

    ClusterServers(RedisSettings settings, List<RedisURI> uris) {
        login = uris.get(0);
        connector = new RedisConnector(settings, login);
        seeds = uris.stream()
                .map(uri -> new Address(uri.getHost(), uri.getPort()))
                .toList();
        known.addAll(seeds);
    }

    @Override
    public void connect() {
        for (Address address : List.copyOf(links.keySet())) {
            if (!link(address).isOpen()) {
                link(address).close();
                links.remove(address);
                replaced = true;
                askLast(address);
            }
        }
        Set<Address> before = firstSlots.keySet();
        UnavailableException first = null;
        for (Address address : List.copyOf(known)) {
            try {
                readSlots(address);
                replaced |= !firstSlots.keySet().containsAll(before);
                return;
            } catch (UnavailableException e) {
                askLast(address);
                first = first == null ? e : first;
            }
        }
        throw requireNonNull(first);
    }

    /** Whether {@link #connect} has replaced a link or a primary since this was last asked. */
    boolean takeReplaced() {
        boolean was = replaced;
        replaced = false;
        return was;
    }

    private void askLast(Address address) {
        known.remove(address);
        known.add(address);
    }

    /** Follows slots that have moved. A failover is an outage instead, since it may have lost writes. */
    void refresh(int nearSlot) {
        Set<Address> before = firstSlots.keySet();
        readSlots(owners[nearSlot]);
        for (Address address : before) {
            if (!firstSlots.containsKey(address)) {
                throw RedisLink.unavailable("Redis at " + address, "it is no longer a primary of the cluster");
            }
        }
    }

    @Override
    public Collection<Integer> slotOfEachPrimary() {
        return firstSlots.values();
    }

    private void readSlots(Address source) {
        RedisLink link = link(source);
        Map<Address, Integer> primaries = new LinkedHashMap<>();
        Set<Address> nodes = new LinkedHashSet<>();
        int served = 0;
        for (Object item : (List<?>) link.require("CLUSTER", "SLOTS")) {
            List<?> range = (List<?>) item;
            int first = ((Long) range.get(0)).intValue();
            int last = ((Long) range.get(1)).intValue();
            Address primary = address(range.get(2), source);
            Arrays.fill(owners, first, last + 1, primary);
            primaries.putIfAbsent(primary, first);
            range.subList(2, range.size()).forEach(node -> nodes.add(address(node, source)));
            served += last - first + 1;
        }
        if (served < owners.length) {
            throw link.fail("its cluster serves only " + served + " of the 16384 hash slots");
        }
        firstSlots = primaries;
        nodes.addAll(seeds);
        known.retainAll(nodes);
        known.addAll(nodes);
    }

    private static Address address(Object node, Address source) {
        List<?> fields = (List<?>) node;
        String host = Replies.text(fields.get(0));
        return new Address(host.isEmpty() ? source.host() : host, ((Long) fields.get(1)).intValue());
    }

    @Override
    public RedisLink link(int slot) {
        return link(owners[slot]);
    }

    private RedisLink link(Address address) {
        RedisLink link = links.get(address);
        if (link == null) {
            try {
                link = connector.connect("Redis", address, login);
            } catch (UnavailableException e) {
                askLast(address);
                throw e;
            }
            link.expectPrimary(true);
            links.put(address, link);
        }
        return link;
    }

    @Override
    public List<Object> run(List<Request> requests) {
        Object[] replies = new Object[requests.size()];
        for (int from = 0; from < replies.length; from += MAX_PIPELINED) {
            List<Attempt> open = new ArrayList<>();
            for (int i = from; i < Math.min(replies.length, from + MAX_PIPELINED); i++) {
                open.add(new Attempt(i, requests.get(i), null));
            }
            long startNs = System.nanoTime();
            for (int round = 0; !open.isEmpty(); round++) {
                if (round > 2) {
                    if (System.nanoTime() - startNs > MIGRATION_WAIT.toNanos()) {
                        break; // Their last refusals stand.
                    }
                    LockSupport.parkNanos(RETRY_NS);
                }
                exchange(open, replies);
                open = redirected(open, replies);
            }
        }
        return Arrays.asList(replies);
    }

    private void exchange(List<Attempt> attempts, Object[] replies) {
        Map<RedisLink, List<Attempt>> byNode = new LinkedHashMap<>();
        for (Attempt attempt : attempts) {
            RedisLink link = attempt.asked() == null ? link(attempt.request().slot()) : link(attempt.asked());
            byNode.computeIfAbsent(link, unused -> new ArrayList<>()).add(attempt);
        }
        Map<RedisLink, RedisLink.Sent> sent = new HashMap<>();
        byNode.forEach((link, part) -> sent.put(link, link.send(resp -> encode(part, resp))));
        UnavailableException failure = null;
        // Every node is awaited, also after a failure: until then it may still read the writes.
        for (Map.Entry<RedisLink, List<Attempt>> node : byNode.entrySet()) {
            try {
                Iterator<Object> answers = node.getKey()
                        .await(requireNonNull(sent.get(node.getKey())))
                        .iterator();
                for (Attempt attempt : node.getValue()) {
                    if (attempt.asked() != null) {
                        node.getKey().checked(answers.next());
                    }
                    replies[attempt.index()] = answers.next();
                }
            } catch (UnavailableException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private static void encode(List<Attempt> attempts, Resp resp) {
        for (Attempt attempt : attempts) {
            if (attempt.asked() != null) {
                resp.command("ASKING");
            }
            attempt.request().command().accept(resp);
        }
    }

    /** The attempts to make again. Redis gives each of these refusals before it runs anything. */
    private List<Attempt> redirected(List<Attempt> attempts, Object[] replies) {
        List<Attempt> again = new ArrayList<>();
        Set<RedisLink> loaded = new HashSet<>();
        int movedSlot = -1;
        for (Attempt attempt : attempts) {
            if (!(replies[attempt.index()] instanceof RedisError refusal)) {
                continue;
            }
            int slot = attempt.request().slot();
            Address at = attempt.asked() == null ? owners[slot] : attempt.asked();
            if (RedisError.is(refusal, "NOSCRIPT")) {
                if (loaded.add(link(at))) {
                    CommitScript.load(link(at));
                }
                again.add(attempt);
            } else if (RedisError.is(refusal, "ASK ")) {
                again.add(new Attempt(attempt.index(), attempt.request(), target(refusal, at)));
            } else if (RedisError.is(refusal, "MOVED ") || RedisError.is(refusal, "TRYAGAIN")) {
                movedSlot = RedisError.is(refusal, "MOVED ") ? slot : movedSlot;
                again.add(new Attempt(attempt.index(), attempt.request(), null));
            }
        }
        if (movedSlot >= 0) {
            refresh(movedSlot);
        }
        return again;
    }

    private static Address target(RedisError redirect, Address source) {
        String text = redirect.text();
        int colon = text.lastIndexOf(':');
        String host = text.substring(text.lastIndexOf(' ') + 1, colon);
        return new Address(host.isEmpty() ? source.host() : host, Integer.parseInt(text.substring(colon + 1)));
    }

    @Override
    public void close() {
        connector.close();
    }
}
