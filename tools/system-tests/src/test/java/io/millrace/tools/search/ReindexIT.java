package io.millrace.tools.search;

import static io.millrace.tools.harness.SharedSearch.documents;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import io.millrace.tools.harness.SharedSearch;
import io.millrace.tools.servers.OpenSearchServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The recipe for re-indexing, and an alias that moves to any other index. */
class ReindexIT {
    private static final List<String> IDS =
            IntStream.rangeClosed(1, 40).mapToObj(String::valueOf).toList();

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private final OpenSearchServer server = SharedSearch.server();
    private final String alias = SharedSearch.newName();
    private volatile boolean searching = true;

    private static String mirror(String name, String index) {
        return "name: " + name + ", table: DB.dishes, key: '${row.id}', mirror: true, index: " + index;
    }

    private void moveAlias(String from, String to) {
        server.call("POST", "/_aliases", """
                {"actions":[{"remove":{"index":"%s","alias":"%s"}},{"add":{"index":"%s","alias":"%s"}}]}""".formatted(from, alias, to, alias));
    }

    private static Millrace.Result run(Rig rig, String command, String... options) {
        return Rig.JAR
                .run(Stream.concat(Stream.of(command, rig.config()), Stream.of(options))
                        .toArray())
                .succeeded();
    }

    /** Changes every row, and searches until the alias shows that. Returns how often it has done so. */
    private int writeAndSearch(Rig rig) {
        int round = 0;
        while (searching) {
            int price = ++round;
            rig.sql("UPDATE DB.dishes SET price = " + price);
            rig.awaitThat("price " + price, () -> {
                Map<String, JsonNode> found = documents(alias);
                assertThat(found.keySet()).containsExactlyInAnyOrderElementsOf(IDS);
                List<Integer> prices = found.values().stream()
                        .map(dish -> dish.get("price").asInt())
                        .toList();
                // The last round's change may be on its way to the second index.
                assertThat(prices).allMatch(each -> each >= Math.max(0, price - 2));
                return prices.stream().allMatch(each -> each == price);
            });
        }
        return round;
    }

    @Test
    void noDocumentIsWrongWhileTheAliasMovesToAFilledIndexAndAnyOtherIsALoss(@TempDir Path folder) {
        String first = SharedSearch.newIndex("");
        String second = SharedSearch.newIndex("\"price\":{\"type\":\"integer\"}");
        server.call("PUT", "/" + first + "/_alias/" + alias, "");
        try (Rig rig = SERVERS.rig(folder)) {
            rig.sql("CREATE TABLE DB.dishes (id INT PRIMARY KEY, price INT)");
            rig.sink("type", "opensearch").sink("uri", server.uri());
            rig.sink("lanes", "[{ name: bulk, when: \"op == 'snapshot'\" }]");
            Millrace.Running pipeline = rig.rules(mirror("dishes", alias)).run();
            rig.sql(
                    "INSERT INTO DB.dishes SELECT seq, -9 FROM DB.seq_1_to_60",
                    "DELETE FROM DB.dishes WHERE id > 40",
                    "UPDATE DB.dishes SET price = 0");
            run(rig, "wait");

            CompletableFuture<Integer> rounds = CompletableFuture.supplyAsync(() -> writeAndSearch(rig));
            try {
                run(rig.rules(mirror("dishes", alias), mirror("dishes-v2", second)), "reload");
                run(rig, "snapshot", "--rule", "dishes-v2");
                server.call("POST", "/" + second + "/_refresh", "");
                moveAlias(first, second);
                run(rig.rules(mirror("dishes", alias)), "reload");
                run(rig, "purge", "--rule", "dishes-v2");
            } finally {
                searching = false;
            }
            assertThat(rounds.join()).isPositive();
            run(rig, "wait");
            assertThat(documents(alias)).containsOnlyKeys(IDS);
            assertThat(pipeline.log()).contains("follows the alias").doesNotContain("lost data");

            String empty = SharedSearch.newIndex("");
            moveAlias(second, empty);
            run(rig, "wait");
            assertThat(documents(alias)).containsOnlyKeys(IDS);
            assertThat(run(rig, "status").stdout()).doesNotContain("audit --repair");

            rig.sql("DELETE FROM DB.dishes WHERE id = 40", "UPDATE DB.dishes SET price = -1");
            run(rig, "wait");
            moveAlias(empty, second);
            rig.awaitThat("the rewrite", () -> {
                Map<String, JsonNode> found = documents(alias);
                return found.size() == 39
                        && found.values().stream()
                                .allMatch(dish -> dish.get("price").asInt() == -1);
            });
            run(rig, "wait");
            assertThat(run(rig, "status").stdout()).doesNotContain("Rule dishes");
        }
    }
}
