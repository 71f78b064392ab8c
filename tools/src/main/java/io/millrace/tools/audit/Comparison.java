package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.source.TableRows;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.thread.Futures;
import io.millrace.engine.write.Hashing;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.Writes;
import io.millrace.sinks.destination.MirrorReader.Place;
import io.millrace.sinks.destination.MirrorReader.Read;
import io.millrace.sinks.destination.MirrorReader.State;
import io.millrace.sinks.destination.MirrorReader.Stored;
import io.millrace.tools.audit.Evidence.Fact;
import io.millrace.tools.audit.Tables.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * One comparison of some mirrors with their tables, while writes go on. One thread owns it.
 *
 * <p>It begins where the slowest lane stands. Every row is read as of there or later, and the {@link Trail} has every
 * change since. Once the lanes have passed all that the rows show, a place must hold what a row gave or what such a change
 * wrote. So a place that holds anything else is wrong, however often its row changes, and no row is read twice.
 */
final class Comparison implements AutoCloseable {
    private static final int PAGE_ROWS = 5000;
    private static final int INDEXED_ROWS = 1000;
    private static final int MAX_KEYLESS_READS = 3;

    /** Where a server cannot tell, what it has logged is taken to be visible this much later, as for look-ups. */
    private static final long DOUBT_NS = TimeUnit.SECONDS.toNanos(2);

    /** The rows whose columns have those values; all rows if there are no columns. */
    record Narrowing(List<String> columns, TableAccess.@Nullable Key key) {
        static final Narrowing NONE = new Narrowing(List.of(), null);
    }

    /** Which of the places that rows give are looked at. */
    interface Focus {
        boolean takes(Mirror mirror, Place place, TableRow row);
    }

    /** What has been looked at. */
    static final class Counts {
        long rows;
        long places;

        /** Keys that are not there, and need not be. */
        long absent;

        /** Rows that a rule, or its look-up, failed on. */
        long failed;

        final Set<String> failingRules = new TreeSet<>();
    }

    private record Given(Mirror mirror, Write write, TableRow row) {}

    final Counts counts = new Counts();

    private final SinkMirrors mirrors;
    private final Subject subject;
    private final Focus focus;
    private final Evidence evidence;
    private final Suspects suspects;
    private final Trail trail;
    private final Rules.Evaluator evaluator;
    private final Map<String, SourcePosition> starts = new HashMap<>();
    private final long startNs = System.nanoTime();
    private final ByteWriter scratch = new ByteWriter(4096);

    Comparison(SinkMirrors mirrors, Focus focus) {
        this.mirrors = mirrors;
        this.focus = focus;
        subject = mirrors.subject;
        evidence = new Evidence(subject.config.dataDir());
        suspects = new Suspects(subject.config.dataDir());
        evaluator = mirrors.rules.newEvaluator();
        trail = new Trail(mirrors, evidence);
        for (String source : subject.config.sourceNames()) {
            SourceProgress slowest = subject.inspection.slowest(mirrors.name(), source);
            if (slowest != null) {
                starts.put(source, slowest.position());
            }
        }
    }

    /**
     * Looks at a table's rows, and reads each page while it compares the one before.
     *
     * @return false if some may have been passed over, since the table has no primary key and keeps changing
     */
    boolean compareTable(Table table, Narrowing narrowing) {
        for (int reads = 0; reads < MAX_KEYLESS_READS; reads++) {
            TableRows page = read(table, narrowing, new byte[0], PAGE_ROWS);
            RowLayout layout = page.layout();
            boolean mayShift = page.next() != null && layout != null && layout.primaryKey().length == 0;
            for (byte[] next = page.next(); next != null; next = page.next()) {
                byte[] from = next;
                CompletableFuture<TableRows> ahead =
                        CompletableFuture.supplyAsync(() -> read(table, narrowing, from, PAGE_ROWS), Readers.THREADS);
                try {
                    compareAndFollow(table, page);
                } finally {
                    ahead.exceptionally(failure -> null).join();
                }
                page = Futures.join(ahead);
            }
            compareAndFollow(table, page);
            if (mayShift) {
                subject.settle(mirrors.name());
                trail.catchUp();
            }
            if (!mayShift || !trail.takeChanged(table.name())) {
                return true;
            }
        }
        return false;
    }

