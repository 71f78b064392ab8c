package io.millrace.tools.check;

import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Everything that {@code check} learns from the servers.
 *
 * @param config what would run: without the files of {@code rulesDir} that are refused
 * @param findings those of that configuration, the gravest first
 */
public record LiveCheck(Config config, List<Finding> findings) {
    public static LiveCheck of(Config loaded) {
        Admission admission = Admission.ofCheck(loaded);
        return new LiveCheck(
                admission.config(),
                Stream.concat(admission.serverFindings().stream(), admission.findings().stream())
                        .distinct()
                        .sorted(Comparator.comparing(Finding::level))
                        .toList());
    }

    /**
     * The part of it that needs no server.
     *
     * @throws ConfigException if a TLS file cannot be read
     */
    public static LiveCheck offline(Config loaded) {
        loaded.places().requireFiles();
        Map<String, List<String>> refusals = Admission.ofEdits(loaded, SchemaCheck.offline(loaded));
        if (!refusals.isEmpty()) {
            return offline(loaded.ruleFiles().refusing(refusals));
        }
        return new LiveCheck(
                loaded,
                Admission.sparingFiles(
                        loaded,
                        Stream.concat(Finding.ofFiles(loaded).stream(), SchemaCheck.offline(loaded).stream())
                                .toList()));
    }

    /** The findings alone, for a configuration without {@code rulesDir}. */
    public static List<Finding> run(Config config) {
        return of(config).findings();
    }
}
