package io.millrace.rules.code;

import io.millrace.engine.change.ChangeView;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.RuleException;

/** Calls a rule's check, and keeps whatever goes wrong in it to that rule. Shared by all threads. */
public final class GuardedCheck {
    private final Check check;

    public GuardedCheck(Check check) {
        this.check = check;
    }

    /** A fingerprint of its class's code. */
    public String identity() {
        return CodeIdentity.of(check.getClass());
    }

    /**
     * The check's answer; a {@link RuleException} if it gave none.
     *
     * @param mayReportEvents whether a check that asks a snapshot's row what changed is taken to say no
     */
    public boolean matches(ChangeView change, boolean mayReportEvents) {
        if (check instanceof FailingCheck failing) {
            throw new RuleException(failing.reason());
        }
        BorrowedChange lent = new BorrowedChange(change);
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(check.getClass().getClassLoader());
        try {
            return check.matches(lent) && !(mayReportEvents && lent.askedSnapshotForChange());
        } catch (Throwable thrown) {
            if (mayReportEvents && lent.askedSnapshotForChange()) {
                return false;
            }
            throw new RuleException(UserExceptions.describe("The Java check", thrown, check.getClass()));
        } finally {
            lent.takeBack();
            thread.setContextClassLoader(own);
            // A flag that the check left set would end its rule thread at the next wait.
            boolean unused = Thread.interrupted();
        }
    }
}
