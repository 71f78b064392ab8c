package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.row.OrderingKey;
import io.millrace.engine.settings.Rate;
import io.millrace.engine.settings.Type;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.SourceZones;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a configuration file. It connects to nothing and writes nothing. */
public final class ConfigLoader {
    private static final Type<Duration> RETAIN = Type.duration(Duration.ZERO, Duration.ofDays(36_500));
    private static final Type<Long> MAX_SIZE = Type.size(JournalSettings.MIN_SIZE_BYTES, 1L << 50);
    private static final Type<Long> LETTERS_SIZE = Type.size(1L << 10, 16L << 30);
    private static final Type<Duration> INTERVAL = Type.duration(Duration.ofMillis(100), Duration.ofDays(1));

    static final Type<Duration> RULE_TIMEOUT = Type.duration(Duration.ofMillis(10), Duration.ofHours(1));
    private static final Type<String> SOURCE_TYPE = Type.oneOf(List.of("mysql", "kafka"));

    private static final Type<Rate> SAMPLE_RATE = new Type<>(ConfigLoader::sampleRate, Rate::text, Type.Form.PLAIN);
    private static final Rate DEFAULT_SAMPLE_RATE = sampleRate("10/s");

    private static final Logger LOG = LoggerFactory.getLogger(ConfigLoader.class);

    /** What the constructors of one rule file's Java checks may take, unless a rule's time limit is longer. */
    private static final Duration CONSTRUCTOR_LIMIT = Duration.ofSeconds(10);

    /** What a loading knows beside its files. */
    private record History(@Nullable Config running, BiFunction<Path, String, LastGoodFiles> lastGood) {}

    private ConfigLoader() {}

    /**
     * Reads and checks the file, and compiles the rules that run, for a command that asks no server about them. It warns
     * of each file of {@code rulesDir} that is refused.
     *
     * @throws ConfigException with every problem that the configuration file has
     */
    public static Config load(Path file) {
        Config loaded = load(file, Additions.NONE, input -> {});
        Map<String, List<String>> known = loaded.ruleFiles().earlierRefusals();
        Config config = known.isEmpty() ? loaded : loaded.ruleFiles().refusingForServers(known);
        config.ruleFiles().refused().forEach(refused -> LOG.warn("{}", refused.summary()));
        return config;
    }

    /** The files alone, with those variables in place of the environment. */
    public static Config loadWith(Path file, Map<String, String> variables) {
        return load(new YamlDocument(file, variables::get));
    }

    /**
     * A configuration that has yet to be held against its servers.
     *
     * @param additions what a program gives in code, laid over the file if there is one
     * @param onInput is told of each file or folder that the rules come from, before it is read
     */
    public static Config load(@Nullable Path file, Additions additions, Consumer<Path> onInput) {
        return load(document(file, additions, onInput), new History(null, LastGoodFiles::read), CONSTRUCTOR_LIMIT);
    }

    /**
     * The same, to follow one that runs.
     *
     * @param inherited another instance's {@link RuleFileStates#storedText}, in place of this one's last good versions
     */
    public static Config reload(
            @Nullable Path file,
            Additions additions,
            Consumer<Path> onInput,
            Config running,
            @Nullable String inherited) {
        History history = new History(
                running,
                (dataDir, name) -> inherited == null
                        ? running.ruleFiles().lastGood()
                        : LastGoodFiles.parse(inherited, "The active instance's " + LastGoodFiles.FILE, name));
        return load(document(file, additions, onInput), history, CONSTRUCTOR_LIMIT);
    }

    private static YamlDocument document(@Nullable Path file, Additions additions, Consumer<Path> onInput) {
        if (file != null) {
            onInput.accept(file);
        }
        return new YamlDocument(file, ProcessText::variable, additions).onInput(onInput);
    }

    /** The files alone: no file of {@code rulesDir} has a last good version. */
    static Config load(YamlDocument document) {
        return loadAfter(document, null, CONSTRUCTOR_LIMIT);
    }

    /** The same, or with those of a running configuration. */
    static Config loadAfter(YamlDocument document, @Nullable Config running, Duration constructorLimit) {
        LastGoodFiles last =
                running == null ? LastGoodFiles.NONE : running.ruleFiles().lastGood();
        return load(document, new History(running, (dataDir, name) -> last), constructorLimit);
    }

