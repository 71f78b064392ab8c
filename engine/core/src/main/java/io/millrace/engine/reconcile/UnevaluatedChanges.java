package io.millrace.engine.reconcile;

import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetterIndex;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.deadletter.SetAsideStatus;
import io.millrace.engine.error.StoppingException;
import io.millrace.engine.position.Progress;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One reconciliation's dead letters: the changes that its windows never got. Any thread may call it. */
public final class UnevaluatedChanges implements AutoCloseable {
    private final Path file;
    private final String reconciliation;
    private final long maxBytes;
    private volatile @Nullable DeadLetters letters;
    private boolean closed;

    /** Does not touch the file. The caller holds the lock of its folder. */
    public UnevaluatedChanges(String reconciliation, Path file, long maxBytes) {
        this.file = file;
        this.reconciliation = reconciliation;
        this.maxBytes = maxBytes;
    }

    /** Reads the file, unless it has done so. */
    synchronized DeadLetters open() {
        DeadLetters opened = letters;
        if (opened == null) {
            opened = new DeadLetters("reconciliation " + reconciliation, file, maxBytes);
            // Hundreds of reconciliations may fail at once, and none of their letters can be retried.
            opened.limitHeap(Runtime.getRuntime().maxMemory() / 512);
            letters = opened;
        }
        return opened;
    }

    /** As {@link DeadLetters#store}. */
    synchronized boolean store(List<DeadLetter> fresh, Progress progress) {
        return open().store(fresh, progress);
    }

    /** Gives the consumer the letters of those rules, or all if none is named. */
    public void forEach(Set<String> rules, Consumer<DeadLetter> consumer) {
        try (DeadLetterIndex index = DeadLetterIndex.open(file)) {
            index.openLetters(rules).forEach(entry -> consumer.accept(index.read(entry)));
        }
    }

    /** Drops the same, and returns how many there were. */
    public synchronized long discard(Set<String> rules) {
        if (closed) {
            throw new StoppingException();
        }
        try (DeadLetterIndex index = DeadLetterIndex.open(file)) {
            int count = open().drop(index.openLetters(rules).stream()
                    .map(DeadLetterIndex.Entry::id)
                    .toList());
            open().tidy();
            return count + open().discardStretches(rules);
        }
    }

    long openCount() {
        DeadLetters opened = letters;
        return opened == null
                ? 0
                : opened.openCount()
                        + opened.setAside().status().stream()
                                .mapToLong(SetAsideStatus::changes)
                                .sum();
    }

    @Override
    public synchronized void close() {
        closed = true;
        CloseHelper.close(letters);
    }
}
