package io.millrace.tools.reload;

import io.millrace.tools.check.ReloadCheck;
import io.millrace.tools.config.Additions;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigException;
import io.millrace.tools.config.ConfigLoader;
import io.millrace.tools.config.Differences;
import io.millrace.tools.config.RuleFileStates;
import io.millrace.tools.config.RuleFileStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces a pipeline's rules and reconciliations. A file of {@code rulesDir} is taken or refused alone; if the
 * configuration file is refused, nothing changes. Any thread may call it, and reloads take turns.
 */
public final class Reloader {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);
    private static final int MAX_LOGGED_PROBLEMS = 20;
    private static final Duration LOAD_LIMIT = Duration.ofMinutes(1);

    private final Consumer<Config> pipeline;
    private final Path file;
    private final boolean hasFile;
    private final Additions additions;
    private volatile Inputs inputs;
    private volatile Loaded loaded;

    /** The active instance's last good versions, until a reload has used them. */
    private @Nullable String inherited;

    private String lastOffered = "";

    /**
     * The rules that run.
     *
     * @param earlier the configuration before the rules last changed, or the same if they never have
     * @param reloads how many sets have been taken since the start
     * @param refusal the first problem of the last attempt, if nothing of it was taken; else empty
     */
    public record Loaded(Config config, Config earlier, long reloads, String refusal) {
        /** A sentence for each way in which what runs is not what the files say. */
        public List<String> notices() {
            return Stream.concat(
                            refusal.isEmpty()
                                    ? Stream.empty()
                                    : Stream.of("The last reload was refused, so the rules before it still run: "
                                            + refusal),
                            config.ruleFiles().refused().stream().map(RuleFileStatus::summary))
                    .limit(MAX_LOGGED_PROBLEMS)
                    .toList();
        }
    }

    /**
     * For a pipeline that has started with that configuration, read from that file, those additions and those inputs.
     *
     * @param pipeline takes the rules of each new configuration
     * @param file null if code alone describes it; one that a command names then only says where the pipeline is
     */
    public Reloader(Consumer<Config> pipeline, @Nullable Path file, Additions additions, Config config, Inputs inputs) {
        this.pipeline = pipeline;
        this.file = Objects.requireNonNullElse(file, config.dataDir());
        hasFile = file != null;
        this.additions = additions;
        this.inputs = inputs;
        loaded = new Loaded(config, config, 0, "");
        logRefusals(List.of(), config);
    }

    public Loaded loaded() {
        return loaded;
    }

    /** The files as they were at the last attempt. */
    Inputs inputs() {
        return inputs;
    }

    /**
     * Takes the rules of that file, and of those of its {@code rulesDir} that are sound.
     *
     * @throws ConfigException if that file is refused, so that all the old rules go on
     */
    public synchronized ReloadCheck reload(Path asked) {
        return attempt(isOwn(asked) ? file : asked, false, Set.of());
    }

    /** Reloads if the pipeline's own files have changed since the last attempt. A refusal is logged. */
    public void catchUp() {
        catchUp(Set.of());
    }

    /** The same without those files, which are still being written. */
    synchronized void catchUp(Set<Path> restless) {
        if (!inputs.now().isSameAs(inputs)) {
            attemptUnasked(restless);
        }
    }

    /** Reloads although no file has changed. */
    synchronized void checkAgain() {
        if (inputs.now().isSameAs(inputs)) {
            attemptUnasked(Set.of());
        }
    }

    /** Has a standby go by the active instance's last good versions, given as {@link RuleFileStates#storedText}. */
    public synchronized void inherit(String stored) {
        if (!stored.equals(lastOffered)) {
            lastOffered = stored;
            if (!stored.equals(loaded.config().ruleFiles().storedText())) {
                inherited = stored;
                attemptUnasked(Set.of());
            }
        }
    }

    private void attemptUnasked(Set<Path> restless) {
        try {
            attempt(file, true, restless);
        } catch (ConfigException e) {
            LOG.debug("the changed files were refused", e);
        }
    }

    private boolean isOwn(Path asked) {
        try {
            return Files.isSameFile(asked, file);
        } catch (IOException e) {
            return false;
        }
    }

    private ReloadCheck attempt(Path from, boolean unasked, Set<Path> restless) {
        Inputs read = new Inputs();
        Config running = loaded.config();
        String lastGood = inherited;
        try {
            Config next = new TimedLoader(
                            (path, onInput) ->
                                    ConfigLoader.reload(hasFile ? path : null, additions, onInput, running, lastGood),
                            LOAD_LIMIT)
                    .load(from, read::add);
            List<String> changed = Differences.needingRestart(running, next);
            if (!changed.isEmpty()) {
                throw new ConfigException(changed);
            }
            read.distrust(restless);
            ReloadCheck checked = ReloadCheck.of(next, running);
            Map<String, List<String>> torn = torn(read, restless, checked.config(), from, unasked);
            if (!torn.isEmpty()) {
                checked = ReloadCheck.of(checked.config().ruleFiles().refusing(torn), running);
            }
            take(checked.config());
            checked.warnings().stream().limit(MAX_LOGGED_PROBLEMS).forEach(warning -> LOG.warn("{}", warning));
            return checked;
        } catch (ConfigException e) {
            LOG.error("the new rules are refused, and the old ones go on");
            e.problems().stream().limit(MAX_LOGGED_PROBLEMS).forEach(problem -> LOG.error("{}", problem));
            loaded = new Loaded(
                    running, loaded.earlier(), loaded.reloads(), e.problems().get(0));
            throw e;
        } finally {
            if (from.equals(file)) {
                inputs = read;
            }
        }
    }

    /** Refuses what changed while it was read, and may have been read in part. */
    private static Map<String, List<String>> torn(
            Inputs read, Set<Path> restless, Config config, Path from, boolean unasked) {
        String problem = ": A file changed while the rules were read. "
                + (unasked ? "They are read again once it rests." : "Reload again.");
        RuleFileStates files = config.ruleFiles();
        Inputs now = read.now();
        Set<Path> changed = now.changesSince(read);
        // A file that has come or gone meanwhile may be one half of a move.
        if (changed.stream()
                .anyMatch(path -> files.isOfConfiguration(path)
                        || (read.has(path) != now.has(path) && !restless.contains(path)))) {
            throw new ConfigException(List.of(from + problem));
        }
        return files.readFrom(changed).stream()
                .filter(files.edited()::contains)
                .collect(Collectors.toMap(name -> name, name -> List.of(name + problem)));
    }

    private void take(Config next) {
        Config running = loaded.config();
        next.ruleSet().succeed(running.ruleSet());
        pipeline.accept(next);
        boolean same =
                next.writers().equals(running.writers()) && next.java().checks().isEmpty();
        loaded = new Loaded(next, same ? loaded.earlier() : running, loaded.reloads() + 1, "");
        inherited = null;
        ReloadCheck.accept(next);
        logRefusals(running.ruleFiles().refused(), next);
        LOG.info("rules reloaded: {} now run", next.rules().size());
    }

    /** Each once, however often other files are reloaded. */
    private static void logRefusals(List<RuleFileStatus> logged, Config config) {
        List<RuleFileStatus> fresh = config.ruleFiles().refused().stream()
                .filter(refused -> !logged.contains(refused))
                .toList();
        fresh.stream().limit(MAX_LOGGED_PROBLEMS).forEach(refused -> {
            LOG.error("{}", refused.outcome());
            refused.problems().stream().limit(MAX_LOGGED_PROBLEMS).forEach(problem -> LOG.error("{}", problem));
        });
        fresh.stream().skip(MAX_LOGGED_PROBLEMS).forEach(refused -> LOG.error("{}", refused.summary()));
    }
}