    /** Made when the first table has a second page. */
    private static final class Readers {
        static final Executor THREADS = Executors.newCachedThreadPool(Daemons.named("audit-reader"));
    }

    /** The trail keeps up, so that it holds on to no part of the journal. */
    private void compareAndFollow(Table table, TableRows page) {
        compare(table, page);
        trail.catchUp();
        subject.requireCurrent();
        subject.watcher.busyWith(
                () -> "Sink %s: %d rows compared so far, now in %s.".formatted(mirrors.name(), counts.rows, table));
    }

    /** Looks at up to that many rows, and returns where the next begin; null at the table's end. */
    byte @Nullable [] compareSome(Table table, byte[] from, int rows) {
        TableRows page = read(table, Narrowing.NONE, from, rows);
        compare(table, page);
        return page.next();
    }

    /** Takes the places of the table's rows from the row index, and reads neither the table nor the sink. */
    void takeIndexed(Table table) {
        for (byte[] from = new byte[0]; from != null; ) {
            Resyncs.Held held = subject.resyncs.held(mirrors.name(), table.source(), table.name(), from, INDEXED_ROWS);
            for (Write write : held.places()) {
                Mirror mirror = mirrors.named(write.rule());
                if (mirror != null) {
                    Place place = mirror.placeOf(write);
                    evidence.note(Fingerprints.of(place), Fact.HELD);
                    evidence.note(Fingerprints.of(new Place(place.shape(), place.key(), null)), Fact.HELD);
                }
            }
            trail.catchUp();
            subject.requireCurrent();
            from = held.next();
        }
    }

    /** The position that every row must show. */
    SourcePosition startOf(String source) {
        return starts.computeIfAbsent(
                source, name -> subject.tables.access(name).end());
    }

    private TableRows read(Table table, Narrowing narrowing, byte[] from, int rows) {
        TableAccess access = subject.tables.access(table.source());
        SourcePosition start = startOf(table.source());
        while (true) {
            long doubtNs = DOUBT_NS - (System.nanoTime() - startNs);
            TableRows page = access.scan(table.name(), narrowing.columns(), narrowing.key(), from, rows, start);
            if (doubtNs <= 0 || (page.conclusive() && page.doubtful().isEmpty())) {
                return page;
            }
            LockSupport.parkNanos(doubtNs);
        }
    }

    private void compare(Table table, TableRows page) {
        RowLayout layout = page.layout();
        if (layout == null) {
            return;
        }
        Transaction origin = TableRow.originAt(subject.tables.shownName(table.source()), page.after());
        List<Given> ready = new ArrayList<>(page.bodies().size());
        List<Given> drafts = new ArrayList<>();
        for (byte[] body : page.bodies()) {
            TableRow row = new TableRow(origin, layout, body);
            Writes writes = new Writes(row.view(), scratch);
            evaluator.evaluate(writes.change(), writes);
            writes.leaveScratch();
            if (!writes.failures().isEmpty()) {
                counts.failed++;
                writes.failures().forEach(failure -> counts.failingRules.add(failure.rule()));
            }
            for (int i = 0; i < writes.size(); i++) {
                Write write = writes.get(i);
                Mirror mirror = mirrors.named(write.rule());
                if (mirror != null && mirror.isStoredBy(write) && focus.takes(mirror, mirror.placeOf(write), row)) {
                    (write.draft() == null ? ready : drafts).add(new Given(mirror, write, row));
                }
            }
        }
        counts.rows += page.bodies().size();
        compare(ready);
        if (!drafts.isEmpty()) {
            join(drafts);
        }
    }

