package io.millrace.perf.launch;

import io.millrace.engine.control.ControlClient;
import io.millrace.engine.control.ControlReply;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** What a running pipeline says to a command. It is asked from this JVM, since starting another would disturb the figures. */
public record CommandResult(int exitCode, String out, String err) {
    static CommandResult to(Path dataDir, String command, String... arguments) {
        StringBuilder out = new StringBuilder();
        StringBuilder err = new StringBuilder();
        int exitCode = ControlClient.call(dataDir, command, List.of(arguments), new ControlReply() {
            @Override
            public void out(String line) {
                out.append(line).append('\n');
            }

            @Override
            public void err(String line) {
                err.append(line).append('\n');
            }
        });
        return new CommandResult(exitCode, out.toString(), err.toString());
    }

    /** The output of a command that must have succeeded. */
    public String accepted() {
        if (exitCode != 0) {
            throw new RunFailure("The pipeline refused a command: " + err.strip());
        }
        return out;
    }

    /** The sum of the numbers of that name in this JSON. A name that is not there is an error, since 0 would pass a check. */
    long total(String field) {
        return Pattern.compile('"' + field + "\":(\\d+)")
                .matcher(accepted())
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .reduce(Long::sum)
                .orElseThrow(() -> new RunFailure("The status has no number named " + field + ": " + out));
    }
}
