package io.millrace.rules.reconcile;

import static io.millrace.rules.reconcile.Books.SECOND;

import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.timeline.CommitTime;
import io.millrace.rules.reconcile.Books.Event;
import io.millrace.rules.reconcile.Books.Row;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * What the manual says of a reconciliation of {@link Books}, with random histories for it. The sides are a table in
 * SQLite, and every verdict is a query on it.
 */
final class Reference implements AutoCloseable {
    private static final List<String> STATES = List.of("NEW", "PAID", "PAID", "SETTLED", "SETTLED", "VOID");
    private static final List<String> ODD_KEYS = Arrays.asList(null, "", "é", "\uff5e", "\ud83d\ude00");
    private static final long WITHIN = Books.WITHIN.toSeconds() * SECOND;
    private static final long RETAIN = Books.RETAIN.toSeconds() * SECOND;

    /** Each {@code expect}, the same in SQL, and the sides that have too many rows for it. */
    enum Expect {
        ONE_TO_ONE("left.amount == right.amount", "(SELECT amount FROM l) = (SELECT amount FROM r)", "l", "r"),
        SPLIT(
                "sum(right.amount) == left.amount && count(right) <= 2",
                "(SELECT sum(amount) FROM r) = (SELECT amount FROM l) AND (SELECT count(*) FROM r) <= 2",
                "l"),
        SUMS(
                "sum(left.amount) <= sum(right.amount + 1)",
                "(SELECT sum(amount) FROM l) <= (SELECT sum(amount + 1) FROM r)"),
        EXTREMES("max(left.amount) == min(right.amount)", "(SELECT max(amount) FROM l) = (SELECT min(amount) FROM r)");

        final String text;
        final String sql;

        @SuppressWarnings("ImmutableEnumChecker") // Made by List.of.
        final List<String> single;

        Expect(String text, String sql, String... single) {
            this.text = text;
            this.sql = sql;
            this.single = List.of(single);
        }

        /** Each in turn. */
        static Expect of(long number) {
            return List.of(values()).get((int) (number % values().length));
        }
    }

    /** An alert as far as the manual says what it is. */
    record Told(String key, String kind, long deadline, String left, String right, int ends) {}

    private static final class Case {
        boolean open;
        boolean faulty;
        boolean wasMatched;
        boolean forgottenEdited;
        boolean forgottenWithdrawn;
        long deadline;
        long end;
        int alerts;
        String reportedKind;
        String reportedRows;
        long reportedDeadline;
    }

    private final List<Told> alerts = new ArrayList<>();
    private final Expect expect;
    private final boolean requireBoth;
    private final boolean oneTable;
    private final Map<String, Case> cases = new HashMap<>();
    private final Connection database;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private long matched;

    /** With {@code oneTable}, both sides are on the orders, and one change can be on both. */
    Reference(Expect expect, boolean requireBoth, boolean oneTable) throws SQLException {
        this.expect = expect;
        this.requireBoth = requireBoth;
        this.oneTable = oneTable;
        database = DriverManager.getConnection("jdbc:sqlite::memory:");
        sql(
                "CREATE TABLE held (n INTEGER PRIMARY KEY AUTOINCREMENT, side, ref COLLATE NOCASE, id, amount, earliest, latest, json, lapsed)");
    }

    ReconcileSpec spec() {
        ReconcileSpec.Side right =
                oneTable ? Books.side("shop.orders", "row.state == 'SETTLED' || row.amount == 2") : Books.SETTLED;
        return new ReconcileSpec("paid", Books.PAID, right, Books.WITHIN, expect.text, requireBoth);
    }

