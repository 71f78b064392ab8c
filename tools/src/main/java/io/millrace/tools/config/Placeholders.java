package io.millrace.tools.config;

import io.millrace.rules.ruleset.JsonSlots;
import io.millrace.tools.console.Mask;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Expands <code>${env:X}</code> in a value. What a variable holds is text, and is never expanded again. */
final class Placeholders {
    private static final Pattern TOKEN = Pattern.compile("\\$\\$\\{|\\$\\{env:([A-Za-z_][A-Za-z0-9_.-]*)}|\\$\\{");

    private final Function<String, @Nullable String> environment;
    private final Map<String, String> inTemplates = new HashMap<>();
    private boolean standInsInTemplates;
    private boolean standInsInSettings;

    Placeholders(Function<String, @Nullable String> environment) {
        this.environment = environment;
    }

    /** See {@link StandIns}. */
    void allowStandIns() {
        standInsInTemplates = true;
        standInsInSettings = true;
    }

    /** Says that the rules come next, in whose settings nothing can stand in for a variable. */
    void endStandIns() {
        standInsInSettings = false;
    }

    /** Whether that setting names a variable that is not set, and can do without it. */
    boolean standsIn(String key, String typed) {
        return standInsInSettings
                && !StandIns.NEEDED.contains(key)
                && TOKEN.matcher(typed)
                        .results()
                        .anyMatch(token -> token.group(1) != null && environment.apply(token.group(1)) == null);
    }

    /**
     * The value as plain text, or as a template, in which expressions stay and literal text is escaped.
     *
     * @throws IllegalArgumentException with cause and remedy, and nothing of the value
     */
    String expand(String typed, boolean template) {
        return expand(typed, template, template && standInsInTemplates);
    }

    /** As plain text, with a stand-in for each variable that is not set. */
    String withStandIns(String typed) {
        return expand(typed, false, true);
    }

    private String expand(String typed, boolean template, boolean standIns) {
        if (!typed.contains("${")) {
            return typed;
        }
        StringBuilder result = new StringBuilder();
        StringBuilder literal = new StringBuilder();
        Matcher token = TOKEN.matcher(typed);
        int end = 0;
        while (token.find()) {
            literal.append(typed, end, token.start());
            end = token.end();
            if (token.group(1) != null) {
                String value = variable(token.group(1), standIns);
                if (template) {
                    inTemplates.put(token.group(1), value);
                }
                literal.append(template ? JsonSlots.escapedAt(typed, token.start(), value) : value);
            } else if (token.group().equals("$${")) {
                literal.append("${");
            } else if (template && !typed.startsWith("env:", end)) {
                result.append(beforeExpression(literal.toString())).append("${");
                literal.setLength(0);
            } else {
                throw new IllegalArgumentException(
                        "has a ${ that cannot be expanded. Write ${env:NAME} for an environment variable, or $${ for the two characters.");
            }
        }
        String rest = literal.append(typed, end, typed.length()).toString();
        return template ? result + escaped(rest) : rest;
    }

    /** The variables that the value names and that are set, by name. */
    Map<String, String> in(String typed) {
        Map<String, String> variables = new HashMap<>();
        for (Matcher token = TOKEN.matcher(typed); token.find(); ) {
            String value = token.group(1) == null ? null : environment.apply(token.group(1));
            if (value != null) {
                variables.put(token.group(1), value);
            }
        }
        return variables;
    }

    /** Takes in what the templates of an earlier loading hold, for a file that is not read again. */
    void include(Placeholders earlier) {
        inTemplates.putAll(earlier.inTemplates);
    }

    /** For the variables that templates have taken in, and that writes may therefore hold. */
    Mask ofTemplates() {
        return Mask.of(inTemplates);
    }

    private String variable(String name, boolean standIn) {
        String value = environment.apply(name);
        if (value == null && !standIn) {
            throw new IllegalArgumentException(
                    "needs the environment variable " + name + ", which is not set. Export it.");
        }
        return value == null ? StandIns.of(name) : value;
    }

    private static String escaped(String literal) {
        return literal.replace("${", "$${");
    }

    // A $ right before an expression would escape it, so it becomes an expression itself.
    private static String beforeExpression(String literal) {
        int end = literal.length();
        while (end > 0 && literal.charAt(end - 1) == '$') {
            end--;
        }
        return escaped(literal.substring(0, end))
                + (end == literal.length() ? "" : "${'" + literal.substring(end) + "'}");
    }
}
