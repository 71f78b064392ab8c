package io.millrace.tools.status;

import static io.millrace.tools.status.Sentences.few;
import static io.millrace.tools.status.Sentences.ifAny;

import io.millrace.engine.lane.Bottleneck;
import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.engine.status.PipelineStatus;
import io.millrace.engine.status.PipelineStatus.JournalStatus;
import io.millrace.engine.status.PipelineStatus.LaneStatus;
import io.millrace.engine.status.PipelineStatus.SourceStatus;
import io.millrace.rules.ruleset.RuleStatus;
import io.millrace.tools.config.RuleFileStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Whether the pipeline is behind, why, and until when, in plain words for the page and the terminal.
 *
 * @param level {@code ok}; {@code attention} if it keeps up but something wants a look; {@code behind}; {@code stopped}
 *     if a source or a lane does not move; or {@code standby}
 * @param reasons the gravest first
 */
public record Verdict(String level, String headline, List<String> reasons) {
    private static final long JOURNAL_WARNING_SECONDS = Duration.ofDays(1).toSeconds();

    static Verdict ofStandby(String active, String leaseProblem, List<RuleFileStatus> files) {
        return new Verdict(
                "standby",
                "This instance waits as a standby.",
                Stream.of(
                                Stream.of("Active: " + (active.isEmpty() ? "none known" : active)),
                                ifAny("The lease cannot be reached: ", leaseProblem),
                                EntryReasons.ofFiles(files))
                        .flatMap(Function.identity())
                        .toList());
    }

    static Verdict of(
            PipelineStatus pipeline,
            List<RuleStatus> rules,
            List<RuleFileStatus> files,
            String reloadProblem,
            String leaseProblem) {
        List<SourceStatus> sources = pipeline.sources().stream()
                .filter(source -> isStopped(source) || source.lagMs() >= PipelineStatus.BEHIND_MS)
                .sorted(Comparator.comparing((SourceStatus source) -> !isStopped(source))
                        .thenComparing(source -> -source.lagMs()))
                .toList();
        List<LaneStatus> lanes = pipeline.lanes().stream()
                .filter(lane -> !lane.bottleneck().isEmpty())
                .sorted(Comparator.comparing((LaneStatus lane) -> !isStopped(lane))
                        .thenComparing(lane -> -lane.lagMs()))
                .toList();
        List<String> resyncs = few(ResyncReasons.of(pipeline.resyncs()).stream(), "more resync", ".");
        List<String> notes = Stream.concat(
                        resyncs.stream(), notes(pipeline, rules, files, reloadProblem, leaseProblem).stream())
                .toList();
        if (sources.isEmpty() && lanes.isEmpty()) {
            return new Verdict(
                    notes.isEmpty() ? "ok" : "attention",
                    resyncs.isEmpty()
                            ? "Millrace is keeping up."
                            : "Millrace is keeping up, but some keys may not equal their tables.",
                    notes);
        }
        List<LaneStatus> atFault = lanes.stream()
                .filter(lane -> !lane.bottleneck().equals(Bottleneck.SOURCE.label()))
                .toList();
        boolean sourceStopped = sources.stream().anyMatch(Verdict::isStopped);
        boolean laneStopped = lanes.stream().anyMatch(Verdict::isStopped);
        List<String> reasons = new ArrayList<>(few(atFault.stream().map(Verdict::reason), "lane"));
        reasons.addAll(
                sourceStopped && !laneStopped ? 0 : reasons.size(),
                few(sources.stream().map(Verdict::reason), "source"));
        if (atFault.stream().anyMatch(lane -> lane.catchUpSeconds() == null)) {
            reasons.addAll(few(pipeline.sources().stream().flatMap(Verdict::journalWarning), "journal"));
        }
        reasons.addAll(notes);
        boolean stopped = sourceStopped || laneStopped;
        return new Verdict(stopped ? "stopped" : "behind", headline(lanes, stopped), List.copyOf(reasons));
    }

    private static String headline(List<LaneStatus> lanes, boolean stopped) {
        long lagMs = lanes.stream().mapToLong(LaneStatus::lagMs).max().orElse(0);
        if (lagMs < PipelineStatus.BEHIND_MS) {
            return "Millrace is not behind yet, but part of it is not running.";
        }
        String behind = "Millrace is " + Words.span(lagMs / 1000) + " behind";
        if (stopped) {
            return behind + ", and part of it has stopped.";
        }
        if (lanes.stream().anyMatch(lane -> lane.catchUpSeconds() == null)) {
            return behind + ", and is not catching up.";
        }
        long seconds = lanes.stream()
                .mapToLong(lane -> Objects.requireNonNullElse(lane.catchUpSeconds(), 0L))
                .max()
                .orElse(0);
        return behind + ", and will have caught up in about " + Words.span(seconds) + ".";
    }

