package io.millrace.tools.javasink;

import io.millrace.sinks.api.Sink;
import java.util.Map;
import java.util.function.Supplier;

/** What makes a user's sink, and what it is opened with. */
public record JavaSinkSettings(Supplier<Sink> maker, Map<String, String> options) {
    /** Without the options' values, which may be secrets. */
    @Override
    public String toString() {
        return "JavaSinkSettings" + options.keySet();
    }
}
