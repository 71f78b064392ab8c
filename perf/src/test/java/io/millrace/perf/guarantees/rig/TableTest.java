package io.millrace.perf.guarantees.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void aRowLastsThroughUpdatesButNotThroughADeleteOrAMove() {
        Table table = new Table();
        table.insert(0, Table.IDS);
        table.takeChanges();
        long stamp = table.lastStamp();
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            table.statement(random, 30);
        }
        Set<Integer> lasting =
                new TreeSet<>(IntStream.range(0, Table.IDS).boxed().toList());
        table.takeChanges().stream()
                .filter(change ->
                        change.oldStamp() != 0 && (change.newStamp() == 0 || change.newId() != change.oldId()))
                .forEach(change -> lasting.remove(change.oldId()));

        assertThat(table.lastingSince(stamp)).containsExactlyElementsOf(lasting);
        assertThat(lasting).hasSizeBetween(Table.HOT_IDS + 1, table.rows().size() - 1);
    }
}
