package io.millrace.engine.write;

import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.position.Progress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Notes in the sink that the row index knows of keys that must go. If the index is lost before they have gone, its
 * successor finds the note, and asks for an audit. Whoever has the lane's turn owns it.
 */
public final class ResyncNoteSink extends ForwardingSink {
    private static final int FORMAT = 1;

    private final ResyncNoteStore store;
    private final MirrorKeeper keeper;
    private boolean noted;

    private ResyncNoteSink(LaneSink sink, ResyncNoteStore store, MirrorKeeper keeper) {
        super(sink);
        this.store = store;
        this.keeper = keeper;
    }

    /** The sink itself if it cannot hold a note, or there is no row index. */
    public static LaneSink before(LaneSink sink, MirrorKeeper keeper) {
        return ResyncNoteStore.of(sink)
                .filter(store -> keeper.readsTables())
                .<LaneSink>map(store -> new ResyncNoteSink(sink, store, keeper))
                .orElse(sink);
    }

    private String note() {
        return FORMAT + " " + keeper.indexId();
    }

    @Override
    public Progress open() {
        Progress progress = sink.open();
        String found = keeper.indexId().isEmpty() ? "" : store.storedResyncNote();
        StoredFormat.refuseNewer("The sink's note of resyncs", found, "", FORMAT);
        if (!found.isEmpty() && !found.equals(note())) {
            keeper.requireAudit("a resync that another row index left unfinished");
            store.storeResyncNote(note());
        }
        noted = !found.isEmpty();
        return progress;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        // In the future, so that whoever is in front sees a failure of the note as one of the commit.
        return noted || !keeper.knowsOfStaleKeys()
                ? sink.commit(writes, progress)
                : CompletableFuture.runAsync(this::tend, Runnable::run)
                        .thenCompose(done -> sink.commit(writes, progress));
    }

    /** Only a probe removes the note, so that it does not come and go with each cascade. */
    @Override
    public CompletableFuture<Outcome> probe() {
        return CompletableFuture.runAsync(this::tend, Runnable::run).thenCompose(done -> sink.probe());
    }

    private void tend() {
        boolean due = keeper.knowsOfStaleKeys();
        if (due != noted) {
            store.storeResyncNote(due ? note() : "");
            noted = due;
        }
    }
}
