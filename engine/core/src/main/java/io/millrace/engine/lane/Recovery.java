package io.millrace.engine.lane;

import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceKind;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.RecoverableSink.Remains;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import org.jspecify.annotations.Nullable;

/** Works out, for one loss, what is written again from the tables and what from the journals. The sink stage's thread owns it. */
final class Recovery {
    static final String CAUSE = "a loss of data";

    private final LaneContext lane;
    private final Rules rules;
    private final Remains remains;
    private final Progress end;
    private Progress from;
    private Progress withoutMirrors = Progress.NONE;
    private boolean onlyRemovals;
    private boolean rewritesAll;
    private @Nullable String auditCause;

    /**
     * Plans nothing yet.
     *
     * @param reached how far the lane had come
     * @param unfinished what is left of an earlier loss
     */
    Recovery(LaneContext lane, Progress found, Remains remains, Progress reached, History unfinished) {
        this.lane = lane;
        this.remains = remains;
        rules = lane.ruleSets().newest(lane.id());
        from = found;
        end = reached.union(unfinished.end());
        // The values that the earlier recovery left out must not appear now.
        onlyRemovals = unfinished.reliesOnTables();
        rewritesAll = onlyRemovals;
    }

    /** Durably asks for what the tables must give, and tells how the lane goes on. */
    LaneStart begin() {
        if (!lane.mirrors().readsTables()) {
            return new LaneStart(from, true, new History(end, Progress.NONE, false));
        }
        lane.mirrors().wentBack(remains.hasEmptyPart() ? remains.ofOtherParts() : from);
        for (String source : lane.input().names()) {
            SourceProgress last = end.of(source);
            if (last != null && SourceKind.of(source).isCommitted()) {
                plan(source, last);
            } else if (last != null && !rules.dependsOnHistory(source)) {
                from = from.with(source, last);
            }
        }
        if (auditCause != null && (tracks(TrackedRule.Kind.MIRROR) || tracks(TrackedRule.Kind.INVALIDATION))) {
            lane.mirrors().requireAudit(auditCause);
        }
        if (rewritesAll) {
            lane.mirrors().rewriteAll(CAUSE);
        }
        return new LaneStart(from, true, new History(end, withoutMirrors, onlyRemovals));
    }

    private void plan(String source, SourceProgress last) {
        SourceProgress found = from.of(source);
        // After this, the sink may have missed the removal of a key that it still holds.
        SourceProgress kept = remains.hasEmptyPart() ? remains.ofOtherParts().of(source) : found;
        boolean needsHistory = rules.dependsOnHistory(source);
        if (remains.hasUnknownKeys()) {
            auditCause = "the replacement of an index by one that was not empty";
            removeOnly();
        } else if (remains.hasEmptyPart() && found != null) {
            // A lane that was added later has been given its start. The sink may have gone back to before that, and not
            // be empty.
            removeOnly();
        } else if (kept == null) {
            leaveOut(source, last, needsHistory);
            return;
        } else if (remains.hasEmptyPart()) {
            leaveOut(source, kept, needsHistory);
            removeOnly();
        }
        if (kept != null && lane.input().beginningAfter(source, kept) != null) {
            rewritesAll = true;
            auditCause = "a loss of data that reaches further back than the journal";
        }
        SourceProgress beginning = lane.input().beginningAfter(source, from.of(source));
        // Else the log says what is missing.
        if (beginning != null && !needsHistory && (kept == null || !tracks(TrackedRule.Kind.INVALIDATION))) {
            from = from.with(source, beginning);
        }
    }

    private void removeOnly() {
        onlyRemovals = true;
        rewritesAll = true;
    }

    /** Has mirrors write nothing up to there. */
    private void leaveOut(String source, SourceProgress upTo, boolean needsHistory) {
        rewritesAll = true;
        if (!needsHistory) {
            from = from.with(source, upTo);
        } else if (lane.orderedSink() == null) {
            withoutMirrors = withoutMirrors.with(source, upTo);
        } else {
            // A slower lane may yet write a key that this one had removed.
            removeOnly();
        }
    }

    private boolean tracks(TrackedRule.Kind kind) {
        return rules.tracked().stream().anyMatch(rule -> rule.kind() == kind);
    }
}
