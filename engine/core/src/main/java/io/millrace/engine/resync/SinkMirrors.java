package io.millrace.engine.resync;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.write.Holding;
import io.millrace.engine.write.IndexedSink;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Write;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The row index, as the lanes of one sink use it. Any thread may call it. */
final class SinkMirrors implements MirrorKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(SinkMirrors.class);

    private final String sink;
    private final PipelineResyncs resyncs;

    SinkMirrors(String sink, PipelineResyncs resyncs) {
        this.sink = sink;
        this.resyncs = resyncs;
    }

    @Override
    public boolean readsTables() {
        return true;
    }

    @Override
    public void rewriteAll(String cause) {
        changeMirrors(mirror -> true, (index, mirror) -> {
            index.causes.rewrite(mirror, cause);
            resyncs.noteRewriting(sink);
        });
    }

    @Override
    public boolean isRewriting() {
        return resyncs.isRewriting(sink);
    }

    @Override
    public void rewrite(String rule, String cause) {
        changeMirrors(mirror -> mirror.name.equals(rule), (index, mirror) -> index.causes.rewrite(mirror, cause));
    }

    @Override
    public void requireAudit(String cause) {
        change(edition -> true, (index, edition) -> index.searches.afterLoss(edition, cause));
    }

    @Override
    public void requireAudit(String rule, String cause) {
        changeMirrors(mirror -> mirror.name.equals(rule), (index, mirror) -> index.searches.afterLoss(mirror, cause));
    }

    @Override
    public void repair(String rule, List<ChangeView> rows, String cause) {
        changeMirrors(mirror -> mirror.name.equals(rule), (index, mirror) -> {
            for (ChangeView row : rows) {
                if (index.hasSource(row.source()) && !suspect(index, row, rule)) {
                    index.causes.rewrite(mirror, cause);
                    return;
                }
            }
        });
    }

    /** Has the row read again for the mirror, unless its image lacks its primary key. */
    private static boolean suspect(RowIndex index, ChangeView row, String rule) {
        TableUse use = index.useOf(row);
        RowCopy kept = use.copy(row.rows().layout(), row.rows().row());
        byte[] key = use.keyOf(kept);
        if (key != null) {
            index.tasks.add(
                    row.source(), TaskQueues.READY, key, new Task.Suspect(kept, new Demand(Set.of(rule), true, 0)));
        }
        return key != null;
    }

    private void changeMirrors(Predicate<Edition> which, BiConsumer<RowIndex, Edition> change) {
        change(which.and(Edition::isMirror), change);
    }

    /** The index must first have every row that the lane has passed, or it would not know which the mirrors hold. */
    private void change(Predicate<Edition> which, BiConsumer<RowIndex, Edition> change) {
        SharedIndex shared = resyncs.started();
        if (shared != null) {
            shared.catchUp();
            shared.run(index -> {
                index.editions
                        .all()
                        .filter(edition -> edition.isInForce() && edition.sink.equals(sink))
                        .filter(which)
                        .forEach(mirror -> change.accept(index, mirror));
                index.commit();
                resyncs.takeNotes(index);
            });
            resyncs.hurry();
        }
    }

    @Override
    public void wentBack(Progress found) {
        SharedIndex shared = resyncs.started();
        if (shared != null) {
            shared.run(index -> {
                index.ruleChanges.sinkWentBack(sink, found);
                index.commit();
            });
        }
    }

    @Override
    public void readsFrom(Progress from) {
        SharedIndex shared = resyncs.started();
        try {
            if (shared != null) {
                shared.run(index -> {
                    if (index.ruleChanges.followReplay(from)) {
                        index.commit();
                    }
                });
            }
        } catch (UnavailableException e) {
            // On a full disk the lane must go on, since that is what frees the journal.
            LOG.debug("the row index does not follow a lane back", e);
        }
    }

    @Override
    public void watch(IndexedSink indexed) {
        resyncs.indexedSinks.put(sink, indexed);
    }

    @Override
    public boolean hasIndex() {
        return resyncs.started() != null;
    }

    @Override
    public String note(boolean idle) {
        return resyncs.note(idle);
    }

    @Override
    public void followNote(String note) {
        SharedIndex shared = resyncs.started();
        if (shared != null && !shared.wrote(note)) {
            shared.run(index -> {
                ResyncNote.follow(note, index);
                index.commit();
                resyncs.takeNotes(index);
            });
        }
    }

    @Override
    public void failed(String rule, String reason) {
        resyncs.noteFailure(rule, reason);
    }

    @Override
    public boolean isHeld(Write removal) {
        ChangeView change = removal.change();
        SharedIndex shared = resyncs.started();
        if (shared == null
                || !change.hasRows()
                || !resyncs.mayShare(removal.rule(), change.rows().layout())) {
            return false;
        }
        Holding member = Holding.of(sink, removal);
        shared.catchUp();
        return shared.get(index -> index.holders.of(member, null) != null);
    }

    @Override
    public boolean isHeldByAnother(Write removal) {
        ChangeView change = removal.change();
        SharedIndex shared = resyncs.started();
        // A resync has asked already.
        if (shared == null
                || change.aim() != null
                || !change.hasRows()
                || !resyncs.mayShare(removal.rule(), change.rows().layout())) {
            return false;
        }
        try {
            return shared.catchUpIfNear() && shared.get(index -> isHeldByAnother(index, removal));
        } catch (UnavailableException e) {
            return false;
        }
    }

    private boolean isHeldByAnother(RowIndex index, Write removal) {
        ChangeView change = removal.change();
        RowChange rows = change.rows();
        TableUse use = index.useOf(change);
        byte[] key = use.keyOf(use.copy(rows.layout(), Objects.requireNonNullElse(rows.before(), rows.row())));
        Holders.Holder holder = key == null ? null : index.holders.of(Holding.of(sink, removal), key);
        return holder != null && !Arrays.equals(holder.row().key(), key);
    }

    @Override
    public void forEachMember(Write member, Consumer<Write> adds) {
        SharedIndex shared = resyncs.started();
        if (shared != null) {
            shared.catchUp();
            shared.decideAdoptions();
            shared.run(index -> index.holders.forEachMember(Holding.of(sink, member), adds));
        }
    }
}
