package io.millrace.rules.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.output.Selection;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.timeline.TimelinePosition;
import io.millrace.rules.reconcile.Books.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RebuildPropertyTest {
    private static final long WITHIN = Books.WITHIN.toSeconds() * Books.SECOND;

    /** As release 0.1.0 wrote it, with the order "Key" reported as missing. */
    private static final String FORMAT_1 = """
            format 1
            GQAAAHsiZm9ybWF0IjoxLCJzb3VyY2VzIjp7fX0BAAAABAAAAG1haW6Aw8kBAAAAAAAAAACAw8kBAAAAABkAAAB7ImZvcm1hdCI6\
            MSwic291cmNlcyI6e319AQAAAAQAAABtYWlugMPJAQAAAAAAAAAAgMPJAQAAAAAALTEBAAAAAAAAAAAAAAAAAAAAAAAAAAABAAAA\
            AAAAAAAAAAAAAAAAAAAAAAAAAAAKAAAAJHtyb3cucmVmfQAAAAABAAAACwAAAHNob3Aub3JkZXJzCgAAACR7cm93LnJlZn0AAAAA\
            AQAAAA0AAABzaG9wLnBheW1lbnRzAQAAAAMAAABLZXkAh5MDAAAAAAkALTEBAAAAAICWmAAAAAAAgJaYAAAAAACJ7t7VHhFqhwAA\
            AAAcUEhpLkri4AEbAAAA/wABAAAAAAAAAAMAS2V5BABQQUlEgAAAAAUAAQAAAAAAAAABsAAAAAQAAABzaG9wBgAAAG9yZGVycwQA\
            AAAeAAAAAgAAAGlkBQAAAAAAAAAAAAYAAABiaW5hcnkAAAAAIAAAAAMAAAByZWYTAAAAAECcAAAABwAAAHV0ZjhtYjQAAAAAIgAA\
            AAUAAABzdGF0ZRMAAAAAQJwAAAAHAAAAdXRmOG1iNAAAAAAiAAAABgAAAGFtb3VudAYAAAAADAAAAAIGAAAAYmluYXJ5AAAAAAEA\
            AAAAAAAA""";

    @TempDir
    Path folder;

    static LongStream seeds() {
        return LongStream.range(0, 8);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void successorsRaiseTheAlertsOfOneCalmRun(long seed) throws IOException {
        Random random = new Random(seed);
        List<Event> history = history(random);
        long end = history.get(history.size() - 1).number() + 4 * WITHIN;
        ReconcileSpec spec = new ReconcileSpec(
                "paid",
                Books.PAID,
                Books.SETTLED,
                Books.WITHIN,
                seed % 4 < 2 ? Books.SAME_AMOUNT : "sum(right.amount) == left.amount",
                seed % 2 == 0);
        List<Alert> shaken = new ArrayList<>();
        Path windows = folder.resolve("0");
        int takeovers = 0;
        while (!runUntilACrash(spec, windows, history, end, random, shaken)) {
            Path note = windows.resolve(RebuildCheckpoint.FILE);
            if (random.nextInt(4) > 0) {
                windows = Files.createDirectory(folder.resolve(Integer.toString(++takeovers)));
                if (Files.exists(note)) {
                    Files.copy(note, windows.resolve(RebuildCheckpoint.FILE));
                }
            }
        }

        try (Reconciler calm = Books.open(spec, folder.resolve("calm"));
                Reconciler last = Books.compile(spec).openShared(windows, Books.RETAIN, rules -> rules)) {
            history.forEach(event -> event.giveTo(calm));
            assertThat(shaken).containsExactlyElementsOf(Books.alertsAt(calm, end));
            assertThat(Reference.figuresOf(last)).isEqualTo(Reference.figuresOf(calm));
            assertThat(last.rebuildPlace())
                    .isEqualTo(placeAfter(history, history.size()).progress());
        }
        assertThat(takeovers).isPositive();
        assertThat(shaken)
                .extracting(Alert::kind)
                .contains(Alert.Kind.MISSING, Alert.Kind.MISMATCH, Alert.Kind.RESOLVED);
    }

    @Test
    void theNoteHoldsOnlyWhatAlertsShowAndExpectReads() throws IOException {
        Selection selection = new Selection(List.of(), List.of("state", "amount"));
        ReconcileSpec.Side orders = Books.side("shop.orders", "row.state == 'PAID'", "${row.ref}", selection);
        Reconciliation compiled = Books.compile(Books.spec(orders, Books.SETTLED, Books.SAME_AMOUNT));
        List<Event> history = List.of(Books.order("k", 5, WITHIN), Books.payment("k", 5, 4 * WITHIN));
        try (Reconciler first = compiled.openShared(folder.resolve("a"), Books.RETAIN, rules -> rules)) {
            history.get(0).giveTo(first);
            first.advance(3 * WITHIN);
            first.commit(placeAfter(history, 1));
            first.forgetAlerts(Long.MAX_VALUE);
        }
        Path note = Files.copy(
                folder.resolve("a").resolve(RebuildCheckpoint.FILE),
                Files.createDirectory(folder.resolve("b")).resolve(RebuildCheckpoint.FILE));
        assertThat(new String(
                        Base64.getDecoder()
                                .decode(Files.readAllLines(note).get(1).strip()),
                        UTF_8))
                .doesNotContain("PAID");

        try (Reconciler second = compiled.openShared(folder.resolve("b"), Books.RETAIN, rules -> rules)) {
            assertThat(history.get(1).giveTo(second)).isEmpty();
            assertThat(Books.alertsAt(second, 5 * WITHIN))
                    .map(alert -> alert.kind() + " " + alert.left())
                    .containsExactly("RESOLVED {\"id\":1,\"ref\":\"k\"}");
        }
    }

    @Test
    void theNoteHasThousandsOfMatchesAndOfThoseOnlyWhatTheEntryReads() throws IOException {
        Reconciliation compiled = Books.compile(Books.spec(
                Books.side("shop.orders", null, "${row.id}", Selection.ALL),
                Books.side("shop.payments", null, "${row.id}", Selection.ALL),
                Books.SAME_AMOUNT));
        List<Event> history = new ArrayList<>();
        for (int id = 0; id < 3_000; id++) {
            Books.Row row = new Books.Row(id, "4111-1111", "NEW", 5);
            history.add(Books.event("orders", null, row, WITHIN + history.size()));
            history.add(Books.event("payments", null, row, WITHIN + history.size()));
        }
        Books.Row late = new Books.Row(1, "4111-1111", "NEW", 5);
        history.add(Books.event("payments", late, late, 4 * WITHIN));
        try (Reconciler first = compiled.openShared(folder.resolve("a"), Duration.ofDays(1), rules -> rules)) {
            history.forEach(event -> event.giveTo(first));
            first.advance(9 * WITHIN);
            first.commit(placeAfter(history, history.size()));
            first.forgetAlerts(Long.MAX_VALUE);
        }
        Path note = Files.copy(
                folder.resolve("a").resolve(RebuildCheckpoint.FILE),
                Files.createDirectory(folder.resolve("b")).resolve(RebuildCheckpoint.FILE));
        byte[] bytes =
                Base64.getDecoder().decode(Files.readAllLines(note).get(1).strip());
        assertThat(new String(bytes, UTF_8).indexOf("4111-1111")).isNegative();

        try (Reconciler second = compiled.openShared(folder.resolve("b"), Duration.ofDays(1), rules -> rules)) {
            Books.event("payments", new Books.Row(0, "x", "NEW", 5), new Books.Row(0, "x", "NEW", 4), 10 * WITHIN)
                    .giveTo(second);
            assertThat(Books.alertsAt(second, 12 * WITHIN))
                    .map(alert -> alert.kind() + " " + alert.left())
                    .containsExactly("MISMATCH {\"id\":0,\"state\":\"NEW\",\"amount\":\"5.00\"}");
        }
    }

    @Test
    void aNoteOfFormat1GivesItsOpenAlertWhichALatePartnerResolves() throws IOException {
        Files.writeString(folder.resolve(RebuildCheckpoint.FILE), FORMAT_1);
        Reconciliation compiled = Books.compile(Books.spec(Books.PAID, Books.SETTLED, Books.SAME_AMOUNT));
        try (Reconciler successor = compiled.openShared(folder, Books.RETAIN, rules -> rules)) {
            assertThat(successor.inheritedAlerts())
                    .extracting(Alert::id)
                    .containsExactly("25d04e1f-8193-3b8f-81d1-4dd14133ce0a");
            Books.payment("KEY", 5, 4 * WITHIN).giveTo(successor);
            assertThat(Books.alertsAt(successor, 6 * WITHIN))
                    .map(alert -> alert.kind() + " " + alert.key() + " " + alert.deadlineMicros())
                    .containsExactly("RESOLVED Key " + 2 * WITHIN);
            assertThat(successor.figures().openAlerts()).isZero();
        }
    }

    /** Pairs whose sides come early, in time, late, twice or never, with a lull now and then. */
    private static List<Event> history(Random random) {
        TreeMap<Long, Event> events = new TreeMap<>();
        long micros = 1_000 * Books.SECOND;
        for (int key = 0; key < 300; key++) {
            micros += random.nextInt(60) == 0 ? 6 * WITHIN : random.nextLong(2 * Books.SECOND);
            long paid = micros + random.nextLong(-3 * WITHIN / 2, 2 * WITHIN);
            events.put(micros, Books.order("k" + key, 5, micros));
            if (random.nextInt(8) > 0) {
                events.put(paid, Books.payment("k" + key, random.nextInt(8) == 0 ? 4 : 5, paid));
            }
            Books.Row extra = new Books.Row(2, "k" + key, "SETTLED", 1);
            long again = micros + random.nextLong(4 * WITHIN);
            long undone = again + 1 + random.nextLong(3 * WITHIN);
            if (random.nextInt(4) == 0) {
                events.put(again, Books.event("payments", null, extra, again));
                if (random.nextBoolean()) {
                    events.put(undone, Books.event("payments", extra, null, undone));
                }
            }
        }
        return List.copyOf(events.values());
    }

    private static TimelinePosition placeAfter(List<Event> history, int count) {
        Transaction last = history.get(count - 1).view("j", 0).transaction();
        return new TimelinePosition(
                Progress.NONE.with("main", last.progressAt(last.lastVersion())),
                Map.of("main", (long) count),
                Map.of());
    }

    /** Tells whether it came to the end instead. */
    private static boolean runUntilACrash(
            ReconcileSpec spec, Path windows, List<Event> history, long end, Random random, List<Alert> sink) {
        try (Reconciler reconciler = Books.compile(spec).openShared(windows, Books.RETAIN, rules -> rules)) {
            for (int next = (int) Books.numberOf(reconciler.place()); next < history.size(); next++) {
                if (random.nextInt(90) == 0) {
                    return false;
                }
                Event event = history.get(next);
                if (next > 0 && random.nextInt(8) == 0) {
                    reconciler.advance(event.number());
                    reconciler.commit(placeAfter(history, next));
                    ReconcilerPropertyTest.copy(reconciler, 1 + random.nextInt(8), sink);
                }
                event.giveTo(reconciler);
            }
            reconciler.advance(end);
            for (int round = 0; round < 3; round++) {
                reconciler.commit(placeAfter(history, history.size()));
                ReconcilerPropertyTest.copy(reconciler, Integer.MAX_VALUE, sink);
            }
            return true;
        }
    }
}
