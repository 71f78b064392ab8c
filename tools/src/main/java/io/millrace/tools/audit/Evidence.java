package io.millrace.tools.audit;

import io.millrace.engine.write.Hashing;
import java.nio.file.Path;

/**
 * All that has been right for each place since an audit began: what the rows give that it has read, and what the changes
 * since have written. One thread owns it.
 */
final class Evidence implements AutoCloseable {
    /** What can be known of a place besides a value. */
    enum Fact {
        /** A row has given it. */
        HELD,
        /** A change has written or removed it. */
        CHANGED,
        /** A change has removed it. */
        REMOVED,
        /** It has been given a value that cannot be made again, since look-ups read the present. */
        REBUILT,
        /** Its difference has been told. */
        REPORTED
    }

    private final HashSet64 known;

    Evidence(Path folder) {
        known = new HashSet64(folder);
    }

    /** False if it was known. */
    boolean note(long place, Fact fact) {
        return known.add(Hashing.mix(place, fact.name().hashCode()));
    }

    boolean shows(long place, Fact fact) {
        return known.contains(Hashing.mix(place, fact.name().hashCode()));
    }

    void allow(long place, long fingerprint) {
        known.add(Hashing.mix(place, fingerprint));
    }

    boolean allows(long place, long fingerprint) {
        return known.contains(Hashing.mix(place, fingerprint));
    }

    @Override
    public void close() {
        known.close();
    }
}
