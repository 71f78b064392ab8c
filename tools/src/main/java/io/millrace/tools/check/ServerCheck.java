package io.millrace.tools.check;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.Galera;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Asks each host, topic and sink whether it is set up for a configuration, each on a thread of its own. */
final class ServerCheck {
    private ServerCheck() {}

    /** The answers to come: of the sources, and of the sinks whose names pass. */
    static List<CompletableFuture<List<Finding>>> start(Config config, Predicate<String> sinks) {
        List<CompletableFuture<List<Finding>>> answers = new ArrayList<>();
        for (SourceSettings source : config.sources()) {
            List<CompletableFuture<HostCheck.Result>> hosts = source.hosts().stream()
                    .map(host -> Background.run(() -> new HostCheck(config, source, host).run()))
                    .toList();
            hosts.forEach(host -> answers.add(host.thenApply(HostCheck.Result::findings)));
            answers.add(CompletableFuture.allOf(hosts.toArray(CompletableFuture<?>[]::new))
                    .thenApply(done -> compareHosts(
                            config,
                            source,
                            hosts.stream().map(CompletableFuture::join).toList())));
        }
        config.topics().forEach(topic -> answers.add(Background.run(() -> TopicCheck.run(config, topic))));
        config.sinks().stream()
                .filter(sink -> sinks.test(sink.name()))
                .forEach(sink -> answers.add(Background.run(() -> checkSink(config, sink))));
        return answers;
    }

    private static List<Finding> compareHosts(Config config, SourceSettings source, List<HostCheck.Result> results) {
        Findings findings = new Findings(config.places().ofSource(source.name(), "hosts"), "source " + source.name());
        Map<String, Endpoint> byServerId = new HashMap<>();
        Set<Boolean> flavors = new HashSet<>();
        for (HostCheck.Result result : results) {
            Variables variables = result.variables();
            if (variables == null) {
                continue;
            }
            flavors.add(variables.mariaDb());
            Endpoint twin = byServerId.put(variables.get("server_id"), result.host());
            // A Galera cluster numbers its transactions itself, and its nodes commonly share an id.
            if (twin != null && !Galera.isNode(variables.values())) {
                findings.warning(("%s and %s have the same server_id. Unless they are one server, their GTIDs cannot be"
                                + " told apart: give one of them another, with SET GLOBAL server_id and in its options.")
                        .formatted(twin, result.host()));
            }
        }
        if (flavors.size() > 1) {
            findings.error("hosts mixes MySQL and MariaDB, whose GTIDs differ. List servers of one kind.");
        }
        return findings.list();
    }

    private static List<Finding> checkSink(Config config, SinkConfig sink) {
        String place = config.places().ofSink(sink.name(), sink.destination().checkedSetting());
        Findings findings = new Findings(place, "sink " + sink.name());
        try {
            sink.destination().check(config.useOf(sink.name()), findings::error, findings::warning);
        } catch (UnavailableException e) {
            findings.unreachable(String.valueOf(e.getMessage()));
        } catch (MillraceException e) {
            findings.error(String.valueOf(e.getMessage()));
        }
        return findings.list();
    }
}
