package io.millrace.rules.reconcile;

import io.millrace.engine.position.Progress;
import io.millrace.engine.row.Narrowing;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.schema.TableSchema;
import io.millrace.rules.expr.Side;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link RebuildPoint} of a recent commit in a file, for a standby. The reconciler's thread owns it.
 *
 * <p>Reading again from three windows' lengths back gives every open window whose changes all came within two lengths of
 * its first: the third lets those end whose first row came before the reading began. Where no such window is alive,
 * reading can begin right there. The others are carried in the file, as far as it has room.
 */
final class RebuildCheckpoint {
    static final String FILE = "rebuild";

    private static final int LENGTHS = 3;
    /** Whole seconds make each window up to a second longer. */
    private static final long ROUNDING_MICROS = 1_000_000;

    private static final int MAX_MARKS = 64;
    private static final long MAX_CARRIED_BYTES = 2 << 20;

    private final Path file;
    private final Reconciliation compiled;
    private final HeldSchemas schemas;
    private final long spanMicros;
    /** For how long after its first row a window's changes are sure to be read again together. */
    private final long youthMicros;

    private final Deque<RebuildPoint.Mark> marks = new ArrayDeque<>();
    /** Those that have had an alert, resolved or not. */
    private final CarriedWindows reported = new CarriedWindows(() -> MAX_CARRIED_BYTES);
    /** Those that have changed after their youth. */
    private final CarriedWindows lasting;
    /** The latest matches, so that a successor still sees a late fault in them. */
    private final CarriedWindows matched;
    /** The windows that have changed since the last flush, and where each is to be carried. */
    private final Map<Window, CarriedWindows> changed = new LinkedHashMap<>();

    private final Map<Form, Narrowing> narrowings = new HashMap<>();

    private boolean carriesOthers;
    /** No window that reading again must give is changed or judged later. */
    private long aliveUntilMicros = Window.NEVER;
    /** It waits until every sink has its alerts. */
    private @Nullable RebuildPoint pending;

    private long savedAlert;
    private Progress savedPlace = Progress.NONE;

    /** Rows of that schema on that side, and whether their key has a fault for which an alert shows them. */
    private record Form(int schema, Side side, boolean shown) {}

    /** Goes on from what the file held, for windows that begin with that summary. */
    RebuildCheckpoint(
            Path file,
            Reconciliation compiled,
            HeldSchemas schemas,
            CacheShare share,
            @Nullable RebuildPoint saved,
            CommitSummary beginning) {
        this.file = file;
        this.compiled = compiled;
        this.schemas = schemas;
        lasting = new CarriedWindows(() -> share.partOf(MAX_CARRIED_BYTES));
        matched = new CarriedWindows(() -> share.partOf(MAX_CARRIED_BYTES / 2));
        long lengthMicros = TimeUnit.MICROSECONDS.convert(compiled.spec().within()) + ROUNDING_MICROS;
        spanMicros = LENGTHS * lengthMicros;
        youthMicros = spanMicros - lengthMicros;
        if (saved == null) {
            marks.add(new RebuildPoint.Mark(beginning.place(), beginning.nowMicros()));
        } else {
            marks.add(saved.from());
            savedAlert = saved.summary().lastAlert();
            savedPlace = saved.from().place().progress();
        }
    }

    private List<CarriedWindows> tiers() {
        return List.of(reported, lasting, matched);
    }

    /** Takes in the stored windows that an earlier run was carrying. Format 1 names them only in the file. */
    void recall(WindowStore store, @Nullable RebuildPoint saved, CommitSummary stored) {
        aliveUntilMicros = WindowDeadline.after(stored.nowMicros(), spanMicros);
        List<List<JoinKey>> keys = store.carriedKeys();
        if (keys.isEmpty() && saved != null) {
            keys = List.of(saved.reported().stream().map(CarriedWindow::key).toList());
        }
        for (int tier = 0; tier < keys.size(); tier++) {
            for (JoinKey key : keys.get(tier)) {
                Window window = store.window(key);
                if (window != null) {
                    carry(window, tiers().get(tier));
                }
            }
        }
    }

    /** Is told of each window that has changed, at that time. */
    void see(Window window, long nowMicros) {
        long youthEnd = WindowDeadline.after(window.sinceMicros, youthMicros);
        boolean old = nowMicros > youthEnd;
        if (window.report != null) {
            // It may be resolved again before the flush.
            changed.put(window, reported);
        } else if (old) {
            changed.compute(window, (same, tier) -> reported.equals(tier) ? tier : lasting);
        } else {
            changed.putIfAbsent(window, matched);
        }
        if (window.report == null && !old && !window.isEmpty()) {
            aliveUntilMicros = Math.max(aliveUntilMicros, Math.max(youthEnd, window.deadlineMicros));
        }
    }