    private static Config load(YamlDocument document, History history, Duration constructorLimit) {
        Section root = document.root();
        String name = root.required("name", Type.NAME);
        Path dataDir = root.get("dataDir", root.path(), document.resolve("data"));
        if (Files.exists(dataDir) && !Files.isDirectory(dataDir)) {
            root.problem("dataDir", "dataDir " + dataDir + " is a file. Name a folder.");
        }
        long workers = root.get("workers", Type.integer(1, 256), (long) LaneSettings.DEFAULT.workers());
        Duration ruleTimeout = root.get("ruleTimeout", RULE_TIMEOUT, LaneSettings.DEFAULT.ruleTimeout());
        JournalSettings journal = journal(root.section("journal"));
        long deadLettersMaxBytes =
                root.section("deadLetters").get("maxSize", LETTERS_SIZE, DeadLetters.DEFAULT_MAX_BYTES);
        Duration latencyInterval = root.section("latency").get("interval", INTERVAL, Duration.ofSeconds(10));
        Rate sampleRate = root.section("audit").get("sampleRate", SAMPLE_RATE, DEFAULT_SAMPLE_RATE);
        InetSocketAddress listen = HttpReader.read(root.section("http"));

        JavaReader java = JavaReader.of(root, document.additions());
        List.of("sources", "sinks").forEach(root::require);
        Map<String, Section> sourceSections = root.named("sources", "source");
        List<SourceSettings> sources = new ArrayList<>();
        List<TopicConfig> topics = new ArrayList<>();
        sourceSections.forEach((source, section) -> {
            String type = section.required("type", SOURCE_TYPE);
            if (type == null && section.has("type")) {
                section.abandon();
            } else if ("kafka".equals(type)) {
                topics.add(TopicReader.read(source, section, String.valueOf(name)));
            } else {
                sources.add(SourceReader.read(source, section));
            }
        });
        Map<String, Section> tableSections = root.named("tables", "table", RuleReader.TABLE, false);
        List<OrderingKey> orderingKeys = TableSettingsReader.read(tableSections);
        Map<String, Section> sinkSections = root.named("sinks", "sink");
        List<SinkConfig> sinks = new ArrayList<>();
        sinkSections.forEach(
                (sink, section) -> SinkReader.read(sink, section, (int) workers, orderingKeys, ruleTimeout, java)
                        .ifPresent(sinks::add));
        LaneReader.refuseClashes(sinks, sinkSections);
        if (root.get("standby", Type.BOOLEAN, false)
                && sinks.size() == sinkSections.size()
                && topics.isEmpty()
                && Config.firstRedis(sinks) == null) {
            root.problem(
                    "standby",
                    "standby needs a Redis sink, where the instances keep their lease. Add one, which no rule has to write to, or remove standby.");
        }
        WorkerLimits.check(root, sourceSections, sources, topics, sinks);

        document.placeholders().endStandIns();
        SourceZones zones = SourceReader.zones(sources, topics);
        Entries.Context context =
                new Entries.Context(sourceSections.keySet(), topics, sinkSections.keySet(), sinks, ruleTimeout, zones);
        Path rulesDir = root.optional("rulesDir", root.path());
        if (!root.has("rulesDir")) {
            root.require(root.has("reconcile") && !root.has("rules") ? "reconcile" : "rules");
        }
        LastGoodFiles last = rulesDir == null || name == null
                ? LastGoodFiles.NONE
                : history.lastGood().apply(dataDir, name);
        RuleFolder folder = new RuleFolder(
                document,
                Objects.requireNonNullElse(rulesDir, document.resolve(".")),
                context,
                java,
                last,
                constructorLimit);
        Entries own = new Entries(context, root, java);
        Config running = history.running();
        folder.read(
                RuleFiles.list(document, root, rulesDir),
                running == null ? null : running.ruleFiles().folder());
        own.finish(null);
        if (!root.problems().isEmpty()) {
            throw ConfigAssembly.refusalOfOwn(own, folder);
        }

        String pipeline = requireNonNull(name);
        ConfigAssembly.Maker maker = (files, ruleSet, states) -> {
            SettingLocations places =
                    new SettingLocations(document, root, sourceSections, tableSections, sinkSections, files);
            Map<String, Supplier<Check>> checks = new HashMap<>();
            files.forEach(file -> checks.putAll(file.java().makers()));
            return new Config(
                    pipeline,
                    dataDir,
                    journal,
                    deadLettersMaxBytes,
                    latencyInterval,
                    sampleRate.perSecond(),
                    listen,
                    List.copyOf(sources),
                    List.copyOf(topics),
                    List.copyOf(sinks),
                    files.stream().flatMap(file -> file.rules().stream()).toList(),
                    files.stream()
                            .flatMap(file -> file.reconciliations().stream())
                            .toList(),
                    ruleSet,
                    new JavaCode(Map.copyOf(checks), java.files()),
                    states,
                    places,
                    places.joined(Section::resolved));
        };
        return new ConfigAssembly(document.problems().file(), pipeline, own, folder, last, zones, maker)
                .build(Map.of(), Map.of());
    }

    private static Rate sampleRate(String text) {
        return text.strip().equals("off")
                ? new Rate("off", 0, Duration.ofSeconds(1))
                : Rate.parse(text, "Write off, or a number of keys per s, m or h, such as 10/s.");
    }

    private static JournalSettings journal(Section journal) {
        return new JournalSettings(
                journal.get("retain", RETAIN, JournalSettings.DEFAULT.retain()),
                journal.get("maxSize", MAX_SIZE, JournalSettings.DEFAULT.maxSizeBytes()));
    }
}
