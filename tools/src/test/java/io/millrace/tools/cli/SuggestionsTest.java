package io.millrace.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

class SuggestionsTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            chekc, Did you mean check?
            chec, Did you mean check?
            cheese,
            check m.yaml --ofline, Did you mean --offline?
            check m.yaml --off, Did you mean --offline?
            check m.yaml --often,
            """)
    void suggestsOnlyACloseCommandOrOption(String line, String expected) {
        CommandLine command = new CommandLine(CommandSpec.create()).addSubcommand(new CheckCommand());
        ParameterException wrong = assertThrows(ParameterException.class, () -> command.parseArgs(line.split(" ", -1)));
        assertThat(Suggestions.of(wrong).orElse(null)).isEqualTo(expected);
    }
}
