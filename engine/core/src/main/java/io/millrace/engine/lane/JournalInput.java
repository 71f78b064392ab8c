package io.millrace.engine.lane;

import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.thread.Signal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The journals that a lane follows. Any thread may call it. */
record JournalInput(List<LaneSource> sources) implements LaneInput {
    static JournalInput of(List<JournalView> journals, Signal feeder) {
        journals.forEach(view -> view.journal().onCommit(feeder::raise));
        return new JournalInput(journals.stream()
                .map(view -> new LaneSource(view, view.journal().newHold()))
                .toList());
    }

    @Override
    public List<String> names() {
        return sources.stream().map(LaneSource::name).toList();
    }

    @Override
    public @Nullable SourceProgress beginningAfter(String name, @Nullable SourceProgress progress) {
        JournalView view = sources.get(names().indexOf(name)).view();
        Journal journal = view.journal();
        SourceProgress from = view.from(progress);
        // An empty journal is pulled from wherever the lanes stand.
        return journal.isEmpty() || (from != null && journal.reaches(from)) ? null : journal.beginning();
    }

    @Override
    public void hold(Progress progress) {
        sources.forEach(source -> source.hold().moveTo(source.from(progress)));
    }

    @Override
    public RingFeeder open(
            LaneContext lane, LaneStart start, RingBuffer<RingEvent> ring, Sequence released, KeySequencer sequencer) {
        List<JournalCursor> cursors =
                sources.stream().map(source -> source.newCursor(lane, start)).toList();
        return new JournalFeeder(lane, ring, released, cursors, sequencer);
    }

    @Override
    public Lag lag(@Nullable Ring ring, Progress delivered, int lanes) {
        if (ring != null && ring.keepsUp()) {
            return ring.lag();
        }
        return sources.stream()
                .map(source -> Lag.count(source.journal(), source.from(delivered), lanes * sources.size()))
                .reduce(Lag.NONE, Lag::plus);
    }
}
