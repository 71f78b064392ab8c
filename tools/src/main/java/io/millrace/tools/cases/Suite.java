package io.millrace.tools.cases;

import io.millrace.tools.check.Finding;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.config.StandIns;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** A configuration and the cases of some test files, checked against each other. */
public record Suite(Config config, List<Case> cases, List<String> warnings) {
    /** Throws a {@link ConfigException} with all that is wrong with the files. */
    public static Suite load(Path configFile, List<Path> files) {
        Config config = StandIns.load(configFile);
        List<Case> cases = new ArrayList<>();
        Set<String> problems = new LinkedHashSet<>();
        Set<String> warnings = new LinkedHashSet<>();
        Finding.ofFiles(config).forEach(finding -> warnings.add(finding.toString()));
        for (Path each : files) {
            try {
                CaseFile file = CaseFile.open(each);
                cases.addAll(file.cases(config));
                Predicate<String> concerned = ruleFile -> RuleFileScope.concerns(config, ruleFile, file.names());
                for (RuleFileStatus refused : config.ruleFiles().refused()) {
                    if (concerned.test(refused.name())) {
                        problems.addAll(refused.problems());
                    } else {
                        warnings.add(refused.summary());
                    }
                }
                for (Finding finding : file.check(config)) {
                    String ruleFile = config.ruleFiles().fileAt(finding.place());
                    boolean stops =
                            finding.level() != Finding.Level.WARNING && (ruleFile == null || concerned.test(ruleFile));
                    (stops ? problems : warnings).add(finding.toString());
                }
            } catch (ConfigException e) {
                problems.addAll(e.problems());
            }
        }
        if (!problems.isEmpty()) {
            throw new ConfigException(List.copyOf(problems));
        }
        return new Suite(config, cases, List.copyOf(warnings));
    }
}
