package io.millrace.tools.config;

import io.millrace.engine.error.MillraceException;
import java.util.List;

/** A configuration cannot be used. */
public final class ConfigException extends MillraceException {
    private final List<String> problems;

    public ConfigException(List<String> problems) {
        super(String.join("\n", problems));
        this.problems = List.copyOf(problems);
    }

    /** Each as {@code FILE:LINE: cause. Remedy.}, in the file's order. */
    public List<String> problems() {
        return problems;
    }
}
