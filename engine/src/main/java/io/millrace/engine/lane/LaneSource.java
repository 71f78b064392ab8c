package io.millrace.engine.lane;

import io.millrace.engine.journal.Hold;
import io.millrace.engine.journal.Journal;

/** A journal that a lane follows, and the lane's hold on it. */
record LaneSource(Journal journal, Hold hold) {
    String name() {
        return journal.source();
    }
}