    private static boolean isStopped(SourceStatus source) {
        return !source.state().equals("streaming");
    }

    private static boolean isStopped(LaneStatus lane) {
        return !lane.state().equals("running") && !lane.state().equals("throttled");
    }

    private static String reason(SourceStatus source) {
        String what = "Source " + source.name();
        return switch (source.state()) {
            case "streaming" ->
                what + " is " + Words.span(source.lagMs() / 1000) + " behind: its changes reach Millrace late.";
            case "connecting" -> what + " is still connecting.";
            case "paused" -> what + " is paused. " + source.problem();
            case "stopped" -> what + " has stopped until Millrace is restarted: " + source.problem();
            default -> what + " cannot be read: " + source.problem();
        };
    }

    private static String reason(LaneStatus lane) {
        String what = lane.name().equals("default")
                ? "Sink " + lane.sink()
                : "Lane " + lane.name() + " of sink " + lane.sink();
        String waiting = Words.count(lane.lagChanges(), "change") + " waiting";
        return switch (lane.state()) {
            case "connecting" -> what + " is still connecting.";
            case "paused" -> what + " is paused, with " + waiting + ". " + lane.problem();
            case "unavailable" -> what + " cannot be written to, with " + waiting + ": " + lane.problem();
            default ->
                what + " is " + Words.span(lane.lagMs() / 1000) + " behind, with " + waiting + ": " + cause(lane);
        };
    }

    private static String cause(LaneStatus lane) {
        return switch (Bottleneck.valueOf(lane.bottleneck().toUpperCase(Locale.ROOT))) {
            case SOURCE -> "its changes reach Millrace late.";
            case READER ->
                "reading them is the slowest step, from a costly lane condition, too little CPU or a slow disk.";
            case RULES ->
                "the rules and lane conditions are the slowest step. See the costliest rules, or raise workers.";
            case LOOKUPS -> "the look-ups in the database are the slowest step.";
            case SINK -> "the sink takes writes too slowly.";
            case THROTTLED ->
                "its maxRate holds it to " + Words.count(Math.round(lane.writesPerSecond()), "write") + " a second.";
            case PAUSED -> "it cannot store its dead letters.";
        };
    }

    private static Stream<String> journalWarning(SourceStatus source) {
        JournalStatus journal = source.journal();
        Long seconds = journal == null ? null : journal.secondsLeft();
        return seconds == null || seconds > JOURNAL_WARNING_SECONDS || isStopped(source)
                ? Stream.empty()
                : Stream.of("The journal of " + source.name() + " may be full in " + Words.span(seconds)
                        + ". After that, changes wait in the binlog.");
    }

    /** What wants a look, whether or not anything is behind. */
    private static List<String> notes(
            PipelineStatus pipeline,
            List<RuleStatus> rules,
            List<RuleFileStatus> files,
            String reloadProblem,
            String leaseProblem) {
        List<ReconcileStatus> reconciliations = pipeline.reconciliations();
        long letters =
                pipeline.lanes().stream().mapToLong(LaneStatus::deadLetters).sum()
                        + reconciliations.stream()
                                .mapToLong(ReconcileStatus::deadLetters)
                                .sum();
        return Stream.of(
                        few(SetAsideReasons.of(pipeline.lanes(), rules), "rule").stream(),
                        ifAny("The lease cannot be reached: ", leaseProblem),
                        few(pipeline.sources().stream().flatMap(Verdict::warning), "source").stream(),
                        few(pipeline.lanes().stream().flatMap(Verdict::eviction).distinct(), "sink").stream(),
                        EntryReasons.ofFiles(files),
                        EntryReasons.ofReconciliations(reconciliations),
                        EntryReasons.ofRules(rules),
                        ifAny(letters, "dead letter", " waiting. See millrace dead-letters."),
                        ifAny(
                                reconciliations.stream()
                                        .mapToLong(ReconcileStatus::openAlerts)
                                        .sum(),
                                "open alert",
                                ". See millrace alerts."),
                        ifAny("The last reload was refused: ", reloadProblem))
                .flatMap(Function.identity())
                .toList();
    }

    private static Stream<String> warning(SourceStatus source) {
        return isStopped(source) ? Stream.empty() : ifAny("Source " + source.name() + ": ", source.problem());
    }

    private static Stream<String> eviction(LaneStatus lane) {
        return lane.mayEvictAppends()
                ? Stream.of(
                        "Sink " + lane.sink() + " can evict a list or stream, with entries that nobody has read."
                                + " Set its maxmemory-policy to noeviction or a volatile-* one, or send those to another Redis.")
                : Stream.empty();
    }
}
