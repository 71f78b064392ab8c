package io.millrace.engine.partitioned;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.HistoryScan;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Goes through a partition again. One thread at a time owns it. */
final class PartitionScan implements HistoryScan {
    private static final Duration STEP = Duration.ofMillis(20);
    private static final long SILENCE_LIMIT_NS = TimeUnit.SECONDS.toNanos(10);

    private final Partition partition;
    private final Fetcher fetcher;
    private final TableFilterCache tableFilter;
    private final ChangeView view = new ChangeView();
    private ChangeCursor.@Nullable Sieve sieve;
    private @Nullable DecodedMessage current;
    private int index;
    private long passedVersion;
    private long firstOffset = -1;
    private long waitedNs;

    PartitionScan(Partition partition, @Nullable SourceProgress after, ChangeCursor.Filter filter) {
        this.partition = partition;
        Progress from = after == null ? Progress.NONE : Progress.NONE.with(partition.source(), after);
        fetcher = Fetcher.of("a look back", "", List.of(partition), from, Fetcher.Purpose.LOOKING_BACK)
                .get(0);
        tableFilter = new TableFilterCache(filter);
        passedVersion =
                partition.versions.before(partition.metadata().offsetOf(after)).version();
    }

    @Override
    public void sift(ChangeCursor.Sieve next) {
        sieve = next;
    }

    @Override
    public boolean covers(ChangeView change) {
        Transaction message = change.transaction();
        return keeps(message.journalId(), message.span().startOffset());
    }

    @Override
    public boolean reaches(SourceProgress progress) {
        return keeps(progress.journalId(), partition.metadata().offsetOf(progress));
    }

    private boolean keeps(String topicId, long offset) {
        firstOffset = firstOffset < 0 ? fetcher.firstOffset(partition) : firstOffset;
        return topicId.equals(partition.versions.topicId()) && firstOffset <= offset;
    }

    @Override
    public End next(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer) {
        long before = passedVersion;
        return advance(upTo, () -> passedVersion != before || outOfTime.getAsBoolean(), consumer);
    }

    @Override
    public End advance(SourceProgress upTo, BooleanSupplier outOfTime, Consumer<ChangeView> consumer) {
        long lastVersion = upTo.journalId().equals(partition.versions.topicId())
                ? partition.versions.surviving(upTo).version()
                : 0;
        while (passedVersion < lastVersion) {
            if (current != null) {
                give(current, lastVersion, consumer);
            } else if (outOfTime.getAsBoolean()) {
                return End.OUT_OF_TIME;
            } else if (!load() && waitedNs > SILENCE_LIMIT_NS) {
                return End.JOURNAL_TOO_SHORT;
            }
        }
        return End.REACHED;
    }

    private void give(DecodedMessage from, long lastVersion, Consumer<ChangeView> consumer) {
        for (; index < from.size() && from.transaction().firstVersion() + index <= lastVersion; index++) {
            from.show(index, view);
            if (view.hasRows() && tableFilter.wants(view) && (sieve == null || sieve.keeps(view, 1))) {
                consumer.accept(view);
            }
        }
        passedVersion = from.transaction().firstVersion() + index - 1;
        if (index == from.size()) {
            current = null;
        }
    }

    private boolean load() {
        DecodedMessage next = fetcher.next();
        if (next == null) {
            long startNs = System.nanoTime();
            fetcher.fetch(STEP);
            waitedNs += System.nanoTime() - startNs;
            return false;
        }
        current = next;
        index = next.taken();
        waitedNs = 0;
        return true;
    }

    @Override
    public void close() {
        fetcher.close();
    }
}
