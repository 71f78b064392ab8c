package io.millrace.engine.position;

import org.jspecify.annotations.Nullable;

/**
 * One committed transaction, as the journal describes it. Its changes have the versions from {@code firstVersion} on,
 * without gaps. One with no changes only moves the position.
 *
 * @param commitMicros when the source committed it; whole seconds on MariaDB and MySQL 5.7
 * @param receivedMicros when the source's reader had all of it, by the source's clock
 * @param span where it lies in its source
 * @param messageContext null unless it is a message of a partition, whose offset it starts at
 */
public record Transaction(
        String source,
        String journalId,
        long firstVersion,
        long changes,
        long commitMicros,
        long receivedMicros,
        Span span,
        SnapshotPhase phase,
        @Nullable MessageContext messageContext) {
    private static final long MICROS_PER_SECOND = 1_000_000;

    /** One of a journal, with no snapshot under way. */
    public Transaction(
            String source,
            String journalId,
            long firstVersion,
            long changes,
            long commitMicros,
            long receivedMicros,
            Span span) {
        this(source, journalId, firstVersion, changes, commitMicros, receivedMicros, span, SnapshotPhase.NONE, null);
    }

    /** The same, as that message. */
    public Transaction in(MessageContext message) {
        return new Transaction(
                source, journalId, firstVersion, changes, commitMicros, receivedMicros, span, phase, message);
    }

    public SourceKind sourceKind() {
        return SourceKind.of(source);
    }

    /** Whether it is a page of a snapshot or of a resync. */
    public boolean isSnapshot() {
        return phase == SnapshotPhase.PAGE || phase == SnapshotPhase.RESYNC_PAGE;
    }

    public long lastVersion() {
        return firstVersion + changes - 1;
    }

    public SourcePosition start() {
        return span.start();
    }

    public SourcePosition end() {
        return span.end();
    }

    /** The progress of a lane that has taken this transaction's changes up to that version. */
    public SourceProgress progressAt(long version) {
        boolean inSnapshot = phase == SnapshotPhase.UNDER_WAY || phase == SnapshotPhase.PAGE;
        return version >= lastVersion() || isSnapshot()
                ? new SourceProgress(
                        journalId,
                        Math.min(version, lastVersion()),
                        end(),
                        null,
                        0,
                        inSnapshot,
                        messageContext == null ? PartitionState.NONE : messageContext.after())
                : new SourceProgress(
                        journalId,
                        version,
                        start(),
                        span.id(),
                        version - firstVersion + 1,
                        inSnapshot,
                        messageContext == null ? PartitionState.NONE : messageContext.before());
    }

    /** From its commit until it was received. Where the source logs whole seconds, the commit counts as late in its second as can be. */
    public long pullNs() {
        long roundedOffMicros = commitMicros % MICROS_PER_SECOND == 0 ? MICROS_PER_SECOND : 0;
        return Math.max(0, receivedMicros - commitMicros - roundedOffMicros) * 1000;
    }
}
