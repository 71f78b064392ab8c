package io.millrace.engine.lane;

/** A sink's last outage, so that the changes which waited for it count that time as the sink's. The sink stage's thread owns it. */
final class Downtime {
    private boolean down;
    private long fromNs;
    private long untilNs;

    /** Notes a call that was made then, and has failed. */
    void failed(long calledNs) {
        if (!down) {
            down = true;
            fromNs = calledNs;
        }
    }

    /** Notes a call that was made then, and has succeeded. */
    void succeeded(long calledNs) {
        if (down) {
            down = false;
            untilNs = calledNs;
        }
    }

    /** How much of it lies between those times. */
    long withinNs(long startNs, long endNs) {
        return untilNs == fromNs ? 0 : Math.max(0, Math.min(endNs, untilNs) - Math.max(startNs, fromNs));
    }
}
