package io.millrace.tools.audit;

import io.millrace.engine.output.Shape;
import io.millrace.engine.write.Write;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader.Place;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The keys that an invalidation could name, for when nothing can say which of them are stale. One thread owns it. */
final class CachedRows {
    private final SinkMirrors mirrors;
    private final RuleSpec rule;
    private final KeyPattern keys;

    /** Those of the rules that write keys, which are no application's to fill again. */
    private final List<KeyPattern> written;

    CachedRows(SinkMirrors mirrors, RuleSpec rule) {
        this.mirrors = mirrors;
        this.rule = rule;
        keys = mirrors.typed(rule);
        written = mirrors.subject.config.writers().stream()
                .filter(other -> other.output().as() != Shape.INVALIDATE)
                .filter(other -> keys.mayOverlap(SinkMirrors.untyped(other)) && mirrors.sharesServerWith(other.sink()))
                .map(mirrors::typedIfReadable)
                // Any text may fit a part of a shorter template, but a key that fits both is likelier this rule's.
                .filter(other -> other.isExact() || other.literalLength() >= keys.literalLength())
                .toList();
    }

    /** Whether every key that fits the template is one that a row could name. */
    boolean isExact() {
        return keys.isExact();
    }

    long count() {
        return scan(page -> {});
    }

    /** Returns how many there were. Readers fill them again from the tables, so it keeps to {@code snapshotRate}. */
    long delete() {
        long rate = mirrors.subject.tables.snapshotRate(rule);
        return scan(page -> {
            int most = (int) (rate == 0 ? page.size() : Math.min(page.size(), rate));
            for (int from = 0; from < page.size(); from += most) {
                long startNs = System.nanoTime();
                List<Write> removals = page.subList(from, Math.min(page.size(), from + most)).stream()
                        .map(key -> Repair.removal(rule.name(), new Place(Shape.INVALIDATE, key, null), 0))
                        .toList();
                mirrors.subject.inspection.inTurn(mirrors.name(), sink -> sink.apply(removals));
                mirrors.subject.watcher.busyWith(() -> "Sink %s: deleting cached rows.".formatted(mirrors.name()));
                mirrors.subject.keepRate(rate, removals.size(), startNs);
            }
        });
    }

    private long scan(Consumer<List<byte[]>> pages) {
        AtomicLong found = new AtomicLong();
        mirrors.reader.scan(List.of(keys.literals()), page -> {
            mirrors.subject.requireCurrent();
            List<byte[]> cached = page.stream()
                    .map(names -> names.get(0))
                    .filter(key -> keys.matches(key) && written.stream().noneMatch(other -> other.matches(key)))
                    .toList();
            if (!cached.isEmpty()) {
                found.addAndGet(cached.size());
                pages.accept(cached);
            }
        });
        return found.get();
    }
}
