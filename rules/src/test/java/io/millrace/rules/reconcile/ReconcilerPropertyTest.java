package io.millrace.rules.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.rules.reconcile.Books.Event;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ReconcilerPropertyTest {
    private static final long[] CACHE_BYTES = {1, 2_000, 20_000, 1 << 20};

    @TempDir
    Path folder;

    static LongStream seeds() {
        return LongStream.range(0, 16);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void alertsAreThoseOfTheReferenceWhateverTheCommitsCrashesAndCache(long seed) throws SQLException {
        Random random = new Random(seed);
        List<Event> history = Reference.history(random, 1_000);
        long end = history.get(history.size() - 1).moment().earliestMicros() + random.nextInt(10) * Books.SECOND;
        Reference reference = new Reference(Reference.Expect.of(seed / 4), seed % 2 == 1, seed % 3 == 0);
        try (reference) {
            history.forEach(reference::accept);
            reference.advance(end);
        }
        Reconciliation compiled = Books.compile(reference.spec());

        List<Alert> shaken = runShaken(compiled, history, end, random);

        assertThat(Reference.told(shaken)).containsExactlyElementsOf(reference.alerts());
        assertThat(shaken).extracting(Alert::kind).contains(Alert.Kind.MISSING, Alert.Kind.RESOLVED);
        assertThat(shaken).extracting(Alert::id).doesNotHaveDuplicates();
        try (Reconciler reopened = Books.open(reference.spec(), folder)) {
            assertThat(Reference.figuresOf(reopened)).isEqualTo(reference.figures());
        }
        try (Reconciler calm = Books.open(reference.spec(), folder.resolve("other"))) {
            history.forEach(event -> calm.accept(event.view("another journal", 5_000), event.moment()));
            assertThat(Books.alertsAt(calm, end)).as("with their ids").isEqualTo(shaken);
        }
    }

    private List<Alert> runShaken(Reconciliation compiled, List<Event> history, long end, Random random) {
        List<Alert> journal = new ArrayList<>();
        while (true) {
            long cacheBytes = CACHE_BYTES[random.nextInt(CACHE_BYTES.length)];
            try (Reconciler reconciler = compiled.open(folder, Books.RETAIN, rules -> rules, cacheBytes)) {
                int next = (int) Books.numberOf(reconciler.place());
                for (; next < history.size() && random.nextInt(250) > 0; next++) {
                    Event event = history.get(next);
                    if (random.nextInt(5) == 0) {
                        reconciler.advance(event.moment().earliestMicros() - random.nextInt(3) * Books.SECOND);
                    }
                    if (random.nextInt(40) == 0) {
                        reconciler.commit(Books.place(next));
                    }
                    assertThat(event.giveTo(reconciler)).isEmpty();
                    if (random.nextInt(10) == 0) {
                        copy(reconciler, 1 + random.nextInt(8), journal);
                    }
                }
                if (next == history.size()) {
                    reconciler.advance(end);
                    reconciler.commit(Books.place(next));
                    copy(reconciler, Integer.MAX_VALUE, journal);
                    return journal;
                }
            }
        }
    }

    static void copy(Reconciler reconciler, int limit, List<Alert> journal) {
        long last = journal.isEmpty() ? 0 : journal.get(journal.size() - 1).number();
        reconciler.forgetAlerts(last);
        journal.addAll(reconciler.alertsAfter(last, limit));
    }
}
