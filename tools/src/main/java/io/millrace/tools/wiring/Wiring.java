package io.millrace.tools.wiring;

import io.millrace.engine.datadir.ReconcileFolder;
import io.millrace.engine.dictionary.SinkDictionary;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.lookup.PooledQueryClient;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.mysql.replication.MysqlSource;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.pipeline.PipelineSettings;
import io.millrace.engine.query.QueryConnections;
import io.millrace.engine.reconcile.ReconcilePlan;
import io.millrace.engine.retry.RetryRules;
import io.millrace.engine.route.Route;
import io.millrace.engine.source.JournalledSource;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.WriteOnlySink;
import io.millrace.rules.expr.LaneCondition;
import io.millrace.rules.lookup.LookupSink;
import io.millrace.rules.lookup.Lookups;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.reconcile.Reconciliation;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.SinkContext;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.LaneConfig;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.config.TopicConfig;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns a configuration into the engine's parts. It starts nothing and connects to nothing. */
public final class Wiring {

    private Wiring() {}

    /** A pipeline with the default lane of each sink, which leads to its others. */
    public static PipelineSettings pipeline(Config config) {
        List<PipelineSettings.LanePlan> lanes =
                config.sinks().stream().map(sink -> defaultLane(config, sink)).toList();
        return new PipelineSettings(
                config.name(),
                config.dataDir(),
                config.journal(),
                config.deadLettersMaxBytes(),
                config.latencyInterval(),
                config.sources().stream()
                        .<JournalledSource>map(MysqlSource::new)
                        .toList(),
                lanes,
                reconciliations(config),
                config.topics().stream().map(TopicConfig::settings).toList());
    }

    /** With those that are not removed, although their file cannot be loaded. */
    private static List<ReconcilePlan> reconciliations(Config config) {
        Map<String, ReconcilePlan> plans = new LinkedHashMap<>();
        config.reconciliations().forEach(each -> plans.put(each.name(), reconciliation(config, each)));
        List<String> sources =
                config.sources().stream().map(SourceSettings::name).toList();
        for (ReconcileFolder folder : ReconcileFolder.allIn(config.dataDir())) {
            if (!folder.isRemoved() && config.ruleFiles().awaits(folder.name())) {
                plans.putIfAbsent(
                        folder.name(),
                        ReconcilePlan.stopped(folder.name(), sources, "Its file cannot be loaded. Mend that file."));
            }
        }
        return List.copyOf(plans.values());
    }

    private static PipelineSettings.LanePlan defaultLane(Config config, SinkConfig sink) {
        PipelineSettings.Routing routing = new PipelineSettings.Routing(
                sink.lanes().stream().map(LaneConfig::route).toList(),
                when -> LaneCondition.parse(when, config.ruleSet().zones()),
                name -> lane(config, sink, name, sink.settingsOf(name), null));
        return lane(config, sink, Route.DEFAULT_LANE, sink.lane(), routing);
    }

    private static PipelineSettings.LanePlan lane(
            Config config,
            SinkConfig sink,
            String name,
            LaneSettings settings,
            PipelineSettings.@Nullable Routing routing) {
        return new PipelineSettings.LanePlan(
                sink.name(),
                name,
                settings,
                config.ruleSet().forSink(sink.name()),
                laneSink(config, sink, name),
                own -> withLookups(config, sink, settings, own),
                routing);
    }

    /** One reconciliation, whose windows are not open yet. */
    public static ReconcilePlan reconciliation(Config config, ReconcileConfig reconciliation) {
        List<SourceSettings> sources = config.sources();
        return reconciliation(
                config,
                reconciliation,
                name -> sources.stream()
                        .filter(source -> source.name().equals(name))
                        .findFirst()
                        .map(source -> new PooledQueryClient(source.primaryAddress()))
                        .orElse(null));
    }

