package io.millrace.tools.api;

import static java.util.Objects.requireNonNull;

import io.millrace.rules.api.Check;
import io.millrace.sinks.api.Sink;
import io.millrace.tools.cli.Controls;
import io.millrace.tools.config.Additions;
import io.millrace.tools.config.Additions.Setting;
import io.millrace.tools.runtime.Runner;
import io.millrace.tools.runtime.Startup;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline that runs inside this program, and keeps the JVM alive until it stops. Any thread may call it.
 *
 * <p>It never exits the JVM, handles no signal and adds no shutdown hook to stop itself. It logs through SLF4J, and leaves
 * its configuration to the program. The JVM needs some {@code --add-opens} and {@code --add-exports} flags, and {@link
 * Builder#start} names those that are missing.
 */
public final class Millrace implements AutoCloseable {
    private final Runner runner;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    private Millrace(@Nullable Path file, Additions additions) {
        runner = new Startup(file, additions).run(Controls::of);
        CompletableFuture<?> unused = runner.ended().whenComplete((done, failure) -> {
            if (failure == null) {
                stopped.complete(null);
            } else {
                stopped.completeExceptionally(PipelineException.of(failure));
            }
        });
    }

    /**
     * {@return a builder of a pipeline that code alone describes} Relative paths start at the working directory.
     *
     * @param name the pipeline's name, which is part of its progress
     */
    public static Builder builder(String name) {
        return new Builder(null).set("name", name);
    }

    /**
     * {@return a builder that starts from a configuration file, which it reads when it starts} What is given in code is
     * laid over the file, and its rules follow the file's. The file's rules are reloaded when they change.
     *
     * @param file a YAML configuration
     */
    public static Builder fromFile(Path file) {
        return new Builder(requireNonNull(file));
    }

    /**
     * Waits until every source is streaming, so that any later commit is delivered, apart from {@link #stoppedSources}.
     * With {@code standby} that is once this instance has the lease.
     *
     * @param limit how long to wait
     * @throws PipelineException if the pipeline stops first
     * @throws TimeoutException if it is not ready by then; it goes on trying
     * @throws InterruptedException if this thread is interrupted
     */
    public void awaitReady(Duration limit) throws InterruptedException, TimeoutException {
        try {
            runner.ready().get(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw PipelineException.of(Objects.requireNonNullElse(e.getCause(), e));
        } catch (TimeoutException e) {
            throw new TimeoutException(
                    "The pipeline is not ready after " + limit + ". Its log says what it waits for.");
        }
    }

    /**
     * {@return a future that completes once the pipeline has stopped} It fails with a {@link PipelineException} if the
     * pipeline stopped by itself, as when its last source has. A server that cannot be reached does not stop it, and is
     * tried again.
     */
    public CompletableFuture<Void> stopped() {
        return stopped.copy();
    }

    /**
     * {@return the sources that have stopped while others go on, each with the cause and the remedy} They stay stopped until
     * the pipeline is started again. It is empty on a standby, and once the pipeline has stopped.
     */
    public Map<String, String> stoppedSources() {
        return runner.stoppedSources();
    }

    /**
     * Stops pulling, gives the sinks up to 10 seconds for what has been pulled, and releases everything. The next start goes
     * on from there. It may be called again, but not from a check or a sink.
     */
    @Override
    public void close() {
        runner.close();
    }

    /** Describes a pipeline. Nothing is checked before {@link #start}. It is for one thread at a time. */
    public static final class Builder {
        private final @Nullable Path file;
        private final List<Setting> settings = new ArrayList<>();
        private final List<List<Setting>> rules = new ArrayList<>();
        private final Map<String, Check> checks = new HashMap<>();
        private final Map<String, Sink> sinks = new HashMap<>();

        private Builder(@Nullable Path file) {
            this.file = file;
        }

        /**
         * Adds a MySQL or MariaDB source, or replaces the one with that name.
         *
         * @param name the source's name
         * @param host {@code HOST} or {@code HOST:PORT}
         * @param user the account to log in as
         * @param password its password, taken as it is
         * @return this builder
         */
        public Builder source(String name, String host, String user, String password) {
            Map<String, String> source =
                    Map.of("type", "mysql", "host", host, "user", literal(user), "password", literal(password));
            return set("sources", Map.of(name, source));
        }

        /**
         * Adds a Redis sink, or replaces the sink with that name.
         *
         * @param name the sink's name
         * @param uri such as {@code redis://127.0.0.1:6379}, taken as it is
         * @return this builder
         */
        public Builder redisSink(String name, String uri) {
            sinks.remove(name);
            return set("sinks", Map.of(name, Map.of("type", "redis", "uri", literal(uri))));
        }

        /**
         * Adds a sink written in Java, or replaces the sink with that name.
         *
         * @param name the sink's name
         * @param sink trusted code; the pipeline opens and closes it
         * @return this builder
         */
        public Builder javaSink(String name, Sink sink) {
            sinks.put(name, requireNonNull(sink));
            return set("sinks", Map.of(name, Map.of("type", "java")));
        }

        /**
         * Adds a rule after the others.
         *
         * @param rule the rule
         * @return this builder
         */
        public Builder rule(Rule rule) {
            rules.add(rule.settings());
            Check check = rule.javaCheck();
            if (check != null) {
                checks.put(rule.name(), check);
            }
            return this;
        }

        /**
         * Sets any key of the configuration. For a key of a source or a sink, add that first.
         *
         * @param key its path, such as {@code dataDir} or {@code sinks.cache.batch.maxWrites}
         * @param value text as in a file, a number, a boolean, an enum, a {@code Path}, a {@code Duration}, or a {@code
         *     Collection} or {@code Map} of those
         * @return this builder
         */
        public Builder set(String key, Object value) {
            settings.add(new Setting(requireNonNull(key), requireNonNull(value)));
            return this;
        }

        /**
         * Checks the configuration, and starts the pipeline without waiting for it to be ready.
         *
         * @return the running pipeline, which the caller closes
         * @throws PipelineException with the JVM flags that are missing, with every problem of the configuration, or if
         *     {@code dataDir} cannot be used
         */
        public Millrace start() {
            JvmAccess.require();
            Additions additions =
                    new Additions(List.copyOf(settings), List.copyOf(rules), Map.copyOf(checks), Map.copyOf(sinks));
            try {
                return new Millrace(file, additions);
            } catch (RuntimeException e) {
                throw PipelineException.of(e);
            }
        }

        private static String literal(String text) {
            return text.replace("${", "$${");
        }
    }
}
