package io.millrace.engine.format.millrace;

import io.millrace.engine.message.Message;
import io.millrace.engine.position.SnapshotPhase;
import java.util.Arrays;
import java.util.List;

/**
 * The header that carries a change to a worker. Each record holds all that is needed to read it. Numbers are
 * little-endian; a string or a sized part is its length as i32 and then its bytes.
 *
 * <pre>
 * header     'M' 'R' format:u8 flags:u8 origin:sized place statement:sized change
 * flags      1: leaving half   2: arriving half   4: out of order   8: of a resync, from format 2
 * origin     stream source journalId serverId:i64 file gtidBase runOrigin runFirst:i64 gtidOrigin
 * place      runLast gtidNumber firstVersion changes commitMicros startOffset endOffset version, all i64; phase:u8
 * phase      0: no snapshot   1: during a snapshot   2: a page of one
 * statement  nothing, or 0:u8 text, or 1:u8 length:i32 zstdFrame
 * change     0:u8 db table, for a TRUNCATE; or rowsKind:u8 schema:sized rowsBody
 * </pre>
 *
 * <p>What seldom changes lies in sized parts, so that both sides can cache it and a batch compresses well. A
 * record has the lowest format that can hold it, so older workers refuse only what they would misread. A resync's record
 * in Canal's format has a header that ends after the flags.
 */
public final class RelayHeader {
    static final int MAGIC = 'M' | 'R' << 8;
    static final int FIRST_FORMAT = 1;
    static final int FORMAT = 2;

    static final int LEAVING = 1;
    static final int ARRIVING = 2;
    static final int OUT_OF_ORDER = 4;
    static final int RESYNC = 8;

    static final List<SnapshotPhase> PHASES = List.of(SnapshotPhase.NONE, SnapshotPhase.UNDER_WAY, SnapshotPhase.PAGE);

    static final int PLAIN = 0;
    static final int PACKED = 1;
    static final int MAX_PACKED_BYTES = 1 << 20;

    static final int TRUNCATE = 0;

    private static final byte[] RESYNC_MARK = {'M', 'R', FORMAT, RESYNC};

    private RelayHeader() {}

    /** The whole header of a resync's record whose value carries the change. */
    static byte[] resyncMark() {
        return RESYNC_MARK.clone();
    }

    /** Whether a record in another producer's format is a relay's, and part of a resync. */
    public static boolean marksResync(Message message) {
        return Arrays.equals(message.typed(), RESYNC_MARK);
    }
}