    /** Changes of three sources in the order of time and source. The one named "a" logs whole seconds. */
    static List<Event> history(Random random, int length) {
        int keys = 8 + random.nextInt(40);
        Map<String, Row> rows = new HashMap<>();
        List<Event> events = new ArrayList<>();
        long second = 1_000;
        while (events.size() < length) {
            second += random.nextInt(40) == 0 ? 1 + random.nextInt(60) : 1;
            for (int micros = 0; micros < 3; micros++) {
                for (String source : micros == 0 ? List.of("a", "a") : List.of("b", "c")) {
                    if (random.nextInt(3) == 0) {
                        long time = second * SECOND + (micros == 2 ? SECOND - 1 : micros);
                        CommitTime moment = new CommitTime(time, micros == 0 ? time + SECOND - 1 : time);
                        String table = random.nextBoolean() ? "orders" : "payments";
                        int id = random.nextInt(keys);
                        Row before = rows.get(source + table + id);
                        Row after = before != null && random.nextInt(8) == 0 ? null : next(random, id, before, keys);
                        rows.put(source + table + id, after);
                        boolean altered = events.size() > length / (source.equals("b") ? 3 : 2);
                        events.add(new Event(source, table, altered, before, after, events.size(), moment));
                    }
                }
            }
        }
        return events;
    }

    private static Row next(Random random, int id, Row before, int keys) {
        int key = random.nextInt(keys);
        String ref = key < ODD_KEYS.size() ? ODD_KEYS.get(key) : (random.nextBoolean() ? "k" : "K") + key;
        return new Row(
                id,
                before != null && random.nextInt(10) > 0 ? before.ref() : ref,
                before != null && random.nextBoolean() ? before.state() : STATES.get(random.nextInt(STATES.size())),
                random.nextInt(10) == 0 ? null : Integer.valueOf(1 + random.nextInt(3)));
    }

    /** The first column of each row. */
    private List<String> sql(String text, Object... arguments) {
        try {
            if (!statements.containsKey(text)) {
                statements.put(text, database.prepareStatement(text));
            }
            PreparedStatement statement = statements.get(text);
            for (int i = 0; i < arguments.length; i++) {
                statement.setObject(i + 1, arguments[i]);
            }
            List<String> rows = new ArrayList<>();
            if (statement.execute()) {
                try (ResultSet result = statement.getResultSet()) {
                    while (result.next()) {
                        rows.add(result.getString(1));
                    }
                }
            }
            return rows;
        } catch (SQLException e) {
            throw new AssertionError(text, e);
        }
    }

    /** How many of the first rows of each side count; all, if negative. */
    private record First(int lefts, int rights) {
        static final First ALL = new First(-1, -1);
    }

    /** A query on the key's lefts, {@code l}, and rights, {@code r}. */
    private String ask(String key, First rows, String query) {
        return sql(
                        "WITH l AS (SELECT * FROM held WHERE ref = ?1 AND side = 'l' ORDER BY earliest, n LIMIT ?2),"
                                + " r AS (SELECT * FROM held WHERE ref = ?1 AND side = 'r' ORDER BY earliest, n LIMIT ?3) "
                                + query,
                        key,
                        rows.lefts(),
                        rows.rights())
                .get(0);
    }

    private String verdict(String key, First rows) {
        String tooMany = expect.single.stream()
                .map(side -> "(SELECT count(*) FROM " + side + ") > 1 OR ")
                .collect(Collectors.joining());
        return ask(key, rows, """
                SELECT CASE
                  WHEN NOT EXISTS (SELECT 1 FROM l) THEN iif(%s AND EXISTS (SELECT 1 FROM r), 'missing', 'ok')
                  WHEN NOT EXISTS (SELECT 1 FROM r) THEN 'missing'
                  WHEN %s FALSE THEN 'duplicate'
                  WHEN %s THEN 'ok'
                  ELSE 'mismatch' END""".formatted(requireBoth, tooMany, expect.sql));
    }

    private List<String> rows(String key, String side) {
        return sql("SELECT json FROM held WHERE ref = ? AND side = ? ORDER BY n", key, side);
    }

    private boolean isPaired(String key) {
        return !rows(key, "l").isEmpty() && !rows(key, "r").isEmpty();
    }

    private boolean isEmpty(String key) {
        return sql("SELECT 1 FROM held WHERE ref = ?", key).isEmpty();
    }