    /** Copies the windows that have changed, each once however often it has. */
    void flush() {
        changed.forEach((window, tier) -> {
            if (tier.equals(reported) || reported.has(window.key)) {
                carry(window, reported);
            } else if (tier.equals(lasting) || lasting.has(window.key)) {
                carry(window, lasting);
            } else {
                carry(window, window.counted ? matched : null);
            }
        });
        changed.clear();
    }

    /** Goes on carrying a window that a predecessor's file had, in the list of that index. */
    void inherit(Window window, int tier) {
        changed.remove(window);
        carry(window, tiers().get(tier));
    }

    private void carry(Window window, @Nullable CarriedWindows tier) {
        for (CarriedWindows each : tiers()) {
            carriesOthers |= each.drop(window.key);
        }
        if (tier != null && !window.isEmpty()) {
            boolean shown = window.faulty || window.report != null;
            Window copy = new Window(window.key);
            copy.become(window, needed(Side.LEFT, shown), needed(Side.RIGHT, shown));
            tier.add(CarriedWindow.of(copy));
            carriesOthers = true;
        }
    }

    /**
     * The file is copied to Redis, so it holds only what is compared and what an alert shows. Of a key with no fault, that
     * is no more than the primary key and the columns that the entry reads.
     */
    private UnaryOperator<HeldRow> needed(Side side, boolean shown) {
        return row -> {
            Narrowing narrowing = narrowings.computeIfAbsent(new Form(row.schema, side, shown), this::narrowing);
            return row.only(narrowing, schemas.layout(row.schema));
        };
    }

    private Narrowing narrowing(Form form) {
        RowLayout layout = schemas.layout(form.schema());
        ReconcileSpec.Side side = compiled.side(form.side()).spec;
        List<String> compared = compiled.columnsCompared(form.side());
        BitSet columns = new BitSet();
        columns.set(0, layout.columnCount());
        BitSet selected = side.selection().in(layout);
        if (selected != null) {
            columns.and(selected);
        }
        if (!form.shown()) {
            columns.and(ShownRows.briefColumns(side, compared, layout));
        }
        compared.stream()
                .mapToInt(layout::indexOf)
                .filter(column -> column >= 0)
                .forEach(columns::set);
        return Narrowing.inPlace(layout, columns);
    }

    /** Writes which windows it carries into the store's transaction, for a restart. */
    void prepareCommit(WindowStore store) {
        if (carriesOthers) {
            store.putCarriedKeys(tiers().stream().map(CarriedWindows::keys).toList());
            carriesOthers = false;
        }
    }

    /**
     * Is told of each commit.
     *
     * @param whole false while the windows are still being rebuilt
     */
    void committed(CommitSummary summary, boolean whole) {
        long now = summary.nowMicros();
        if (whole && aliveUntilMicros < now) {
            marks.clear();
        }
        if (marks.isEmpty() || WindowDeadline.after(marks.getLast().nowMicros(), spanMicros / MAX_MARKS) <= now) {
            marks.add(new RebuildPoint.Mark(summary.place(), now));
        }
        RebuildPoint.Mark from = marks.remove();
        while (!marks.isEmpty() && WindowDeadline.after(marks.element().nowMicros(), spanMicros) <= now) {
            from = marks.remove();
        }
        marks.addFirst(from);
        if (whole && (pending == null || pending.summary().lastAlert() == summary.lastAlert())) {
            pending = note(from, summary);
        }
    }

    private RebuildPoint note(RebuildPoint.Mark from, CommitSummary summary) {
        List<List<CarriedWindow>> carried =
                tiers().stream().map(tier -> tier.aliveAt(summary.nowMicros())).toList();
        BitSet numbers = new BitSet();
        for (List<CarriedWindow> tier : carried) {
            for (CarriedWindow window : tier) {
                for (int number : window.schemas()) {
                    numbers.set(number);
                }
            }
        }
        Map<Integer, TableSchema> used = new TreeMap<>();
        numbers.stream()
                .forEach(number -> used.put(number, schemas.layout(number).schema()));
        return new RebuildPoint(from, summary, carried, used);
    }

    /** Notes that every sink has the alerts up to that number, and returns up to which the file has them too. */
    long delivered(long number) {
        if (pending != null && pending.summary().lastAlert() <= Math.max(number, savedAlert)) {
            pending.save(file);
            savedAlert = pending.summary().lastAlert();
            savedPlace = pending.from().place().progress();
            pending = null;
        }
        return Math.min(number, savedAlert);
    }

    /** From where the file has the sources read. */
    Progress place() {
        return savedPlace;
    }
}
