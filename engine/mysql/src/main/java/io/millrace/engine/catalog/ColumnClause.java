package io.millrace.engine.catalog;

import io.millrace.engine.binlog.QueryEvent;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.DeclaredTypes;
import io.millrace.engine.sql.Clause;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One column's definition in a statement. The grammar knows neither MariaDB's additions nor every server's expressions,
 * so those are taken out before it reads the rest. No value's layout depends on an expression.
 */
final class ColumnClause {
    private static final long REAL_AS_FLOAT = 1;
    private static final long ORACLE = 1L << 9;
    private static final long MAXDB = 1L << 12;
    private static final String[] ATTRIBUTES = ("NOT,NULL,DEFAULT,ON UPDATE,AUTO_INCREMENT,SERIAL,PRIMARY,KEY,UNIQUE,"
                    + "COMMENT,COLLATE,CHECK,CONSTRAINT,REFERENCES,INVISIBLE,COMPRESSED,WITH,WITHOUT,FIRST,AFTER")
            .split(",", -1);

    final String name;
    final ColumnGrammar.Parsed parsed;
    boolean first;

    @Nullable
    String after;

    boolean rowEnd;
    boolean versioned;

    private final QueryEvent query;
    private final boolean mariaDb;
    private final List<Clause> labels = new ArrayList<>();
    private boolean compressed;
    private @Nullable String addressType;

    /** Reads from the column's name on. */
    ColumnClause(Clause in, QueryEvent query, boolean mariaDb) {
        long sqlMode = query.sqlMode();
        this.query = query;
        this.mariaDb = mariaDb;
        name = in.takeColumn();
        StringJoiner text = new StringJoiner(" ");
        long dialect = mariaDb ? sqlMode : sqlMode & ~ORACLE;
        if (in.accept("mariadb_schema .")) {
            dialect = 0;
        } else if (in.accept("oracle_schema .")) {
            dialect = ORACLE;
        } else if (in.accept("maxdb_schema .")) {
            dialect = MAXDB;
        }
        // MariaDB looks these up by name, so they may be quoted.
        String named = in.peek(0).text().toLowerCase(Locale.ROOT);
        if (List.of("uuid", "inet4", "inet6").contains(named)) {
            addressType = in.take().toLowerCase(Locale.ROOT);
            text.add("BINARY");
        } else if (DeclaredTypes.isGeometry(named)) {
            in.take();
            text.add("GEOMETRY");
            if (in.at("(")) {
                in.skip();
            }
        } else if (in.at("ENUM", "SET")) {
            text.add(in.take().toUpperCase(Locale.ROOT)).add("('')");
            labels.addAll(in.takeBracket().takeList());
        } else {
            text.add(takeForeignType(in, dialect));
        }
        while (!in.atEnd()) {
            if (in.at("(")) {
                text.add(sizes(in.takeBracket()));
            } else if (!takeOwn(in) && !skipIrrelevant(in)) {
                copy(in, text);
            }
        }
        ColumnGrammar.Parsed read = PlainColumn.parse(text.toString());
        if (read == null) {
            read = ColumnGrammar.parse(text.toString(), (sqlMode & REAL_AS_FLOAT) != 0);
        }
        if (read == null) {
            throw new NotUnderstoodException("the parser does not know the definition of the column " + name);
        }
        parsed = read;
    }

    /** MySQL's name for a type of another dialect. Empty, with nothing taken, for any other type. */
    private static String takeForeignType(Clause in, long dialect) {
        if (((dialect & ORACLE) != 0 && in.accept("DATE")) || ((dialect & MAXDB) != 0 && in.accept("TIMESTAMP"))) {
            return "DATETIME";
        } else if (in.accept("NUMBER")) {
            return in.at("(") ? "DECIMAL" : "DOUBLE";
        } else if (in.accept("VARCHAR2")) {
            return "VARCHAR";
        } else if (in.accept("RAW")) {
            return "VARBINARY";
        }
        return in.accept("CLOB") ? "LONGTEXT" : "";
    }

    /** A server takes a size as far as its digits go, so that (12.4) is (12). */
    private static String sizes(Clause in) {
        return in.takeList().stream()
                .map(size -> size.at(".") ? "0" : size.take())
                .collect(Collectors.joining(" , ", "( ", " )"));
    }

    private boolean takeOwn(Clause in) {
        if (in.accept("FIRST")) {
            first = true;
        } else if (in.accept("AFTER")) {
            after = in.take();
        } else if (in.accept("COMPRESSED = zlib", "COMPRESSED")) {
            compressed = true;
        } else if (in.accept("AS ROW END")) {
            rowEnd = true;
        } else if (in.accept("WITH SYSTEM VERSIONING")) {
            versioned = true;
        } else {
            return false;
        }
        return true;
    }

