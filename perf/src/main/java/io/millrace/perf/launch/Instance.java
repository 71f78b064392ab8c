package io.millrace.perf.launch;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One Millrace: a folder with its configuration, log and dataDir, and one process at a time. One thread controls it. */
public final class Instance implements AutoCloseable {
    private static final Pattern READY = Pattern.compile("pipeline \\S+ ready");
    private static final Duration READY_PATIENCE = Duration.ofMinutes(5);

    /** Short, since benchmarks are timed from {@code ready}. */
    private static final int READY_POLL_MS = 2;

    private final Launch launch;
    private final Path folder;
    private final Log log;
    private String settings;
    private volatile @Nullable Jvm jvm;

    public Instance(Launch launch, Path folder, String settings) throws IOException {
        this.launch = launch;
        this.folder = Files.createDirectories(folder);
        this.settings = settings;
        log = new Log(folder);
    }

    public Path dataDir() {
        return folder.resolve("data");
    }

    Path config() {
        return folder.resolve("millrace.yaml");
    }

    /** Replaces the configuration, for the next start or reload. */
    public void configure(String newSettings) throws IOException {
        settings = newSettings;
        write(newSettings);
    }

    private void write(String yaml) throws IOException {
        Files.move(Files.writeString(folder.resolve("draft"), yaml), config(), StandardCopyOption.ATOMIC_MOVE);
    }

    /** Starts the process with these further lines of configuration, and does not wait for it. */
    public void start(String... moreSettings) throws IOException {
        if (isAlive()) {
            throw new IllegalStateException("The last process of " + folder + " still runs");
        }
        close();
        write(settings + String.join("\n", moreSettings));
        jvm = Jvm.start("Millrace", folder, launch.arguments("run", config(), launch.runOptions()));
    }

    /** Starts a command with the configuration and those arguments. Its output goes to the log. */
    public Jvm command(String name, String... arguments) throws IOException {
        return Jvm.start("millrace " + name, folder, launch.arguments(name, config(), List.of(arguments)));
    }

    /** Gives the running process a command through its socket, as the command line does. */
    public CommandResult ask(String command, String... arguments) {
        return CommandResult.to(dataDir(), command, arguments);
    }

    /** Has it read, compile, check and bind its rules again, which it may refuse. */
    public CommandResult reload() {
        return ask("reload", config().toString());
    }

    /** Returns when {@code millrace wait} would. */
    public void settle(Duration patience) {
        ask("wait", Long.toString(patience.toMillis())).accepted();
    }

    /** What {@code millrace audit} says, with or without {@code --repair}. */
    public CommandResult audit(boolean repair) {
        return ask("audit", String.valueOf(repair));
    }

    /** Whether its verdict says that keys may be left which only {@code audit --repair} can find. */
    public boolean asksForRepair() {
        return ask("status", "--json").accepted().contains("--repair");
    }

    /** The process that was started last. */
    public Jvm jvm() {
        return requireNonNull(jvm);
    }

    public boolean isAlive() {
        Jvm last = jvm;
        return last != null && last.isAlive();
    }

    /** Waits until the process that was started last has logged {@code ready}. */
    public void awaitReady() {
        await(
                "Millrace to be ready",
                READY_PATIENCE,
                READY_POLL_MS,
                () -> READY.matcher(jvm().said()).find());
    }

    /** Waits for a condition, for which the process must stay alive. */
    public void await(String what, Duration patience, BooleanSupplier condition) {
        await(what, patience, Host.POLL_MS, condition);
    }

    private void await(String what, Duration patience, int pollMs, BooleanSupplier condition) {
        Host.await(what, patience, pollMs, () -> {
            if (condition.getAsBoolean()) {
                return true;
            }
            jvm().requireAlive();
            return false;
        });
    }

    /** Sends SIGKILL, and sees that this is what ended it. */
    public void kill() {
        jvm().kill();
    }

    /** Sends SIGTERM, and sees that it ends in good order. */
    public void terminate() {
        jvm().terminate();
    }

    /** Sends SIGSTOP, and sees that the process has stopped. */
    public void freeze() {
        jvm().freeze();
    }

    public void thaw() {
        jvm().thaw();
    }

    /** The end of the log, for {@link #saidSince}. */
    public long mark() {
        return log.mark();
    }

    public String saidSince(long mark) {
        return log.since(mark);
    }

    @Override
    public void close() {
        CloseHelper.close(jvm);
    }
}
