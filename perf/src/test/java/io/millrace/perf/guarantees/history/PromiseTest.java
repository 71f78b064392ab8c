package io.millrace.perf.guarantees.history;

import static io.millrace.perf.guarantees.history.Promise.COMMIT_ORDER;
import static io.millrace.perf.guarantees.history.Promise.NOTHING_LOST;
import static io.millrace.perf.guarantees.history.Promise.NOTHING_TWICE;
import static io.millrace.perf.guarantees.history.Promise.RISING_VERSIONS;
import static io.millrace.perf.guarantees.history.Promise.VALUES_CONVERGE;
import static io.millrace.perf.guarantees.history.Promise.VALUES_NEVER_GO_BACK;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.perf.guarantees.history.History.Delivery;
import io.millrace.perf.guarantees.history.History.Log;
import io.millrace.perf.guarantees.history.History.Sighting;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PromiseTest {
    private static final Change INSERT = new Change(0, 0, 7, 1);
    private static final Change UPDATE = new Change(7, 1, 7, 2);
    private static final Change DELETE = new Change(7, 2, 0, 0);

    @Test
    void aRightHistoryBreaksNoPromise() {
        assertThat(broken(list(true, INSERT, UPDATE, DELETE))).isEmpty();
        assertThat(broken(values(Map.of(7, 2L), Map.of(7, 2L)))).isEmpty();
    }

    @Test
    void aGapIsALossAtOnce() {
        assertThat(broken(list(false, INSERT, DELETE))).containsExactly(NOTHING_LOST);
    }

    @Test
    void aMissingEndIsALossOnceTheHistoryIsSettled() {
        assertThat(broken(list(false, INSERT, UPDATE))).isEmpty();
        assertThat(broken(list(true, INSERT, UPDATE))).containsExactly(NOTHING_LOST);
        assertThat(broken(list(true))).containsExactly(NOTHING_LOST);
    }

    @Test
    void aRepeatIsFoundEvenUnderANewVersion() {
        assertThat(broken(list(true, INSERT, UPDATE, UPDATE, DELETE))).contains(NOTHING_TWICE);
    }

    @Test
    void swappedChangesAreOutOfOrder() {
        assertThat(broken(list(true, UPDATE, INSERT, DELETE))).containsExactly(COMMIT_ORDER);
    }

    @Test
    void aChangeThatWasRolledBackIsFound() {
        assertThat(COMMIT_ORDER.breach(list(true, INSERT, new Change(7, 1, 7, 9), UPDATE, DELETE)))
                .hasValueSatisfying(breach -> assertThat(breach).contains("never committed"));
    }

    @Test
    void aVersionMustBeAboveTheLast() {
        Log log = new Log("log", List.of(INSERT, UPDATE), List.of(new Delivery(INSERT, 5), new Delivery(UPDATE, 5)));
        assertThat(broken(new History(true, List.of(log), Map.of(), Map.of(), List.of())))
                .containsExactly(RISING_VERSIONS);
    }

    @Test
    void aStaleMissingOrLeftOverKeyHasNotConverged() {
        assertThat(broken(values(Map.of(7, 2L), Map.of(7, 1L)))).containsExactly(VALUES_CONVERGE);
        assertThat(broken(values(Map.of(7, 2L), Map.of()))).containsExactly(VALUES_CONVERGE);
        assertThat(broken(values(Map.of(), Map.of(7, 2L)))).containsExactly(VALUES_CONVERGE);
    }

    @Test
    void aKeyMayGoBackOnlyWhenItsServerLostData() {
        Sighting first = new Sighting("item:7", 0, 5);
        assertThat(broken(seen(first, new Sighting("item:8", 0, 1), new Sighting("item:7", 2, 4))))
                .isEmpty();
        assertThat(broken(seen(first, new Sighting("item:8", 2, 1), new Sighting("item:7", 0, 4))))
                .containsExactly(VALUES_NEVER_GO_BACK);
    }

    @Test
    void judgedByRowOnlyOtherRowsMayOvertake() {
        Change other = new Change(0, 0, 11, 3);
        List<Change> committed = List.of(INSERT, UPDATE, other);
        Delivery first = new Delivery(INSERT, 1);
        Delivery second = new Delivery(UPDATE, 2);
        Delivery third = new Delivery(other, 3);
        assertThat(broken(byRow(committed, third, first, second))).isEmpty();
        assertThat(broken(byRow(committed, second, third, first))).containsExactly(COMMIT_ORDER, RISING_VERSIONS);
        assertThat(broken(byRow(committed, first, second))).containsExactly(NOTHING_LOST);
        assertThat(broken(byRow(committed, third, first, second, third))).contains(NOTHING_TWICE);
        assertThat(broken(byRow(List.of(INSERT), first, third))).containsExactly(COMMIT_ORDER);
    }

    private static History byRow(List<Change> committed, Delivery... delivered) {
        return new History(true, new Log("log", committed, List.of(delivered)).byRow(), Map.of(), Map.of(), List.of());
    }

    private static History list(boolean settled, Change... delivered) {
        List<Delivery> deliveries = IntStream.range(0, delivered.length)
                .mapToObj(i -> new Delivery(delivered[i], i + 1))
                .toList();
        Log log = new Log("log", List.of(INSERT, UPDATE, DELETE), deliveries);
        return new History(settled, List.of(log), Map.of(), Map.of(), List.of());
    }

    private static History values(Map<Integer, Long> rows, Map<Integer, Long> values) {
        return new History(true, List.of(), rows, values, List.of());
    }

    private static History seen(Sighting... sightings) {
        return new History(true, List.of(), Map.of(), Map.of(), List.of(sightings));
    }

    private static List<Promise> broken(History history) {
        return Arrays.stream(Promise.values())
                .filter(promise -> promise.breach(history).isPresent())
                .toList();
    }
}
