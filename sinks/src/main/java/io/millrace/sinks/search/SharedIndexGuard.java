package io.millrace.sinks.search;

import io.millrace.engine.change.Aim;
import io.millrace.engine.write.Write;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a mirror that was edited or removed from deleting the documents of an index that a rule now writes under another name,
 * as after an alias has moved to it. The row index cannot tell, since the keys differ. Its sink's caller owns it.
 */
final class SharedIndexGuard {
    private static final Logger LOG = LoggerFactory.getLogger(SharedIndexGuard.class);

    private final String sink;
    private final IndexMonitor watch;
    private final IndexLedger ledger;
    private final Set<String> logged = new HashSet<>();

    SharedIndexGuard(String sink, IndexMonitor watch, IndexLedger ledger) {
        this.sink = sink;
        this.watch = watch;
        this.ledger = ledger;
    }

    static boolean isOfFormerMirror(Write write) {
        Aim aim = write.change().aim();
        return aim != null
                && write.removesKey()
                && aim.targets().stream()
                        .anyMatch(target -> target.rule().equals(write.rule())
                                && !target.formerDefinition().isEmpty());
    }

    static boolean isNeeded(List<Write> writes) {
        return writes.stream().anyMatch(SharedIndexGuard::isOfFormerMirror);
    }

    /** Marks the deletes that must not be made as stored. */
    void skipShared(List<Write> writes, BitSet stored) {
        Map<String, Boolean> shared = new HashMap<>();
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            if (isOfFormerMirror(write)
                    && shared.computeIfAbsent(BulkAction.of(i, write, null).index(), this::isShared)) {
                stored.set(i);
            }
        }
    }

    private boolean isShared(String name) {
        for (String other : watch.otherNamesOf(name)) {
            if (ledger.isAsCurrentAs(other, name)) {
                if (logged.add(name)) {
                    LOG.info("sink {} keeps a former mirror's documents in {}, which is also {}", sink, name, other);
                }
                return true;
            }
        }
        return false;
    }
}