    /** What one change has done to a key. */
    private static final class Touch {
        boolean hadLeft;
        boolean gainedLeft;
        boolean altered;
    }

    void accept(Event event) {
        advance(event.moment().earliestMicros());
        Map<String, Touch> touched = new LinkedHashMap<>();
        boolean passesOn = oneTable && event.table().equals("orders") && passesToTheLeft(event);
        if (event.table().equals("orders")) {
            apply("l", event, false, touched);
        }
        if (event.table().equals(oneTable ? "orders" : "payments")) {
            apply("r", event, passesOn, touched);
        }
        touched.forEach((key, touch) -> settle(key, touch, event.moment()));
    }

    /** Whether the only row of a key leaves the right's state as it becomes a left, or has done so before. */
    private boolean passesToTheLeft(Event event) {
        Row before = event.before();
        Row after = event.after();
        if (before == null || after == null || isRight(after) || after.state().equals("VOID")) {
            return false;
        }
        String id = event.source() + after.id();
        String query = "SELECT id FROM held WHERE ref = ? AND side = ?";
        List<String> lefts = sql(query, keyOf(before, "r", id), "l");
        boolean paid = after.state().equals("PAID") && !before.state().equals("PAID");
        return Objects.equals(before.ref(), after.ref())
                && sql(query, keyOf(before, "r", id), "r").equals(List.of(id))
                && (lefts.isEmpty() ? paid && after.ref() != null : lefts.equals(List.of(id)) && !isRight(before));
    }

    private boolean isRight(Row row) {
        return row != null && (row.state().equals("SETTLED") || (oneTable && Objects.equals(row.amount(), 2)));
    }

    private void apply(String side, Event event, boolean passesOn, Map<String, Touch> touched) {
        Row before = event.before();
        Row after = event.after();
        boolean left = side.equals("l");
        String id = event.source() + event.row().id();
        String key = keyOf(event.row(), side, id);
        String old = before == null ? key : keyOf(before, side, id);
        List<String> held = sql("SELECT earliest || ' ' || latest FROM held WHERE side = ? AND id = ?", side, id);
        boolean paid = after != null
                && after.state().equals("PAID")
                && (before == null || !before.state().equals("PAID"));
        boolean edited = before == null || after == null || !Objects.equals(before.amount(), after.amount());
        boolean sameRef =
                before != null && Objects.equals(before.ref(), event.row().ref());
        boolean stays =
                after != null && !after.state().equals("VOID") && (left ? paid || !held.isEmpty() : isRight(after));
        if (left && stays && !paid && !edited && sameRef) {
            return;
        }
        if (!left && held.isEmpty()) {
            stays &= requireBoth || event.row().ref() != null;
            if (sameRef && isRight(before) && !before.state().equals("VOID")) {
                stays = joinsThoughForgotten(key, stays, edited, event.moment());
            }
        }
        stays |= passesOn;
        if (!held.isEmpty()) {
            touch(old, touched).altered |= !stays || !old.equals(key);
            sql("DELETE FROM held WHERE side = ? AND id = ?", side, id);
        }
        if (stays) {
            Case found = cases.getOrDefault(key, new Case());
            boolean arrives = held.isEmpty() || !old.equals(key) || (left && paid && !(found.open && found.faulty));
            Touch touch = touch(key, touched);
            touch.altered |= arrives || edited;
            touch.gainedLeft |= arrives && left;
            sql(
                    "INSERT INTO held VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    side,
                    key,
                    id,
                    after.amount(),
                    arrives
                            ? event.moment().earliestMicros()
                            : Long.parseLong(held.get(0).split(" ", -1)[0]),
                    arrives
                            ? event.moment().latestMicros()
                            : Long.parseLong(held.get(0).split(" ", -1)[1]),
                    after.json(event.altered()),
                    passesOn);
        }
    }

