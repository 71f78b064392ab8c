package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.charset.CharacterSet;
import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.inspect.ChangeTail;
import io.millrace.engine.output.Shape;
import io.millrace.engine.row.JsonValues;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowEncoder;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Writes;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.audit.Tables.Table;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.console.Mask;
import io.millrace.tools.json.JsonTree;
import io.millrace.tools.wiring.Wiring;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of {@code millrace explain}: an audit of one key, and a look back for its last change. The request's thread owns it. */
public final class Explanation {
    /** What is known of the key through one rule. */
    private static final class Account {
        final RuleSpec rule;
        long rows;
        Map<String, Object> row = Map.of();
        Map<String, Object> change = Map.of();
        long changeMicros;

        /** The first. */
        @Nullable
        Difference difference;

        boolean isJudged;

        Account(RuleSpec rule) {
            this.rule = rule;
        }

        boolean isInvolved() {
            return rows > 0 || !change.isEmpty() || difference != null;
        }
    }

    private final Subject subject;
    private final ControlReply reply;
    private final Mask mask;

    public Explanation(Subject subject, ControlReply reply) {
        this.subject = subject;
        this.reply = reply;
        mask = subject.config.places().maskOfWrites().uncommon();
    }

    /**
     * Prints a line for each rule behind the key, which for a search index may be a document's id alone.
     *
     * @return false if the key is wrong
     * @throws MillraceException if no rule could have made it
     */
    public boolean run(String typed) {
        Map<List<String>, List<RuleSpec>> bySinkAndKey = new LinkedHashMap<>();
        for (RuleSpec rule : subject.config.rules()) {
            String index = rule.output().index();
            KeyPattern keys = SinkMirrors.untyped(rule);
            Stream.of(typed, index == null || index.contains("${") ? typed : index + "/" + typed)
                    .filter(key -> rule.output().as() != Shape.MESSAGE && keys.matches(key.getBytes(UTF_8)))
                    .findFirst()
                    .ifPresent(key -> bySinkAndKey
                            .computeIfAbsent(List.of(rule.sink(), key), unseen -> new ArrayList<>())
                            .add(rule));
        }
        Map<Account, String> keys = new LinkedHashMap<>();
        bySinkAndKey.forEach(
                (where, rules) -> explain(where.get(0), where.get(1).getBytes(UTF_8), rules)
                        .forEach(account -> keys.put(account, where.get(1))));
        List<Account> shown = keys.keySet().stream().filter(Account::isInvolved).toList();
        if (shown.isEmpty()) {
            shown = List.of(keys.keySet().stream()
                    .max(Comparator.comparingInt(
                            account -> SinkMirrors.untyped(account.rule).literalLength()))
                    .orElseThrow(() -> new MillraceException(
                            "No rule could have made the key '%s'. For a document, write INDEX/ID.".formatted(typed))));
        }
        shown.forEach(account -> reply.out(JsonTree.onOneLine(fields(account, requireNonNull(keys.get(account))))));
        return shown.stream().allMatch(account -> account.difference == null);
    }

    private Collection<Account> explain(String sinkName, byte[] key, List<RuleSpec> rules) {
        SinkConfig sink = subject.config.sinks().stream()
                .filter(each -> each.name().equals(sinkName))
                .findAny()
                .orElseThrow();
        Map<String, Account> accounts = new LinkedHashMap<>();
        rules.forEach(rule -> accounts.put(rule.name(), new Account(rule)));
        List<RuleSpec> mirrored =
                rules.stream().filter(rule -> rule.output().mirror()).toList();
        if (!mirrored.isEmpty()) {
            sink.destination().newMirrorReader().ifPresent(reader -> {
                try (SinkMirrors mirrors = new SinkMirrors(subject, sink, reader, mirrored)) {
                    mirrored.stream()
                            .filter(rule -> !mirrors.typed(rule).matches(key))
                            .forEach(rule -> accounts.remove(rule.name()));
                    judge(mirrors, key, accounts);
                }
            });
        }
        if (!accounts.isEmpty()) {
            lookBack(sinkName, key, accounts);
        }
        return accounts.values();
    }

    private void judge(SinkMirrors mirrors, byte[] key, Map<String, Account> accounts) {
        subject.settle(mirrors.name());
        AtomicReference<String> reading = new AtomicReference<>("");
        Comparison.Focus focus = (mirror, place, row) -> {
            boolean isAsked = Arrays.equals(place.key(), key);
            Account account = accounts.get(mirror.name());
            if (isAsked && account != null && mirror.name().equals(reading.get()) && account.rows++ == 0) {
                account.row = describe(row.view(), account.rule);
            }
            return isAsked;
        };
        try (Comparison comparison = new Comparison(mirrors, focus)) {
            for (Account account : accounts.values()) {
                account.isJudged = account.rule.output().mirror();
                if (account.isJudged) {
                    reading.set(account.rule.name());
                    Map<String, String> columns = mirrors.typed(account.rule).columnsOf(key);
                    subject.tables
                            .of(account.rule)
                            .forEach(table -> comparison.compareTable(table, narrowing(table, columns)));
                }
            }
            new Extras(mirrors, comparison, Set.of()).consider(List.of(List.of(key)));
            comparison.judge(differences -> differences.forEach(difference -> {
                Account account = accounts.get(difference.suspect().mirror().name());
                TableRow row = difference.suspect().row();
                if (account != null && account.difference == null) {
                    account.difference = difference;
                    account.row = row == null ? account.row : describe(row.view(), account.rule);
                }
            }));
        }
    }

