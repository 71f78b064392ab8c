package io.millrace.perf.guarantees.stale;

import java.io.IOException;

/**
 * The least part of an event. It is made without asking any server, so every database gets the same ones.
 *
 * @param text what a failure shows of it
 */
record Step(String text, Action action) {
    interface Action {
        void on(MirrorRig rig) throws IOException;
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    static Step sql(String format, Object... values) {
        String sql = format.formatted(values);
        return new Step(sql, rig -> rig.execute(sql));
    }

    static Step pause(int durationMs) {
        return new Step("pause for " + durationMs + " ms", rig -> rig.pause(durationMs));
    }
}
