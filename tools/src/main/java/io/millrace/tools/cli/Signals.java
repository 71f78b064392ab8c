package io.millrace.tools.cli;

import io.millrace.engine.error.MillraceException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/**
 * Takes over SIGTERM and SIGINT. A shutdown hook would not do: Chronicle's own hook would release the journal while the
 * lanes still drain it, and the exit code would be 143.
 */
final class Signals {
    private Signals() {}

    /** Runs the action, on a thread of its own, at each signal. */
    static void onStop(Runnable action) {
        // By reflection, because javac's warning about this supported use of sun.misc cannot be suppressed.
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            Object handler =
                    MethodHandleProxies.asInterfaceInstance(handlerType, MethodHandles.dropArguments(run, 0, signal));
            for (String name : List.of("TERM", "INT")) {
                signal.getMethod("handle", signal, handlerType)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
            }
        } catch (ReflectiveOperationException e) {
            throw new MillraceException("This JVM does not let Millrace handle SIGTERM. Run it without -Xrs.", e);
        }
    }
}