    /** By the columns whose text the server can compare. With none, the whole table is read. */
    private Comparison.Narrowing narrowing(Table table, Map<String, String> texts) {
        RowLayout layout = subject.tables.access(table.source()).layout(table.name());
        List<String> names = texts.keySet().stream()
                .filter(name -> layout != null
                        && layout.indexOf(name) >= 0
                        && (Tables.holdsIntegers(layout, layout.indexOf(name))
                                || layout.isPlainUtf8(layout.indexOf(name))))
                .toList();
        if (names.isEmpty()) {
            return Comparison.Narrowing.NONE;
        }
        RowEncoder encoder = new RowEncoder(new TableSchema(
                "",
                "",
                names.stream()
                        .map(name -> Column.of(name, ColumnType.BLOB, Integer.BYTES, 0)
                                .withCharset(CharacterSet.UTF8MB4))
                        .toList(),
                List.of()));
        ByteWriter body = new ByteWriter(64).put(encoder.bitmap());
        encoder.begin(body);
        for (int i = 0; i < names.size(); i++) {
            byte[] text = requireNonNull(texts.get(names.get(i))).getBytes(UTF_8);
            encoder.put(i, text, 0, text.length, body);
        }
        RowChange values = new RowChange();
        values.wrap(encoder.layout(), RowsKind.SNAPSHOT, body.toArray(), 0, encoder.bitmap().length, body.size());
        return new Comparison.Narrowing(
                names,
                new TableAccess.Key(
                        values.row(), IntStream.range(0, names.size()).toArray()));
    }

    /** Finds each rule's last write of the key among the changes that are kept. */
    private void lookBack(String sink, byte[] key, Map<String, Account> accounts) {
        Config config = subject.config;
        Rules rules = Wiring.timed(
                config,
                RuleSet.compile(
                        accounts.values().stream().map(account -> account.rule).toList(),
                        config.java().checks(),
                        config.ruleSet().zones(),
                        problem -> {}),
                sink);
        Rules.Evaluator evaluator = rules.newEvaluator();
        try (ChangeTail history = subject.inspection.history(sink, new SinkChanges(sink, rules))) {
            history.catchUp(change -> {
                subject.watcher.busyWith(() -> "Looking through the kept changes for the key's last one.");
                Writes writes = new Writes(change);
                writes.deferValues();
                if (change.hasRows()) {
                    evaluator.evaluate(change, writes);
                }
                for (int i = 0; i < writes.size(); i++) {
                    Account account = accounts.get(writes.get(i).rule());
                    if (account != null && writes.get(i).copyOfKey().equals(ByteBuffer.wrap(key))) {
                        note(account, change);
                    }
                }
            });
        }
    }

    private void note(Account account, ChangeView change) {
        if (change.commitMicros() < account.changeMicros
                && !change.shownSource().equals(account.change.get("source"))) {
            return;
        }
        Aim aim = change.aim();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("op", change.op().label());
        fields.put("source", change.shownSource());
        fields.put("table", change.db() + "." + change.table());
        fields.put("version", change.shownVersion());
        fields.put(
                "committedAt",
                Instant.EPOCH.plus(change.commitMicros(), ChronoUnit.MICROS).toString());
        fields.put("position", change.committedIn().start().shownPlace());
        fields.put("resync", aim != null && aim.isResync());
        account.change = fields;
        account.changeMicros = change.commitMicros();
        if (!account.isJudged) {
            account.row = describe(change, account.rule);
        }
    }

    /** With only the columns that the rule lets out. */
    private Map<String, Object> describe(ChangeView change, RuleSpec rule) {
        ByteWriter json = new ByteWriter(256);
        change.rows()
                .row()
                .writeJson(json, rule.output().selection().in(change.rows().layout()));
        return Map.of(
                "source", change.shownSource(),
                "table", change.db() + "." + change.table(),
                "row", requireNonNull(JsonValues.parse(json.toArray(), true)));
    }

    private Map<String, @Nullable Object> fields(Account account, String key) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("rule", account.rule.name());
        fields.put("sink", account.rule.sink());
        fields.put("key", key);
        fields.put("right", account.isJudged ? account.difference == null : null);
        if (account.difference != null) {
            fields.putAll(account.difference.fields(mask));
        }
        if (account.isJudged) {
            fields.put("rows", account.rows);
        }
        Stream.of("source", "table", "row").forEach(name -> fields.put(name, account.row.get(name)));
        fields.put("change", account.change.isEmpty() ? null : account.change);
        return fields;
    }
}
