package io.millrace.perf.launch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.agrona.IoUtil;

/** Waiting, and the programs of the machine. Any thread may call it. */
public final class Host {
    public static final Duration PATIENCE = Duration.ofMinutes(2);
    static final int POLL_MS = 25;

    private Host() {}

    /** Throws if the condition does not come to hold in two minutes. */
    public static void await(String what, BooleanSupplier condition) {
        await(what, PATIENCE, POLL_MS, condition);
    }

    static void await(String what, Duration patience, int pollMs, BooleanSupplier condition) {
        long startNs = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - startNs > patience.toNanos()) {
                throw new RunFailure("Waited " + patience.toSeconds() + " s in vain for " + what + ".");
            }
            hold(pollMs);
        }
    }

    /** Lets time pass, such as the length of an outage. */
    public static void hold(long durationMs) {
        try {
            Thread.sleep(durationMs);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted", e);
        }
    }

    /** Runs a program to its successful end, and returns what it printed. */
    public static String run(Object... words) {
        List<String> command = Arrays.stream(words).map(Object::toString).toList();
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).trim();
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(command + " failed: " + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void delete(Path folder) {
        IoUtil.delete(folder.toFile(), false);
    }
}
