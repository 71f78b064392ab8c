package io.millrace.perf.launch;

/** Ends a run: a promise was broken, a fault did not fire, or a process did not do its part. */
public final class Verdict extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Verdict(String message) {
        super(message);
    }
}
