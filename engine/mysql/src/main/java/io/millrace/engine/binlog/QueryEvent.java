package io.millrace.engine.binlog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.sql.LoggedStatement;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement as the binlog holds it.
 *
 * @param db the session's default database, or empty
 * @param clientCollation that of the statement's text; zero if the event does not say, or the server printed it
 * @param connectionCollation that which its strings were converted to; zero likewise
 * @param serverCollation the default for a new database; zero if the event does not say
 * @param usesTemporaryTable whether a name in it may mean a temporary table
 * @param tentative whether it is the start or the rollback of an ALTER that MariaDB logs in two phases
 * @param rewritten whether it is a CREATE TABLE that the server printed in place of the client's
 */
public record QueryEvent(
        String db,
        String sql,
        long sqlMode,
        int clientCollation,
        int connectionCollation,
        int serverCollation,
        boolean usesTemporaryTable,
        boolean tentative,
        boolean rewritten) {
    private static final Pattern PRINTED = Pattern.compile("CREATE (OR REPLACE )?TABLE [^\\n]+ \\(\\n  ");
    private static final Pattern PRINTED_COLUMN = Pattern.compile("(`[^`]+`|\"[^\"]+\") [a-z]");
    private static final Pattern GENERATED_KEY =
            Pattern.compile("[`\"]?my_row_id[`\"]? bigint unsigned NOT NULL AUTO_INCREMENT /\\*!80023 INVISIBLE");
    private static final int FIXED_BYTES = 13;
    private static final int VARIABLES_LENGTH_OFFSET = 11;
    private static final int DB_LENGTH_OFFSET = 8;
    private static final int START_OR_ROLLBACK_ALTER = 2 | 8;
    private static final int START_BYTES = Event.HEAD_BYTES / 2;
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

    /** From its stamp until it was logged. It is negative if the client has set a time in the future. */
    public static int durationSeconds(Event event) {
        ByteReader in = event.body();
        in.skip(Integer.BYTES);
        return in.i32();
    }

    /** Whether its statement ended in an error, so that it may have done only a part of what it says. */
    public static boolean hasFailed(Event event) {
        ByteReader in = event.body();
        in.skip(DB_LENGTH_OFFSET + 1);
        return in.u16() != 0;
    }

    public static QueryEvent read(Event event) {
        return read(event, false);
    }

    /**
     * Reads it, given whether a transaction has begun. A CREATE TABLE in one stands for CREATE TABLE … SELECT. A large
     * statement is cut short where its start tells all that it does, as that of an INSERT does.
     */
    public static QueryEvent read(Event event, boolean begun) {
        return read(event, begun, false);
    }

    /** Whether it is long enough to have been cut short, in any character set. */
    public boolean mayBeCut() {
        return sql.length() >= START_BYTES / 4;
    }

    private static QueryEvent read(Event event, boolean begun, boolean whole) {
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
        boolean compressed = event.type() == EventType.MARIADB_COMPRESSED_QUERY;
        long length = compressed ? MariaDbCompression.length(in) : in.remaining();
        boolean cut = !whole && (event.isPartial() || length > Event.LARGE_BYTES);
        length = cut ? Math.min(length, START_BYTES) : length;
        byte[] sql = compressed ? MariaDbCompression.inflate(in, new byte[0], length) : in.bytes(length);
        QueryEvent query = withVariables(db, sql, variables, event.isThreadSpecific(), begun);
        if (!cut || LoggedStatement.isToldByStart(query.sql(), query.sqlMode())) {
            return query;
        }
        event.load();
        return read(event, begun, true);
    }

    /**
     * Where MySQL logs CREATE TABLE … SELECT outside a transaction, only the layout tells. A client that repeats SHOW
     * CREATE TABLE has that layout too, but always with the table's character set.
     */
    private static boolean looksPrinted(String sql, int firstColumn) {
        int options = sql.lastIndexOf("\n)");
        return options > 0
                && sql.indexOf("CHARSET", options) < 0
                && sql.indexOf('\ufffd') < 0
                && PRINTED_COLUMN.matcher(sql).region(firstColumn, sql.length()).lookingAt();
    }

    private static String text(byte[] sql, int clientCollation) {
        CharacterSet charset = CharacterSet.ofCollation(clientCollation);
        return charset == null || charset == CharacterSet.BINARY
                ? new String(sql, UTF_8)
                : charset.decode(sql, 0, sql.length);
    }

    /** The variables have no lengths of their own, so they are read as far as their codes are known. */
    private static QueryEvent withVariables(
            String db, byte[] sql, ByteReader in, boolean threadSpecific, boolean begun) {
        long sqlMode = 0;
        int clientCollation = 0;
        int connectionCollation = 0;
        int serverCollation = 0;
        boolean tentative = false;
        while (in.remaining() > 0) {
            switch (in.u8()) {
                case 0, 3, 10 -> in.skip(4);
                case 1 -> sqlMode = in.i64();
                case 2 -> in.skip(in.u8() + 1L);
                case 4 -> {
                    clientCollation = in.u16();
                    connectionCollation = in.u16();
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
        // What the server prints is UTF-8, although the event names the client's character set.
        String utf8 = new String(sql, UTF_8);
        Matcher head = PRINTED.matcher(utf8);
        if (head.lookingAt()) {
            boolean selects = begun || utf8.endsWith(" START TRANSACTION");
            boolean generatesKey = GENERATED_KEY
                    .matcher(utf8)
                    .region(head.end(), utf8.length())
                    .lookingAt();
            if (selects || threadSpecific || generatesKey || looksPrinted(utf8, head.end())) {
                return new QueryEvent(
                        db, utf8, sqlMode, 0, 0, serverCollation, threadSpecific && !selects, false, true);
            }
        }
        return new QueryEvent(
                db,
                text(sql, clientCollation),
                sqlMode,
                clientCollation,
                connectionCollation,
                serverCollation,
                threadSpecific,
                tentative,
                false);
    }
}
