package io.millrace.engine.lane;

import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.Sequence;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.JournalView;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.thread.Signal;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The journals that a lane follows, which only grow in number. Any thread may call it. */
final class JournalInput implements LaneInput {
    private final Signal feeder;
    private final List<LaneSource> sources = new CopyOnWriteArrayList<>();
    private volatile List<String> names = List.of();

    private JournalInput(Signal feeder) {
        this.feeder = feeder;
    }

    static JournalInput of(List<JournalView> journals, Signal feeder) {
        JournalInput input = new JournalInput(feeder);
        input.add(journals);
        return input;
    }

    @Override
    public void follow(Journal journal) {
        add(List.of(new JournalView(journal, null)));
        feeder.raise();
    }

    private synchronized void add(List<JournalView> journals) {
        journals.forEach(view -> view.journal().onCommit(feeder::raise));
        sources.addAll(journals.stream()
                .map(view -> new LaneSource(view, view.journal().newHold()))
                .toList());
        names = sources.stream().map(LaneSource::name).toList();
    }

    @Override
    public List<String> names() {
        return names;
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
        // What the sink still holds of a source that is added later is from before that one's removal.
        LaneStart known = new LaneStart(start.of(this), start.healing(), start.history());
        return new JournalFeeder(lane, ring, released, sources, source -> source.newCursor(lane, known), sequencer);
    }

    @Override
    public Lag lag(@Nullable Ring ring, Progress delivered, int lanes) {
        if (ring != null && ring.keepsUp()) {
            return ring.lag();
        }
        List<LaneSource> begun =
                sources.stream().filter(source -> !source.journal().isEmpty()).toList();
        return begun.stream()
                .map(source -> Lag.count(source.journal(), source.from(delivered), lanes * begun.size()))
                .reduce(Lag.NONE, Lag::plus);
    }
}