    /** Of a right that was on its side before the change, and is not held. */
    private boolean joinsThoughForgotten(String key, boolean selected, boolean edited, CommitTime moment) {
        if (key.startsWith("null ")) {
            return selected && edited;
        }
        Case found = cases.getOrDefault(key, new Case());
        if (!selected && !found.wasMatched && found.alerts == 0) {
            found.forgottenWithdrawn = true;
            found.end = isEmpty(key) ? moment.latestMicros() + WITHIN : found.end;
            cases.put(key, found);
        } else if (selected && edited && (requireBoth || found.wasMatched)) {
            found.forgottenEdited = true;
            cases.put(key, found);
        }
        boolean welcome = ((found.open && found.faulty) || found.alerts > 0)
                ? !requireBoth || !rows(key, "l").isEmpty()
                : !requireBoth && !isPaired(key);
        return selected && (edited || welcome);
    }

    /** No other row meets a NULL. */
    private static String keyOf(Row row, String side, String id) {
        return row.ref() == null ? "null " + side + id : row.ref().replace('K', 'k');
    }

    private Touch touch(String key, Map<String, Touch> touched) {
        return touched.computeIfAbsent(key, unused -> {
            Touch touch = new Touch();
            touch.hadLeft = !rows(key, "l").isEmpty();
            return touch;
        });
    }

    private void settle(String key, Touch touch, CommitTime moment) {
        Case found = cases.computeIfAbsent(key, unused -> new Case());
        sql("DELETE FROM held WHERE ref = ?1 AND lapsed AND (SELECT count(*) FROM held WHERE ref = ?1) > 2", key);
        boolean faulty = !verdict(key, First.ALL).equals("ok");
        if (!faulty) {
            if (found.alerts > 0) {
                tell(key, "resolved", found.reportedDeadline, found.alerts);
                found.alerts = 0;
                found.wasMatched |= isPaired(key);
            }
            matched += isPaired(key) && !found.wasMatched ? 1 : 0;
            found.wasMatched |= isPaired(key);
            found.forgottenEdited &= !isPaired(key);
            found.forgottenWithdrawn &= !isPaired(key);
        }
        boolean firstLeft = touch.gainedLeft && !touch.hadLeft && found.alerts == 0;
        if (isEmpty(key)) {
            cases.remove(key);
        } else if (!faulty && found.wasMatched) {
            found.open = false;
            found.end = moment.latestMicros() + RETAIN;
        } else if (!faulty || ((found.open && found.faulty) ? firstLeft : touch.altered)) {
            found.open = true;
            found.faulty = faulty;
            found.deadline = moment.latestMicros() + WITHIN;
        }
    }

    void advance(long micros) {
        for (String key : List.copyOf(cases.keySet())) {
            Case found = cases.get(key);
            while (found.open && found.deadline < micros) {
                close(key, found);
            }
            if (!found.open && found.end < micros) {
                sql("DELETE FROM held WHERE ref = ?", key);
                cases.remove(key);
            }
        }
    }

    /** The deadline of that side's rows but for which there would be nothing to report; 0 if there are none such. */
    private long timeLeft(String key, String side, Case found) {
        List<String> times = sql("SELECT latest FROM held WHERE ref = ? AND side = ? ORDER BY earliest, n", key, side);
        long later = 0;
        boolean first = true;
        for (int count = 0; count < times.size(); count++) {
            long own = Long.parseLong(times.get(count)) + WITHIN;
            if (own > found.deadline) {
                First rows = side.equals("l") ? new First(count, -1) : new First(-1, count);
                String kind = verdict(key, rows);
                later = kind.equals("ok") || (first && !isNews(key, rows, kind, found)) ? own : later;
                first = false;
            }
        }
        return later;
    }

