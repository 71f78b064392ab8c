package io.millrace.tools.config;

import io.millrace.rules.code.CodeException;
import io.millrace.rules.code.UserCode;
import io.millrace.rules.ruleset.RuleSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One version of one file of {@code rulesDir}, read by itself. The loading thread owns it until it is finished; then it
 * does not change, and later loadings may share it.
 */
final class RuleFile {
    private static final Pattern NAME = Pattern.compile(
            "(?m)(?:^|[\\s{,])[\"']?name[\"']?\\s*:\\s*(?:\"([^\"\\r\\n]*)|'([^'\\r\\n]*)|([^,}#\\r\\n]*))");

    private final YamlDocument document;
    private final String text;
    private @Nullable Entries entries;
    private boolean finished;

    /** A file whose text cannot be had has an empty one, and a problem. */
    private RuleFile(YamlDocument document, String text) {
        this.document = document;
        this.text = text;
    }

    /** The file's text as it is now, not yet parsed. */
    static RuleFile open(YamlDocument document) {
        Path path = document.problems().file();
        try {
            // To open a pipe would be to wait for its writer.
            if (!Files.isRegularFile(path)) {
                throw document.problems().fatal(0, "It is not a file, or links to none. Replace it, or remove it.");
            }
            return new RuleFile(document, TextFile.read(path, document.problems()));
        } catch (ConfigException noted) {
            return new RuleFile(document, "");
        }
    }

    /** A stored version, parsed. */
    static RuleFile restore(YamlDocument document, RuleFileVersion version, Entries.Context context, JavaReader java) {
        RuleFile file = new RuleFile(document, version.text());
        file.parse(context, java, source -> {
            String stored = version.javaSources().get(RuleFileVersion.keyOf(file.path(), source));
            return stored == null ? UserCode.read(source) : stored;
        });
        return file;
    }

    /** Reads its entries, and begins to make their Java checks. */
    void parse(Entries.Context context, JavaReader java, Function<Path, String> sourceTexts) {
        try {
            if (problems().isEmpty()) {
                entries = new Entries(context, document.rootOfRules(text), java.forFile(sourceTexts));
            }
        } catch (ConfigException noted) {
            entries = null;
        }
    }

    /** Waits for its Java checks, for at least that long. */
    void finish(Duration limit) {
        if (entries != null && !finished) {
            try {
                entries.finish(limit);
                if (!problems().isEmpty()) {
                    entries.reportExpressions();
                }
            } catch (ConfigException e) {
                if (problems().isEmpty()) {
                    throw e;
                }
            }
        }
        finished = true;
    }

    /** Whether reading it again would give the same. A failure may not last, but a hang is not waited for twice. */
    boolean isSettled() {
        return entries != null && (problems().isEmpty() || hangs());
    }

    boolean hangs() {
        return entries != null && entries.java().instances().hangs();
    }

    /** Whether the other has its text, and the Java files are as they were. That document is told of each. */
    boolean isSameAs(RuleFile opened, YamlDocument reader) {
        if (entries == null || !opened.problems().isEmpty() || !text.equals(opened.text)) {
            return false;
        }
        try {
            return entries.java().sources().entrySet().stream().allMatch(source -> {
                reader.reading(source.getKey());
                return UserCode.read(source.getKey()).equals(source.getValue());
            });
        } catch (CodeException unreadable) {
            return false;
        }
    }

    /** Interrupts a constructor that hangs. */
    void abandon() {
        if (entries != null) {
            entries.java().instances().abandon();
        }
    }

    Path path() {
        return document.problems().file();
    }

    String name() {
        return path().getFileName().toString();
    }

    Placeholders placeholders() {
        return document.placeholders();
    }

    /** Null unless it could be parsed. */
    @Nullable
    Entries entries() {
        return entries;
    }

    /** What is wrong with it, whatever the other files and the servers hold. */
    List<String> problems() {
        return document.problems().messages();
    }

    EntryNames names() {
        return entries == null ? EntryNames.NONE : entries.names();
    }

    /** Its entries' names, as far as even a text that is no YAML shows them. */
    Set<String> likelyNames() {
        Set<String> names = new HashSet<>(names().all());
        NAME.matcher(text.replaceAll("(?m)^[ \\t]*#.*", "")).results().forEach(found -> {
            for (int group = 1; group <= found.groupCount(); group++) {
                if (found.group(group) != null) {
                    names.add(found.group(group).strip());
                }
            }
        });
        return names;
    }

    Set<Path> javaFiles() {
        return entries == null ? Set.of() : entries.java().sources().keySet();
    }

    RuleFileVersion version() {
        Map<String, String> sources = new HashMap<>();
        if (entries != null) {
            entries.java()
                    .sources()
                    .forEach((file, source) -> sources.put(RuleFileVersion.keyOf(path(), file), source));
        }
        return new RuleFileVersion(text, sources);
    }

    /** What is remembered of it once it has been taken. */
    LastGoodFiles.Good asGood() {
        List<RuleSpec> rules = entries == null ? List.of() : entries.rules();
        return new LastGoodFiles.Good(
                version(), names(), rules.stream().map(AwaitedRule::of).toList());
    }

    /** Why this sound text looks like what is left of that one when a save stops early; null if it does not. */
    @Nullable
    String whyUnfinished(LastGoodFiles.Good earlier) {
        if (entries == null) {
            return null;
        }
        boolean hasList = entries.top().has("rules") || entries.top().has("reconcile");
        if (!hasList && !earlier.names().all().isEmpty()) {
            return path() + ": The file is empty, as after a save that failed. To remove its entries, delete it, or"
                    + " write 'rules: []' in it.";
        }
        String old = earlier.version().text();
        boolean isCut = !text.isEmpty()
                && old.length() > text.length()
                && old.startsWith(text)
                && !endsLine(text.charAt(text.length() - 1))
                && !endsLine(old.charAt(text.length()));
        return isCut
                ? path() + ":" + TextFile.lineAt(text, text.length() - 1)
                        + ": The file stops within this line, as after a save that failed. If that is meant, end the line."
                : null;
    }

    private static boolean endsLine(char character) {
        return character == '\n' || character == '\r';
    }
}
