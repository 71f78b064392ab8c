package io.millrace.tools.check;

import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The part of {@code check} that {@code run} does. The starting thread uses it, and then hands it to another. */
public final class StartCheck {
    private static final Logger LOG = LoggerFactory.getLogger(StartCheck.class);

    private final Admission admission;
    private final Set<Finding> warned = new HashSet<>();
    private final boolean evaluatedAll;

    /**
     * Evaluates the rules by the servers that answer promptly, and logs the warnings.
     *
     * @throws ConfigException if a rule of the configuration file cannot work
     */
    public StartCheck(Config loaded) {
        admission = Admission.ofStart(loaded);
        evaluatedAll = admission.finished().isDone();
        evaluate();
    }

    /** What may run: without the files of {@code rulesDir} that are refused. */
    public Config config() {
        return admission.config();
    }

    /** The same once the slower sources have answered too. The pipeline must hold its {@code dataDir} by now. */
    public CompletableFuture<Void> afterStart() {
        return admission.finished().thenRun(() -> {
            if (!evaluatedAll) {
                evaluate();
            }
            ReloadCheck.accept(config());
        });
    }

    private void evaluate() {
        List<String> errors = new ArrayList<>();
        for (Finding finding : admission.findings()) {
            if (finding.level() == Finding.Level.ERROR) {
                errors.add(finding.sentence());
            } else if (warned.add(finding)) {
                LOG.warn("{}: {}", finding.place(), finding.message());
            }
        }
        if (!errors.isEmpty()) {
            throw new ConfigException(errors);
        }
    }
}
