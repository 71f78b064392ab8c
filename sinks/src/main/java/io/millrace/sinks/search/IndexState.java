package io.millrace.sinks.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.error.UnavailableException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the server says of an index or an alias.
 *
 * @param identity changes when the index is created anew or restored. Empty if there is none to be had.
 * @param shut whether it is closed, or blocked for writes
 * @param indexes how many the name stands for; 0 if the server does not tell
 * @param hasPipeline whether documents pass an ingest pipeline
 */
record IndexState(boolean missing, String identity, boolean shut, int indexes, boolean alias, boolean hasPipeline) {
    private static final List<String> PIPELINES = List.of("index.default_pipeline", "index.final_pipeline");
    private static final List<String> SHUTTING = List.of(
            "index.verified_before_close",
            "index.blocks.write",
            "index.blocks.read_only",
            "index.blocks.read_only_allow_delete");

    /** Throws an {@link UnavailableException} if the server cannot be asked. */
    static IndexState of(SearchClient client, String name) {
        SearchResponse answer =
                client.get("/" + URLEncoder.encode(name, UTF_8) + "/_settings/index.uuid,index.history.uuid,"
                        + String.join(",", SHUTTING) + "," + String.join(",", PIPELINES) + "?flat_settings=true");
        // An account, or a proxy, may allow nothing but writes.
        if (Set.of(403, 404, 405).contains(answer.status())) {
            return new IndexState(answer.whole().type().equals(BulkResult.NO_INDEX), "", false, 0, false, false);
        }
        if (answer.status() != 200) {
            throw new UnavailableException(BulkOutcome.ofRequest(answer.whole()).reason());
        }
        Map<String, String> fields = answer.fields();
        List<String> uuids = values(fields, "index.uuid");
        boolean hasPipeline = PIPELINES.stream()
                .flatMap(setting -> values(fields, setting).stream())
                .anyMatch(pipeline -> !pipeline.equals("_none"));
        // An alias of several indexes gains and loses them on purpose.
        if (uuids.size() != 1) {
            return new IndexState(false, "", false, uuids.size(), uuids.size() > 1, hasPipeline);
        }
        // A restore into a closed index keeps its id, and gives it a new history.
        return new IndexState(
                false,
                uuids.get(0) + "/" + String.join("", values(fields, "index.history.uuid")),
                SHUTTING.stream().anyMatch(setting -> values(fields, setting).contains("true")),
                1,
                !fields.containsKey("/" + name.replace("~", "~0") + "/settings/index.uuid"),
                hasPipeline);
    }

    /** With those that no search finds yet. If the server does not tell, as many as can be. */
    static long countDocuments(SearchClient client, String name) {
        String path = "/" + URLEncoder.encode(name, UTF_8);
        client.get(path + "/_refresh");
        SearchResponse answer = client.get(path + "/_count");
        // The shards of an index that has just been created may not have started.
        if (answer.status() >= 500 || answer.status() == 429) {
            throw new UnavailableException(BulkOutcome.ofRequest(answer.whole()).reason());
        }
        String count = answer.fields().getOrDefault("/count", "");
        return count.matches("\\d{1,18}") ? Long.parseLong(count) : Long.MAX_VALUE;
    }

    private static List<String> values(Map<String, String> fields, String setting) {
        return fields.entrySet().stream()
                .filter(field -> field.getKey().endsWith("/settings/" + setting))
                .map(Map.Entry::getValue)
                .toList();
    }
}
