package io.millrace.engine.lane;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.deadletter.Discard;
import io.millrace.engine.deadletter.SetAside;
import io.millrace.engine.deadletter.SetAsideRules;
import io.millrace.engine.deadletter.Stretch;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.priority.OrderedLaneSink;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.route.Route;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.DeferringSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.ShardedSink;
import io.millrace.engine.write.TrackedRule;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does for the dead letters what must be durable before a batch is sent, and takes the rules that are set aside out of the
 * batch. The sink stage's thread owns it.
 */
final class LetterGate {
    private static final Logger LOG = LoggerFactory.getLogger(LetterGate.class);
    private static final String DISCARD = "a discard of its dead letters";

    private final LaneContext lane;
    private final LaneSink sink;
    private final DeferringSink deferring;
    private final DeadLetters letters;
    private final SetAsideRules setAside;
    private final LaneCounters counters;

    private @Nullable LaneRouter router;

    LetterGate(LaneContext lane, Lane.Parts parts) {
        this.lane = lane;
        sink = parts.sink();
        deferring = DeferringSink.of(sink);
        letters = parts.deadLetters();
        setAside = letters.setAside();
        counters = parts.meters().counters();
    }

    /** Whether a batch may be sent before it has passed here. */
    boolean allowsSendingAhead() {
        return setAside.isEmpty();
    }

    /** Whether the sealed batch may be sent. It is asked before each attempt. */
    boolean clears(BatchWindow window) {
        Batch batch = window.batch();
        boolean passesOver = !setAside.isEmpty();
        if (passesOver) {
            leaveOut(batch);
        }
        if (window.phase() == BatchWindow.Phase.SEALED && letters.giveWayTo(batch.writes(), sink)) {
            window.markCleared();
        }
        return window.phase() == BatchWindow.Phase.CLEARED && (!(passesOver || batch.hasLetters()) || store(window));
    }

    private boolean store(BatchWindow window) {
        boolean stored = store(window.batch().letters(), window);
        if (stored) {
            window.batch().lettersAreStored();
        }
        return stored;
    }

    private boolean store(List<DeadLetter> fresh, BatchWindow window) {
        OrderedLaneSink ordered = lane.orderedSink();
        // A part of a cluster may have taken later writes, which a retry must not make again.
        Progress taken = ordered == null ? ShardedSink.of(sink).frontier() : ordered.ownFrontier();
        long before = letters.added();
        boolean stored = letters.store(fresh, window.filled().union(taken));
        counters.addDeadLetters(letters.added() - before);
        return stored;
    }

    /** Makes dead letters of the writes that the sink has refused since their commits. */
    void keepLateRefusals(BatchWindow window) {
        deferring.handOverRefusals(refusals -> store(
                refusals.stream()
                        .map(refusal -> DeadLetter.of(refusal.change(), refusal.rule(), refusal.reason()))
                        .toList(),
                window));
    }

    private void leaveOut(Batch batch) {
        Map<String, Set<ChangeView>> newlyMissed = new HashMap<>();
        batch.leaveOut((name, change) -> {
            SetAside rule = setAside.find(name);
            if (rule == null || !rule.isNewlyMissed(change)) {
                return rule != null && rule.misses(change);
            }
            newlyMissed
                    .computeIfAbsent(
                            name,
                            unused -> new TreeSet<>(
                                    Comparator.comparing(ChangeView::source).thenComparingLong(ChangeView::version)))
                    .add(change);
            return true;
        });
        newlyMissed.forEach((rule, changes) -> note(rule, List.copyOf(changes)));
    }

    /** One stretch for each run of changes with the same source and routes. */
    private void note(String rule, List<ChangeView> changes) {
        List<List<Route>> routes =
                changes.stream().map(change -> routesOf(rule, change)).toList();
        int first = 0;
        for (int end = 1; end <= changes.size(); end++) {
            if (end == changes.size()
                    || !changes.get(end).source().equals(changes.get(first).source())
                    || !routes.get(end).equals(routes.get(first))) {
                long count = changes.subList(first, end).stream()
                        .filter(change -> !change.isOfResync())
                        .count();
                setAside.add(rule, Stretch.of(changes.get(first), changes.get(end - 1), routes.get(first)), count);
                first = end;
            }
        }
    }

    private List<Route> routesOf(String rule, ChangeView change) {
        OrderedLaneSink ordered = lane.orderedSink();
        if (ordered == null) {
            return List.of();
        }
        if (router == null) {
            router = ordered.share().newRouter();
        }
        boolean isDefault = ordered.share().isDefault();
        // The default lane takes a rule's appends wherever their changes are routed.
        return router.owns(change)
                        && !(isDefault && lane.ruleSets().newest(lane.id()).appends(rule))
                ? router.routesOf(change)
                : List.of();
    }

    /** Does what is due after a discard or a loss. It costs next to nothing otherwise. */
    void followUp() {
        try {
            letters.followUp(discard -> lane.ruleSets().newest(lane.id()).tracked().stream()
                    .filter(rule -> rule.kind() == TrackedRule.Kind.MIRROR
                            && rule.name().equals(discard.rule()))
                    .forEach(mirror -> repair(mirror, discard)));
        } catch (UnavailableException e) {
            // On a full disk the lane must go on, since that is what frees the journal.
            LOG.debug("the row index hears of a discard later", e);
        }
    }

    /** A mirror lacks the keys of what was discarded. They are written from its tables, or the verdict says why not. */
    private void repair(TrackedRule mirror, Discard discard) {
        List<ChangeView> own = discard.letters().stream()
                .map(DeadLetter::change)
                .filter(change ->
                        change.hasRows() && mirror.watches(change.origin(), new TableName(change.db(), change.table())))
                .toList();
        if (!discard.complete() || own.size() < discard.letters().size()) {
            lane.mirrors().rewrite(mirror.name(), DISCARD);
        }
        List<ChangeView> rows =
                own.stream().filter(change -> change.op() != Op.DELETE).toList();
        lane.mirrors().repair(mirror.name(), rows, DISCARD);
        if (rows.size() < own.size()) {
            // No table tells of a key that should have gone.
            lane.mirrors().requireAudit(mirror.name(), DISCARD);
        }
    }
}
