package io.millrace.engine.mysql.replication;

import io.millrace.engine.change.TableEvent;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.SnapshotMark;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.source.RequiredStart;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds where in the binlog a journal begins: when it is new, and again after a gap. The binlog reader's thread owns it. */
final class JournalStart {
    private static final Logger LOG = LoggerFactory.getLogger(JournalStart.class);

    static final String AFRESH_REMEDY =
            "To start afresh without the changes in between, give the pipeline a new name and an empty dataDir,"
                    + " and the source snapshot: true to send the rows that exist.";

    private final SourceSettings settings;
    private final Journal journal;
    private final SchemaFetcher schemaFetcher;
    private final CompletableFuture<Optional<RequiredStart>> origin;
    private final @Nullable SchemaCheckpoint checkpoint;

    JournalStart(
            SourceSettings settings,
            Journal journal,
            SchemaFetcher schemaFetcher,
            CompletableFuture<Optional<RequiredStart>> origin,
            @Nullable SchemaCheckpoint checkpoint) {
        this.settings = settings;
        this.journal = journal;
        this.schemaFetcher = schemaFetcher;
        this.origin = origin;
        this.checkpoint = checkpoint;
    }

    /** Whether the lanes have said what they need. */
    boolean isKnown() {
        return origin.isDone();
    }

    /** Begins an empty journal, once {@link #isKnown}. */
    FrameWriter begin(ServerInfo server, MysqlConnection opened, SnapshotMark mark, Runnable pause) throws IOException {
        Optional<RequiredStart> earlier = origin.join();
        if (earlier.isPresent()) {
            LOG.info("source {} has no journal, and goes on from its lanes' progress", settings.name());
            RequiredStart from = earlier.get();
            FrameWriter begun = journal.begin(from.lastVersion(), from.position(), from.lastVersion() > 0, mark, pause);
            if (checkpoint != null) {
                checkpoint.seed(begun);
            }
            return covered(begun, from.coveredMicros());
        }
        long replicaId = replicaId(UUID.randomUUID().toString());
        StartFinder finder = new StartFinder(server, opened, replicaId);
        BinlogPosition start = finder.find(settings.start());
        SourceClock clock = journal.sourceClock();
        if (settings.start() instanceof Start.Latest) {
            return schemaFetcher.beginAtEnd(
                    start, at -> covered(journal.begin(0, at, false, mark, pause), clock.nowMicros()));
        }
        // A set of GTIDs tells no time. Readers take that of the first transaction, if one came before now.
        return covered(
                journal.begin(0, start, false, mark, pause),
                settings.start() instanceof Start.AfterGtids ? clock.nowMicros() : finder.passedMicros());
    }

    /** Records from when a new journal has every change. */
    private static FrameWriter covered(FrameWriter begun, long fromMicros) {
        begun.gap(fromMicros);
        begun.flush();
        return begun;
    }

    /** Goes on from the end of the binlog, as {@code acceptGapAfter} allows. */
    void jump(FrameWriter into, ServerInfo server, MysqlConnection opened) throws IOException {
        BinlogPosition from = BinlogPosition.of(into.position());
        // Without GTIDs of its own, the old position can only be compared with one that has a file.
        Start end = from.gtids().isEmpty() && server.hasGtids()
                ? new Start.AtFile(server.newestFile(), server.endOffset())
                : new Start.Latest();
        BinlogPosition to = new StartFinder(server, opened, replicaId(into.journalId())).find(end);
        // Lanes would take changes at an earlier position for ones that they have delivered.
        if (!to.includes(from)) {
            throw new MillraceException("source %s stopped: the binlog of %s ends at %s, before %s, so it was reset. %s"
                    .formatted(settings.name(), server.endpoint(), to, from, AFRESH_REMEDY));
        }
        schemaFetcher.beginAtEnd(to, position -> {
            into.gap(journal.sourceClock().nowMicros());
            into.precedeWith(TableEvent.unknown("a gap in the binlog"));
            // That drops the fingerprint with the other notes.
            into.jumpTo(position);
            return into;
        });
        LOG.warn(
                "source {} leaves out the changes from {} to {}. Mirrors are resynced from their tables, and other"
                        + " rules miss those changes. Remove acceptGapAfter.",
                settings.name(),
                from,
                BinlogPosition.of(into.position()));
    }

    /** A server drops an older connection with the same id, so two pipelines must not share one. */
    long replicaId(String journalId) {
        int hash = Objects.hash(journalId, journal.directory().toAbsolutePath().toString());
        return settings.serverId() != 0 ? settings.serverId() : (hash & 0x3FFF_FFFF) | 0x4000_0000;
    }
}
