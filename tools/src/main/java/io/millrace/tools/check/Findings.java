package io.millrace.tools.check;

import java.util.ArrayList;
import java.util.List;

/** What was found about one server. The thread that asks that server owns it. */
final class Findings {
    private final String place;
    private final String subject;
    private final List<Finding> found = new ArrayList<>();

    Findings(String place, String subject) {
        this.place = place;
        this.subject = subject;
    }

    void error(String message) {
        add(Finding.Level.ERROR, message);
    }

    void warning(String message) {
        add(Finding.Level.WARNING, message);
    }

    void unreachable(String message) {
        add(Finding.Level.UNREACHABLE, message);
    }

    private void add(Finding.Level level, String message) {
        found.add(new Finding(level, place, subject + ": " + message));
    }

    List<Finding> list() {
        return List.copyOf(found);
    }
}
