package io.millrace.engine.mysql.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SourceTime;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.snapshot.FollowedServer;
import io.millrace.engine.source.SourceGauge;
import io.millrace.engine.thread.AgentThread;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Journals a source's time: each reading once the binlog reader has reached it, and a doubt before each transaction whose commit
 * time says nothing of how far the whole source has come. The binlog reader's thread owns it; any thread may close it.
 */
final class WatermarkEmitter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WatermarkEmitter.class);

    /** How far an honest commit time may seem ahead of the server's clock, if it was made there and if not. */
    private static final long OWN_SLACK_MICROS = 100_000;

    private static final long PRIMARY_SLACK_MICROS = 2_000_000;

    private final String name;
    private final boolean severalHosts;
    private final SteadyClock clock = new SteadyClock(System::nanoTime);
    private final TimeGauge gauge;
    private final TimePoller poller;
    private final AgentThread thread;

    /** For each primary of a server that has several, the time before which all of its transactions are journalled. */
    private final Long2LongHashMap reached = new Long2LongHashMap(0);

    private @Nullable FollowedServer server;
    private long ownId;
    private List<Long> primaries = List.of();
    private long writtenMicros;
    private boolean wasAhead;

    WatermarkEmitter(SourceSettings settings, SourceGauge source) {
        name = settings.name();
        severalHosts = settings.hosts().size() > 1;
        gauge = new TimeGauge(source, clock, System::nanoTime);
        poller = new TimePoller(settings, clock, gauge);
        thread = new AgentThread(poller, poller::idle, () -> poller.follow(null), failure -> {
            LOG.error("The time of source {} is no longer read", settings.name(), failure);
            gauge.failed("Its time is no longer read, after an error that the log shows. Restart the pipeline.");
        });
    }

    TimeGauge gauge() {
        return gauge;
    }

    /** Asks what must be known before the first transaction, on the connection that is about to send it. */
    void connected(FollowedServer upstream, MysqlConnection connection) throws IOException {
        long askedNs = System.nanoTime();
        clock.steady(connection.nowMicros(), askedNs);
        ownId = Long.parseLong(connection.value("SELECT @@server_id"));
        primaries = new ServerStatus(connection, severalHosts)
                .channels().stream().map(ReplicationChannel::primaryId).toList();
        reached.clear();
        server = upstream;
        poller.follow(upstream);
    }

    /** Whether that is the id of the server that is read. */
    boolean isOwn(long originId) {
        return originId == ownId;
    }

    /** Is told of a transaction just before it is written: the server that made it, and the commit time that it gives. */
    void onCommit(FrameWriter writer, long originId, long commitMicros) {
        boolean own = isOwn(originId);
        long nowMicros = clock.nowMicros();
        if (commitMicros > nowMicros + (own ? OWN_SLACK_MICROS : PRIMARY_SLACK_MICROS)
                || (own && clock.stepMicros() != 0)) {
            writer.doubt(nowMicros);
        } else if (primaries.isEmpty() || (primaries.size() == 1 && !own)) {
            gauge.journalled(commitMicros);
        } else {
            // A replica's own writes, and those of one primary among several, may be far ahead of the rest.
            writer.doubt(SourceTime.roundedUp(commitMicros));
            if (!own && primaries.contains(originId)) {
                reach(originId, commitMicros);
                long leastMicros = leastReached();
                if (leastMicros - writtenMicros >= TimePoller.INTERVAL_NS / 1000) {
                    write(writer, leastMicros);
                }
            }
        }
    }

    /** Is called between two transactions, with how far the binlog reader has read. */
    void serve(FrameWriter writer, String file, long offset) {
        FollowedServer upstream = requireNonNull(server);
        TimePoller.Primaries polled = poller.primaries();
        if (polled != null && polled.server().serverId() == upstream.serverId()) {
            primaries = polled.ids();
        }
        Queue<TimePoller.Reading> readings = poller.readings();
        for (TimePoller.Reading next = readings.peek(); next != null; next = readings.peek()) {
            BinlogPosition end = next.end();
            if (end.serverId() == upstream.serverId()) {
                if (!(file.equals(end.file())
                        ? offset >= end.offset()
                        : upstream.at(file, offset).includes(end))) {
                    return;
                }
                take(writer, next);
            }
            readings.remove();
        }
    }

    private void take(FrameWriter writer, TimePoller.Reading reading) {
        long micros = reading.micros();
        for (TimePoller.Proof proof : reading.proofs()) {
            micros = Math.min(micros, Math.max(proof.micros(), reached.get(proof.primaryId())));
        }
        reading.proofs().forEach(proof -> reach(proof.primaryId(), proof.micros()));
        write(writer, micros);
        gauge.level(reading.askedNs());
    }

    private void reach(long primaryId, long micros) {
        if (primaryId != 0 && micros > reached.get(primaryId)) {
            reached.put(primaryId, micros);
        }
    }

    private long leastReached() {
        long least = Long.MAX_VALUE;
        for (long primaryId : primaries) {
            least = Math.min(least, reached.get(primaryId));
        }
        return least;
    }

    private void write(FrameWriter writer, long micros) {
        writtenMicros = Math.max(writtenMicros, micros);
        gauge.journalled(writer.clock(micros));
        String ahead = gauge.ahead();
        if (!ahead.isEmpty() && !wasAhead) {
            LOG.warn("source {} holds up reconciliations. {}", name, ahead);
        }
        wasAhead = !ahead.isEmpty();
    }

    @Override
    public void close() {
        thread.stop();
    }
}
