package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.partitioned.TopicSettings;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.ruleset.RuleSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Refuses what a pipeline with a Kafka source cannot do. */
final class WorkerLimits {
    private WorkerLimits() {}

    /** Call it once all is read. */
    static void check(
            Section root,
            Map<String, Section> sections,
            List<SourceSettings> binlogs,
            List<TopicConfig> topics,
            List<SinkConfig> sinks) {
        if (topics.isEmpty()) {
            return;
        }
        for (SourceSettings binlog : binlogs) {
            requireNonNull(sections.get(binlog.name()))
                    .problem(
                            "type",
                            ("The source %s is MySQL and %s is Kafka. Every worker would read that binlog, and write"
                                            + " its changes again. Relay it through Kafka, or give it a pipeline of its own.")
                                    .formatted(binlog.name(), topics.get(0).name()));
        }
        if (Boolean.TRUE.equals(root.resolved().get("standby"))) {
            root.problem(
                    "standby",
                    "standby does not go with a Kafka source, whose group already gives a dead worker's partitions to"
                            + " the others. Remove it, and run another worker.");
        }
        refuseSharedTopics(sections, topics);
        topics.forEach(source -> refuseLoops(source, requireNonNull(sections.get(source.name())), sinks));
    }

    /** The same for the entries at the top of one file. */
    static void checkEntries(Section top, List<TopicConfig> topics, RuleReader rules) {
        if (topics.isEmpty()) {
            return;
        }
        if (top.resolved().get("reconcile") instanceof List<?> entries && !entries.isEmpty()) {
            top.problem(
                    "reconcile",
                    "reconcile does not work on a Kafka source: a worker sees only some partitions, and not the"
                            + " databases' clocks, which close the windows. Reconcile on the relay, or in a pipeline"
                            + " that reads the binlogs.");
        }
        rules.specs()
                .forEach(rule ->
                        requireLookupHost(rule, requireNonNull(rules.sections().get(rule.name())), topics));
    }

    private static void refuseSharedTopics(Map<String, Section> sections, List<TopicConfig> sources) {
        Map<List<String>, String> readers = new HashMap<>();
        for (TopicConfig source : sources) {
            TopicSettings settings = source.settings();
            for (String topic : settings.topics()) {
                String other = readers.put(List.of(source.kafka().servers(), settings.group(), topic), source.name());
                if (other != null) {
                    requireNonNull(sections.get(source.name()))
                            .problem(
                                    "topics",
                                    ("The source %s reads the topic %s in the same group, so each would get only some of"
                                                    + " its partitions. Read it once, or give one source another group.")
                                            .formatted(other, topic));
                }
            }
        }
    }

    private static void refuseLoops(TopicConfig source, Section section, List<SinkConfig> sinks) {
        for (SinkConfig sink : sinks) {
            if (sink.destination()
                    .feeds(source.kafka().servers(), source.settings().topics())) {
                section.problem(
                        "topics",
                        "The sink " + sink.name() + " writes to one of these topics, so its changes would go round"
                                + " for ever. Give the sink another topic.");
            }
        }
    }

    private static void requireLookupHost(RuleSpec rule, Section section, List<TopicConfig> sources) {
        if (rule.lookups().equals(LookupSpec.NONE)) {
            return;
        }
        boolean namesOne = sources.stream().anyMatch(source -> source.name().equals(rule.source()));
        sources.stream()
                .filter(source ->
                        namesOne ? source.name().equals(rule.source()) : rule.source() == null || source.relayed())
                .filter(source -> source.lookupAddress() == null)
                .findFirst()
                .ifPresent(source -> section.problem(
                        section.has("lookups") ? "lookups" : "refreshOn",
                        "Look-ups need a database, and the Kafka source " + source.name() + " names none. Give it"
                                + " lookupHost, user and password"
                                + (sources.size() > 1 ? ", or give the rule another source." : ".")));
    }
}
