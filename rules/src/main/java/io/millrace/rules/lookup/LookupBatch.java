package io.millrace.rules.lookup;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Partitions;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Turns one batch's pending look-ups into writes that a sink can take. What outgrows a batch goes ahead in pages. It
 * keeps what it has done, so after an exception or a rejection it goes on with the batch as that then is. One thread at
 * a time owns it.
 *
 * <p>All that it reads shows the batch's last change. So a document holds at least what its version stands for, and
 * whoever drops an older write to its key loses nothing.
 */
final class LookupBatch implements AutoCloseable {
    private record RefreshScope(RefreshTrigger.Target target, String source, boolean ifPresent) {}

    private final Lookups lookups;
    private final Lookups.Settings settings;
    private final Function<List<Write>, List<Outcome.Rejection>> pages;
    private final Map<String, ChangeView> lastChanges = new HashMap<>();
    private final Deque<RefreshFanOut> fanOuts = new ArrayDeque<>();

    /** By key, the one trigger that acts for those equal to it. */
    private final Map<ByteBuffer, Write> triggers = new HashMap<>();

    /** By key, the version of the batch's last write that replaces it; only kept if there are triggers. */
    private final Map<ByteBuffer, Long> replacedAt = new HashMap<>();

    /** Those of these keys that a later refresh has rebuilt. */
    private final Set<ByteBuffer> overtaken = new HashSet<>();

    /** Rebuilt documents that have yet to be sent, each with its trigger. */
    private final Map<Write, Write> rebuilt = new LinkedHashMap<>();

    /** The batch's own documents that have yet to be sent, by their pending look-ups. */
    private final Map<Write, Write> built = new LinkedHashMap<>();

    private final Set<Write> sentAhead = new HashSet<>();
    private final Map<Write, String> failures = new HashMap<>();
    private Joiner joiner = new Joiner(this::present);
    private long unsentBytes;

    /**
     * For that batch.
     *
     * @param pages stores all the writes that it is given, or tells which it never will
     */
    LookupBatch(Lookups lookups, List<Write> writes, Function<List<Write>, List<Outcome.Rejection>> pages) {
        this.lookups = lookups;
        this.pages = pages;
        settings = lookups.settings();
        noteLastChanges(writes);
        for (Write write : writes) {
            if (write.draft() instanceof RefreshTrigger) {
                triggers.put(write.copyOfKey(), write);
            }
        }
        Map<RefreshScope, List<Write>> scopes = new LinkedHashMap<>();
        for (Write write : triggers.isEmpty() ? List.<Write>of() : writes) {
            if (write.draft() instanceof RefreshTrigger trigger && write.equals(actor(write))) {
                RefreshScope scope =
                        new RefreshScope(trigger.target, write.change().source(), write.isIfPresent());
                scopes.computeIfAbsent(scope, unused -> new ArrayList<>()).add(write);
            } else if (!(write.draft() instanceof RefreshTrigger) && write.effect() == Effect.REPLACE) {
                // A conditional write cannot stand in for a refresh, which must also make a key that is missing.
                replacedAt.merge(
                        write.copyOfKey(),
                        write.isIfPresent() ? 0 : write.change().shownVersion(),
                        Math::max);
            }
        }
        scopes.forEach((scope, asking) ->
                fanOuts.add(new RefreshFanOut(scope.target(), asking, present(scope.source()), settings, this::fail)));
    }

    /** A write that counts again after a rejection may be the last of its source, and then earlier answers are too old. */
    private void noteLastChanges(List<Write> writes) {
        boolean advanced = false;
        for (Write write : writes) {
            ChangeView last = lastChanges.get(write.change().source());
            if (last == null || last.version() < write.change().version()) {
                lastChanges.put(write.change().source(), write.change());
                advanced = true;
            }
        }
        if (advanced) {
            joiner = new Joiner(this::present);
        }
    }

    private CaughtUpSource present(String source) {
        return lookups.present(
                Partitions.sourceOf(source),
                requireNonNull(lastChanges.get(source)).committedIn());
    }

    private Write actor(Write write) {
        return write.draft() instanceof RefreshTrigger ? triggers.getOrDefault(write.copyOfKey(), write) : write;
    }

    private void fail(Write write, String reason) {
        failures.putIfAbsent(write, reason);
    }

    /** Reads all that the writes need. */
    void prepare(List<Write> writes) {
        noteLastChanges(writes);
        for (; !fanOuts.isEmpty(); fanOuts.remove().close()) {
            RefreshFanOut fanOut = fanOuts.element();
            for (List<RefreshFanOut.Rebuilt> page = fanOut.page(); page != null; page = fanOut.page()) {
                rebuild(page);
                fanOut.turnPage();
            }
        }
        List<Write> drafts = writes.stream()
                .filter(write -> write.draft() instanceof DocumentBuilder && isDue(write) && !built.containsKey(write))
                .toList();
        joiner.join(drafts, new Joiner.Listener() {
            @Override
            public void built(int index, Write document) {
                makeRoomFor(document);
                built.put(drafts.get(index), document);
            }

            @Override
            public void failed(int index, String reason) {
                fail(drafts.get(index), reason);
            }
        });
    }

