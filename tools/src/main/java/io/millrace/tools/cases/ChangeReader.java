package io.millrace.tools.cases;

import io.millrace.engine.api.Op;
import io.millrace.engine.mysql.position.BinlogSpan;
import io.millrace.engine.mysql.position.Gtid;
import io.millrace.engine.mysql.position.GtidAccumulator;
import io.millrace.engine.mysql.position.GtidSet;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.settings.Spelling;
import io.millrace.engine.settings.Type;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.YamlData;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a test file's changes, as people write them and as {@code tail} prints them. One thread owns it. */
final class ChangeReader {
    static final List<String> KEYS = List.of(
            "table",
            "op",
            "before",
            "after",
            "source",
            "db",
            "primaryKey",
            "version",
            "committedAt",
            "position",
            "gtid",
            "statement");

    /** What {@code tail} calls the source of a binlog file. */
    private static final String NO_SOURCE = "binlog";

    private static final Type<Long> VERSION = Type.integer(1, 1L << 53);

    /** Its only use is to ask for a source's zone, with UTC for a server's. */
    private static final RowLayout IN_UTC =
            new RowLayout(new TableSchema("", "", List.of(), List.of(), ZoneOffset.UTC));

    private final Config config;
    private final WrittenSchema schema;
    private final List<RuleSpec> readers;
    private final List<String> sources;
    private final Map<TableName, List<String>> sourcesByTable = new HashMap<>();

    ChangeReader(Config config, WrittenSchema schema) {
        this.config = config;
        this.schema = schema;
        readers = config.readers();
        // A worker's rules may name the sources of its relay.
        sources = Stream.concat(
                        config.sourceNames().stream(),
                        readers.stream().flatMap(rule -> Stream.ofNullable(rule.source())))
                .distinct()
                .toList();
    }

    /** Null for DDL, which no rule sees, and after a problem. */
    Step.@Nullable Change read(YamlData change) {
        YamlData before = Keys.optional(change, "before");
        YamlData after = Keys.optional(change, "after");
        Op op = Keys.optional(change, "op") != null
                ? Keys.parsed(change, "op", Type.oneOf(Op.class).parse())
                : before == null ? Op.INSERT : after == null ? Op.DELETE : Op.UPDATE;
        TableName name = op == Op.DDL ? null : table(change);
        String source = name == null ? null : source(change, name);
        if (op == null || name == null || source == null || !hasItsImages(change, op, before != null, after != null)) {
            return null;
        }
        ZoneId zone = Objects.requireNonNull(config.ruleSet().zones().of(source, IN_UTC));
        WrittenTable table = schema.table(name, zone);
        RowsKind kind = op == Op.TRUNCATE ? null : RowsKind.valueOf(op.name());
        List<YamlData> images =
                Stream.of(before, after).flatMap(Stream::ofNullable).toList();
        boolean logged = change.entries().containsKey("primaryKey");
        return new Step.Change(
                change,
                source,
                table.layout(),
                kind,
                kind == null ? new byte[0] : table.body(kind, images, logged),
                Objects.requireNonNullElse(Keys.parsed(change, "version", VERSION.parse()), 0L),
                Objects.requireNonNullElse(Keys.parsed(change, "committedAt", text -> micros(text, zone)), 0L),
                span(change),
                Keys.parsed(change, "statement", text -> text));
    }

    private @Nullable TableName table(YamlData change) {
        YamlData table = Keys.scalar(change, "table");
        YamlData db = Keys.scalar(change, "db");
        if (table == null) {
            change.problem("'table' is missing from this change. Add it, as in table: shop.orders.");
            return null;
        }
        String text = table.text();
        int dot = text.indexOf('.');
        return schema.resolve(
                db != null
                        ? new TableName(db.text(), text)
                        : new TableName(text.substring(0, Math.max(0, dot)), text.substring(dot + 1)),
                table);
    }

    /** Where it names none, the one that the table's rules and sides name, or else the first. */
    private @Nullable String source(YamlData change, TableName table) {
        YamlData given = Keys.scalar(change, "source");
        if (given != null && sources.contains(given.text())) {
            return given.text();
        } else if (given != null && !given.text().equals(NO_SOURCE)) {
            given.problem("There is no source " + given.quoted() + ". " + Spelling.remedy(given.text(), sources));
            return null;
        }
        List<String> named = sourcesByTable.computeIfAbsent(table, this::namedFor);
        if (named.size() > 1) {
            change.problem("%s is read from the sources %s. Say which this change is from, as in source: %s."
                    .formatted(table, String.join(" and ", named), named.get(0)));
            return null;
        }
        return named.isEmpty() ? sources.get(0) : named.get(0);
    }

    private List<String> namedFor(TableName table) {
        return sources.stream()
                .filter(source -> readers.stream()
                        .anyMatch(rule -> source.equals(rule.source())
                                && new TableFilter(source, rule.tables(), rule.excludeTables())
                                        .accepts(source, table.toString())))
                .toList();
    }

    private static boolean hasItsImages(YamlData change, Op op, boolean before, boolean after) {
        boolean needsBefore = op == Op.UPDATE || op == Op.DELETE;
        boolean needsAfter = op != Op.DELETE && op != Op.TRUNCATE;
        if (before == needsBefore && after == needsAfter) {
            return true;
        }
        change.problem("The op %s takes %s. Give the change exactly that, or another op."
                .formatted(
                        op.label(),
                        needsBefore && needsAfter
                                ? "the rows before and after"
                                : needsBefore ? "only the row before" : needsAfter ? "only the row after" : "no row"));
        return false;
    }

    private static long micros(String text, ZoneId zone) {
        Instant time = TimeValues.instant(text, zone);
        Type.require(
                time.isAfter(Instant.EPOCH) && time.getEpochSecond() < 1L << 32, "Write a time from 1970 to 2106.");
        return ChronoUnit.MICROS.between(Instant.EPOCH, time);
    }

    private static @Nullable BinlogSpan span(YamlData change) {
        Gtid gtid = Keys.parsed(change, "gtid", text -> {
            Type.require(text.matches(".+[:-]\\d{1,18}"), "Write a GTID, such as 0-1-77.");
            return Gtid.parse(text);
        });
        String position = Keys.parsed(change, "position", text -> {
            Type.require(text.matches(".*:\\d{1,18}"), "Write FILE:POS, such as binlog.000042:1234.");
            return text;
        });
        if (position == null) {
            return gtid == null ? null : span("", 0, gtid);
        }
        int colon = position.lastIndexOf(':');
        return span(position.substring(0, colon), Long.parseLong(position.substring(colon + 1)), gtid);
    }

    static BinlogSpan span(String file, long offset, @Nullable Gtid gtid) {
        return new BinlogSpan(0, file, offset, offset + 1, gtid, GtidAccumulator.of(GtidSet.EMPTY));
    }
}
