package io.millrace.tools.audit;

import java.util.function.Supplier;

/** Whoever waits for an audit. It is told often how the audit stands, and may throw to end it. */
@FunctionalInterface
public interface Watcher {
    /** The text is a sentence, which holds no row's value. */
    void busyWith(Supplier<String> text);
}
