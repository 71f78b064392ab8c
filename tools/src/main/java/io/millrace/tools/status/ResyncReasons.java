package io.millrace.tools.status;

import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.resync.ResyncStatus.State;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Says why rules' keys may not equal their tables. A rule over many tables gets one sentence for each cause. */
final class ResyncReasons {
    private record Topic(String sink, String rule, State state, String cause) {}

    private ResyncReasons() {}

    /** What needs a user comes first, and then what takes longest. */
    static final Comparator<ResyncStatus> GRAVEST_FIRST = Comparator.comparing(
                    (ResyncStatus each) -> each.state() == State.REMOVED)
            .thenComparing(
                    each -> each.state() == State.RUNNING && each.problem().isEmpty())
            .thenComparing(each -> -Objects.requireNonNullElse(each.secondsLeft(), Long.MAX_VALUE));

    /** For the verdict, which a mirror that was removed leaves alone. */
    static List<String> of(List<ResyncStatus> resyncs) {
        return resyncs.stream()
                .filter(each -> each.state() != State.REMOVED)
                .sorted(GRAVEST_FIRST)
                .collect(Collectors.groupingBy(
                        each -> new Topic(each.sink(), each.rule(), each.state(), each.cause()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .stream()
                .map(ResyncReasons::sentence)
                .toList();
    }

    /** The entries differ only in their tables, and the gravest is first. */
    static String sentence(List<ResyncStatus> alike) {
        ResyncStatus first = alike.get(0);
        String rule = "Rule " + first.rule();
        String where = alike.size() > 1
                ? " on " + Words.count(alike.size(), "table")
                : first.table().isEmpty() ? "" : " on " + first.table();
        String problem = first.problem();
        String audit = "millrace audit CONFIG --repair --rule " + first.rule();
        return switch (first.state()) {
            case RUNNING ->
                rule + " is being resynced" + where + " after " + first.cause() + ", with "
                        + Words.count(
                                alike.stream().mapToLong(ResyncStatus::rows).sum(), "row")
                        + " done and " + timeLeft(first.secondsLeft()) + (problem.isEmpty() ? "." : ". " + problem);
            case FAILED ->
                rule + " lacks keys" + where + " because of " + first.cause() + ". "
                        + (problem.isEmpty() ? "" : problem + " ") + "Mend the rule; or mend the rows, and run " + audit
                        + ".";
            case NEEDS_AUDIT ->
                rule + " may have stale keys" + where + " after " + first.cause() + ". "
                        + (problem.isEmpty() ? "Run " + audit + "." : problem);
            case REMOVED ->
                "The mirror %s has left the configuration, and its keys stay in sink %s. To remove them, run millrace purge CONFIG --rule %s."
                        .formatted(first.rule(), first.sink(), first.rule());
        };
    }

    private static String timeLeft(@Nullable Long seconds) {
        return seconds == null ? "the time left not yet known" : "about " + Words.span(seconds) + " left";
    }
}