    private void close(String key, Case found) {
        long later = timeLeft(key, "l", found);
        if (later == 0 && !expect.single.contains("l")) {
            later = timeLeft(key, "r", found);
        }
        if (later > 0) {
            found.deadline = later;
            return;
        }
        String kind = verdict(key, First.ALL);
        found.open = false;
        found.end = kind.equals("ok") ? 0 : found.deadline + RETAIN;
        if (restsOnForgotten(key, kind, found)) {
            if (found.alerts == 0 && !found.wasMatched && (isPaired(key) || found.forgottenWithdrawn)) {
                found.end = 0;
                return;
            }
            kind = "unjudged";
        }
        if (!kind.equals("ok") && isNews(key, First.ALL, kind, found)) {
            tell(key, kind, found.deadline, 0);
            found.alerts++;
            found.reportedKind = kind;
            found.reportedRows = amounts(key, First.ALL);
            found.reportedDeadline = found.deadline;
        }
    }

    private String amounts(String key, First rows) {
        return ask(
                key,
                rows,
                "SELECT group_concat(side || id || '=' || ifnull(amount, '')) FROM"
                        + " (SELECT * FROM (SELECT * FROM l UNION ALL SELECT * FROM r) ORDER BY side, id)");
    }

    private boolean restsOnForgotten(String key, String kind, Case found) {
        boolean replaced =
                requireBoth && found.forgottenWithdrawn && !rows(key, "r").isEmpty();
        return (found.forgottenEdited || replaced)
                && (kind.equals("missing") || (kind.equals("mismatch") && expect != Expect.ONE_TO_ONE));
    }

    private boolean isNews(String key, First rows, String kind, Case found) {
        if (found.alerts == 0 || !kind.equals(found.reportedKind)) {
            return true;
        } else if (kind.equals("mismatch")) {
            return !amounts(key, rows).equals(found.reportedRows);
        }
        return (kind.equals("duplicate") ? expect.single : List.of("l", "r"))
                .stream()
                        .map(side -> ask(
                                key,
                                rows,
                                "SELECT max(earliest) FROM " + side
                                        + (kind.equals("duplicate")
                                                ? " HAVING count(*) > 1 UNION ALL SELECT NULL"
                                                : "")))
                        .anyMatch(newest -> newest != null && Long.parseLong(newest) > found.reportedDeadline);
    }

    private void tell(String key, String kind, long deadline, int ends) {
        alerts.add(new Told(
                key.startsWith("null ") ? "null" : key,
                kind,
                deadline,
                "[" + String.join(",", rows(key, "l")) + "]",
                "[" + String.join(",", rows(key, "r")) + "]",
                ends));
    }

    /** Its own, by key, and each key's in their order. */
    List<Told> alerts() {
        return byKey(alerts);
    }

    /** The same of a reconciler's. */
    static List<Told> told(List<Alert> alerts) {
        return byKey(alerts.stream()
                .map(alert -> new Told(
                        alert.key().toLowerCase(Locale.ROOT),
                        alert.kind().label(),
                        alert.deadlineMicros(),
                        alert.leftRows().all(),
                        alert.rightRows().all(),
                        alert.resolves().size()))
                .toList());
    }

    /** Those with a NULL key are of many rows, and have no order. */
    private static List<Told> byKey(List<Told> alerts) {
        return alerts.stream()
                .sorted(Comparator.comparing(told -> told.key().equals("null") ? "null" + told : told.key()))
                .toList();
    }

    List<Long> figures() {
        return List.of(
                cases.values().stream().filter(found -> found.open).count(),
                matched,
                count("missing"),
                count("mismatch"),
                count("duplicate"),
                count("resolved"),
                alerts.stream()
                        .mapToLong(told -> told.ends() == 0 ? 1 : -told.ends())
                        .sum());
    }

    static List<Long> figuresOf(Reconciler reconciler) {
        Reconciler.Figures figures = reconciler.figures();
        return List.of(
                figures.open(),
                figures.matched(),
                figures.missing(),
                figures.mismatched(),
                figures.duplicate(),
                figures.resolved(),
                figures.openAlerts());
    }

    private long count(String kind) {
        return alerts.stream().filter(alert -> alert.kind().equals(kind)).count();
    }

    @Override
    public void close() throws SQLException {
        database.close();
    }
}
