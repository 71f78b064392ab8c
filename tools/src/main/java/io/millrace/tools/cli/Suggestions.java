package io.millrace.tools.cli;

import io.millrace.engine.settings.Spelling;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Suggests the command or option that was meant. Picocli's own suggestions need only two letters in common. */
final class Suggestions {
    private Suggestions() {}

    /** Empty unless an unknown word is close to a known one, or the beginning of one. */
    static Optional<String> of(ParameterException wrong) {
        if (!(wrong instanceof UnmatchedArgumentException unmatched)
                || unmatched.getUnmatched().isEmpty()) {
            return Optional.empty();
        }
        CommandSpec command = wrong.getCommandLine().getCommandSpec();
        String word = unmatched.getUnmatched().get(0).replaceFirst("=.*", "");
        Set<String> known = (word.startsWith("-") ? command.optionsMap() : command.subcommands()).keySet();
        return Spelling.nearest(word, known)
                .or(() -> known.stream()
                        .filter(name -> word.length() > 3 && name.startsWith(word))
                        .findFirst())
                .map(name -> "Did you mean " + name + "?");
    }
}
