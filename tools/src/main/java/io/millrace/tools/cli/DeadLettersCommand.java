package io.millrace.tools.cli;

import io.millrace.engine.control.NotRunningException;
import io.millrace.engine.deadletter.DeadLetterJson;
import io.millrace.engine.output.Selection;
import io.millrace.engine.pipeline.DeadLetterAdmin;
import io.millrace.engine.pipeline.PipelineSettings;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.DataDirSetting;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.console.Mask;
import io.millrace.tools.wiring.Wiring;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace dead-letters}. */
@Command(name = "dead-letters", description = "Prints the dead letters as JSON Lines, or retries or discards them.")
final class DeadLettersCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Parameters(paramLabel = "CONFIG", description = "The configuration file.")
    private Path file = Path.of("");

    @Option(names = "--retry", description = "Send them through the current rules.")
    private boolean retry;

    @Option(names = "--discard", description = "Drop them without writing them.")
    private boolean discard;

    @Option(names = "--rule", paramLabel = "NAME", description = "Take only this rule's. It may be repeated.")
    private List<String> rules = new ArrayList<>();

    @Override
    public Integer call() {
        if (retry && discard) {
            throw new ParameterException(spec.commandLine(), "Give --retry or --discard, not both.");
        }
        Config config = ConfigLoader.load(file);
        Path dataDir = DataDirSetting.of(config);
        if (!retry && !discard) {
            list(config);
            return 0;
        }
        LetterJob job = new LetterJob(retry, Set.copyOf(rules));
        try {
            return Controls.callAt(dataDir, LetterJob.COMMAND, job.arguments());
        } catch (NotRunningException e) {
            return DeadLetterAdmin.ofStopped(
                    Wiring.pipeline(config),
                    deadLetterAdmin -> job.run(deadLetterAdmin, config, config, new Controls.Terminal()));
        }
    }

    private void list(Config config) {
        DeadLetterJson json = new DeadLetterJson();
        Map<String, Selection> selections = config.rules().stream()
                .collect(Collectors.toMap(RuleSpec::name, rule -> rule.output().selection()));
        Map<String, ReconcileConfig> reconciliations =
                config.reconciliations().stream().collect(Collectors.toMap(ReconcileConfig::name, each -> each));
        Map<String, String> owners = new HashMap<>();
        config.ruleSet().status().forEach(rule -> owners.put(rule.name(), rule.owner()));
        config.writers().forEach(rule -> owners.put(rule.name(), rule.owner()));
        BiFunction<String, String, String> ownerOf = (sink, rule) -> {
            ReconcileConfig reconciliation = sink.isEmpty() ? reconciliations.get(rule) : null;
            return reconciliation == null
                    ? owners.getOrDefault(rule, "")
                    : reconciliation.compiled().spec().owner();
        };
        PipelineSettings pipeline = Wiring.pipeline(config);
        try (JsonLines out = new JsonLines()) {
            DeadLetterAdmin.list(pipeline, Set.copyOf(rules), (sink, letter) -> {
                ReconcileConfig reconciliation = sink.isEmpty() ? reconciliations.get(letter.rule()) : null;
                json.write(
                        letter.withReason(Mask.message(letter.reason())),
                        sink,
                        ownerOf.apply(sink, letter.rule()),
                        // What an entry hides is not known while its file cannot be loaded.
                        config.ruleFiles().awaits(letter.rule())
                                ? layout -> new BitSet()
                                : reconciliation == null
                                        ? selections.getOrDefault(letter.rule(), Selection.ALL)::in
                                        : layout -> reconciliation.shownColumns(
                                                letter.change().source(), layout),
                        out.line());
                out.endLine();
            });
            DeadLetterAdmin.listSetAside(pipeline, Set.copyOf(rules), (sink, rule) -> {
                DeadLetterJson.write(
                        rule, sink, ownerOf.apply(sink, rule.rule()), Mask.message(rule.reason()), out.line());
                out.endLine();
            });
        }
    }
}
