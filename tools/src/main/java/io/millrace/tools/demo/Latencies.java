package io.millrace.tools.demo;

import org.HdrHistogram.Histogram;

/** Commit-to-Redis nanoseconds. The pipeline's thread adds them, and the demo's main thread reads them. */
final class Latencies {
    private static final int DIGITS = 3;

    private final Histogram all = new Histogram(DIGITS);
    private Histogram recent = new Histogram(DIGITS);

    synchronized void add(Histogram interval) {
        all.add(interval);
        recent.add(interval);
    }

    /** Those since the last call. */
    synchronized Histogram takeRecent() {
        Histogram taken = recent;
        recent = new Histogram(DIGITS);
        return taken;
    }

    synchronized Histogram all() {
        return all.copy();
    }
}
