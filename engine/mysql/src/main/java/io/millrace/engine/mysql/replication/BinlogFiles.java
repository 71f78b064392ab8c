package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.binlog.Event;
import io.millrace.engine.binlog.EventInput;
import io.millrace.engine.binlog.EventType;
import io.millrace.engine.binlog.OversizedEventException;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.FrameWriter;
import io.millrace.engine.frame.StreamCheckpoint;
import io.millrace.engine.frame.WholeFrames;
import io.millrace.engine.journal.SourceClock;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.source.LogFileReader;
import io.millrace.engine.sql.TableName;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads binlog files through the same code as a live source, with no journal between. The reading thread owns it. */
public final class BinlogFiles {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogFiles.class);
    private static final byte[] MAGIC = {(byte) 0xfe, 'b', 'i', 'n'};
    private static final byte[] ENCRYPTED_MAGIC = {(byte) 0xfd, 'b', 'i', 'n'};
    private static final int BUFFER_BYTES = 256 << 10;

    private final TransactionAssembler assembler;
    private Event event = new Event(false);
    private int fileIndex;
    private long offset;

    private BinlogFiles(TransactionAssembler assembler, @Nullable ServerDefinitions server) {
        this.assembler = assembler;
        if (server != null) {
            assembler.fallBackOn(map -> server.resolve(map, new LaterDdl.Place(fileIndex, offset, event.seconds())));
        }
    }

    /** A reader that asks those servers, where that is safe, for the columns that files do not name. Any thread may use it. */
    public static LogFileReader definedBy(List<Endpoint> hosts) {
        Map<List<Path>, ServerDefinitions> byFiles = new ConcurrentHashMap<>();
        return (files, source, watched, strict, reader) -> {
            ServerDefinitions server =
                    byFiles.computeIfAbsent(List.copyOf(files), copy -> new ServerDefinitions(hosts, copy));
            read(files, source, watched, strict, reader, server);
        };
    }

    /** A {@link LogFileReader}. What is strict refuses unnamed columns and statement-format writes. */
    public static void read(
            List<Path> files, String source, Predicate<TableName> watched, boolean strict, WholeFrames.Reader reader)
            throws IOException {
        read(files, source, watched, strict, reader, null);
    }

    private static void read(
            List<Path> files,
            String source,
            Predicate<TableName> watched,
            boolean strict,
            WholeFrames.Reader reader,
            @Nullable ServerDefinitions server)
            throws IOException {
        StreamCheckpoint start =
                new StreamCheckpoint(source, "", 0, 0, new BinlogPosition(0, "", 0, GtidSet.EMPTY), false);
        ReadPolicy policy = new ReadPolicy(watched, watched, Set.of(), strict);
        Path spoolDirectory = Path.of(System.getProperty("java.io.tmpdir"));
        try (FrameWriter writer = new FrameWriter(start, new WholeFrames(reader).asOneSegment());
                TransactionAssembler assembler = new TransactionAssembler(
                        writer, policy, new SourceClock(Clock.systemUTC()), spoolDirectory, null, null)) {
            BinlogFiles reading = new BinlogFiles(assembler, server);
            for (Path file : files) {
                LongConsumer created = file.equals(files.get(0))
                        ? micros -> writer.gap(isFirstEver(String.valueOf(file.getFileName())) ? 0 : micros)
                        : micros -> {};
                try (InputStream in =
                        new BufferedInputStream(new Metered(Files.newInputStream(file), reader), BUFFER_BYTES)) {
                    reading.read(file, in, created);
                } catch (UnreadableFileException e) {
                    writer.flush();
                    throw e;
                }
            }
            writer.flush();
        }
    }

    /** Whether a server begins its binlog with a file of that name, so that no change came before. */
    static boolean isFirstEver(String file) {
        return file.endsWith(".000001");
    }

    private void read(Path file, InputStream in, LongConsumer createdMicros) throws IOException {
        byte[] magic = in.readNBytes(MAGIC.length);
        if (!Arrays.equals(magic, MAGIC)) {
            throw Arrays.equals(magic, ENCRYPTED_MAGIC)
                    ? encrypted(file)
                    : new UnreadableFileException(
                            file + " is neither a binlog nor a journal segment (.cq4). Name one of those.", null);
        }
        assembler.enter(0, String.valueOf(file.getFileName()));
        EventInput input = new EventInput(in);
        event = new Event(false);
        offset = MAGIC.length;
        try {
            while (input.next(event)) {
                if (offset == MAGIC.length && event.type() != EventType.FORMAT_DESCRIPTION) {
                    throw new CorruptEventException(
                            "it is not the format description that MySQL 5.0 and later begin with");
                }
                if (offset == MAGIC.length) {
                    createdMicros.accept(event.seconds() * 1_000_000);
                }
                // The server marks it as ignorable when it sends the file, which it then decrypts.
                if (event.type() == EventType.MARIADB_START_ENCRYPTION && !event.isIgnorable()) {
                    throw encrypted(file);
                }
                assembler.accept(event, offset, offset + event.length());
                offset += event.length();
            }
        } catch (EOFException e) {
            throw cutShort(file, offset, e);
        } catch (UncheckedIOException e) {
            throw e.getCause() instanceof EOFException end ? cutShort(file, offset, end) : e;
        } catch (CorruptEventException | IndexOutOfBoundsException e) {
            throw new UnreadableFileException(
                    "The event at byte %d of %s is corrupt: %s. All before that was read. Copy the file again."
                            .formatted(offset, file, e.getMessage()),
                    e);
        } catch (UnreadableException | OversizedEventException e) {
            throw new UnreadableFileException(
                    "The transaction around byte %d of %s cannot be read. %s".formatted(offset, file, e.getMessage()),
                    e);
        }
        if (!assembler.isBetweenTransactions()) {
            LOG.warn("{} ends inside the transaction {}, which is left out", file, assembler.transactionName());
        }
        fileIndex++;
    }

    private static UnreadableFileException cutShort(Path file, long offset, EOFException cause) {
        return new UnreadableFileException(
                "%s is cut short, or its event at byte %d is corrupt. All before that was read. Copy the file again."
                        .formatted(file, offset),
                cause);
    }

    private static UnreadableFileException encrypted(Path file) {
        return new UnreadableFileException(
                file + " is encrypted. Get a plain copy with mysqlbinlog --read-from-remote-server --raw.", null);
    }

    private static final class UnreadableFileException extends MillraceException {
        UnreadableFileException(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** Lies under a buffer, so that it costs nothing for an event. */
    private static final class Metered extends FilterInputStream {
        private final WholeFrames.Reader reader;

        Metered(InputStream in, WholeFrames.Reader reader) {
            super(in);
            this.reader = reader;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            int count = in.read(bytes, offset, length);
            reader.advanced(Math.max(0, count));
            return count;
        }
    }
}
