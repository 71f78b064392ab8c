package io.millrace.tools.runtime;

import io.millrace.engine.control.ControlCommand;
import io.millrace.tools.check.StartCheck;
import io.millrace.tools.config.Additions;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.reload.Inputs;
import io.millrace.tools.reload.Reloader;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A configuration that has been loaded and held against its servers, and has yet to run. The starting thread owns it. */
public final class Startup {
    private final @Nullable Path file;
    private final Additions additions;
    private final Inputs inputs = new Inputs();
    private final StartCheck check;

    /**
     * Loads what a program gives in code, laid over a file if there is one.
     *
     * @throws ConfigException if it cannot run
     */
    public Startup(@Nullable Path file, Additions additions) {
        this.file = file;
        this.additions = additions;
        check = new StartCheck(ConfigLoader.load(file, additions, inputs::add));
    }

    /** Starts it. That function gives what the control socket serves. */
    public Runner run(Function<Runner, Map<String, ControlCommand>> commands) {
        return new Runner(check, rules -> new Reloader(rules, file, additions, check.config(), inputs), commands);
    }
}
