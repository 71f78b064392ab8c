package io.millrace.tools.audit;

import java.util.ArrayDeque;
import java.util.Deque;

/** Counts what the background audit finds. Its thread owns it. */
final class Tally {
    /** The share is of about that many keys, so that it recovers once they are mended. */
    private static final int RECENT_KEYS = 10_000;

    private record Sample(long checked, long wrong) {}

    private final Deque<Sample> recent = new ArrayDeque<>();
    private long recentChecked;
    private long recentWrong;
    private long checked;
    private long wrong;

    void add(long checkedKeys, long wrongKeys) {
        if (checkedKeys == 0) {
            return;
        }
        checked += checkedKeys;
        wrong += wrongKeys;
        recent.add(new Sample(checkedKeys, wrongKeys));
        recentChecked += checkedKeys;
        recentWrong += wrongKeys;
        while (recentChecked - recent.element().checked() >= RECENT_KEYS) {
            Sample oldest = recent.remove();
            recentChecked -= oldest.checked();
            recentWrong -= oldest.wrong();
        }
    }

    AuditStatus status(String problem) {
        return new AuditStatus(
                checked, wrong, recentChecked == 0 ? null : 1 - (double) recentWrong / recentChecked, problem);
    }
}
