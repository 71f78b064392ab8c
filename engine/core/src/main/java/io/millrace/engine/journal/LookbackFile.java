package io.millrace.engine.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.WRITE;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.frame.WholeFrames;
import io.millrace.engine.sql.TableName;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import org.agrona.CloseHelper;

/**
 * A {@link Lookback} on disk, beside the journal's segments. It is written once, and stays readable if it is replaced or
 * deleted while it is open. One thread at a time owns it.
 *
 * <pre>
 * the format                        4 bytes
 * blocks of whole frames            each after its length, of 4 bytes; a length of 0 ends them
 * the place and the start's time
 * the tables that were left out     their count, and each one's database and name
 * the offset of the place           8 bytes
 * </pre>
 */
public final class LookbackFile implements AutoCloseable {
    private static final String PREFIX = "lookback-";
    private static final String SUFFIX = ".frames";
    private static final int FORMAT = 1;

    private final RandomAccessFile in;

    private LookbackFile(RandomAccessFile in) {
        this.in = in;
    }

    /** Has the server write it into that folder, and opens it. It gives up past that size. */
    static LookbackFile fetch(Path directory, Lookback wanted, Lookback.Server server, long maxBytes)
            throws IOException {
        Path draft = Files.createTempFile(directory, PREFIX, ".new");
        try {
            try (FileChannel channel = FileChannel.open(draft, WRITE)) {
                write(channel, directory, wanted, server, maxBytes);
                channel.force(false);
            }
            Path file = directory.resolve(PREFIX + wanted.spanMicros() + SUFFIX);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            return new LookbackFile(new RandomAccessFile(file.toFile(), "r"));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static void write(
            FileChannel channel, Path directory, Lookback wanted, Lookback.Server server, long maxBytes)
            throws IOException {
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
        out.writeInt(FORMAT);
        Set<TableName> leftOut = new HashSet<>();
        Predicate<TableName> noting = table -> {
            boolean kept = wanted.tables().test(table);
            if (!kept) {
                leftOut.add(table);
            }
            return kept;
        };
        server.read(
                wanted.of(noting),
                directory,
                new WholeFrames((bytes, offset, limit) -> {
                            try {
                                if (channel.position() > maxBytes) {
                                    throw new CancellationException(
                                            "it is larger than journal.maxSize or half the free disk allows");
                                }
                                out.writeInt(limit - offset);
                                out.write(bytes, offset, limit - offset);
                            } catch (IOException e) {
                                throw new UncheckedIOException(e);
                            }
                        })
                        .asOneSegment());
        out.writeInt(0);
        out.flush();
        long placeAt = channel.position();
        out.writeUTF(digest(wanted));
        out.writeLong(wanted.fromMicros());
        out.writeInt(leftOut.size());
        for (TableName table : leftOut) {
            out.writeUTF(table.db());
            out.writeUTF(table.table());
        }
        out.writeLong(placeAt);
        out.flush();
    }

    /** A set of GTIDs may be of any length. */
    private static String digest(Lookback lookback) {
        return UUID.nameUUIDFromBytes(lookback.place().getBytes(UTF_8)).toString();
    }

    /** Opens one in that folder which has all that is wanted, if there is any. */
    static Optional<LookbackFile> find(Path directory, Lookback wanted) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, PREFIX + "*" + SUFFIX)) {
            for (Path file : files) {
                LookbackFile opened = new LookbackFile(new RandomAccessFile(file.toFile(), "r"));
                boolean suits = false;
                try {
                    suits = opened.has(file, wanted);
                } catch (IOException cutShort) {
                    // It is fetched again.
                } finally {
                    if (!suits) {
                        opened.close();
                    }
                }
                if (suits) {
                    return Optional.of(opened);
                }
            }
        }
        return Optional.empty();
    }

    private boolean has(Path file, Lookback wanted) throws IOException {
        StoredFormat.refuseNewer(file, in.readInt(), FORMAT);
        in.seek(in.length() - Long.BYTES);
        in.seek(in.readLong());
        boolean has = in.readUTF().equals(digest(wanted)) && in.readLong() <= wanted.fromMicros();
        for (int left = has ? in.readInt() : 0; has && left > 0; left--) {
            has = !wanted.tables().test(new TableName(in.readUTF(), in.readUTF()));
        }
        return has;
    }

    /** Deletes those in the folder that were written by that time, and tells whether any is left. */
    static boolean deleteWrittenBy(Path directory, long timeMs) throws IOException {
        boolean left = false;
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, PREFIX + "*")) {
            for (Path file : files) {
                left |= Files.getLastModifiedTime(file).toMillis() > timeMs || !Files.deleteIfExists(file);
            }
        }
        return left;
    }

    /** Goes to its first block. It comes before any {@link #load}. */
    public void rewind() {
        try {
            in.seek(Integer.BYTES);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    /** Gives the cursor the next block. False at the end. */
    public boolean load(ChangeCursor cursor) {
        try {
            byte[] block = new byte[in.readInt()];
            in.readFully(block);
            cursor.wrap(block, 0, block.length);
            return block.length > 0;
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private static MillraceException unreadable(IOException cause) {
        return new MillraceException(
                "A journal's " + PREFIX + "* file cannot be read: " + cause + ". Delete it, and check the disk.",
                cause);
    }

    @Override
    public void close() {
        CloseHelper.quietClose(in);
    }
}
