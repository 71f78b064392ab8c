package io.millrace.tools.config;

import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.query.QueryConnections;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.SinkUse;
import io.millrace.sinks.redis.LeaseServer;
import io.millrace.sinks.redis.RedisSettings;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A checked configuration, with defaults filled in.
 *
 * @param auditKeysPerSecond 0 for no background audit
 * @param listen where the status page is served, if anywhere
 * @param sources the MySQL sources; none on a worker
 * @param topics the Kafka sources, which make it a worker
 * @param rules the rules as written
 * @param ruleSet the same rules and those that write alerts, compiled
 * @param resolved every setting under its key, with secrets masked: maps, lists, strings, longs and booleans
 */
public record Config(
        String name,
        Path dataDir,
        JournalSettings journal,
        long deadLettersMaxBytes,
        Duration latencyInterval,
        double auditKeysPerSecond,
        @Nullable InetSocketAddress listen,
        List<SourceSettings> sources,
        List<TopicConfig> topics,
        List<SinkConfig> sinks,
        List<RuleSpec> rules,
        List<ReconcileConfig> reconciliations,
        RuleSet ruleSet,
        JavaCode java,
        RuleFileStates ruleFiles,
        SettingLocations places,
        Map<String, Object> resolved) {

    public Role role() {
        return Role.of(topics);
    }

    /** The names of the sources of either kind. */
    public List<String> sourceNames() {
        return Stream.concat(
                        sources.stream().map(SourceSettings::name),
                        topics.stream().map(TopicConfig::name))
                .toList();
    }

    /** Where each source's look-ups read. That function chooses for a MySQL source; a Kafka source has one place or none. */
    public List<QueryConnections.Address> lookupAddresses(Function<SourceSettings, QueryConnections.Address> choice) {
        return Stream.concat(
                        sources.stream().map(choice),
                        topics.stream().flatMap(topic -> Stream.ofNullable(topic.lookupAddress())))
                .toList();
    }

    /** The Redis that holds the lease, which is the first Redis sink's; null without {@code standby}. */
    public @Nullable RedisSettings lease() {
        return Boolean.TRUE.equals(resolved.get("standby")) ? firstRedis(sinks) : null;
    }

    static @Nullable RedisSettings firstRedis(List<SinkConfig> sinks) {
        return sinks.stream()
                .flatMap(sink -> sink.destination() instanceof LeaseServer server
                        ? Stream.of(server.settings())
                        : Stream.empty())
                .findFirst()
                .orElse(null);
    }

    /** All that writes to a sink: the rules, and then one for each entry of {@code alerts}. */
    public List<RuleSpec> writers() {
        return withAlerts(rules, reconciliations);
    }

    /** What that sink is told of the pipeline. */
    public SinkUse useOf(String sink) {
        return new SinkUse(
                name,
                sink,
                sources.stream().map(SourceSettings::name).toList(),
                role().isPartitioned(),
                writers().stream()
                        .filter(rule -> rule.sink().equals(sink))
                        .map(rule -> new SinkUse.Rule(rule.name(), rule.ops(), rule.key(), rule.output()))
                        .toList());
    }

    static List<RuleSpec> withAlerts(List<RuleSpec> rules, List<ReconcileConfig> reconciliations) {
        return Stream.concat(rules.stream(), reconciliations.stream().flatMap(each -> each.alerts().stream()))
                .toList();
    }

    /** All that reads a source's tables: the rules and their refreshers, and then a stand-in for each side, which {@link SettingLocations} knows. */
    public List<RuleSpec> readers() {
        return Stream.concat(
                        rules.stream().flatMap(rule -> Stream.concat(Stream.of(rule), rule.refreshers().stream())),
                        reconciliations.stream().flatMap(each -> each.sidesAsRules().stream()))
                .toList();
    }

    /** Those of the {@link #readers} that a resync keeps right. */
    public List<RuleSpec> trackedReaders() {
        return rules.stream().flatMap(rule -> rule.tracked().stream()).toList();
    }
}
