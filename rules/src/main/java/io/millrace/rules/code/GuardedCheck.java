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

    /** The check's answer; a {@link RuleException} if it gave none. */
    public boolean matches(ChangeView change) {
        LentChange lent = new LentChange(change);
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(check.getClass().getClassLoader());
        try {
            return check.matches(lent);
        } catch (Throwable thrown) {
            throw new RuleException(Thrown.describe("The Java check", thrown, check.getClass()));
        } finally {
            lent.takeBack();
            thread.setContextClassLoader(own);
            // A flag that the check left set would end its worker at the next wait.
            boolean unused = Thread.interrupted();
        }
    }
}