    private void join(List<Given> drafts) {
        IdentityHashMap<ChangeView, TableRow> rows = new IdentityHashMap<>();
        drafts.forEach(draft -> rows.put(draft.write().change(), draft.row()));
        List<Outcome.Rejection> failures =
                mirrors.lookups.finish(drafts.stream().map(Given::write).toList(), documents -> {
                    compare(documents.stream()
                            .map(document -> new Given(
                                    requireNonNull(mirrors.named(document.rule())),
                                    document,
                                    requireNonNull(rows.get(document.change()))))
                            .toList());
                    return List.of();
                });
        // A look-up may fail here and not in the lane, as for want of time. Nothing is then known of its document.
        for (Outcome.Rejection failure : failures) {
            Given draft = drafts.get(failure.index());
            long place = Fingerprints.of(draft.mirror().placeOf(draft.write()));
            evidence.note(place, Fact.HELD);
            evidence.note(place, Fact.REBUILT);
            counts.failed++;
            counts.failingRules.add(draft.mirror().name());
        }
    }

    /** The sink is read at once, whatever the lanes have yet to write. What differs is only a suspect. */
    private void compare(List<Given> given) {
        List<Read> reads = new ArrayList<>(given.size());
        for (Given each : given) {
            if (mirrors.isCompared(each.mirror())) {
                reads.add(new Read(
                        each.mirror().placeOf(each.write()), each.mirror().depth()));
            }
        }
        Iterator<Stored> answers = mirrors.reader.read(reads).iterator();
        Iterator<Read> asked = reads.iterator();
        for (Given each : given) {
            Mirror mirror = each.mirror();
            boolean isCompared = mirrors.isCompared(mirror);
            Place place = isCompared ? asked.next().place() : mirror.placeOf(each.write());
            long hash = Fingerprints.of(place);
            long expected = mirror.form().fingerprint(each.write());
            evidence.note(hash, Fact.HELD);
            if (mirror.form() != Form.PRESENCE) {
                evidence.allow(hash, expected);
            }
            Stored stored = isCompared ? answers.next() : Stored.ABSENT;
            long found = stored.state() == State.PRESENT
                    ? mirror.form().fingerprint(stored, mirrors.reader)
                    : stored.state().name().hashCode();
            counts.places += isCompared ? 1 : 0;
            if (found == expected && !stored.lasting() && !isTombstone(mirror, stored)) {
                continue;
            }
            if (mirror.form().isJson()) {
                evidence.allow(hash, mirror.form().meaning(each.write().copyOfValue()));
            }
            if (isCompared && stored.state() == State.ABSENT && !isExpected(mirror, each.row())) {
                counts.absent++;
            } else if (isCompared) {
                suspects.add(new Suspect(
                        mirror,
                        place,
                        each.row(),
                        List.of(),
                        each.write().valueLength(),
                        Hashing.mix(expected, found)));
            }
        }
    }

    /** For a value that is not compared. */
    private boolean isTombstone(Mirror mirror, Stored stored) {
        return mirror.form() == Form.PRESENCE && mirror.hasTombstones() && Form.isTombstone(stored, mirrors.reader);
    }

    private boolean isExpected(Mirror mirror, TableRow row) {
        return subject.resyncs.expectation(mirrors.name(), mirror.name(), row.view()) == Resyncs.Expectation.PRESENT;
    }

    /** Whether a row or a change has given that place. */
    boolean isHeld(Place place) {
        return evidence.shows(Fingerprints.of(place), Fact.HELD);
    }

    /** Whether a change has written or removed it, as far as the lanes had come at the last {@link #catchUp}. */
    boolean hasChanged(Place place) {
        return evidence.shows(Fingerprints.of(place), Fact.CHANGED);
    }

    /** The same under any of its names. */
    boolean isHeld(Suspect extra) {
        return isHeld(extra.place())
                || extra.otherNames().stream()
                        .anyMatch(name -> isHeld(new Place(extra.place().shape(), name, null)));
    }

