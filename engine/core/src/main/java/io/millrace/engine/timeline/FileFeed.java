package io.millrace.engine.timeline;

import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.source.LogFileReader;
import io.millrace.engine.source.RecordedFiles;
import io.millrace.engine.thread.Daemons;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import org.agrona.concurrent.AgentTerminationException;
import org.jspecify.annotations.Nullable;

/**
 * One source's files. Their readers push, and the merge must pull, so they run on a thread of their own, a block ahead.
 * The timeline's thread owns the rest.
 */
final class FileFeed implements Feed {
    private static final byte[] END = {};

    private final BlockingQueue<byte[]> blocks = new ArrayBlockingQueue<>(1);
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;
    private boolean ended;

    FileFeed(LogFileReader logs, String source, List<Path> files, ChangeCursor.Filter filter) {
        Daemons.start("files-" + source, () -> read(logs, source, files, filter));
    }

    private void read(LogFileReader logs, String source, List<Path> files, ChangeCursor.Filter filter) {
        try {
            RecordedFiles.read(
                    logs,
                    files,
                    source,
                    table -> filter.wants(source, table.db(), table.table()),
                    true,
                    (bytes, offset, limit) -> hand(Arrays.copyOfRange(bytes, offset, limit)));
        } catch (RuntimeException | Error e) {
            failure = e;
        }
        if (!closed) {
            put(END);
        }
    }

    private void hand(byte[] block) {
        if (closed) {
            throw new CancellationException();
        }
        put(block);
    }

    private void put(byte[] block) {
        try {
            blocks.put(block);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AgentTerminationException(e);
        }
    }

    @Override
    public boolean load(ChangeCursor cursor) {
        byte[] block = ended ? END : take();
        ended = block.length == 0;
        if (ended && failure instanceof RuntimeException e) {
            throw e;
        } else if (ended && failure instanceof Error e) {
            throw e;
        }
        cursor.wrap(block, 0, block.length);
        return !ended;
    }

    @Override
    public boolean hasEnded() {
        return ended;
    }

    private byte[] take() {
        try {
            return blocks.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AgentTerminationException(e);
        }
    }

    /** The reader can put one more block at most, for which this makes room. */
    @Override
    public void close() {
        closed = true;
        blocks.clear();
    }
}
