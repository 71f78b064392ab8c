package io.millrace.tools.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.deadletter.DeadLetter;
import io.millrace.engine.deadletter.DeadLetterJson;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.RowsKind;
import io.millrace.engine.schema.Column;
import io.millrace.engine.schema.ColumnType;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.write.Writes;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UndecodableChangeTest {
    @Test
    void anEditOfADocumentThatWasNotLoggedIsALetterThatCanBeListed() throws IOException {
        RuleSpec log = new RuleSpec(
                "log",
                null,
                List.of("d.t"),
                List.of(),
                Set.of(Op.UPDATE),
                null,
                "cache",
                "log",
                Output.of(Shape.LIST, Duration.ZERO, Compression.NONE));
        ChangeView change = editWithoutDocument();
        Writes writes = new Writes(change);
        RuleSet rules = RuleSet.compile(List.of(log), problem -> {});
        rules.forSink("cache").newEvaluator().evaluate(change, writes);
        assertThat(writes.size()).isZero();
        assertThat(rules.status().get(0).errors()).isOne();

        ByteWriter out = new ByteWriter(0);
        new DeadLetterJson()
                .write(
                        DeadLetter.of(change, "log", writes.failures().get(0).reason()),
                        "cache",
                        "",
                        layout -> null,
                        out);
        JsonNode letter = new ObjectMapper().readTree(out.toArray());
        assertThat(letter.get("reason").asText()).contains("binlog_row_image=FULL");
        assertThat(letter.get("unreadable")).hasToString("[\"doc\"]");
        assertThat(letter.at("/change/table").asText()).isEqualTo("t");
    }

    private static ChangeView editWithoutDocument() {
        RowLayout layout =
                new RowLayout(new TableSchema("d", "t", List.of(Column.of("doc", ColumnType.JSON, 1, 0)), List.of()));
        byte[] body = HexFormat.ofDelimiter(" ").parseHex("00 01 01 01 00 07 00 01 24 03 0c 01 78");
        ChangeView change = new ChangeView();
        RowsKind kind = RowsKind.PARTIAL_UPDATE;
        change.wrapRow(layout, kind, body, 0, layout.bitmapsLength(kind), body.length);
        change.place(
                new Transaction("shop", "j", 1, 1, 5, 6, new PartitionPosition("log", 0, 0).span(4, 99, null)),
                1,
                null);
        return change;
    }
}
