package io.millrace.tools.check;

import io.millrace.tools.config.Config;
import java.util.Comparator;
import java.util.List;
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

    /** The findings alone, for a configuration without {@code rulesDir}. */
    public static List<Finding> run(Config config) {
        return of(config).findings();
    }
}
