package io.millrace.tools.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * A file of {@code rulesDir} as it was typed, so with no variable's value.
 *
 * @param javaSources the text of each Java file that it names, by {@link #keyOf}
 */
record RuleFileVersion(String text, Map<String, String> javaSources) {
    RuleFileVersion {
        javaSources = new TreeMap<>(javaSources);
    }

    /** The same wherever the folder is. It is a hash, since a variable may be part of the path. */
    static String keyOf(Path ruleFile, Path javaFile) {
        return hash(ruleFile.toAbsolutePath().normalize().relativize(javaFile).toString());
    }

    String fingerprint() {
        return hash(text + "\0" + javaSources);
    }

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }
}
