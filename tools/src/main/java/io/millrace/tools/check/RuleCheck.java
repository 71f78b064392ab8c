package io.millrace.tools.check;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.replication.BinlogFilter;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds rules against the tables that the sources have now. Each source is asked on a thread of its own; any thread may
 * take the findings, at any time.
 */
final class RuleCheck {
    private static final Logger LOG = LoggerFactory.getLogger(RuleCheck.class);

    /** A sink gives only warnings, so one that does not answer must not hold up a reload for long. */
    private static final Duration SINK_PATIENCE = Duration.ofSeconds(3);

    private final Config config;
    private final Map<String, BinlogFilter> filters = new ConcurrentHashMap<>();
    private final List<CompletableFuture<Optional<WatchedTables>>> answers;
    private final List<CompletableFuture<List<LookupCheck.Found>>> lookups;
    private final List<CompletableFuture<List<Finding>>> losses;

    private RuleCheck(Config config) {
        this.config = config;
        answers = config.sources().stream()
                .map(source -> Background.run(() -> ask(source, config.readers())))
                .toList();
        lookups = Stream.concat(
                        answers.stream()
                                .map(answer -> answer.thenCompose(tables ->
                                        Background.run(() -> tables.map(found -> LookupCheck.run(config, found))
                                                .orElse(List.of())))),
                        config.topics().stream().map(topic -> Background.run(() -> LookupCheck.run(config, topic))))
                .toList();
        losses = config.sinks().stream()
                .map(sink -> Background.run(() -> askLosses(sink))
                        .completeOnTimeout(List.of(), SINK_PATIENCE.toMillis(), TimeUnit.MILLISECONDS))
                .toList();
    }

    private List<Finding> askLosses(SinkConfig sink) {
        Findings findings = new Findings(
                config.places().ofSink(sink.name(), sink.destination().checkedSetting()), "sink " + sink.name());
        try {
            sink.destination().checkLosses(config.useOf(sink.name()), findings::warning);
        } catch (MillraceException e) {
            // Its lanes meet the same failure, and report it.
            LOG.debug("sink {} is not checked: {}", sink.name(), e.getMessage());
        }
        return findings.list();
    }

    /** Begins to ask the sources, and returns at once. */
    static RuleCheck start(Config config) {
        return new RuleCheck(config);
    }

    private Optional<WatchedTables> ask(SourceSettings source, List<RuleSpec> rules) {
        for (Endpoint host : source.hosts()) {
            try (MysqlConnection connection = MysqlConnection.open(host, HostCheck.TIMEOUT)) {
                filters.put(source.name(), BinlogFilter.read(connection));
                return Optional.of(WatchedTables.read(connection, source.name(), rules));
            } catch (IOException | MillraceException e) {
                // The binlog reader meets the same failure, and reports it.
                LOG.debug("rules are not checked against {}: {}", host, e.getMessage());
            }
        }
        return Optional.empty();
    }

    /** Completes when each source and sink has answered or failed to. */
    CompletableFuture<Void> finished() {
        return CompletableFuture.allOf(
                Stream.concat(lookups.stream(), losses.stream()).toArray(CompletableFuture<?>[]::new));
    }

    /** Whether each MySQL source has told of its tables. */
    boolean answeredAll() {
        return answered().size() == answers.size();
    }

    /** The files of {@code rulesDir} with an entry whose tables may lie on a source that has not answered, and on no other. */
    Set<String> uncheckedFiles() {
        List<WatchedTables> answered = answered();
        List<String> silent = config.sources().stream()
                .map(SourceSettings::name)
                .filter(name ->
                        answered.stream().noneMatch(each -> each.source().equals(name)))
                .toList();
        if (silent.isEmpty()) {
            return Set.of();
        }
        RuleTables tables = new RuleTables(config, answered);
        return config.readers().stream()
                .filter(rule -> (rule.source() == null || silent.contains(rule.source()))
                        && tables.of(rule).isEmpty())
                .flatMap(rule -> Stream.ofNullable(
                        config.ruleFiles().fileAt(config.places().ofRule(rule.name(), "table"))))
                .collect(Collectors.toSet());
    }

    /**
     * Errors and warnings, from the sources that have answered so far.
     *
     * @param established the rules that get warnings in place of errors, since they were accepted earlier
     */
    List<Finding> findings(Predicate<RuleSpec> established) {
        List<Finding> findings = new ArrayList<>(Finding.ofFiles(config));
        findings.addAll(TableCheck.evaluate(config, answered(), established));
        lookups.forEach(each -> each.getNow(List.of()).forEach(found -> findings.add(found.toFinding(established))));
        losses.forEach(each -> findings.addAll(each.getNow(List.of())));
        return findings;
    }

    private List<WatchedTables> answered() {
        return answers.stream()
                .flatMap(answer -> answer.getNow(Optional.empty()).stream())
                .toList();
    }

    /** The tables that the running rules do not name, and that would stop a source which cannot read or does not log them. */
    List<Finding> newlyForbidden(List<RuleSpec> running) {
        List<Finding> findings = new ArrayList<>(TableCheck.newlyForbidden(config, answered(), running));
        for (WatchedTables tables : answered()) {
            BinlogFilter filter = requireNonNull(filters.get(tables.source()));
            for (RuleSpec rule : filter.isEmpty() ? List.<RuleSpec>of() : config.readers()) {
                filter.problem(tables.visible(), table -> rule.watches(tables.source(), table.toString()))
                        .ifPresent(why -> findings.add(new Finding(
                                Finding.Level.ERROR,
                                config.places().ofRule(rule.name(), "table"),
                                "%s, table: source %s %s"
                                        .formatted(config.places().titleOfRule(rule.name()), tables.source(), why))));
            }
        }
        return findings;
    }
}
