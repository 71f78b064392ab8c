package io.millrace.perf.guarantees.rig;

/** How Redis is deployed. */
public enum Topology {
    STANDALONE,
    SENTINEL,
    CLUSTER
}
