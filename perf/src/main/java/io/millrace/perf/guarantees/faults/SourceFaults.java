package io.millrace.perf.guarantees.faults;

import static io.millrace.perf.guarantees.faults.Fault.ALONE;
import static io.millrace.perf.guarantees.faults.Fault.ONE_PIPELINE;
import static io.millrace.perf.guarantees.faults.Fault.Reach.INDIFFERENT;

import io.millrace.perf.guarantees.rig.Rig;
import io.millrace.perf.guarantees.rig.Workload;
import io.millrace.perf.launch.Host;
import io.millrace.tools.servers.DatabaseServer;
import io.millrace.tools.servers.TcpProxy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Faults of the database, and of the way to it. */
final class SourceFaults {
    private static final byte WRITE_ROWS_EVENT = 23;

    static final List<Fault> ALL = List.of(
            new Fault("source connection cut", 10, INDIFFERENT, ONE_PIPELINE, SourceFaults::cut),
            new Fault("source connection dead", 2, INDIFFERENT, ONE_PIPELINE, SourceFaults::silence),
            new Fault("source restarted", 2, INDIFFERENT, ONE_PIPELINE, SourceFaults::restart),
            new Fault("source killed mid-write", 1, INDIFFERENT, ONE_PIPELINE, SourceFaults::tear),
            new Fault("source failover", 4, INDIFFERENT, ALONE, SourceFaults::failOver),
            new Fault("source clock steps back", 2, INDIFFERENT, ONE_PIPELINE, SourceFaults::stepBack));

    private SourceFaults() {}

    /** The second cut mostly falls into the login, or the start of the next dump. */
    private static String cut(Rig rig, Random random) {
        TcpProxy proxy = rig.servers().sourceProxy();
        return cutAfter(rig, proxy, TcpProxy.Direction.TO_CLIENT, random.nextInt(30_000)) + ", then "
                + cutAfter(rig, proxy, TcpProxy.Direction.TO_CLIENT, random.nextInt(5000));
    }

    static String cutAfter(Rig rig, TcpProxy proxy, TcpProxy.Direction direction, int bytes) {
        int cuts = proxy.cutCount();
        proxy.cutAfter(direction, bytes);
        rig.await("the cut", () -> proxy.cutCount() > cuts);
        return "cut after " + bytes + " bytes";
    }

    private static String silence(Rig rig, Random random) {
        TcpProxy proxy = rig.servers().sourceProxy();
        Host.hold(random.nextInt(100));
        return swallow(rig, proxy, proxy::silence);
    }

    static String swallow(Rig rig, TcpProxy proxy, Runnable begin) {
        long dropped = proxy.droppedBytes();
        int connections = proxy.connectionCount();
        begin.run();
        rig.await("bytes to be swallowed", () -> proxy.droppedBytes() > dropped);
        rig.await("a new connection", () -> proxy.connectionCount() > connections);
        return (proxy.droppedBytes() - dropped) + " bytes swallowed before it reconnected";
    }

    private static String restart(Rig rig, Random random) {
        DatabaseServer database = rig.servers().database();
        long mark = rig.millrace().mark();
        boolean killed = random.nextBoolean();
        if (killed) {
            database.kill();
        }
        database.restart();
        rig.awaitSaid(mark, "source db is unavailable");
        return (killed ? "killed" : "shut down") + ", and Millrace noticed";
    }

    /** A kill seldom lands inside a write, so the start of an event is added to the binlog, as such a kill leaves it. */
    private static String tear(Rig rig, Random random) throws IOException {
        DatabaseServer database = rig.servers().database();
        long mark = rig.millrace().mark();
        database.kill();
        List<String> files = Files.readAllLines(database.dataDir().resolve("binlog.index"));
        Path newest = database.dataDir().resolve(files.get(files.size() - 1));
        ByteBuffer event = ByteBuffer.allocate(8000).order(ByteOrder.LITTLE_ENDIAN);
        event.putInt((int) Instant.now().getEpochSecond()).put(WRITE_ROWS_EVENT).putInt(1);
        event.putInt(event.capacity()).putInt((int) Files.size(newest) + event.capacity());
        int bytes = 1 + random.nextInt(event.capacity() - 1);
        Files.write(newest, Arrays.copyOf(event.array(), bytes), StandardOpenOption.APPEND);
        database.restart();
        rig.awaitSaid(mark, "source db is unavailable");
        return newest.getFileName() + " ended " + bytes + " bytes into an event";
    }

    /** The old primary is killed, is frozen, or lives on with nothing more to send. */
    private static String failOver(Rig rig, Random random) {
        DatabaseServer old = rig.servers().database();
        String fate = List.of("killed", "frozen", "demoted").get(random.nextInt(3));
        long mark = rig.millrace().mark();
        rig.workload().whilePaused(() -> {
            rig.servers().promoteStandby();
            rig.workload().moveTo(rig.servers().database());
        });
        if (fate.equals("killed")) {
            old.kill();
        } else if (fate.equals("frozen")) {
            old.freeze();
        }
        rig.awaitSaid(mark, "reads 127.0.0.1:" + rig.servers().sourceProxy().port());
        rig.awaitDeliveries();
        if (fate.equals("killed")) {
            old.restart();
        } else if (fate.equals("frozen")) {
            old.thaw();
        }
        return "the primary was " + fate + ", and Millrace reads its successor";
    }

    private static String stepBack(Rig rig, Random random) {
        Workload workload = rig.workload();
        long before = workload.lastClock();
        workload.setClockBehind(Duration.ofMinutes(1 + random.nextInt(3000)));
        rig.await("a commit in the past", () -> workload.lastClock() < before);
        long step = before - workload.lastClock();
        rig.awaitDeliveries();
        workload.setClockBehind(Duration.ZERO);
        rig.await("a commit in the present", () -> workload.lastClock() >= before);
        return "commits were stamped " + step + " s earlier";
    }
}
