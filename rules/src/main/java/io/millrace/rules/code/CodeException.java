package io.millrace.rules.code;

import io.millrace.engine.error.MillraceException;
import java.util.List;

/** Users' code cannot be compiled, loaded or instantiated. */
public final class CodeException extends MillraceException {
    private final List<String> problems;

    CodeException(String problem) {
        this(List.of(problem));
    }

    CodeException(List<String> problems) {
        super(String.join("\n", problems));
        this.problems = List.copyOf(problems);
    }

    /** Each on one line. */
    public List<String> problems() {
        return problems;
    }
}
