package io.millrace.perf.contest.throughput;

import io.millrace.perf.contest.Databases;
import io.millrace.perf.workload.Commits;
import io.millrace.perf.workload.Orders;
import io.millrace.tools.servers.DatabaseServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** The binlog of the workload, in a folder that later runs can use again. One thread owns it. */
final class Backlog {
    private static final long SEED = 1;
    private static final int SAMPLED_CHANGES = 2000;

    private final int changes;
    private final Path folder;

    Backlog(Path parent, int changes) {
        this.changes = changes;
        // Named after the workload, so that what was kept of another one is not taken for it.
        List<String> sample = new ArrayList<>(Orders.schema());
        sample.add(Orders.rules());
        Orders.changes(SAMPLED_CHANGES, SEED, sample::add);
        folder = parent.toAbsolutePath().resolve("orders-%d-%08x".formatted(changes, sample.hashCode()));
    }

    /** Where the state that the reference leaves is kept. */
    Path expectedState() {
        return folder.resolve("expected.txt");
    }

    /** How many payments it holds, each with its paid order. */
    long payments() {
        LongAdder count = new LongAdder();
        Orders.changes(changes, SEED, sql -> {
            if (sql.startsWith("INSERT INTO shop.payments ")) {
                count.add(sql.split("\\),\\(", -1).length);
            }
        });
        return count.sum();
    }

    /** A server that has the binlog and the empty tables, and so nothing to flush or purge while contenders are timed. */
    DatabaseServer serve() throws IOException {
        Path complete = folder.resolve("complete");
        if (Files.notExists(complete)) {
            IoUtil.delete(folder.toFile(), false);
            Files.createDirectories(folder);
            load();
            Files.createFile(complete);
        }
        DatabaseServer server = start();
        server.execute(Stream.concat(Stream.of("SET sql_log_bin = 0"), Orders.schema().stream())
                .toArray(String[]::new));
        return server;
    }

    private DatabaseServer start() {
        return Databases.start("--log-bin=" + folder.resolve("binlog"));
    }

    private void load() {
        System.err.printf("loading %,d changes%n", changes);
        long startNs = System.nanoTime();
        try (DatabaseServer server = start()) {
            Commits.load(server, statements -> Orders.changes(changes, SEED, statements));
            // The next server would otherwise search the last file for a crash's remains.
            server.execute("FLUSH BINARY LOGS");
        }
        System.err.printf("loaded in %.0f s%n", (System.nanoTime() - startNs) / 1e9);
    }

    /** Puts the binlog in the page cache, so that no contender waits for the disk. */
    void warm() throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                try (FileChannel channel = FileChannel.open(file)) {
                    channel.force(false);
                    while (channel.read(buffer) >= 0) {
                        buffer.clear();
                    }
                }
            }
        }
    }
}
