package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.deadletter.DeadLetters;
import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.row.OrderingKey;
import io.millrace.engine.settings.Rate;
import io.millrace.engine.settings.Type;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.ruleset.RuleSet;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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

    private ConfigLoader() {}

    /**
     * Reads and checks the file, and compiles its rules.
     *
     * @throws ConfigException with every problem that it has
     */
    public static Config load(Path file) {
        return load(new YamlDocument(file, ProcessText::variable));
    }

    /** The same, with those variables in place of the environment. */
    public static Config loadWith(Path file, Map<String, String> variables) {
        return load(new YamlDocument(file, variables::get));
    }

    /** The same, and tells the listener of each file or folder that the rules come from, before it is read. */
    public static Config load(Path file, Consumer<Path> onInput) {
        return load(file, Additions.NONE, onInput);
    }

    /** The same for what a program gives in code, laid over a file if there is one. */
    public static Config load(@Nullable Path file, Additions additions, Consumer<Path> onInput) {
        if (file != null) {
            onInput.accept(file);
        }
        return load(new YamlDocument(file, ProcessText::variable, additions).onInput(onInput));
    }

    static Config load(YamlDocument document) {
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

        JavaReader java = new JavaReader(root, document.additions());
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
        RuleReader rules = new RuleReader(
                sourceSections.keySet(), topics.stream().anyMatch(TopicConfig::relayed), sinkSections.keySet(), sinks);
        if (root.get("standby", Type.BOOLEAN, false)
                && sinks.size() == sinkSections.size()
                && topics.isEmpty()
                && Config.firstRedis(sinks) == null) {
            root.problem(
                    "standby",
                    "standby needs a Redis sink, where the instances keep their lease. Add one, which no rule has to write to, or remove standby.");
        }
        RuleFiles.read(document, root, rules::read);
        rules.sections().forEach(java::readCheck);
        SourceZones zones = SourceReader.zones(sources, topics);
        ReconcileReader reconcile = new ReconcileReader(sourceSections.keySet(), rules, java, ruleTimeout, zones);
        root.listed("reconcile", "reconciliation").forEach(reconcile::read);

        WorkerLimits.check(root, sourceSections, sources, topics, sinks, rules);
        root.refuseUnknownKeys();
        RuleSet ruleSet = rules.compile(java.result(), reconcile.configs(), zones);
        document.problems().throwIfAny();
        return new Config(
                requireNonNull(name),
                dataDir,
                journal,
                deadLettersMaxBytes,
                latencyInterval,
                sampleRate.perSecond(),
                listen,
                List.copyOf(sources),
                List.copyOf(topics),
                List.copyOf(sinks),
                rules.specs(),
                reconcile.configs(),
                ruleSet,
                java.result(),
                new SettingLocations(
                        document,
                        root,
                        sourceSections,
                        tableSections,
                        sinkSections,
                        rules.sections(),
                        reconcile.sides(),
                        reconcile.alertSections()),
                root.resolved());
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
