package io.millrace.engine.pipeline;

import io.millrace.engine.change.ChangeView;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** SKELETON: reads changes from files, with no database. */
public final class Recordings {
    private Recordings() {}

    /**
     * Gives every change in binlog files, journal segments or journal folders to the consumer, in order, on the calling
     * thread. The view is valid during the call. It changes nothing on disk, so a pipeline may be running beside it.
     *
     * @param source the name for the changes of binlog files; a journal knows its own
     */
    public static void read(List<Path> paths, String source, Consumer<ChangeView> consumer) {
        throw new UnsupportedOperationException();
    }

    /** The folder of a source's journal. */
    public static Path journalOf(Path dataDir, String source) {
        return dataDir.resolve("journal").resolve(source);
    }
}
