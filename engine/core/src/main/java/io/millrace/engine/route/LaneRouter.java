package io.millrace.engine.route;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Condition;
import io.millrace.engine.write.Condition.Answer;
import io.millrace.engine.write.Condition.Sight;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether changes are one lane's, from as little of them as will do. It keeps its last answers, since neighbours
 * mostly share them. One thread owns it.
 */
@SuppressWarnings("ReferenceEquality") // A cursor makes one object for each transaction, statement and layout.
public final class LaneRouter {
    private final String lane;
    private final boolean isDefault;
    private final Function<String, List<RouteEpoch>> epochsOf;
    private List<RouteEpoch> epochs = List.of();
    private final Map<String, Condition> conditions;
    private final ChangeView rowless = new ChangeView();

    private @Nullable Transaction transaction;
    /** That of the whole transaction; null if another begins within it. */
    private @Nullable RouteEpoch epoch;

    private Answer ofTransaction = Answer.DEPENDS;

    private @Nullable RowLayout layout;
    private @Nullable String statement;
    private Op op = Op.DDL;
    private Answer ofStatement = Answer.DEPENDS;

    LaneRouter(String lane, Function<String, List<RouteEpoch>> epochsOf, Map<String, Condition> conditions) {
        this.lane = lane;
        this.epochsOf = epochsOf;
        this.conditions = conditions;
        isDefault = lane.equals(Route.DEFAULT_LANE);
    }

    /** Whether the transaction's changes may lie partly in this lane, and partly in another. */
    public boolean maySplit(Transaction whole) {
        return whole.changes() > 1 && ownsAll(whole) == Answer.DEPENDS;
    }

    private Answer ownsAll(Transaction next) {
        if (next == transaction) {
            return ofTransaction;
        }
        boolean sameSource = transaction != null && next.source().equals(transaction.source());
        if (!sameSource) {
            epochs = epochsOf.apply(next.source());
        }
        RouteEpoch first = epochAt(next, next.firstVersion());
        RouteEpoch own = first == epochAt(next, next.lastVersion()) ? first : null;
        boolean alike = transaction != null
                && next.messageContext() == null
                && own == epoch
                && next.changes() == transaction.changes()
                && sameSource;
        transaction = next;
        epoch = own;
        layout = null;
        if (!next.sourceKind().isCommitted()) {
            ofTransaction = isDefault ? Answer.YES : Answer.NO;
        } else if (!alike) {
            rowless.place(next, next.firstVersion(), null);
            ofTransaction = own == null ? Answer.DEPENDS : owns(own, rowless, Sight.TRANSACTION);
        }
        return ofTransaction;
    }

    /** The answer for that many rows of one statement and table, from that one on. No column is read. */
    public Answer ownsRows(ChangeView row, int count) {
        Answer whole = ownsAll(row.transaction());
        if (whole != Answer.DEPENDS) {
            return whole;
        }
        ChangeView first = asRouted(row);
        if (epoch == null) {
            RouteEpoch own = epochAt(first.transaction(), first.version());
            boolean one = own == epochAt(first.transaction(), first.version() + count - 1);
            return one ? owns(own, first, Sight.STATEMENT) : Answer.DEPENDS;
        }
        if (first.rows().layout() != layout || first.statement() != statement || first.op() != op) {
            ofStatement = owns(epoch, first, Sight.STATEMENT);
            layout = first.rows().layout();
            statement = first.statement();
            op = first.op();
        }
        return ofStatement;
    }

    /** A change with no row, such as a truncation, is the default lane's. */
    public boolean owns(ChangeView change) {
        if (!change.hasRows()) {
            return isDefault;
        }
        Answer answer = ownsRows(change, 1);
        if (answer == Answer.DEPENDS) {
            answer = owns(
                    epoch != null ? epoch : epochAt(change.transaction(), change.version()),
                    asRouted(change),
                    Sight.ROW);
        }
        return answer == Answer.YES;
    }

    /** All of a resync's rows go where a snapshot's go. */
    private static ChangeView asRouted(ChangeView row) {
        return row.op() == Op.DELETE && row.isOfResync() ? row.asSnapshot() : row;
    }

    private Answer owns(RouteEpoch in, ChangeView change, Sight sight) {
        boolean mayBeOwn = false;
        boolean mayBeForeign = false;
        boolean taken = false;
        for (int i = 0; i < in.routes().size() && !taken; i++) {
            Route route = in.routes().get(i);
            Answer answer = requireNonNull(conditions.get(route.when())).test(change, sight);
            if (answer != Answer.NO) {
                mayBeOwn |= route.lane().equals(lane);
                mayBeForeign |= !route.lane().equals(lane);
                taken = answer == Answer.YES;
            }
        }
        mayBeOwn |= !taken && isDefault;
        mayBeForeign |= !taken && !isDefault;
        return !mayBeOwn ? Answer.NO : mayBeForeign ? Answer.DEPENDS : Answer.YES;
    }

    /** The routes that {@link #owns} goes by for that change. */
    public List<Route> routesOf(ChangeView change) {
        ownsAll(change.transaction());
        return epochAt(change.transaction(), change.version()).routes();
    }

    private RouteEpoch epochAt(Transaction in, long version) {
        int index = epochs.size() - 1;
        while (index > 0 && !epochs.get(index).hasBegunBy(in, version)) {
            index--;
        }
        return epochs.get(index);
    }
}
