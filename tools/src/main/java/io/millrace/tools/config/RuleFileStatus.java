package io.millrace.tools.config;

import java.util.List;

/**
 * How one file of {@code rulesDir} stands. The names of its parts are fields of {@code status --json}.
 *
 * @param owner that of the whole file; empty if it names none
 * @param rules how many of them run, and likewise {@code reconciliations}
 * @param problems why it is refused; empty if it is loaded
 */
public record RuleFileStatus(
        String name, String owner, State state, int rules, int reconciliations, List<String> problems) {
    /** What of it runs. */
    public enum State {
        /** The file as it is. */
        LOADED,
        /** It is refused, and its last good version runs. */
        LAST_GOOD,
        /** It is refused, and has no version that can run. */
        NOT_RUNNING
    }

    public boolean isRefused() {
        return state != State.LOADED;
    }

    /** A sentence on what a refusal comes to. */
    public String outcome() {
        return "Rule file " + name + (owner.isEmpty() ? "" : " (owner: " + owner + ")") + " is refused, and "
                + (state == State.LAST_GOOD ? "its last good version runs." : "nothing of it runs.");
    }

    /** The same with its first problem. */
    public String summary() {
        return outcome() + " " + problems.get(0);
    }
}
