package io.millrace.perf.guarantees.rig;

/** Ends a run: a promise was broken, a fault did not fire, or the pipeline did not recover. */
public final class Verdict extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Verdict(String message) {
        super(message);
    }
}
