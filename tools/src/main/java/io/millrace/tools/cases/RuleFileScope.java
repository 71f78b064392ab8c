package io.millrace.tools.cases;

import io.millrace.tools.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.regex.Pattern;

/**
 * Tells which files of {@code rulesDir} a test is about, so that another team's mistake does not stop it, and its own
 * team's cannot pass for a rule that writes nothing. A file that is refused has no rules to ask, so this goes by its text.
 */
final class RuleFileScope {
    private static final Pattern TABLE_PATTERN = Pattern.compile("\\.[\\w$]*\\*|\\*[\\w$]*\\.");

    private RuleFileScope() {}

    /** Whether that file names one of those tables or rules, or may match a table by a pattern. */
    static boolean concerns(Config config, String file, Collection<String> names) {
        String text;
        try {
            text = Files.readString(Path.of(String.valueOf(config.resolved().get("rulesDir")), file));
        } catch (IOException unreadable) {
            return true;
        }
        return TABLE_PATTERN.matcher(text).find()
                || names.stream()
                        .anyMatch(name -> Pattern.compile("(?i)(?<![\\w-])" + Pattern.quote(name) + "(?![\\w-])")
                                .matcher(text)
                                .find());
    }
}
