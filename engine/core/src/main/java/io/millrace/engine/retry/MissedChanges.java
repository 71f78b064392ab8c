package io.millrace.engine.retry;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.deadletter.SetAside;
import io.millrace.engine.deadletter.SetAsideFile;
import io.millrace.engine.deadletter.Stretch;
import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.route.Route;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Tells which changes one lane has passed over for the rules that it has set aside. The retry's thread owns it. */
final class MissedChanges {
    private final LaneLetters lane;
    private final Map<List<Route>, LaneRouter> routers = new HashMap<>();
    private Map<String, SetAside> byRule = Map.of();

    MissedChanges(LaneLetters lane) {
        this.lane = lane;
    }

    /** Reads the lane's notes. They then cover any progress that was known before. */
    void refresh() {
        byRule = SetAsideFile.of(lane.file()).rules().stream().collect(Collectors.toMap(SetAside::rule, each -> each));
    }

    boolean has(ChangeView change, String rule) {
        SetAside known = byRule.get(rule);
        return known != null && has(change, known);
    }

    /** By those notes in place of the last that it has read. */
    boolean has(ChangeView change, SetAside rule) {
        for (Stretch stretch : rule.stretches()) {
            if (stretch.spans(change)) {
                return stretch.routes().isEmpty()
                        || routers.computeIfAbsent(stretch.routes(), lane.routers())
                                .owns(change);
            }
        }
        return false;
    }
}
