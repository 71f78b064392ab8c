package io.millrace.perf.figures;

/** Elapsed time, and the processor time that the pipeline's process used in it. */
public record Cost(double seconds, double cpuSeconds) {
    public static final Cost UNKNOWN = new Cost(Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY);

    public Cost since(Cost earlier) {
        return new Cost(seconds - earlier.seconds, cpuSeconds - earlier.cpuSeconds);
    }

    public Cost best(Cost other) {
        return new Cost(Math.min(seconds, other.seconds), Math.min(cpuSeconds, other.cpuSeconds));
    }

    public double percentOfCore() {
        return 100 * cpuSeconds / seconds;
    }
}
