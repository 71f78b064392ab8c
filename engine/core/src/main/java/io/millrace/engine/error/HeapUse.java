package io.millrace.engine.error;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * What is known to draw on this process's heap, so that a lack of memory can be put down to its cause. Any thread may call it.
 *
 * @param largestWritesBytes the most that one lane's rules have made of one change
 * @param lanes those of all sinks; 0 until a pipeline starts
 */
public record HeapUse(
        long heapBytes, long largestRowBytes, long largestWritesBytes, int sources, int lanes, int reconciliations) {
    /** The row, its JSON while that grows, its payload, and the sink's copy of that. */
    public static final int COPIES_OF_A_ROW = 6;

    /** The least that a source or a lane takes. */
    private static final long STAGE_BYTES = 3 << 20;

    /** The most that one takes. All together take no more than three eighths of the heap. */
    private static final long RECONCILIATION_BYTES = 48 << 20;

    private static final AtomicReference<HeapUse> NOTED =
            new AtomicReference<>(new HeapUse(Runtime.getRuntime().maxMemory(), 0, 0, 0, 0, 0));

    public static HeapUse ofProcess() {
        return requireNonNull(NOTED.get());
    }

    /** It comes before room is made for a large row. */
    public static void noteRow(long bytes) {
        NOTED.updateAndGet(use -> bytes <= use.largestRowBytes
                ? use
                : new HeapUse(
                        use.heapBytes, bytes, use.largestWritesBytes, use.sources, use.lanes, use.reconciliations));
    }

    /** The keys and values that a lane's rules have made of one change. */
    public static void noteWrites(long bytes) {
        if (bytes > ofProcess().largestWritesBytes) {
            NOTED.updateAndGet(use -> new HeapUse(
                    use.heapBytes,
                    use.largestRowBytes,
                    Math.max(bytes, use.largestWritesBytes),
                    use.sources,
                    use.lanes,
                    use.reconciliations));
        }
    }

    public static void notePipeline(int sources, int lanes, int reconciliations) {
        NOTED.updateAndGet(use -> new HeapUse(
                use.heapBytes, use.largestRowBytes, use.largestWritesBytes, sources, lanes, reconciliations));
    }

    /** The cause and the remedy, in one line with no quotation mark. */
    public String explain(OutOfMemoryError failure) {
        String kind = String.valueOf(failure.getMessage()).toLowerCase(Locale.ROOT);
        if (kind.contains("native thread")) {
            return "Java ran out of memory or of threads, and could not start another. Raise the process's limits on tasks and memory, or lower workers: each of its %d lanes has that many threads."
                    .formatted(lanes);
        } else if (kind.contains("direct") && writesAreLarge()) {
            return "Java ran out of memory outside the heap, where batches are sent from. %s Raise -XX:MaxDirectMemorySize, which is -Xmx by default."
                    .formatted(writesCause());
        } else if (kind.contains("direct")) {
            return "Java ran out of memory outside the heap, where batches are sent from. Raise -XX:MaxDirectMemorySize, or lower batch.maxBytes.";
        } else if (kind.contains("metaspace") || kind.contains("class space")) {
            return "Java ran out of memory for classes. Raise -XX:MaxMetaspaceSize, and see that Java checks leave no thread running after a reload.";
        }
        return "Java ran out of memory, with a heap of %d MiB. %s Give it more, as in: java -Xmx%dg -jar millrace.jar."
                .formatted(
                        heapBytes >> 20,
                        cause(failure),
                        1 + (Math.max(2 * heapBytes, 2 * COPIES_OF_A_ROW * largestRowBytes) >> 30));
    }

    private String cause(OutOfMemoryError failure) {
        long windowBytes = Math.min(reconciliations * RECONCILIATION_BYTES, heapBytes / 8 * 3);
        long fixedBytes = (sources + lanes) * STAGE_BYTES + windowBytes;
        if (COPIES_OF_A_ROW * largestRowBytes > Math.max(heapBytes / 3, fixedBytes)) {
            return "It read a row of %d MiB, which must fit about %d times."
                    .formatted(largestRowBytes >> 20, COPIES_OF_A_ROW);
        } else if (writesAreLarge()) {
            return writesCause();
        } else if (isIn(failure, "io.millrace.rules.code.GuardedCheck", "io.millrace.sinks.javasink.SinkThread")) {
            return "It was running a Java check or a Java sink, which may keep too much.";
        } else if (fixedBytes > heapBytes / 2) {
            return "Its sinks' lanes (%d) and its sources (%d) take at least %d MiB each, and its reconciliations (%d) up to %d MiB together."
                    .formatted(lanes, sources, STAGE_BYTES >> 20, reconciliations, windowBytes >> 20);
        } else if (isIn(failure, "io.millrace.tools.config.")) {
            return "It was loading the configuration and its rules.";
        } else if (isIn(failure, "io.millrace.engine.catalog.")) {
            return "It was reading the definitions of a source's tables.";
        }
        return "No row was large enough to explain it. Its sinks' lanes (%d), very many rules, or Java code that keeps what it sees can: -XX:+HeapDumpOnOutOfMemoryError shows which."
                .formatted(lanes);
    }

    private boolean writesAreLarge() {
        return largestWritesBytes > heapBytes / 8;
    }

    private String writesCause() {
        return "The rules that match one row made at least %d MiB of keys and values of it, which are stored together."
                .formatted(largestWritesBytes >> 20);
    }

    private static boolean isIn(OutOfMemoryError failure, String... classPrefixes) {
        return Stream.of(failure.getStackTrace())
                .anyMatch(frame -> Stream.of(classPrefixes).anyMatch(frame.getClassName()::startsWith));
    }
}
