package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader.Place;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SuspectsTest {
    @Test
    void givesAllBackInOrderInBatchesThatTheirValuesFit(@TempDir Path folder) {
        Mirror mirror = Mirror.of(new RuleSpec(
                "r",
                null,
                List.of("db.t"),
                List.of(),
                Set.of(Op.INSERT),
                null,
                "cache",
                "k",
                Output.of(Shape.VALUE, Duration.ZERO, Compression.NONE)));
        List<List<String>> batches = new ArrayList<>();
        try (Suspects suspects = new Suspects(folder)) {
            for (int i = 0; i < 5; i++) {
                Place place = new Place(Shape.VALUE, ("k" + i).getBytes(UTF_8), i == 3 ? new byte[0] : null);
                suspects.add(new Suspect(mirror, place, null, List.of(), 1 << 20, i));
            }
            suspects.forEachBatch(batch -> batches.add(batch.stream()
                    .map(each -> new String(each.place().key(), UTF_8)
                            + (each.place().member() == null ? "" : "+"))
                    .toList()));
        }

        assertThat(batches).containsExactly(List.of("k0", "k1"), List.of("k2", "k3+"), List.of("k4"));
    }
}
