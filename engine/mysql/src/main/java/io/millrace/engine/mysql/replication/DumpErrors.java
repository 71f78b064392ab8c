package io.millrace.engine.mysql.replication;

import io.millrace.engine.binlog.CorruptEventException;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.LoginFailure;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.position.BinlogPosition;
import io.millrace.engine.sql.Quoting;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Evaluates the errors that a source's hosts answer with: which are tried again, and which stop it. The binlog reader's thread owns it. */
final class DumpErrors {
    static final int CANNOT_SEND_BINLOG = 1236;

    private static final int MISSING_PRIVILEGE = 1227;
    private static final int CORRUPT_READS_BEFORE_STOP = 3;

    private final SourceSettings settings;
    private final Map<Endpoint, BinlogPosition> refusedAfter = new HashMap<>();
    private final Map<Endpoint, BinlogPosition> purgedAfter = new HashMap<>();
    private final Set<Endpoint> misconfigured = new HashSet<>();
    private @Nullable BinlogPosition gapAfter;
    private @Nullable BinlogPosition corruptAfter;
    private int corruptReads;

    DumpErrors(SourceSettings settings) {
        this.settings = settings;
    }

    /** Whether MySQL will not send a transaction without a GTID, as when {@code gtid_mode} is ON. */
    static boolean isOfAnonymous(ServerError e) {
        return e.code() == CANNOT_SEND_BINLOG && String.valueOf(e.getMessage()).contains("anonymous transaction");
    }

    boolean hasRefused(Endpoint endpoint, BinlogPosition position) {
        return position.equals(refusedAfter.get(endpoint));
    }

    /** Whether what follows the position cannot be had, and {@code acceptGapAfter} allows to leave it out. */
    boolean allowsGapAfter(BinlogPosition position) {
        return position.equals(gapAfter);
    }

    /** The gap has been left out. */
    void forget() {
        gapAfter = null;
        refusedAfter.clear();
        purgedAfter.clear();
    }

    /**
     * Returns the reason to try again with, or throws if that is of no use.
     *
     * @param position null before the journal has begun
     */
    String explain(Endpoint endpoint, IOException failure, @Nullable BinlogPosition position, boolean hasStreamed) {
        String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        String said = failure instanceof ServerError && !message.startsWith(endpoint.toString())
                ? endpoint + " said: " + message
                : message;
        String lasting = lasting(endpoint, failure, said);
        if (lasting == null) {
            misconfigured.remove(endpoint);
        } else {
            misconfigured.add(endpoint);
        }
        // What has worked before was changed on the server, and may be changed back.
        if (lasting != null && !hasStreamed && misconfigured.containsAll(settings.hosts())) {
            throw new MillraceException("source %s %s".formatted(settings.name(), lasting), failure);
        }
        if (failure instanceof ServerError e
                && e.code() == CANNOT_SEND_BINLOG
                && position != null
                && !said.contains("same server_")) {
            cannotSend(endpoint, position, said, e);
        }
        return said;
    }

    /** The same for a corrupt event. The network may have damaged it, so it is read again before the binlog is blamed. */
    String explainCorrupt(CorruptEventException e, @Nullable BinlogPosition position) {
        corruptReads = Objects.equals(position, corruptAfter) ? corruptReads + 1 : 1;
        corruptAfter = position;
        String problem = "An event after %s is corrupt: %s."
                .formatted(position == null ? "the start" : position, e.getMessage());
        if (corruptReads >= CORRUPT_READS_BEFORE_STOP) {
            throw new MillraceException(
                    "source %s stopped. %s Point it at a replica whose binlog is sound."
                            .formatted(settings.name(), problem),
                    e);
        }
        return problem;
    }

    /** The cause and the remedy of a failure that no retry cures; null for any other. */
    private static @Nullable String lasting(Endpoint endpoint, IOException failure, String said) {
        if (failure instanceof ServerError e && e.code() == MISSING_PRIVILEGE) {
            return "lacks a grant. %s. Run: GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s"
                    .formatted(said, Quoting.quoteLiteral(endpoint.user()));
        }
        return switch (LoginFailure.of(failure)) {
            case ACCOUNT ->
                ("cannot log in. %s. Check its user and password. A password with a # needs quotes in YAML."
                                + " The account may also require a client certificate, or be hidden by an anonymous one.")
                        .formatted(said);
            case HANDSHAKE -> "cannot log in. " + said;
            case TRANSIENT -> null;
        };
    }

    /** The position counts as purged once every host has refused it twice, since the second try may ask in another way. */
    private void cannotSend(Endpoint endpoint, BinlogPosition position, String said, ServerError e) {
        if (position.equals(refusedAfter.put(endpoint, position))) {
            purgedAfter.put(endpoint, position);
        }
        if (!settings.hosts().stream().allMatch(other -> position.equals(purgedAfter.get(other)))) {
            return;
        }
        String name =
                position.file().isEmpty() ? position.gtids().toString() : position.file() + ":" + position.offset();
        if (name.equals(settings.acceptGapAfter())) {
            gapAfter = position;
            return;
        }
        String cause = "was purged or cannot be read";
        String remedy = "If another server still has it, point the source there.";
        if (isOfAnonymous(e) || said.contains("GTID-transaction")) {
            cause = "was written under another gtid_mode";
            remedy =
                    "Run SET GLOBAL gtid_mode = %s_PERMISSIVE, start again, and set it back once the source has caught up."
                            .formatted(isOfAnonymous(e) ? "ON" : "OFF");
        }
        throw new MillraceException(
                ("source %s stopped: the binlog after %s %s. %s. %s Otherwise go on without the lost"
                                + " changes: add acceptGapAfter: \"%s\" to the source, and start again. Mirrors are"
                                + " then resynced from their tables. For other rules, millrace snapshot sends the"
                                + " rows that exist.")
                        .formatted(settings.name(), position, cause, said, remedy, name),
                e);
    }
}
