package io.millrace.rules.reconcile;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes windows past their deadlines, and reports those that neither a gap in the sources nor {@code confirm} excuses.
 * The reconciler's thread owns it.
 */
final class Deadlines implements AutoCloseable {
    private final WindowTransitions transitions;
    private final Judge judge;
    private final CoverageGaps coverageGaps;
    private final @Nullable Confirmation confirmation;
    private final Consumer<Window> onChanged;
    /** Those that wait for {@code confirm}, which is asked about many at once. */
    private final List<Fault> waiting = new ArrayList<>();

    private record Fault(Window window, Verdict verdict) {}

    Deadlines(
            WindowTransitions transitions,
            Judge judge,
            CoverageGaps coverageGaps,
            @Nullable Confirmation confirmation,
            Consumer<Window> onChanged) {
        this.transitions = transitions;
        this.judge = judge;
        this.coverageGaps = coverageGaps;
        this.confirmation = confirmation;
        this.onChanged = onChanged;
    }

    /**
     * Takes the next window that is due. {@link #finish} must follow before the windows are changed or flushed.
     *
     * @param reportedElsewhere whether a predecessor has raised its alert, if it has one
     */
    void pass(Window window, boolean reportedElsewhere) {
        if (window.report != null) {
            // A resolved that this raises must not overtake the alerts before it.
            finish();
        }
        Verdict verdict = transitions.close(window);
        if (verdict != null) {
            if (reportedElsewhere || isInGap(window, verdict)) {
                transitions.excuse(window);
            } else if (confirmation == null) {
                transitions.report(window, verdict);
            } else {
                waiting.add(new Fault(window, verdict));
            }
        }
        onChanged.accept(window);
        if (waiting.size() >= Confirmation.BATCH) {
            finish();
        }
    }

    private boolean isInGap(Window window, Verdict verdict) {
        // No partner could meet a NULL key, seen or not.
        boolean meetable = !window.key.standsForNull();
        return coverageGaps.excuse(
                window.openedMicros,
                window.deadlineMicros,
                meetable && judge.mayLack(window.left, verdict),
                meetable && judge.mayLack(window.right, verdict));
    }

    /** Asks about the windows that wait, and reports them in order. */
    void finish() {
        if (confirmation == null || waiting.isEmpty()) {
            return;
        }
        List<Confirmation.Question> questions = new ArrayList<>();
        for (Fault fault : waiting) {
            Window window = fault.window();
            questions.add(confirmation.about(
                    List.copyOf(window.left.rows()), List.copyOf(window.right.rows()), window.deadlineMicros));
        }
        List<Confirmation.Answer> answers = confirmation.ask(questions);
        for (int i = 0; i < answers.size(); i++) {
            Window window = waiting.get(i).window();
            String failure = answers.get(i).failure();
            if (answers.get(i).found()) {
                transitions.excuse(window);
            } else {
                transitions.report(window, failure == null ? waiting.get(i).verdict() : Verdict.unjudged(failure));
            }
            onChanged.accept(window);
        }
        waiting.clear();
    }

    @Override
    public void close() {
        coverageGaps.tell();
        if (confirmation != null) {
            confirmation.close();
        }
    }
}
