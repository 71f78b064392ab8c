package io.millrace.rules.ruleset;

import java.time.Duration;

/**
 * Why a rule does not run for now.
 *
 * @param ofCondition whether it was {@code when} that took too long, and not the Java check
 */
record Suspension(boolean ofCondition, String reason) {
    /** The setting is the one that gave the limit. */
    static Suspension after(String setting, Duration limit, boolean ofCondition) {
        return new Suspension(
                ofCondition,
                "The rule is suspended, because its %s took longer than %s (%d ms) on one change. It runs again after a pause. Mend it or raise its timeout. What it misses is kept as dead letters."
                        .formatted(ofCondition ? "condition" : "Java check", setting, limit.toMillis()));
    }
}
