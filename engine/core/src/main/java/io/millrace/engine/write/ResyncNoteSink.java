package io.millrace.engine.write;

import io.millrace.engine.position.Progress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps the row index's note in the sink, where a successor finds it. Whoever has the lane's turn owns it. */
public final class ResyncNoteSink extends ForwardingSink {
    private final ResyncNoteStore store;
    private final MirrorKeeper keeper;
    private String stored = "";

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

    @Override
    public Progress open() {
        Progress progress = sink.open();
        if (keeper.hasIndex()) {
            stored = store.storedResyncNote();
            keeper.followNote(stored);
            tend(false);
        }
        return progress;
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        // In the future, so that whoever is in front sees a failure of the note as one of the commit.
        return keeper.note(false).equals(stored)
                ? sink.commit(writes, progress)
                : CompletableFuture.runAsync(() -> tend(false), Runnable::run)
                        .thenCompose(done -> sink.commit(writes, progress));
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        return CompletableFuture.runAsync(() -> tend(true), Runnable::run).thenCompose(done -> sink.probe());
    }

    private void tend(boolean idle) {
        String due = keeper.note(idle);
        if (!due.isEmpty() && !due.equals(stored)) {
            store.storeResyncNote(due);
            stored = due;
        }
    }
}
