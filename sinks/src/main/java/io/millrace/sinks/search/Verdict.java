package io.millrace.sinks.search;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What to do about a result.
 *
 * @param reason the cause and the remedy, in words of our own
 */
record Verdict(Kind kind, String reason) {
    enum Kind {
        /** The index holds this version, or a later one. */
        STORED,
        /** Sending it again would not help. */
        REFUSED,
        TOO_LARGE,
        /** It may pass in a moment. */
        BUSY,
        /** It passes once someone has mended the server or the settings. */
        BLOCKED
    }

    static final Verdict STORED = new Verdict(Kind.STORED, "");
    private static final long MAX_VERSION = 1L << 53;
    private static final Pattern HELD_VERSION =
            Pattern.compile("current version \\[(\\d{1,19})] is higher[^\\[]*\\[\\d+]$");
    private static final Pattern PRESSURE = Pattern.compile(
            "^rejected execution of .{0,300}operation_bytes=(\\d{1,18}), max_(?:coordinating_and_primary|coordinating|primary)_bytes=(\\d{1,18})");

    /** Only a field of the document itself is named: below it, names may come from a JSON column's value. */
    private static final Pattern FIELD =
            Pattern.compile("^(?:\\[\\d+:\\d+] )?(?:failed to parse field|object mapping for) \\[([\\w$-]{1,64})[].]");

    /** For a request that did not end with 200. */
    static Verdict ofRequest(Result result) {
        int status = result.status();
        if (status == 413 || (status == 429 && canNeverFit(result))) {
            return new Verdict(
                    Kind.TOO_LARGE,
                    "The document is too large for the search server (" + result + "). Leave columns out with omit, or"
                            + " raise its http.max_content_length or indexing_pressure.memory.limit.");
        }
        if (result.type().equals("cluster_block_exception") && status != 503) {
            return blocked(
                    result,
                    status == 429
                            ? "Its disk is nearly full. Make room."
                            : "The index or the cluster is blocked for writes. Lift the block.");
        }
        if (status == 429 || status == 408 || status >= 500) {
            return new Verdict(
                    Kind.BUSY,
                    answered(result)
                            + (status == 429
                                    ? "It is overloaded: if that lasts, set a maxRate."
                                    : "Check its health and its log."));
        }
        if (status / 100 == 3) {
            return blocked(
                    result,
                    "A redirect is not followed, since it would take the rows and the login elsewhere."
                            + " Set uri to the final address.");
        }
        return blocked(
                result,
                switch (status) {
                    case 401 -> "Check the sink's user and password, or its apiKey.";
                    case 403 -> "Give the sink's account the right to write to the index.";
                    default -> "Check that the sink's uri is that of OpenSearch or Elasticsearch.";
                });
    }

    /**
     * For one action.
     *
     * @param named whether the configuration names its index. If a row chose it, its absence must not hold up the rest.
     */
    static Verdict ofAction(Result result, Action action, boolean named) {
        int status = result.status();
        String type = result.type();
        if (status / 100 == 2
                || (status == 404 && action.deletes() && (type.isEmpty() || type.equals(Result.NO_INDEX)))) {
            return STORED;
        }
        if (status == 409 && type.equals("version_conflict_engine_exception")) {
            Matcher held = HELD_VERSION.matcher(result.reason());
            return held.find() && Long.compareUnsigned(Long.parseUnsignedLong(held.group(1)), MAX_VERSION) >= 0
                    ? new Verdict(
                            Kind.REFUSED,
                            "The index holds this document with a version above any of Millrace's, from another"
                                    + " writer. Use a new index.")
                    : STORED;
        }
        String index = named ? "the index " + action.index() : "the document's index";
        if (type.equals("index_closed_exception")) {
            return blocked(result, "Open " + index + ".");
        }
        if (type.equals(Result.NO_INDEX)) {
            return aboutIndex(named, result, "Create " + index + ".");
        }
        if (type.equals("validation_exception")) {
            return aboutIndex(named, result, "It cannot create " + index + ". Check its limit of shards.");
        }
        if (result.reason().startsWith("no write index is defined")) {
            return aboutIndex(named, result, "Give the alias that stands for " + index + " a write index.");
        }
        if (status == 403 && !type.equals("cluster_block_exception")) {
            return aboutIndex(named, result, "Give the sink's account the right to write to " + index + ".");
        }
        return status == 400 ? new Verdict(Kind.REFUSED, answered(result) + misfit(result)) : ofRequest(result);
    }

    private static String misfit(Result result) {
        Matcher field = FIELD.matcher(result.reason());
        if (field.find()) {
            return "The field " + field.group(1) + " does not fit the index's mapping. Change the mapping, or the row.";
        }
        if (result.reason().contains("op_type of create")) {
            return "A data stream takes no versions. Write to an index.";
        }
        return "The document does not fit the index's mapping or limits. Change those, or the row.";
    }

    /** The server says 429 also to a request that is larger than all the memory it has for requests. */
    private static boolean canNeverFit(Result result) {
        Matcher bytes = PRESSURE.matcher(result.reason());
        return bytes.find() && Long.parseLong(bytes.group(1)) > Long.parseLong(bytes.group(2));
    }

    private static Verdict aboutIndex(boolean named, Result result, String remedy) {
        return new Verdict(named ? Kind.BLOCKED : Kind.REFUSED, answered(result) + remedy);
    }

    private static Verdict blocked(Result result, String remedy) {
        return new Verdict(Kind.BLOCKED, answered(result) + remedy);
    }

    private static String answered(Result result) {
        return "The search server answered " + result + ". ";
    }
}