    /**
     * The same, with its queries sent to those clients. It keeps no reference to the configuration, which it may outlast by
     * many reloads.
     */
    public static ReconcilePlan reconciliation(
            Config config, ReconcileConfig reconciliation, Function<String, @Nullable QueryClient> clients) {
        Reconciliation compiled = reconciliation.compiled().askingFrom(clients);
        ReconcileSpec spec = compiled.spec();
        Duration retain = config.journal().retain();
        boolean shared = config.lease() != null;
        UnaryOperator<Rules> timed = rules -> TimedRules.of(rules, reconciliation.ruleTimeout());
        return new ReconcilePlan(
                spec.name(),
                spec.within(),
                reconciliation.sources(),
                (source, db, table) -> !table.isEmpty() && spec.watches(source, db + "." + table),
                folder -> shared ? compiled.openShared(folder, retain, timed) : compiled.open(folder, retain, timed),
                spec.owner(),
                spec.severity(),
                List.of(spec, reconciliation.sources(), reconciliation.ruleTimeout(), reconciliation.javaTexts()));
    }

    /** Always, since a reload may bring the first look-up. */
    private static LaneSink withLookups(Config config, SinkConfig sink, LaneSettings lane, LaneSink next) {
        return new LookupSink(
                next,
                lookups(config, lane, SourceSettings::lookupAddress, true),
                lookups(config, lane, SourceSettings::primaryAddress, true),
                sink.destination().mayLoseData());
    }

    /** The look-ups of a lane or a replay, not yet connected. They read only once a change is visible if they {@code wait}. */
    public static Lookups lookups(
            Config config,
            LaneSettings lane,
            Function<SourceSettings, QueryConnections.Address> address,
            boolean wait) {
        return new Lookups(
                new Lookups.Settings(
                        config.lookupAddresses(address),
                        config.dataDir(),
                        lane.maxWrites(),
                        lane.maxBytes(),
                        lane.maxRate(),
                        rules -> TimedRules.of(rules, lane.ruleTimeout())),
                wait);
    }

    private static Function<String, LaneSink> laneSink(Config config, SinkConfig sink, String lane) {
        SinkDictionary dictionary = sink.destination().hasDictionary() ? seededDictionary(config, sink.name()) : null;
        return instance -> {
            LaneSink made = create(config, sink, lane, instance, dictionary);
            return sink.destination().knowsItsKeys() ? made : new WriteOnlySink(made);
        };
    }

    private static SinkDictionary seededDictionary(Config config, String sink) {
        SinkDictionary dictionary = config.ruleSet().dictionaryOf(sink);
        dictionary.seedWith(new JournalSeeding(config, sink, dictionary));
        return dictionary;
    }

    /** Each sink's rules for a retry of dead letters. They are compiled afresh, so that no lane's counts and checks see it. */
    public static Function<String, RetryRules> retryRules(Config current, Config running) {
        // Equal settings say nothing of a check, whose code may have changed.
        boolean same = running.writers().equals(current.writers())
                && running.java().checks().isEmpty()
                && current.java().checks().isEmpty();
        RuleSet copyOfRunning = same
                ? null
                : RuleSet.compile(
                        running.writers(),
                        running.java().checks(),
                        running.ruleSet().zones(),
                        problem -> {});
        RuleSet copy = RuleSet.compile(
                current.writers(), current.java().checks(), current.ruleSet().zones(), problem -> {});
        return sink -> new RetryRules(
                timed(current, copy, sink),
                current.writers().stream()
                        .filter(rule -> rule.sink().equals(sink))
                        .map(RuleSpec::name)
                        .collect(Collectors.toSet()),
                copyOfRunning == null ? null : timed(current, copyOfRunning, sink));
    }

    /** The set's rules for that sink, under its time limit, for use outside a lane. */
    public static Rules timed(Config config, RuleSet rules, String sink) {
        SinkConfig found = config.sinks().stream()
                .filter(each -> each.name().equals(sink))
                .findFirst()
                .orElseThrow();
        return TimedRules.of(rules.forSink(sink), found.lane().ruleTimeout());
    }

    /** The sink, not yet connected, for the writer that has that id. It takes only frames that need no dictionary. */
    public static LaneSink sink(Config config, SinkConfig sink, String instance) {
        return create(config, sink, Route.DEFAULT_LANE, instance, null);
    }

    private static LaneSink create(
            Config config, SinkConfig sink, String lane, String instance, @Nullable SinkDictionary dictionary) {
        return sink.destination()
                .create(new SinkContext(
                        config.useOf(sink.name()),
                        lane,
                        instance,
                        PipelineSettings.progressFile(config.dataDir(), sink.name(), lane),
                        dictionary,
                        PipelineSettings.dictionaryFile(config.dataDir(), sink.name())));
    }
}
