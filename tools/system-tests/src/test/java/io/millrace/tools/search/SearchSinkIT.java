package io.millrace.tools.search;

import static io.millrace.tools.harness.SharedSearch.documents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.PipelinedSink;
import io.millrace.sinks.search.IndexLedger;
import io.millrace.sinks.search.SearchSettings;
import io.millrace.sinks.search.SearchSink;
import io.millrace.tools.harness.SharedSearch;
import io.millrace.tools.servers.OpenSearchServer;
import io.millrace.tools.servers.Ports;
import io.millrace.tools.writes.Batch;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchSinkIT {
    private final OpenSearchServer server = SharedSearch.server();
    private final String index = SharedSearch.newIndex("""
            "n":{"type":"long"},"big":{"type":"unsigned_long"},"blob":{"type":"binary"}""");

    @TempDir
    private Path folder;

    private LaneSink sink(String uri, String... indexes) {
        return new SearchSink(
                "search",
                new SearchSettings(URI.create(uri), null, Duration.ofSeconds(30), null, null, null),
                Set.of(indexes),
                folder.resolve("default.progress"),
                new IndexLedger(folder.resolve("filled")));
    }

    private LaneSink opened(String uri) {
        LaneSink sink = sink(uri, index);
        sink.open();
        return sink;
    }

    private String key(Object id) {
        return index + "/" + id;
    }

    private static String n(long value) {
        return "{\"n\":" + value + "}";
    }

    private String content() {
        return documents(index).toString();
    }

    @Test
    void keepsTheHighestVersionAndTakesAnEqualOne() {
        try (LaneSink sink = opened(server.uri())) {
            Batch.of(10)
                    .set(key("a"), n(1))
                    .set(key("b"), n(1))
                    .delete(key("never"))
                    .storeIn(sink);
            Batch.of(20).set(key("a"), n(2)).delete(key("b")).storeIn(sink);
            Batch older = Batch.of(15).set(key("a"), n(9)).set(key("b"), n(9)).delete(key("a"));
            assertThat(sink.apply(older.writes())).isEmpty();
            assertThat(content()).isEqualTo("{a={\"n\":2}}");
            assertThat(sink.apply(Batch.of(20).set(key("a"), n(3)).writes())).isEmpty();
            assertThat(content()).isEqualTo("{a={\"n\":3}}");

            server.call("PUT", "/" + index + "/_doc/c?version_type=external&version=" + Long.MAX_VALUE, n(0));
            assertThat(Batch.of(30).set(key("c"), n(4)).rejectedBy(sink, "another writer"))
                    .containsExactly(0);
        }
        try (LaneSink next = sink(server.uri(), index)) {
            assertThat(next.open()).isEqualTo(Batch.progress(20));
        }
    }

    @Test
    void aResyncReplacesOnlyTheDocumentsThatAreThereAlsoBehindABatchThatIsUnderWay() {
        String odd = "\"é\\";
        Batch first = Batch.of(10).set(key(odd), n(1)).set(key("deleted"), n(1));
        Batch second = Batch.of(20).set(key("made"), n(1)).delete(key("deleted"));
        second.then(21).set("no-such-index/1", n(2));
        List.of("absent", odd, "made", "deleted", "newer", "").forEach(id -> second.set(key(id), n(2)));
        second.writes().stream().skip(2).forEach(write -> write.ifPresent(true));
        try (LaneSink sink = opened(server.uri())) {
            assertThat(sink.apply(Batch.of(30).set(key("newer"), n(3)).writes()))
                    .isEmpty();
            assertThat(PipelinedSink.of(sink)
                            .commit(first.writes(), Batch.progress(10), second.writes())
                            .join())
                    .isEqualTo(Outcome.DONE);
            second.storeIn(sink);
        }
        assertThat(documents(index)).containsOnlyKeys(odd, "made", "newer");
        assertThat(documents(index).get(odd)).hasToString(n(2));
        assertThat(documents(index).get("made")).hasToString(n(2));
        assertThat(documents(index).get("newer")).hasToString(n(3));
        assertThat(server.call("GET", "/_cat/indices", "")).doesNotContain("no-such-index");
    }

    @Test
    void keepsIdsNamesAndLineEndsAsData() {
        List<String> ids = List.of("a/b", "\"}}\n{\"delete\":{\"_id\":\"1", "\\", "\0\t", "é😀", "x".repeat(512));
        Batch batch = Batch.of(1).set(key(1), "{\r\n\"big\":18446744073709551615,\n\"text\":\"a\\nb\"}");
        ids.forEach(id -> batch.set(key(id), n(1)));
        try (LaneSink sink = opened(server.uri())) {
            batch.delete(key("")).storeIn(sink);
            assertThat(documents(index)).hasSize(ids.size() + 1).containsKeys(ids.toArray(String[]::new));
            assertThat(documents(index).get("1")).hasToString("{\"big\":18446744073709551615,\"text\":\"a\\nb\"}");

            assertThat(Batch.of(2)
                            .set(key(""), n(1))
                            .set(key("é".repeat(257)), n(1))
                            .rejectedBy(sink, "512 bytes"))
                    .containsExactly(0, 1);
            for (String name : List.of("", "A", "a\"", "a,b", "a*", "<a-{now}>", ".tasks", "_all", "a\nb", "c:d")) {
                assertThat(Batch.of(2).set(name + "/1", n(1)).rejectedBy(sink, "index is not valid"))
                        .hasSize(1);
            }
        }
    }

    @Test
    void refusesOnlyWhatDoesNotFitTheMappingAndSendsTheRestOnce() throws IOException {
        try (SearchProxy front = SearchProxy.plain();
                LaneSink sink = opened(front.uri())) {
            Batch batch = Batch.of(1)
                    .set(key(1), n(1))
                    .set(key("hunter2"), "{\"n\":\"hunter2\"}")
                    .set(key(3), n(3));
            assertThat(((Outcome.Rejected) batch.commitTo(sink)).rejections())
                    .singleElement()
                    .satisfies(rejection -> {
                        assertThat(rejection.index()).isOne();
                        assertThat(rejection.reason())
                                .contains("mapper_parsing_exception", "field n ")
                                .doesNotContain("hunter2");
                    });
            assertThat(sink.resumePoint()).isEqualTo(Progress.NONE);

            batch.writes().remove(1);
            batch.storeIn(sink);
            assertThat(front.bulks()).hasSize(1);
            assertThat(documents(index)).containsOnlyKeys("1", "3");
        }
    }

    @Test
    void splitsWhatIsTooLargeAndRefusesADocumentThatIsSoAlone() {
        Batch batch = Batch.of(1);
        for (int i = 0; i < 1500; i++) {
            int size = i == 700 ? SharedSearch.MAX_REQUEST_BYTES : 5000;
            batch.set(key(i), "{\"blob\":\"" + "A".repeat(size) + "\"}");
        }
        try (LaneSink sink = opened(server.uri())) {
            assertThat(batch.rejectedBy(sink, "too large")).containsExactly(700);
        }
        server.call("POST", "/" + index + "/_refresh", "");
        assertThat(server.call("GET", "/" + index + "/_count", "")).contains("\"count\":1499");
    }

    @Test
    void outlastsABusyServerAndKeepsTheOrderOfOneKey() throws IOException {
        try (SearchProxy front = SearchProxy.plain();
                LaneSink sink = opened(front.uri())) {
            front.then(429, "").then(502, "<html>").thenTurnAwayTheFirstAction();
            assertThat(sink.apply(Batch.of(5)
                            .delete(key(1))
                            .set(key(1), n(1))
                            .set(key(2), n(2))
                            .writes()))
                    .isEmpty();
            assertThat(documents(index)).containsOnlyKeys("1", "2");
            assertThat(front.bulks()).hasSize(4).last().asString().doesNotContain(n(2));

            front.then(307, "").then(200, "{\"items\":[]}").then(429, """
                    {"error":{"type":"rejected_execution_exception","reason":"rejected execution of coordinating operation \
                    [all_bytes=0, coordinating_operation_bytes=20, max_coordinating_and_primary_bytes=10]"}}""");
            Batch batch = Batch.of(6).set(key(3), n(3));
            assertThatThrownBy(() -> batch.commitTo(sink))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("redirect");
            assertThatThrownBy(() -> batch.commitTo(sink))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("uri");
            assertThat(batch.rejectedBy(sink, "too large")).containsExactly(0);
        }
        try (LaneSink sink = sink("http://127.0.0.1:" + Ports.free(), index)) {
            assertThatThrownBy(sink::open)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("takes no connection");
        }
    }

    private static Outcome commit(LaneSink sink, long change, Batch batch, Batch next) {
        return PipelinedSink.of(sink)
                .commit(batch.writes(), Batch.progress(change), next.writes())
                .join();
    }

    @Test
    void sendsTheNextBatchAheadButForTheKeysThatAreStillOut() throws IOException {
        server.call("PUT", "/" + index + "/_settings", "{\"index.gc_deletes\":\"0s\"}");
        try (SearchProxy front = SearchProxy.plain();
                LaneSink sink = opened(front.uri())) {
            Batch first = Batch.of(1).set(key("shared"), n(1)).set(key("misfit"), "{\"n\":\"x\"}");
            Batch second = Batch.of(2).delete(key("shared")).set(key("own"), n(2));
            front.then(429, "").then(429, "");
            assertThat(commit(sink, 1, first, second)).isInstanceOf(Outcome.Rejected.class);
            first.writes().remove(1);
            assertThat(commit(sink, 1, first, second)).isEqualTo(Outcome.DONE);
            assertThat(front.bulks()).noneMatch(bulk -> bulk.contains("delete"));
            assertThat(sink.resumePoint()).isEqualTo(Batch.progress(1));

            Batch third = Batch.of(3).set(key("last"), n(3));
            assertThat(commit(sink, 2, second, third)).isEqualTo(Outcome.DONE);
            await().until(() -> documents(index).keySet().equals(Set.of("own", "last")));
            assertThat(sink.resumePoint()).isEqualTo(Batch.progress(2));

            third.storeIn(sink);
            assertThat(front.bulks()).filteredOn(bulk -> bulk.contains("last")).hasSize(1);
        }
    }

    @Test
    void sendsAgainWhatHadGoneAheadOfARetryOrAnOutage() {
        List<Consumer<LaneSink>> interruptions = List.of(
                LaneSink::open,
                sink -> sink.apply(Batch.of(1).delete(key("never")).writes()));
        long change = 1;
        for (Consumer<LaneSink> interruption : interruptions) {
            try (LaneSink sink = opened(server.uri())) {
                Batch first = Batch.of(++change).set(key("first"), n(change));
                long ahead = ++change;
                Batch second = Batch.of(ahead).set(key(ahead), n(1));
                commit(sink, ahead - 1, first, second);
                await().until(() -> documents(index).containsKey(Long.toString(ahead)));
                server.call("PUT", "/%s/_doc/%d?version_type=external_gte&version=%2$d".formatted(index, ahead), n(0));

                interruption.accept(sink);
                second.storeIn(sink);
                assertThat(documents(index).get(Long.toString(ahead))).hasToString(n(1));
            }
        }
    }

    @Test
    void repeatsTheDeleteOfAnUnfinishedBatchAfterARetry() {
        server.call("PUT", "/" + index + "/_settings", "{\"index.gc_deletes\":\"0s\"}");
        try (LaneSink sink = opened(server.uri())) {
            Batch batch = Batch.of(2).delete(key("gone")).set(key("misfit"), "{\"n\":\"x\"}");
            assertThat(batch.rejectedBy(sink, "mapping")).containsExactly(1);
            // A lane whose dead letters are full waits here, for longer than the server remembers the delete.
            await().until(() -> {
                sink.redeliver(Batch.of(1).set(key("gone"), n(1)).writes(), 1);
                return documents(index).containsKey("gone");
            });

            batch.writes().remove(1);
            batch.storeIn(sink);
            assertThat(documents(index)).isEmpty();
        }
    }

    @Test
    void sendsNothingAheadOfABatchThatComesAgain() {
        try (LaneSink sink = opened(server.uri())) {
            Batch first = Batch.of(1).set(key("shared"), n(1)).set(key("misfit"), "{\"n\":\"x\"}");
            Batch second = Batch.of(2).delete(key("shared"));
            assertThat(first.rejectedBy(sink, "mapping")).containsExactly(1);
            first.writes().remove(1);
            assertThat(commit(sink, 1, first, second)).isEqualTo(Outcome.DONE);

            // What had gone ahead would not be made from the list again.
            second.writes().set(0, Batch.of(2).delete(key("other")).writes().get(0));
            second.storeIn(sink);
            assertThat(documents(index)).containsOnlyKeys("shared");
        }
    }

    @Test
    void waitsForAnIndexThatIsBlockedFullOrClosed() {
        String settings = "/" + index + "/_settings";
        try (LaneSink sink = opened(server.uri())) {
            Batch batch = Batch.of(1).set(key(1), n(1));
            Map.of("write", "Lift the block", "read_only_allow_delete", "disk").forEach((block, remedy) -> {
                server.call("PUT", settings, "{\"index.blocks." + block + "\":true}");
                assertThatThrownBy(() -> batch.commitTo(sink))
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageContaining(remedy);
                server.call("PUT", settings, "{\"index.blocks." + block + "\":null}");
            });
            server.call("POST", "/" + index + "/_close", "");
            assertThatThrownBy(() -> batch.commitTo(sink))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("Open the index " + index);
            assertThat(sink.open()).isEqualTo(Progress.NONE);
            server.call("POST", "/" + index + "/_open", "");
            batch.storeIn(sink);
            assertThat(documents(index)).containsOnlyKeys("1");
        }
    }

    @Test
    void noticesAnIndexThatItCreatedBeingCreatedAnew() {
        String name = SharedSearch.newName();
        try (LaneSink sink = sink(server.uri(), name)) {
            sink.open();
            Batch.of(1).set(name + "/1", n(1)).storeIn(sink);
            server.call("DELETE", "/" + name, "");
            assertThat(sink.probe().join()).isEqualTo(Outcome.DONE);
            Batch.of(2).set(name + "/2", n(2)).storeIn(sink);
            assertThat(sink.probe().join()).isEqualTo(Outcome.DIVERGED);
            assertThat(sink.open()).isEqualTo(Progress.NONE);
            assertThat(sink.probe().join()).isEqualTo(Outcome.DONE);
        }
        try (LaneSink sink = sink(server.uri(), name)) {
            assertThat(sink.open()).isEqualTo(Progress.NONE);
            Batch.of(1).set(name + "/1", n(1)).storeIn(sink);
        }
        try (LaneSink sink = sink(server.uri(), name)) {
            assertThat(sink.open()).isEqualTo(Batch.progress(1));
        }
    }

    private static Batch mirrored(long change, String key) {
        Batch batch = Batch.of(change).set(key, n(change));
        batch.writes().get(0).fixedIndex(true).takenBy(1);
        return batch;
    }

    private static void assertUnavailable(Batch batch, LaneSink sink, String cause) {
        assertThatThrownBy(() -> batch.commitTo(sink))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aMirrorWaitsWhileItsAliasRollsOver() {
        String alias = SharedSearch.newName();
        String newer = SharedSearch.newName();
        server.call("PUT", "/" + index + "/_alias/" + alias, "");
        try (LaneSink sink = sink(server.uri(), alias)) {
            sink.open();
            mirrored(1, alias + "/1").storeIn(sink);
            Batch update = mirrored(2, alias + "/1");
            server.call("PUT", "/" + index + "/_alias/" + alias, "{\"is_write_index\":true}");
            assertUnavailable(update, sink, "has is_write_index");
            server.call("POST", "/" + alias + "/_rollover/" + newer, "");
            assertUnavailable(update, sink, "several indexes");
            assertThat(documents(newer)).isEmpty();
            assertThat(sink.apply(Batch.of(2).set(alias + "/event", n(2)).writes()))
                    .isEmpty();

            server.call("DELETE", "/" + newer, "");
            server.call("PUT", "/" + index + "/_alias/" + alias, "{}");
            assertThat(sink.open()).isEqualTo(Batch.progress(1));
            update.storeIn(sink);
            assertThat(content()).isEqualTo("{1={\"n\":2}}");
        }
    }

    @Test
    void watchesAnIndexThatAReloadHasAdded() {
        try (LaneSink sink = sink(server.uri())) {
            sink.open();
            mirrored(1, key(1)).storeIn(sink);
            server.call("DELETE", "/" + index, "");
            server.call("PUT", "/" + index, "");
            assertThat(sink.probe().join()).isEqualTo(Outcome.DIVERGED);
        }
    }

    @Test
    void aFaultOfTheWholeIndexIsAnOutageAndAStrictMappingNamesTheField() {
        try (LaneSink sink = opened(server.uri())) {
            Batch batch = Batch.of(1).set(key(1), "{\"größe\":1}");
            server.call("PUT", "/" + index + "/_settings", "{\"index.default_pipeline\":\"absent\"}");
            assertUnavailable(batch, sink, "ingest pipeline of the index " + index + " is missing");
            server.call("PUT", "/" + index + "/_settings", "{\"index.default_pipeline\":null}");
            server.call("PUT", "/" + index + "/_mapping", "{\"dynamic\":\"strict\"}");
            assertThat(batch.rejectedBy(sink, "lacks the field größe.")).containsExactly(0);

            String routed = SharedSearch.newName();
            server.call("PUT", "/" + routed, "{\"mappings\":{\"_routing\":{\"required\":true}}}");
            assertUnavailable(Batch.of(1).set(routed + "/1", n(1)), sink, "requires _routing");
        }
    }

    @Test
    void oneDocumentsLastingFailureRejectsItAlone() throws IOException {
        String item = "{\"index\":{\"status\":%d,\"error\":{\"type\":\"%s_exception\",\"reason\":\"%s\"}}}";
        String oversized = item.formatted(
                429,
                "es_rejected_execution",
                "Request contains an operation of size [300] bytes, which exceeds the maximum allowed limit of [256] bytes");
        try (SearchProxy front = SearchProxy.plain();
                LaneSink sink = opened(front.uri())) {
            // OpenSearch can blame a whole request for one document, so each is tried alone.
            String failed = item.formatted(500, "fail_processor", "no");
            front.then(200, "{\"items\":[" + failed + "," + failed + "]}").then(200, "{\"items\":[" + failed + "]}");
            assertThat(Batch.of(1).set(key(0), n(0)).set(key(3), n(3)).rejectedBy(sink, "ingest pipeline"))
                    .containsExactly(0);

            front.then(200, "{\"items\":[" + oversized + "," + oversized + "]}")
                    .then(200, "{\"items\":[" + item.formatted(500, "node_closed", "") + "]}");
            Batch batch = Batch.of(1).set(key(1), n(1)).set(key(2), n(1_000_000));
            assertThat(sink.apply(batch.writes()))
                    .extracting(Outcome.Rejection::index)
                    .containsExactly(1);
            assertThat(documents(index)).containsOnlyKeys("1", "3");
        }
    }

    /** The replies are OpenSearch 3.5's, which lists a dropped document ahead of an earlier one that has failed. */
    @Test
    void aDroppedDocumentDoesNotHideAFailedOne() throws IOException {
        String dropped = "{\"index\":{\"status\":200}}";
        String failed = "{\"index\":{\"status\":500,\"error\":{\"type\":\"fail_processor_exception\"}}}";
        try (SearchProxy front = SearchProxy.plain();
                LaneSink sink = opened(front.uri())) {
            front.then(200, "{\"items\":[" + dropped + "," + failed + "]}")
                    .then(200, "{\"items\":[" + failed + "]}")
                    .then(200, "{\"items\":[" + dropped + "]}");
            assertThat(Batch.of(1).set(key(1), n(1)).set(key(2), n(2)).rejectedBy(sink, "ingest pipeline"))
                    .containsExactly(0);
        }
    }

    @Test
    void noticesARestore() {
        String repository = "/_snapshot/" + index;
        server.call("PUT", repository, "{\"type\":\"fs\",\"settings\":{\"location\":\"" + index + "\"}}");
        server.call("PUT", repository + "/empty?wait_for_completion=true", "{\"indices\":\"" + index + "\"}");
        try (LaneSink sink = opened(server.uri())) {
            Batch.of(1).set(key(1), n(1)).storeIn(sink);
            server.call("POST", "/" + index + "/_close", "");
            assertThat(sink.probe().join()).isEqualTo(Outcome.DONE);
            server.call("POST", repository + "/empty/_restore?wait_for_completion=true", "");
            assertThat(sink.probe().join()).isEqualTo(Outcome.DIVERGED);
        }
    }
}
