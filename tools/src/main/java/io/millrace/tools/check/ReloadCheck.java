package io.millrace.tools.check;

import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of {@code check} that a reload does.
 *
 * @param config what may run: without the files of {@code rulesDir} that are refused
 */
public record ReloadCheck(Config config, List<String> warnings) {
    private static final Logger LOG = LoggerFactory.getLogger(ReloadCheck.class);

    /**
     * Evaluates the rules by the servers that answer.
     *
     * @throws ConfigException if a new or edited rule of the configuration file cannot work
     */
    public static ReloadCheck of(Config loaded, Config running) {
        Admission admission = Admission.ofReload(loaded, running);
        List<String> errors = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        for (Finding finding : admission.findings()) {
            (finding.level() == Finding.Level.ERROR ? errors : warnings).add(finding.sentence());
        }
        if (!errors.isEmpty()) {
            throw new ConfigException(errors);
        }
        return new ReloadCheck(admission.config(), warnings);
    }

    /** Asks the sources, and tells whether they now answer about a file that runs unchecked. */
    public static CompletableFuture<Boolean> canCheckMore(Config running) {
        RuleCheck check = RuleCheck.start(running);
        return check.finished()
                .thenApply(done ->
                        !check.uncheckedFiles().containsAll(running.ruleFiles().unchecked()));
    }

    /** Notes for the next start that these rules have run. */
    public static void accept(Config config) {
        try {
            AcceptedRules.write(config);
        } catch (IOException e) {
            LOG.warn("the next start cannot know that these rules were accepted: {}", e.toString());
        }
    }
}
