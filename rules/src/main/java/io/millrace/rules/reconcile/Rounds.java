package io.millrace.rules.reconcile;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Tells which rows have a partner where no {@code expect} says what a partner is. The rows that come within one window's
 * length of the first are a round, and any partner in time for that first meets them all. So an old partner does not
 * cover a row that comes long after it. A partner that no row needs meets the oldest round that had none in time,
 * unless it was only touched.
 */
final class Rounds {
    private Rounds() {}

    /**
     * When the latest row came that has no partner; {@link Window#NEVER} if each has one. Both lists are by arrival.
     *
     * @param earlyToo whether a partner that no row needs also meets a later round
     */
    static long latestUnmet(List<HeldRow> rows, List<HeldRow> all, long withinMicros, boolean earlyToo) {
        List<HeldRow> partners = new ArrayList<>(all);
        partners.removeIf(partner -> partner.isTouched());
        Deque<Long> unmet = new ArrayDeque<>();
        long spare = 0;
        int unused = 0;
        int nearest = 0;
        for (int next = 0; next < rows.size(); ) {
            HeldRow first = rows.get(next);
            int start = next;
            while (next < rows.size() && !rows.get(next).cameAfter(first, withinMicros)) {
                next++;
            }
            for (; unused < partners.size() && first.cameAfter(partners.get(unused), withinMicros); unused++) {
                spare += unmet.poll() == null && earlyToo ? 1 : 0;
            }
            while (nearest < all.size() && first.cameAfter(all.get(nearest), withinMicros)) {
                nearest++;
            }
            if (nearest < all.size() && !all.get(nearest).cameAfter(first, withinMicros)) {
                for (;
                        start < next
                                && unused < partners.size()
                                && !partners.get(unused).cameAfter(first, withinMicros);
                        start++) {
                    unused++;
                }
            } else if (spare > 0) {
                spare--;
            } else {
                unmet.add(rows.get(next - 1).arrival.earliestMicros());
            }
        }
        return unmet.size() > partners.size() - unused ? unmet.getLast() : Window.NEVER;
    }
}
