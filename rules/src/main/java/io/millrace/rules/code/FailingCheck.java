package io.millrace.rules.code;

import io.millrace.engine.api.Change;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.RuleException;

/** Makes a dead letter of every change, with that reason. */
public record FailingCheck(String reason) implements Check {
    @Override
    public boolean matches(Change change) {
        throw new RuleException(reason);
    }
}
