package io.millrace.rules.set;

import io.millrace.engine.write.Rules;
import java.util.List;
import java.util.function.Consumer;

/** SKELETON: compiled rules. Immutable, and shared by all threads. */
public final class RuleSet {
    /** Compiles the rules, and reports every problem. A rule with a problem is left out. */
    public static RuleSet compile(List<RuleSpec> specs, Consumer<RuleProblem> problems) {
        throw new UnsupportedOperationException();
    }

    /** The rules that write to that sink. */
    public Rules forSink(String sink) {
        throw new UnsupportedOperationException();
    }
}
