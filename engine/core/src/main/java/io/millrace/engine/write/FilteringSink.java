package io.millrace.engine.write;

import io.millrace.engine.position.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Drops or replaces some writes on their way to a sink, and reports rejections by their places in the original batch. A batch
 * with none of them passes as the same list. Whoever has the lane's turn owns it.
 */
abstract class FilteringSink extends ForwardingSink implements PipelinedSink {
    /** The writes that pass, each with its index in the batch. */
    private record Passed(List<Write> writes, IntArrayList indexes) {
        List<Outcome.Rejection> inBatch(List<Outcome.Rejection> rejections) {
            return rejections.stream()
                    .map(each -> new Outcome.Rejection(indexes.getInt(each.index()), each.reason()))
                    .toList();
        }

        Outcome inBatch(Outcome outcome) {
            return outcome instanceof Outcome.Rejected rejected
                    ? new Outcome.Rejected(inBatch(rejected.rejections()))
                    : outcome;
        }
    }

    private final PipelinedSink pipelined;

    FilteringSink(LaneSink sink) {
        super(sink);
        pipelined = PipelinedSink.of(sink);
    }

    /** Whether the filter must see the write. It is asked of every write, so it must be cheap. */
    abstract boolean concerns(Write write);

    /** A filter for one batch. It gives what is to be sent in a write's place, or null for nothing. */
    abstract Function<Write, @Nullable Write> newFilter();

    private boolean concernsAny(List<Write> writes) {
        for (Write write : writes) {
            if (concerns(write)) {
                return true;
            }
        }
        return false;
    }

    private Passed filter(List<Write> writes) {
        Function<Write, @Nullable Write> filter = newFilter();
        Passed passed = new Passed(new ArrayList<>(writes.size()), new IntArrayList());
        for (int i = 0; i < writes.size(); i++) {
            Write write = concerns(writes.get(i)) ? filter.apply(writes.get(i)) : writes.get(i);
            if (write != null) {
                passed.writes().add(write);
                passed.indexes().addInt(i);
            }
        }
        return passed;
    }

    @Override
    public boolean sendsAhead() {
        return pipelined.sendsAhead();
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        return commit(writes, progress, List.of());
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress, List<Write> next) {
        if (!concernsAny(writes)) {
            return pipelined.commit(writes, progress, concernsAny(next) ? List.of() : next);
        }
        // In the future, so that whoever is in front sees a failure of the filter as one of the commit.
        return CompletableFuture.completedFuture(writes)
                .thenApply(this::filter)
                .thenCompose(passed -> sink.commit(passed.writes(), progress).thenApply(passed::inBatch));
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        Passed passed = filter(writes);
        return passed.inBatch(sink.apply(passed.writes()));
    }

    @Override
    public Outcome redeliver(List<Write> writes, long mark) {
        Passed passed = filter(writes);
        return passed.inBatch(sink.redeliver(passed.writes(), mark));
    }
}
