package io.millrace.engine.inspect;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.source.SourceRun;
import io.millrace.engine.source.TableAccess;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A pipeline that reads databases into journals. Any thread may call it. */
public final class JournalInspection extends Inspection {
    private final Map<String, Journal> journals = new LinkedHashMap<>();
    private final Map<String, SourceRun> runs = new HashMap<>();

    /** The sources write the first journals, in order. */
    public JournalInspection(List<Journal> journals, List<SourceRun> sources, List<LaneAccess> lanes) {
        super(lanes);
        for (int i = 0; i < sources.size(); i++) {
            this.journals.put(journals.get(i).source(), journals.get(i));
            runs.put(journals.get(i).source(), sources.get(i));
        }
    }

    public TableAccess newTableAccess(String source) {
        return requireNonNull(runs.get(source)).newTableAccess();
    }

    @Override
    public ChangeTail follow(String sink, ChangeCursor.Filter filter) {
        return all(journals.values().stream()
                .map(journal -> new JournalTail(journal, slowest(sink, journal.source()), filter))
                .toList());
    }

    @Override
    public ChangeTail history(String sink, ChangeCursor.Filter filter) {
        return all(journals.values().stream()
                .map(journal -> new JournalTail(journal, null, filter))
                .toList());
    }
}