    void catchUp() {
        trail.catchUp();
    }

    /** Adds a place that the sink has, and that no row has given. */
    void suspect(Mirror mirror, Place place, List<byte[]> otherNames) {
        suspects.add(new Suspect(mirror, place, null, otherNames, 0, 0));
    }

    /** Gives the suspects that are wrong, in batches. It follows the last table. */
    void judge(Consumer<List<Difference>> differences) {
        if (suspects.isEmpty()) {
            return;
        }
        subject.settle(mirrors.name());
        suspects.forEachBatch(batch -> {
            subject.watcher.busyWith(
                    () -> "Sink %s: looking closely at what seemed to differ.".formatted(mirrors.name()));
            List<Difference> wrong = wrongOf(batch);
            if (!wrong.isEmpty()) {
                // The sink may have lost data just before it was read, which its lane then mends.
                subject.settle(mirrors.name());
                wrong = wrongOf(wrong.stream().map(Difference::suspect).toList());
            }
            if (!wrong.isEmpty()) {
                mirrors.requireNoneSuspended();
                subject.requireCurrent();
                differences.accept(wrong.stream().map(this::told).toList());
            }
        });
    }

    private Difference told(Difference difference) {
        Place place = difference.suspect().place();
        long named = Fingerprints.of(difference.blocksMembers() ? new Place(place.shape(), place.key(), null) : place);
        return new Difference(
                difference.suspect(), difference.kind(), difference.stored(), !evidence.note(named, Fact.REPORTED));
    }

    private List<Difference> wrongOf(List<Suspect> batch) {
        List<Stored> answers =
                mirrors.reader.read(batch.stream().map(Suspect::read).toList());
        trail.catchUp();
        List<Difference> wrong = new ArrayList<>();
        for (int i = 0; i < batch.size(); i++) {
            Difference.Kind kind = verdict(batch.get(i), answers.get(i));
            if (kind != null) {
                wrong.add(new Difference(batch.get(i), kind, answers.get(i), false));
            }
        }
        return wrong;
    }

    private Difference.@Nullable Kind verdict(Suspect suspect, Stored stored) {
        Mirror mirror = suspect.mirror();
        TableRow row = suspect.row();
        boolean isTombstone =
                stored.state() == State.PRESENT && mirror.hasTombstones() && Form.isTombstone(stored, mirrors.reader);
        if (row == null) {
            return stored.state() != State.PRESENT || isTombstone || isHeld(suspect) ? null : Difference.Kind.EXTRA;
        }
        long place = Fingerprints.of(suspect.place());
        boolean mayBeGone = evidence.shows(place, Fact.REMOVED);
        if (stored.state() == State.ABSENT) {
            return mayBeGone || !(isExpected(mirror, row) || wasBlocked(suspect.place()))
                    ? null
                    : Difference.Kind.MISSING;
        }
        boolean isRight = isTombstone
                ? mayBeGone
                : stored.state() == State.PRESENT && !stored.lasting() && isAllowed(place, mirror, stored);
        return isRight ? null : Difference.Kind.STALE;
    }

    /** A repair has removed such a key, which must get all its members. */
    private boolean wasBlocked(Place place) {
        return place.member() != null
                && evidence.shows(Fingerprints.of(new Place(place.shape(), place.key(), null)), Fact.REPORTED);
    }

    /** Another mirror that holds the same key may store it in another form. */
    private boolean isAllowed(long place, Mirror mirror, Stored stored) {
        return mirror.form() == Form.PRESENCE
                || evidence.shows(place, Fact.REBUILT)
                || mirrors.forms(mirror.shape()).stream()
                        .anyMatch(form -> evidence.allows(place, form.fingerprint(stored, mirrors.reader))
                                || (form.isJson()
                                        && evidence.allows(place, form.meaning(form.row(stored, mirrors.reader)))));
    }

    @Override
    public void close() {
        CloseHelper.closeAll(trail, suspects, evidence);
    }
}
