package io.millrace.engine.catalog;

import io.millrace.engine.charset.CharacterSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the column definitions that nearly all tables are made of, with the result that {@link ColumnGrammar} has for them.
 * So a short command, such as {@code millrace test}, seldom waits for that grammar to load.
 */
final class PlainColumn {
    private static final String SIZE = "(?: \\( \\d{1,9} \\))";
    private static final Pattern DEFINITION = Pattern.compile("(?:"
            + "(?:(?:TINY|SMALL|MEDIUM|BIG)?INT" + SIZE
            + "?|INTEGER|FLOAT|DOUBLE|DECIMAL(?: \\( \\d{1,2}(?: , \\d{1,2})? \\))?)(?<unsigned> UNSIGNED)?"
            + "|(?:BIT|YEAR|TIME|DATETIME|TIMESTAMP|BINARY)" + SIZE + "?|VARBINARY" + SIZE
            + "|BOOL|BOOLEAN|DATE|JSON|GEOMETRY|(?:TINY|MEDIUM|LONG)?BLOB"
            + "|(?:CHAR" + SIZE + "?|VARCHAR" + SIZE + "|(?:TINY|MEDIUM|LONG)?TEXT|(?:ENUM|SET) \\(''\\))"
            + "(?: CHARSET `(?<charset>\\w+)`)?(?: COLLATE `(?<collation>\\w+)`)?"
            + ")(?<notNull> NOT NULL)?(?: NULL(?<!NULL NULL))?(?<counts> AUTO_INCREMENT)?(?:(?<primary> PRIMARY KEY)|(?<unique> UNIQUE(?: KEY)?))?"
            + "(?<later>(?: NOT NULL| AUTO_INCREMENT){0,2})");
    private static final Pattern TYPE = Pattern.compile("(\\w+)(?: \\( (\\d+)(?: , (\\d+))? \\))?");

    private PlainColumn() {}

    /** Takes the text that {@link ColumnClause} makes. Null if it is not that plain. */
    static ColumnGrammar.@Nullable Parsed parse(String text) {
        Matcher definition = DEFINITION.matcher(text.strip());
        Matcher type = TYPE.matcher(text.strip());
        if (!definition.matches() || !type.lookingAt()) {
            return null;
        }
        String name = switch (type.group(1)) {
            case "BOOL", "BOOLEAN" -> "tinyint";
            case "INTEGER" -> "int";
            default -> type.group(1).toLowerCase(Locale.ROOT);
        };
        CharacterSet charset = definition.group("charset") != null
                ? Charsets.named(definition.group("charset"))
                : definition.group("collation") == null ? null : Charsets.ofCollation(definition.group("collation"));
        return new ColumnGrammar.Parsed(
                new DataType(
                        name,
                        type.group(2) == null ? -1 : Long.parseLong(type.group(2)),
                        type.group(3) == null ? 0 : Integer.parseInt(type.group(3)),
                        definition.group("unsigned") != null,
                        List.of()),
                charset,
                definition.group("notNull") != null
                        || definition.group("counts") != null
                        || !definition.group("later").isEmpty(),
                definition.group("primary") != null,
                definition.group("unique") != null);
    }
}
