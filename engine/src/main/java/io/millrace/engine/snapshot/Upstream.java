package io.millrace.engine.snapshot;

import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.position.GtidSet;
import io.millrace.engine.position.SourcePosition;

/**
 * The server that a puller follows.
 *
 * @param serverId as its positions have it
 * @param identity its {@code server_uuid}; on MariaDB, its {@code server_id}
 */
public record Upstream(Endpoint endpoint, long serverId, String identity) {
    /** A place in its files. */
    public SourcePosition at(String file, long offset) {
        return new SourcePosition(serverId, file, offset, GtidSet.EMPTY);
    }
}