    private void rebuild(List<RefreshFanOut.Rebuilt> page) {
        List<RefreshFanOut.Rebuilt> needed = new ArrayList<>();
        for (RefreshFanOut.Rebuilt row : page) {
            Write draft = row.draft();
            if (replacedAt.getOrDefault(draft.copyOfKey(), 0L) > draft.change().shownVersion()) {
                continue;
            }
            if (draft.vacates()) {
                addRebuilt(draft, row.trigger());
            } else {
                needed.add(row);
            }
        }
        joiner.join(needed.stream().map(RefreshFanOut.Rebuilt::draft).toList(), new Joiner.Listener() {
            @Override
            public void built(int index, Write document) {
                addRebuilt(document, needed.get(index).trigger());
                if (!document.isIfPresent() && replacedAt.containsKey(document.copyOfKey())) {
                    overtaken.add(document.copyOfKey());
                }
            }

            @Override
            public void failed(int index, String reason) {
                RefreshFanOut.Rebuilt row = needed.get(index);
                fail(row.trigger(), reason);
                addRebuilt(requireNonNull(Writes.removalFor(row.draft())), row.trigger());
            }
        });
    }

    private void addRebuilt(Write document, Write trigger) {
        if (rebuilt.size() >= settings.pageWrites()) {
            sendRebuilt();
        }
        makeRoomFor(document);
        rebuilt.put(document, trigger);
    }

    private boolean isDue(Write write) {
        return !failures.containsKey(write)
                && !sentAhead.contains(write)
                && (overtaken.isEmpty() || write.effect() != Effect.REPLACE || !overtaken.contains(write.copyOfKey()));
    }

    private void makeRoomFor(Write document) {
        if (unsentBytes >= Math.min(settings.pageBytes(), lookups.heldBytes())) {
            sendRebuilt();
            sendAhead(built.values());
            built.keySet().stream()
                    .filter(draft -> !failures.containsKey(draft))
                    .forEach(sentAhead::add);
            built.clear();
            unsentBytes = 0;
        }
        unsentBytes += (long) document.keyLength() + document.valueLength();
    }

    /** Sends the rebuilt documents as a page, so that {@link #rest} has none. */
    void sendRebuilt() {
        sendAhead(rebuilt.keySet());
        rebuilt.keySet().forEach(document -> unsentBytes -= (long) document.keyLength() + document.valueLength());
        rebuilt.clear();
    }

    /** The documents are a view, out of which {@link #refused} takes some. */
    private void sendAhead(Collection<Write> documents) {
        while (!documents.isEmpty()) {
            List<Write> page = documents.stream().sorted(LookupBatch::byVersion).toList();
            List<Outcome.Rejection> rejections = pages.apply(page);
            if (rejections.isEmpty()) {
                return;
            }
            refused(page, rejections);
        }
    }

    private static int byVersion(Write one, Write other) {
        return Long.compare(one.change().shownVersion(), other.change().shownVersion());
    }

    /** What the sink has yet to get of the prepared writes. */
    List<Write> rest(List<Write> writes) {
        List<Write> rest = new ArrayList<>(writes.size() + rebuilt.size());
        for (Write write : writes) {
            Write ready = write.draft() == null ? write : built.get(write);
            if (ready != null && isDue(write)) {
                rest.add(ready);
            }
        }
        if (!rebuilt.isEmpty()) {
            rest.addAll(rebuilt.keySet());
            rest.sort(LookupBatch::byVersion);
        }
        return rest;
    }

    /** Notes what the sink will never take of those that it was sent. */
    void refused(List<Write> sent, List<Outcome.Rejection> rejections) {
        Map<Write, Write> drafts = new HashMap<>();
        built.forEach((draft, document) -> drafts.put(document, draft));
        for (Outcome.Rejection rejection : rejections) {
            Write write = sent.get(rejection.index());
            Write trigger = rebuilt.remove(write);
            if (trigger != null) {
                overtaken.remove(write.copyOfKey());
                Write removal = Writes.removalFor(write);
                if (removal != null) {
                    rebuilt.put(removal, trigger);
                }
            }
            Write origin = trigger != null ? trigger : drafts.getOrDefault(write, write);
            built.remove(origin);
            fail(origin, rejection.reason());
        }
    }

    /** Those of the writes that have failed. A trigger has if any of its documents has, and the others are still sent. */
    List<Outcome.Rejection> rejections(List<Write> writes) {
        List<Outcome.Rejection> rejections = new ArrayList<>();
        for (int i = 0; i < writes.size() && !failures.isEmpty(); i++) {
            String reason = failures.get(actor(writes.get(i)));
            if (reason != null) {
                rejections.add(new Outcome.Rejection(i, reason));
            }
        }
        return rejections;
    }

    @Override
    public void close() {
        fanOuts.forEach(RefreshFanOut::close);
    }
}
