package io.millrace.perf.search;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.perf.index.Index;
import io.millrace.perf.launch.Jar;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.OpenSearchServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A throw-away MariaDB with the database {@code bench}, and an OpenSearch. The main thread owns it. */
final class SearchBed implements AutoCloseable {
    static final int BULK_DOCUMENTS = 2000;

    /** As many as the sink sends at most. The server indexes some while it receives and syncs others. */
    static final int BULKS_AT_ONCE = 4;

    private static final Duration USUAL_GC_DELETES = Duration.ofSeconds(60);
    private static final String SETTINGS = """
            name: bench
            sources:
              bench: { type: mysql, host: %s, port: %d, user: %s, password: '%s', start: %s }
            sinks:
              search: { type: opensearch, uri: 'http://127.0.0.1:%d'%s }
            rules:
            %s
            """;

    /** It starts while the database is being filled. */
    private final CompletableFuture<OpenSearchServer> search =
            CompletableFuture.supplyAsync(OpenSearchServer::startForLoad);

    final DatabaseServer database = DatabaseServer.start(
            DatabaseServer.Flavor.MARIADB, "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M");

    SearchBed() {
        database.execute("CREATE DATABASE bench");
    }

    Index create(String name, String fields) {
        return new Index(search.join().port(), name, fields, USUAL_GC_DELETES);
    }

    /** Starts a new pipeline, with those further settings of its sink and that rule. */
    Jar start(String start, String sinkSettings, String rule) throws IOException {
        Endpoint at = database.endpoint();
        int port = search.join().port();
        return new Jar(
                "bench",
                SETTINGS.formatted(at.host(), at.port(), at.user(), at.password(), start, port, sinkSettings, rule));
    }

    /** The CPU so far of the server whose program has that in its path. */
    static double cpuSeconds(String program) {
        return server(program).info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }

    private static ProcessHandle server(String program) {
        return ProcessHandle.current()
                .children()
                .filter(child -> child.info().command().orElse("").contains(program))
                .findFirst()
                .orElseThrow();
    }

    /** Gives OpenSearch half of the cores, as if it had a machine of its own. The database and the contenders get the rest. */
    void setIndexApart() throws IOException {
        search.join();
        int cores = Runtime.getRuntime().availableProcessors();
        pin(server("opensearch"), cores / 2, cores - 1);
        pin(server("mariadbd"), 0, cores / 2 - 1);
        pin(ProcessHandle.current(), 0, cores / 2 - 1);
    }

    private static void pin(ProcessHandle process, int firstCore, int lastCore) throws IOException {
        Process taskset = new ProcessBuilder(
                        "taskset", "-acp", firstCore + "-" + lastCore, Long.toString(process.pid()))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (taskset.onExit().join().exitValue() != 0) {
            throw new IOException("--apart needs two or more cores, numbered from 0.");
        }
    }

    /** The bare loader's requests. */
    static List<byte[]> bodies(Map<String, String> documents) {
        List<byte[]> bodies = new ArrayList<>();
        Map<String, String> batch = new LinkedHashMap<>();
        documents.forEach((id, document) -> {
            batch.put(id, document);
            if (batch.size() == BULK_DOCUMENTS) {
                bodies.add(Index.bulkBody(batch));
                batch.clear();
            }
        });
        if (!batch.isEmpty()) {
            bodies.add(Index.bulkBody(batch));
        }
        return bodies;
    }

    /** The bare loader, which only sends. It returns at once. */
    static CompletableFuture<Void> load(Index index, List<byte[]> bodies) {
        ExecutorService senders = Executors.newFixedThreadPool(BULKS_AT_ONCE);
        CompletableFuture<?>[] sent = bodies.stream()
                .map(body -> CompletableFuture.runAsync(() -> index.bulk(body), senders))
                .toArray(CompletableFuture<?>[]::new);
        senders.shutdown();
        return CompletableFuture.allOf(sent);
    }

    @Override
    public void close() {
        database.close();
        search.join().close();
    }
}
