package io.millrace.rules.reconcile;

import io.millrace.engine.reconcile.Alert;

/**
 * What is wrong with a key.
 *
 * @param reason why it is unjudged; otherwise empty
 * @param ofExpect whether it is {@code expect} that cannot be evaluated
 */
record Verdict(Alert.Kind kind, String reason, boolean ofExpect) {
    static final Verdict MISSING = new Verdict(Alert.Kind.MISSING, "", false);
    static final Verdict MISMATCH = new Verdict(Alert.Kind.MISMATCH, "", false);
    static final Verdict DUPLICATE = new Verdict(Alert.Kind.DUPLICATE, "", false);

    static Verdict unjudged(String reason) {
        return new Verdict(Alert.Kind.UNJUDGED, reason, false);
    }
}
