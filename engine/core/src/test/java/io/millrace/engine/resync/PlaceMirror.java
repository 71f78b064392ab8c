package io.millrace.engine.resync;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalFollower;
import io.millrace.engine.journal.JournalReader;
import io.millrace.engine.position.Progress;
import io.millrace.engine.row.RowImage;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import io.millrace.engine.write.WriteKind;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Mirrors each item's price under its place, which items may share, and is its own lane and sink. The test's thread does all its work. */
final class PlaceMirror implements Rules, TrackedRule, ResyncLanes, ChangeCursor.Filter {
    private static final int PLACE = 2;
    private static final int PRICE = 3;

    final Map<Long, Long> prices = new TreeMap<>();

    private final JournalFollower follower;
    private final ChangeCursor cursor = new ChangeCursor(this, null);
    private final byte[] entry = new byte[JournalReader.MAX_ENTRY_BYTES];

    PlaceMirror(Journal journal) {
        follower = new JournalFollower("the lane", journal, journal.newHold(), null, false);
    }

    /** It removes a key without asking who else holds it, as a lane does while the index is far behind. */
    void deliver() {
        ChangeView change = new ChangeView();
        while (follower.hasNext()) {
            follower.load(entry, 0, cursor);
            while (cursor.next(change)) {
                RowImage before = change.rows().before();
                RowImage after = change.rows().after();
                if (before != null) {
                    prices.remove(before.getLong(PLACE));
                }
                if (after != null) {
                    prices.put(after.getLong(PLACE), after.getLong(PRICE));
                }
            }
        }
    }

    void close() {
        follower.close();
    }

    @Override
    public boolean wants(String source, String db, String table) {
        return watches(source, db, table);
    }

    @Override
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        return true;
    }

    @Override
    public boolean watches(String source, String db, String table) {
        return table.equals(MemoryDatabase.ITEMS.table());
    }

    @Override
    public boolean watches(String source, TableName table) {
        return table.equals(MemoryDatabase.ITEMS);
    }

    @Override
    public Evaluator newEvaluator() {
        throw new UnsupportedOperationException();
    }

    @Override
    public List<TrackedRule> tracked() {
        return List.of(this);
    }

    @Override
    public Locator newLocator() {
        return (row, writes) -> {
            writes.bytes().putLong(row.rows().row().getLong(PLACE));
            writes.add(WriteKind.SET, name(), 0, Long.BYTES);
        };
    }

    @Override
    public BitSet columnsRead(RowLayout layout) {
        return BitSet.valueOf(new long[] {1 << PLACE});
    }

    @Override
    public BitSet columnsTested(RowLayout layout) {
        return new BitSet();
    }

    @Override
    public Kind kind() {
        return Kind.MIRROR;
    }

    @Override
    public String sink() {
        return "cache";
    }

    @Override
    public String name() {
        return "place";
    }

    @Override
    public int entry() {
        return 0;
    }

    @Override
    public boolean shows(Set<String> columns) {
        return true;
    }

    @Override
    public boolean takes(Op op) {
        return true;
    }

    @Override
    public boolean hasMembers() {
        return false;
    }

    @Override
    public boolean hasValues() {
        return true;
    }

    @Override
    public boolean mayShare(RowLayout layout) {
        return true;
    }

    @Override
    public Duration ttl() {
        return Duration.ZERO;
    }

    @Override
    public String definition() {
        return "place";
    }

    @Override
    public String content() {
        return "price";
    }

    @Override
    public List<Progress> delivered() {
        return List.of(Progress.NONE);
    }

    @Override
    public long deliveredVersion(String source, Predicate<String> sinks) {
        return cursor.version();
    }

    @Override
    public boolean isDelivering(String sink) {
        return true;
    }

    @Override
    public boolean isAnyDelivering() {
        return true;
    }

    @Override
    public Boolean hasProgress(String source) {
        return false;
    }

    @Override
    public List<Progress> firstFound(String sink) {
        return List.of(Progress.NONE);
    }

    @Override
    public double maxRate() {
        return Double.POSITIVE_INFINITY;
    }

    @Override
    public long changes() {
        return 0;
    }
}
