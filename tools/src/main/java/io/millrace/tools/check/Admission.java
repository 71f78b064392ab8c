package io.millrace.tools.check;

import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.RuleFileStates;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides by the servers what may run. {@code check}, a start and a reload all go through it, so they agree. A file of
 * {@code rulesDir} that has been edited is refused for each error that it brings; one that has not goes on, as it did
 * before the server changed. One thread at a time owns it.
 */
final class Admission {
    /** How long a start and a reload wait for the servers' word on an edit. */
    static final Duration PATIENCE = Duration.ofSeconds(10);

    /** The same once a server has used that up. */
    private static final Duration SHORT_PATIENCE = Duration.ofSeconds(1);

    /** The servers' answers about one configuration, as far as they have come. */
    private record Round(Config config, RuleCheck rules, List<CompletableFuture<List<Finding>>> servers) {}

    private final AcceptedRules accepted;
    private final @Nullable List<RuleSpec> running;
    private final boolean asksAll;
    private final Predicate<String> wanted;
    private @Nullable Duration patience;
    private Round round;

    private Admission(Config loaded, @Nullable List<RuleSpec> running, boolean asksAll, @Nullable Duration patience) {
        accepted = AcceptedRules.read(loaded.dataDir());
        this.running = running;
        this.asksAll = asksAll;
        this.patience = patience;
        Set<String> sinks = sinksOfEdits(loaded);
        wanted = sink -> asksAll || sinks.contains(sink);
        round = ask(loaded);
        // Asked first, so that an answer which comes in between is not taken for one that was judged.
        Set<String> unchecked = round.rules().uncheckedFiles();
        for (Map<String, List<String>> refusals = refusals(); !refusals.isEmpty(); refusals = refusals()) {
            round = ask(round.config().ruleFiles().refusingForServers(refusals));
            unchecked = round.rules().uncheckedFiles();
        }
        RuleFileStates files = round.config().ruleFiles();
        files.leaveUnchecked(unchecked.stream().filter(files.edited()::contains).collect(Collectors.toSet()));
    }

    /** No other sink can object to an edit, so none that is down holds a reload up. */
    private static Set<String> sinksOfEdits(Config config) {
        RuleFileStates files = config.ruleFiles();
        Predicate<String> isEdited = place -> {
            String file = files.fileAt(place);
            return file != null && files.edited().contains(file);
        };
        return Stream.concat(
                        config.rules().stream()
                                .filter(rule -> isEdited.test(config.places().ofRule(rule.name(), "sink"))),
                        config.reconciliations().stream()
                                .flatMap(each -> each.alerts().stream())
                                .filter(alert -> isEdited.test(config.places().ofAlert(alert.name(), "sink"))))
                .map(RuleSpec::sink)
                .collect(Collectors.toSet());
    }

    /** Asks every server, and waits for each. */
    static Admission ofCheck(Config loaded) {
        return new Admission(loaded, null, true, null);
    }

    /** Without an edited file it waits only briefly, since what it learns later can stop the pipeline just as well. */
    static Admission ofStart(Config loaded) {
        return new Admission(loaded, null, false, loaded.ruleFiles().edited().isEmpty() ? SHORT_PATIENCE : PATIENCE);
    }

    static Admission ofReload(Config loaded, Config running) {
        return new Admission(loaded, running.readers(), false, PATIENCE);
    }

    /** Without the files that were refused. */
    Config config() {
        return round.config();
    }

    /** Completes when each source has answered about the rules, or failed to. */
    CompletableFuture<Void> finished() {
        return round.rules().finished();
    }

    /** What has been found of the entries of {@link #config}. Any error is the configuration file's own. */
    List<Finding> findings() {
        return sparingFiles(config(), ofRules(round));
    }

    /** The same with warnings for the errors in rule files, once all that may be refused have been. */
    static List<Finding> sparingFiles(Config config, List<Finding> findings) {
        RuleFileStates files = config.ruleFiles();
        return findings.stream()
                .map(finding -> finding.level() == Finding.Level.ERROR && files.fileAt(finding.place()) != null
                        ? new Finding(Finding.Level.WARNING, finding.place(), finding.message())
                        : finding)
                .distinct()
                .toList();
    }

    /** What is amiss with the servers themselves. A running pipeline reports that by itself, and waits for its cure. */
    List<Finding> serverFindings() {
        return ofServers(round).toList();
    }

    private Round ask(Config config) {
        return ask(config, asksAll || !config.ruleFiles().edited().isEmpty());
    }

