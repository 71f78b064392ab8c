package io.millrace.engine.route;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.write.Condition;
import io.millrace.engine.write.RuleTimer;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One lane's share of its sink's work: the changes that are routed to it, except that all appends are the default
 * lane's, since their order cannot be repaired. Any thread may call it.
 */
public final class LaneShare {
    private final String lane;
    private final boolean isDefault;
    private final Function<String, List<RouteEpoch>> epochsOf;
    private final Map<String, Condition> conditions = new HashMap<>();
    private final Map<String, AtomicLong> lastForeign = new ConcurrentHashMap<>();

    /** The sources in {@code bySource} have route epochs of their own. */
    public LaneShare(
            String lane, RouteEpochs common, Map<String, RouteEpochs> bySource, Function<String, Condition> compiler) {
        this.lane = lane;
        epochsOf = source -> bySource.getOrDefault(source, common).list();
        isDefault = lane.equals(Route.DEFAULT_LANE);
        Stream.concat(Stream.of(common), bySource.values().stream())
                .flatMap(each -> each.list().stream())
                .forEach(epoch -> epoch.routes().forEach(route -> conditions.computeIfAbsent(route.when(), compiler)));
    }

    public boolean isDefault() {
        return isDefault;
    }

    public LaneRouter newRouter() {
        return new LaneRouter(lane, epochsOf, conditions);
    }

    /** No change that the lane has passed and left to another has a higher version. */
    public long lastForeignVersion(String source) {
        return lastForeign(source).get();
    }

    private AtomicLong lastForeign(String source) {
        AtomicLong known = lastForeign.get(source);
        return known != null ? known : lastForeign.computeIfAbsent(source, unused -> new AtomicLong());
    }

    private void passOver(String source, long version) {
        lastForeign(source).accumulateAndGet(version, Math::max);
    }

    /** What a new cursor of the lane need not decode, given the sink's rules of the moment. */
    public ChangeCursor.Sieve newSieve(Supplier<Rules> rules) {
        return new ChangeCursor.Sieve() {
            private final LaneRouter router = newRouter();
            private boolean begun;

            @Override
            public boolean keeps(ChangeView first, int count) {
                boolean foreign = router.ownsRows(first, count) == Condition.Answer.NO;
                // Whose the changes before the cursor's start were is not known.
                if (foreign || !begun) {
                    passOver(first.source(), first.version() + count - 1);
                    begun = true;
                }
                return !foreign
                        || (isDefault && rules.get().appending().watches(first.origin(), first.db(), first.table()));
            }
        };
    }

    /** The sink's rules, as far as they are this lane's to run. */
    public Rules narrow(Rules all) {
        Rules own = isDefault ? all : all.replacing();
        return new Rules() {
            @Override
            public boolean watches(String source, String db, String table) {
                return own.watches(source, db, table);
            }

            @Override
            public boolean takesAimed(Aim aim, boolean tableWatched) {
                return own.takesAimed(aim, tableWatched);
            }

            @Override
            public Evaluator newEvaluator() {
                return newEvaluator(new RuleTimer());
            }

            @Override
            public Evaluator newEvaluator(RuleTimer watch) {
                Rules ofForeign = isDefault ? all.appending() : Rules.NONE;
                return new Fork(own.newEvaluator(watch), ofForeign.newEvaluator(watch));
            }
        };
    }

    private final class Fork implements Rules.Evaluator {
        private final LaneRouter router = newRouter();
        private final Rules.Evaluator ofOwn;
        private final Rules.Evaluator ofForeign;

        Fork(Rules.Evaluator ofOwn, Rules.Evaluator ofForeign) {
            this.ofOwn = ofOwn;
            this.ofForeign = ofForeign;
        }

        @Override
        public void evaluate(ChangeView change, Writes writes) {
            if (router.owns(change)) {
                ofOwn.evaluate(change, writes);
            } else {
                passOver(change.source(), change.version());
                ofForeign.evaluate(change, writes);
            }
        }
    }
}
