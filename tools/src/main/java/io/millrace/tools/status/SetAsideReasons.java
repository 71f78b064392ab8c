package io.millrace.tools.status;

import io.millrace.engine.deadletter.SetAsideStatus;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.rules.ruleset.RuleStatus;
import java.util.List;
import java.util.stream.Stream;

/** Says which rules are set aside, why, and what they have lost. */
final class SetAsideReasons {
    private SetAsideReasons() {}

    /** One reason for each rule and lane, with the losses first. */
    static Stream<String> of(List<LaneStatus> lanes, List<RuleStatus> rules) {
        return Stream.of(true, false)
                .flatMap(lost -> lanes.stream()
                        .flatMap(lane -> lane.setAside().stream()
                                .filter(each -> each.lost() == lost)
                                .map(each -> sentence(each, lane, ownerOf(each.rule(), rules)))));
    }

    private static String ownerOf(String name, List<RuleStatus> rules) {
        return rules.stream()
                .filter(rule -> rule.name().equals(name))
                .map(RuleStatus::owner)
                .findFirst()
                .orElse("");
    }

    private static String sentence(SetAsideStatus each, LaneStatus lane, String owner) {
        String rule = "Rule " + Words.owned(each.rule(), owner);
        String where = (lane.name().equals("default") ? "" : "lane " + lane.name() + " of ") + "sink " + lane.sink();
        String command = "millrace dead-letters CONFIG --rule " + each.rule();
        if (!each.waits()) {
            return "%s has lost changes for %s: they were no longer kept when it was retried. To accept that, run %s --discard."
                    .formatted(rule, where, command);
        }
        return "%s is set aside in %s, and has missed %s%s. Its dead letters reached their bound: %s Mend the cause, and run %s --retry."
                .formatted(
                        rule,
                        where,
                        Words.count(each.changes(), "change"),
                        each.lost() ? ", of which the oldest are lost, since the journal no longer has them" : "",
                        each.reason().endsWith(".") ? each.reason() : each.reason() + ".",
                        command);
    }
}