    private Round ask(Config config, boolean withServers) {
        Round asked =
                new Round(config, RuleCheck.start(config), withServers ? ServerCheck.start(config, wanted) : List.of());
        CompletableFuture<Void> all =
                CompletableFuture.allOf(Stream.concat(Stream.of(asked.rules().finished()), asked.servers().stream())
                        .toArray(CompletableFuture<?>[]::new));
        boolean inTime = patience == null
                ? all.thenApply(done -> true).join()
                : all.thenApply(done -> true)
                        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
        if (!inTime) {
            patience = SHORT_PATIENCE;
        }
        return asked;
    }

    private List<Finding> ofRules(Round asked) {
        Config config = asked.config();
        List<Finding> findings = new ArrayList<>(asked.rules().findings(accepted::contains));
        List<RuleSpec> before = running != null
                ? running
                : config.readers().stream().filter(accepted::contains).toList();
        // A start does not refuse the configuration file for a grant or a filter: its source says what is missing.
        asked.rules().newlyForbidden(before).stream()
                .filter(finding -> running != null || config.ruleFiles().fileAt(finding.place()) != null)
                .forEach(findings::add);
        return findings;
    }

    private static Stream<Finding> ofServers(Round asked) {
        return asked.servers().stream().flatMap(answer -> answer.getNow(List.of()).stream());
    }

    private List<Finding> errors(Round asked) {
        return Stream.concat(ofRules(asked).stream(), ofServers(asked))
                .filter(finding -> finding.level() == Finding.Level.ERROR)
                .distinct()
                .toList();
    }

    /** The edited files that cannot run, and why. */
    private Map<String, List<String>> refusals() {
        RuleFileStates files = config().ruleFiles();
        if (files.edited().isEmpty()) {
            return Map.of();
        }
        List<Finding> errors = errors(round);
        Map<String, List<String>> refusals = ofEdits(config(), errors);
        List<Finding> elsewhere = errors.stream()
                .filter(error -> files.fileAt(error.place()) == null)
                .toList();
        if (!round.rules().answeredAll()) {
            files.earlierRefusals().forEach(refusals::putIfAbsent);
        }
        return refusals.isEmpty() && !elsewhere.isEmpty() ? causes(elsewhere) : refusals;
    }

    /** The errors that are placed in edited files, by file. */
    static Map<String, List<String>> ofEdits(Config config, List<Finding> findings) {
        RuleFileStates files = config.ruleFiles();
        Map<String, List<String>> errors = new HashMap<>();
        for (Finding finding : findings) {
            String file = files.fileAt(finding.place());
            if (finding.level() == Finding.Level.ERROR
                    && file != null
                    && files.edited().contains(file)) {
                errors.computeIfAbsent(file, any -> new ArrayList<>()).add(finding.sentence());
            }
        }
        return errors;
    }

    /**
     * Finds the edited files that bring errors which are placed at a source or a sink, such as a command that Redis
     * forbids. It halves the files, so that few cost little more than one.
     */
    private Map<String, List<String>> causes(List<Finding> errors) {
        Map<String, List<String>> causes = new HashMap<>();
        Set<Finding> without = errorsWithOnly(List.of());
        if (without != null && !without.containsAll(errors)) {
            findCauses(List.copyOf(config().ruleFiles().edited()), without, causes);
        }
        return causes;
    }

    private void findCauses(List<String> suspects, Set<Finding> without, Map<String, List<String>> causes) {
        Set<Finding> with = errorsWithOnly(suspects);
        if (with == null || without.containsAll(with)) {
            return;
        }
        if (suspects.size() == 1) {
            causes.put(
                    suspects.get(0),
                    with.stream()
                            .filter(error -> !without.contains(error))
                            .map(Finding::sentence)
                            .sorted()
                            .toList());
        } else {
            findCauses(suspects.subList(0, suspects.size() / 2), without, causes);
            findCauses(suspects.subList(suspects.size() / 2, suspects.size()), without, causes);
        }
    }

    /** The errors outside the rule files if only those edits were taken; null if they cannot be taken alone. */
    private @Nullable Set<Finding> errorsWithOnly(List<String> taken) {
        RuleFileStates files = config().ruleFiles();
        Map<String, List<String>> others = files.edited().stream()
                .filter(name -> !taken.contains(name))
                .collect(Collectors.toMap(name -> name, name -> List.of("It is left out.")));
        Config trial;
        try {
            trial = files.refusing(others);
        } catch (ConfigException inseparable) {
            return null;
        }
        return errors(ask(trial, true)).stream()
                .filter(error -> files.fileAt(error.place()) == null)
                .collect(Collectors.toSet());
    }
}