    private static boolean skipIrrelevant(Clause in) {
        if (in.accept("DEFAULT", "ON UPDATE")) {
            in.skip();
            in.takeUntil(ATTRIBUTES);
        } else if (in.accept("REFERENCES")) {
            in.takeTable("");
            in.takeUntil("FIRST", "AFTER");
        } else if (in.accept("CONSTRAINT")) {
            in.takeUntil("CHECK", "REFERENCES");
        } else if (in.accept("AS ROW", "AS", "CHECK", "COMMENT", "COLUMN_FORMAT", "STORAGE")) {
            in.skip();
        } else if (in.peek(1).equals(new Clause.Token(Clause.Kind.SIGN, "="))) {
            in.take();
            in.take();
            in.take();
        } else {
            return in.accept(
                    "GENERATED ALWAYS",
                    "VIRTUAL",
                    "STORED",
                    "PERSISTENT",
                    "NOT ENFORCED",
                    "ENFORCED",
                    "ENABLE",
                    "WITHOUT SYSTEM VERSIONING");
        }
        return true;
    }

    private static void copy(Clause in, StringJoiner text) {
        if (in.accept("SERIAL DEFAULT VALUE")) {
            text.add("SERIAL DEFAULT VALUE");
        } else if (in.accept("CHARSET", "CHARACTER SET", "CHAR SET")) {
            text.add("CHARSET").add(quoted(in.take()));
        } else if (in.accept("COLLATE")) {
            text.add("COLLATE").add(quoted(in.take()));
        } else {
            boolean isString = in.peek(0).kind() == Clause.Kind.STRING;
            String word = in.take();
            text.add(isString ? "''" : word.toUpperCase(Locale.ROOT));
        }
    }

    private static String quoted(String name) {
        return "`" + name.replace("`", "") + "`";
    }

    /**
     * The column in a table with that default. If the default is needed and not known, the column is marked so, and
     * its length is in characters.
     *
     * @param forced what the same statement converts all text to
     */
    Column toColumn(@Nullable CharacterSet tableCharset, @Nullable CharacterSet forced) {
        CharacterSet charset = parsed.charset() != null ? parsed.charset() : tableCharset;
        if (forced != null && parsed.charset() != CharacterSet.BINARY) {
            charset = forced;
        }
        List<String> texts = new ArrayList<>();
        for (Clause label : labels) {
            texts.add(label(label.copy(), charset));
        }
        DataType given = parsed.type();
        DataType type = new DataType(
                addressType != null ? addressType : given.name(), given.size(), given.scale(), given.unsigned(), texts);
        Column column = type.toColumn(name, charset == null ? CharacterSet.BINARY : charset, mariaDb);
        column = charset == null && type.isText() ? column.with(Column.Flag.UNKNOWN) : column;
        if (mariaDb && forced != null && given.name().equals("json")) {
            column = column.withCharset(forced);
        }
        column = compressed ? DataType.compressed(column) : column;
        return parsed.notNull() ? column : column.with(Column.Flag.NULLABLE);
    }

    /** Whether a label passes through that collation of the session as it was typed. Binary text is not converted. */
    private static boolean arrives(String label, int collation, @Nullable CharacterSet column) {
        CharacterSet session = CharacterSet.ofCollation(collation);
        if (session == CharacterSet.BINARY) {
            return column == CharacterSet.UTF8MB4
                    || column == CharacterSet.BINARY
                    || label.chars().allMatch(c -> c < 0x80);
        }
        return session == null || label.codePoints().allMatch(c -> c < 0x80 || session.holds(c));
    }

    private static String stored(String label, CharacterSet charset) {
        int[] points = label.codePoints().map(c -> charset.holds(c) ? c : '?').toArray();
        return new String(points, 0, points.length);
    }

    private String label(Clause in, @Nullable CharacterSet charset) {
        String text;
        if (in.peek(0).kind() == Clause.Kind.STRING) {
            String typed = in.take();
            if (!arrives(typed, query.clientCollation(), charset)
                    || !arrives(typed, query.connectionCollation(), charset)) {
                throw new NotUnderstoodException(
                        "the session's character set may have garbled a label of the column " + name);
            }
            text = charset == null ? typed : stored(typed, charset);
        } else if (charset != null && (in.accept("x") || in.peek(0).text().startsWith("0x"))) {
            String digits = in.take().replace("0x", "");
            byte[] bytes = HexFormat.of().parseHex("0".repeat(digits.length() % 2) + digits);
            text = charset.decode(bytes, 0, bytes.length);
        } else if (charset != null && (in.accept("b") || in.peek(0).text().startsWith("0b"))) {
            String digits = in.take().replace("0b", "");
            // A one in front keeps the leading zeros.
            byte[] bytes = new BigInteger("1" + "0".repeat(-digits.length() & 7) + digits, 2).toByteArray();
            text = charset.decode(bytes, 1, bytes.length);
        } else {
            throw new NotUnderstoodException("a label of the column " + name + " is not a plain string");
        }
        int end = text.length();
        while (charset != CharacterSet.BINARY && end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }
}
