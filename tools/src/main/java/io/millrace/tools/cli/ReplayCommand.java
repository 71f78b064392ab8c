package io.millrace.tools.cli;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.replication.BinlogFiles;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.pipeline.OfflineChanges;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.source.LogFileReader;
import io.millrace.engine.source.RecordedFiles;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.console.ProgressLine;
import io.millrace.tools.status.Status;
import io.millrace.tools.status.StatusText;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace replay}. */
@Command(
        name = "replay",
        description =
                "Runs the journal, or files, through the rules and reconciliations, and prints each write as a JSON line.")
final class ReplayCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Parameters(
            index = "1..*",
            paramLabel = "FILE",
            description = "Binlog or journal files. Default: each source's journal.")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "TIME|VERSION",
            converter = Bound.Converter.class,
            description = "The first change to take.")
    private @Nullable Bound from;

    @Option(
            names = "--to",
            paramLabel = "TIME|VERSION",
            converter = Bound.Converter.class,
            description = "The last change to take.")
    private @Nullable Bound to;

    @Option(
            names = "--rule",
            paramLabel = "NAME",
            description = "Run only this rule or reconciliation. May be repeated.")
    private List<String> ruleNames = new ArrayList<>();

    @Option(names = "--apply", description = "Really make the writes, outside the order and once promises.")
    private boolean apply;

    @Override
    public Integer call() {
        if (from != null && to != null && from.isVersion() == to.isVersion() && from.first() > to.last()) {
            Failures.print("--from is after --to. Swap them.");
            return Failures.WRONG_INPUT;
        }
        Config config = ConfigLoader.load(file);
        config.places().passedOver().forEach(Failures::print);
        List<String> known = Stream.concat(
                        config.rules().stream().map(RuleSpec::name),
                        config.reconciliations().stream().map(ReconcileConfig::name))
                .toList();
        for (String name : ruleNames) {
            if (!known.contains(name)) {
                Failures.print(file + " has no rule '" + name + "'. " + Spelling.remedy(name, known));
                return Failures.WRONG_INPUT;
            }
        }
        try {
            return replay(config);
        } catch (JsonLines.ReaderGone e) {
            if (apply) {
                throw new MillraceException(
                        "Standard output was closed, so only some writes may have been made. Run it again, with the output sent to a file.");
            }
            throw e;
        }
    }

    private int replay(Config config) {
        Map<String, List<Path>> inputs =
                files.isEmpty() ? journals(config) : Map.of(config.sourceNames().get(0), files);
        List<ReconcileConfig> reconciliations = config.reconciliations().stream()
                .filter(each -> ruleNames.isEmpty() || ruleNames.contains(each.name()))
                .toList();
        RuleSet rules = rules(config, reconciliations);
        boolean hasRules = reconciliations.isEmpty() || !rules.status().isEmpty();
        boolean complete = true;
        LogFileReader logs = config.sources().isEmpty()
                ? BinlogFiles::read
                : BinlogFiles.definedBy(config.sources().get(0).hosts());
        ReplayProgress progress = new ReplayProgress();
        try (ProgressLine line = new ProgressLine();
                JsonLines out = new JsonLines(line.beside(new FileOutputStream(FileDescriptor.out)));
                Replay replay = new Replay(config, rules, apply, out)) {
            line.follow(progress::text);
            if (hasRules) {
                if (line.isVisible()) {
                    progress.measure(
                            inputs.values().stream().flatMap(List::stream).toList());
                }
                inputs.forEach((source, paths) -> OfflineChanges.read(
                        logs,
                        paths,
                        source,
                        replay,
                        change -> {
                            progress.read(change);
                            if (isWanted(change)) {
                                replay.accept(change);
                            }
                        },
                        progress::advance));
            }
            for (ReconcileConfig reconciliation : reconciliations) {
                progress.reconcile(reconciliation.name());
                Map<String, List<Path>> bySource = files.isEmpty()
                        ? inputs
                        : RecordedFiles.bySource(files, config.sourceNames().get(0));
                complete &= new ReconcileReplay(
                                config, logs, bySource, replay, this::isWanted, to == null ? Long.MAX_VALUE : to.last())
                        .run(reconciliation);
            }
            complete &= replay.finish();
        }
        if (hasRules) {
            StatusText.rules(Status.byCost(rules)).forEach(System.err::println);
        }
        return complete ? 0 : Failures.FAILED;
    }

    private boolean isWanted(ChangeView change) {
        return (from == null || !from.startsAfter(change)) && (to == null || !to.endsBefore(change));
    }

    private RuleSet rules(Config config, List<ReconcileConfig> reconciliations) {
        Stream<String> alerts =
                reconciliations.stream().flatMap(each -> each.alerts().stream()).map(RuleSpec::name);
        // By name also for all, which leaves out the rules of a file that cannot be loaded.
        return config.ruleSet()
                .only(
                        ruleNames.isEmpty()
                                ? config.writers().stream().map(RuleSpec::name).toList()
                                : Stream.concat(ruleNames.stream(), alerts).toList());
    }

    private static Map<String, List<Path>> journals(Config config) {
        config.role().requireJournals();
        Map<String, List<Path>> journals = new LinkedHashMap<>();
        for (SourceSettings source : config.sources()) {
            Path journal = OfflineChanges.journalOf(config.dataDir(), source.name());
            if (Files.isDirectory(journal)) {
                journals.put(source.name(), List.of(journal));
            } else {
                Failures.print("Source " + source.name() + " has no journal in " + journal + ".");
            }
        }
        if (journals.isEmpty()) {
            throw new MillraceException("There is nothing to replay. Run the pipeline first, or name binlog files.");
        }
        return journals;
    }
}
