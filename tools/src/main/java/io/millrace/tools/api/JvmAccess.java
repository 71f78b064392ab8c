package io.millrace.tools.api;

import java.util.List;
import java.util.stream.Stream;

/** What Chronicle and Agrona need of the JVM. The jar's manifest grants it, but only to {@code java -jar}. */
final class JvmAccess {
    private static final List<String> OPENS =
            List.of("java.lang", "java.lang.reflect", "java.io", "java.util", "sun.nio.ch");
    private static final List<String> EXPORTS = List.of("jdk.internal.ref", "jdk.internal.misc");

    private JvmAccess() {}

    static void require() {
        Module base = Object.class.getModule();
        Module own = JvmAccess.class.getModule();
        List<String> missing = Stream.concat(
                        OPENS.stream().filter(name -> !base.isOpen(name, own)).map(name -> flag("opens", name)),
                        EXPORTS.stream()
                                .filter(name -> !base.isExported(name, own))
                                .map(name -> flag("exports", name)))
                .toList();
        if (!missing.isEmpty()) {
            throw new PipelineException(
                    "Millrace needs more access to the JDK. Keep it on the class path, and start java with: "
                            + String.join(" ", missing));
        }
    }

    private static String flag(String kind, String name) {
        return "--add-" + kind + "=java.base/" + name + "=ALL-UNNAMED";
    }
}
