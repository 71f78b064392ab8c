package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.change.TableEvent;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalReader;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.sql.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Feeds the index from one journal, and keeps its place there. Whoever holds the index's lock owns it. */
final class Indexer implements ChangeCursor.Filter, AutoCloseable {
    private static final String STATE = "place";
    private static final int ENTRIES_AT_ONCE = 1024;

    final ResyncSource source;

    private final RowIndex index;
    private final Journal journal;
    private final RetentionHold hold;
    private final LoggedRows rows;
    private final Map<String, Long> lastAimedAt = new HashMap<>();
    private final ChangeView view = new ChangeView();
    private final byte[] buffer = new byte[JournalReader.MAX_ENTRY_BYTES];

    private @Nullable SourceProgress place;
    private @Nullable SourceProgress stored;
    private @Nullable JournalReader reader;
    private ChangeCursor cursor = new ChangeCursor(this, null);
    private @Nullable RowWatch watch;
    private @Nullable Aim lastAim;
    private volatile long entry;

    /** About how much of {@link Journal#writtenBytes} it has read. */
    private volatile long readBytes;

    private int entryBytes;
    private int revision;
    private @Nullable RowLayout lastLayout;
    private @Nullable TableUse lastUse;

    Indexer(RowIndex index, ResyncSource source, RetentionHold hold) {
        this.index = index;
        this.source = source;
        this.hold = hold;
        journal = source.journal();
        rows = new LoggedRows(index);
        ByteReader state = index.file.states(STATE).get(source.name());
        stored = state == null
                ? null
                : Progress.fromJson(state.string(), "The row index").of(source.name());
        place = stored;
    }

    /** Has it read the journal from there, if it has come further or has no place yet. Reading again changes nothing. */
    void goBackTo(SourceProgress earlier) {
        if (place == null || !earlier.includes(place)) {
            place = earlier;
            hold.moveTo(earlier);
            close();
            reader = null;
            entry = 0;
            readBytes = 0;
            if (watch != null) {
                watch.breakOff();
            }
        }
    }

    long unreadEntries() {
        return journal.committedSequence() - entry;
    }

    /** An estimate. Any thread may ask. */
    long unreadBytes() {
        return Math.min(unreadEntries() * JournalReader.MAX_ENTRY_BYTES, journal.writtenBytes() - readBytes);
    }

    /** That of the last change that it has read. */
    long version() {
        return cursor.version();
    }

    /** By sink, the version of the last page for it that has been read. */
    Map<String, Long> lastAimedAt() {
        return lastAimedAt;
    }

    /** The last that it has read. */
    long entry() {
        return entry;
    }

    /** Reads the next entry, and tells whether there was one. */
    private boolean feed() {
        if (unreadEntries() <= 0) {
            return false;
        }
        JournalReader in = reader != null ? reader : open();
        if (revision != index.tables.revision()) {
            revision = index.tables.revision();
            lastLayout = null;
            cursor.askAgain();
        }
        entry = in.read(buffer, 0);
        entryBytes = in.show(cursor);
        if (entryBytes > 0) {
            while (cursor.next(view)) {
                if (view.hasRows()) {
                    rows.take(useOf(view.rows().layout()), view, entry, watch);
                }
            }
            view.release();
            cursor.release();
            if (!cursor.isBehindStart()) {
                place = cursor.transaction().progressAt(cursor.version());
            }
        }
        return true;
    }

    /** Reads on for a few milliseconds at most, and tells whether there was anything to read. */
    boolean feedSome() {
        long written = journal.writtenBytes();
        long end = journal.committedSequence();
        long bytes = 0;
        int entries = 0;
        for (; entries < ENTRIES_AT_ONCE && bytes < JournalReader.MAX_ENTRY_BYTES && feed(); entries++) {
            bytes += entryBytes;
        }
        readBytes = entry >= end ? written : readBytes + bytes;
        return entries > 0;
    }

    /** Reads as {@link #feedSome} does, and tells whether it has all that the journal held at the call. */
    boolean hasCaughtUp() {
        long end = journal.committedSequence();
        feedSome();
        return entry >= end;
    }

    private JournalReader open() {
        JournalReader opened = journal.read(hold, place);
        reader = opened;
        cursor = new ChangeCursor(this, place);
        if (place != null && !opened.reaches(place)) {
            index.causes.lostTrack(source.name());
        }
        return opened;
    }

    private TableUse useOf(RowLayout layout) {
        if (!layout.equals(lastLayout)) {
            lastLayout = layout;
            lastUse = index.tables.use(index.tables.track(
                    source.name(),
                    new TableName(layout.schema().db(), layout.schema().table())));
        }
        return requireNonNull(lastUse);
    }

    @Override
    public boolean wants(String name, String db, String table) {
        return !table.isEmpty() && index.tables.concerns(name, new TableName(db, table));
    }

    @Override
    public boolean takesUnknownColumns() {
        return true;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // The cursor makes one for all its rows.
    public boolean wantsAimed(Aim aim, boolean tableWanted) {
        if (aim != lastAim) {
            lastAim = aim;
            aim.targets()
                    .forEach(target ->
                            lastAimedAt.put(target.sink(), cursor.transaction().lastVersion()));
        }
        return tableWanted;
    }

    @Override
    public void tableEvent(TableEvent event) {
        index.causes.follow(source.name(), event, watch);
    }

    /** Begins a watch here, and returns where that is. It must have read an entry. */
    SourcePosition begin(RowWatch next) {
        watch = next;
        return requireNonNull(place).position();
    }

    @Nullable
    RowWatch watch() {
        return watch;
    }

    void endWatch() {
        watch = null;
    }

    /** Without one, it reads the journal from its beginning. */
    boolean hasPlace() {
        return place != null;
    }

    boolean hasMoved() {
        return !Objects.equals(place, stored);
    }

    void savePlace() {
        if (place != null && hasMoved()) {
            String json = Progress.NONE.with(source.name(), place).toJson();
            index.file.putState(STATE, source.name(), new ByteWriter(256).putString(json));
        }
    }

    /** Lets go of the journal up to the place, which is now durable. */
    void committed() {
        stored = place;
        hold.moveTo(place);
    }

    @Override
    public void close() {
        CloseHelper.close(reader);
    }
}
