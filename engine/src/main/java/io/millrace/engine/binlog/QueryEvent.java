package io.millrace.engine.binlog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.charset.CharacterSet;
import java.util.Arrays;

/**
 * A statement as the binlog holds it.
 *
 * @param db the session's default database, or empty
 * @param serverCollation the default for a new database; zero if the event does not say
 * @param usesTemporaryTable whether a name in it may mean a temporary table
 * @param tentative whether it is the start or the rollback of an ALTER that MariaDB logs in two phases
 */
public record QueryEvent(
        String db, String sql, long sqlMode, int serverCollation, boolean usesTemporaryTable, boolean tentative) {
    private static final int FIXED_BYTES = 13;
    private static final int VARIABLES_LENGTH_OFFSET = 11;
    private static final int DB_LENGTH_OFFSET = 8;
    private static final int START_OR_ROLLBACK_ALTER = 2 | 8;
    private static final byte[] BEGIN = "BEGIN".getBytes(US_ASCII);

    /** Whether the event says BEGIN. Every transaction on MySQL has one, so this allocates nothing. */
    public static boolean isBegin(Event event) {
        ByteReader in = event.body();
        int start = in.position();
        in.skip(DB_LENGTH_OFFSET);
        int dbLength = in.u8();
        in.skip(VARIABLES_LENGTH_OFFSET - DB_LENGTH_OFFSET - 1);
        int sqlStart = start + FIXED_BYTES + in.u16() + dbLength + 1;
        return in.limit() - sqlStart == BEGIN.length
                && Arrays.equals(in.array(), sqlStart, in.limit(), BEGIN, 0, BEGIN.length);
    }

    public static QueryEvent read(Event event) {
        ByteReader in = event.body();
        in.skip(DB_LENGTH_OFFSET);
        int dbLength = in.u8();
        in.skip(2);
        int variablesLength = in.u16();
        in.skip(Math.max(0, event.postHeaderLength() - FIXED_BYTES));
        int variablesStart = in.skip(variablesLength);
        ByteReader variables = new ByteReader().wrap(in.array(), variablesStart, in.position());
        String db = in.utf8(dbLength);
        in.skip(1);
        byte[] sql = event.type() == EventType.MARIADB_COMPRESSED_QUERY
                ? MariaDbCompression.inflate(in, new byte[0])
                : in.bytes(in.remaining());
        return withVariables(db, sql, variables, event.isThreadSpecific());
    }

    private static String text(byte[] sql, int clientCollation) {
        CharacterSet charset = CharacterSet.ofCollation(clientCollation);
        return charset == null || charset == CharacterSet.BINARY
                ? new String(sql, UTF_8)
                : charset.decode(sql, 0, sql.length);
    }

    /** The variables have no lengths of their own, so they are read as far as their codes are known. */
    private static QueryEvent withVariables(String db, byte[] sql, ByteReader in, boolean threadSpecific) {
        long sqlMode = 0;
        int clientCollation = 0;
        int serverCollation = 0;
        boolean tentative = false;
        while (in.remaining() > 0) {
            switch (in.u8()) {
                case 0, 3, 10 -> in.skip(4);
                case 1 -> sqlMode = in.i64();
                case 2 -> in.skip(in.u8() + 1L);
                case 4 -> {
                    clientCollation = in.u16();
                    in.skip(2);
                    serverCollation = in.u16();
                }
                case 5, 6 -> in.skip(in.u8());
                case 7, 8 -> in.skip(2);
                case 9, 129 -> in.skip(8);
                case 11 -> {
                    in.skip(in.u8());
                    in.skip(in.u8());
                }
                case 128 -> in.skip(3);
                case 130 -> {
                    tentative = (in.u8() & START_OR_ROLLBACK_ALTER) != 0;
                    in.skip(in.remaining());
                }
                case 131 -> in.skip(4L * in.u8());
                default -> in.skip(in.remaining());
            }
        }
        return new QueryEvent(db, text(sql, clientCollation), sqlMode, serverCollation, threadSpecific, tentative);
    }
}
