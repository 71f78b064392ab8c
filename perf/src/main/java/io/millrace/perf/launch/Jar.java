package io.millrace.perf.launch;

import io.millrace.perf.figures.Cost;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.agrona.CloseHelper;

/** A pipeline to be measured: an {@link Instance} in a temporary folder, started once. The main thread owns it. */
public final class Jar implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(20);
    private static final Pattern HEAP_TOTAL = Pattern.compile("(?m)^Total +\\d+ +(\\d+)");

    private final String name;
    private final Scratch folder = Scratch.create("pipeline");
    private final Instance instance;
    private final long startNs = System.nanoTime();

    /** Starts it, and does not wait for it. */
    public Jar(String name, String yaml, String... jvmOptions) throws IOException {
        this(name, yaml, Launch.plain(List.of(jvmOptions)));
    }

    /** The same for any jar. */
    public Jar(String name, String yaml, Launch launch) throws IOException {
        this.name = name;
        instance = new Instance(launch, folder.path(), yaml);
        instance.start();
    }

    public String name() {
        return name;
    }

    public Jvm jvm() {
        return instance.jvm();
    }

    public long pid() {
        return jvm().pid();
    }

    public Path dataDir() {
        return instance.dataDir();
    }

    /** The lines that it has logged so far. */
    public List<String> log() {
        return jvm().said().lines().toList();
    }

    /** Waits until it has logged {@code ready}, and returns its cost so far. To time from there, call it right after the start. */
    public Cost awaitReady() {
        instance.awaitReady();
        return cost();
    }

    /** Waits for a condition, for which it must keep running. */
    public void await(String what, BooleanSupplier condition) {
        instance.await(what, PATIENCE, condition);
    }

    /** The cost since the process's start. */
    public Cost cost() {
        return jvm().cost();
    }

    /** Throws if it has ended, or has run for longer than any benchmark should. */
    public void requireRunning() {
        jvm().requireAlive();
        if (System.nanoTime() - startNs > PATIENCE.toNanos()) {
            throw jvm().failure("is stuck");
        }
    }

    /** Sends SIGTERM, and waits until it has finished the writes that it began. */
    public void stop() {
        instance.terminate();
    }

    /** Replaces its configuration, for the next reload. */
    public void configure(String yaml) throws IOException {
        instance.configure(yaml);
    }

    /** Has it read, compile, check and bind its rules again, which it may refuse. Any thread may call it. */
    public CommandResult tryReload() {
        return instance.reload();
    }

    /** The cost of a reload, which must succeed. */
    public Cost reload() {
        Cost before = cost();
        tryReload().accepted();
        return cost().since(before);
    }

    /** Returns when {@code millrace wait} would. */
    public void settle() {
        instance.settle(PATIENCE);
    }

    /** Starts a command with its configuration, in a process of its own. */
    public Jvm command(String command) throws IOException {
        return instance.command(command);
    }

    /** The sum of the fields of that name in its status. */
    public long total(String field) {
        return instance.ask("status", "--json").total(field);
    }

    /** The changes that its lane has passed. */
    public long changes() {
        return total("changes");
    }

    /** What its heap holds after a full collection. */
    public double liveHeapMib() {
        return jvm().ask("GC.class_histogram", HEAP_TOTAL) / (double) (1 << 20);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(instance, folder);
    }
}
