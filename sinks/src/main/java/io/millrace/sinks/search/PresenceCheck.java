package io.millrace.sinks.search;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.write.Write;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the writes that may only replace a document, and have none to replace. The bulk API has no such action under external
 * versions, so the server is asked first. Its sink's caller owns it.
 */
final class PresenceCheck {
    private static final Logger LOG = LoggerFactory.getLogger(PresenceCheck.class);
    private static final int MAX_ASKED = 1000;
    /** An account, or a proxy, may allow nothing but writes. */
    private static final Set<Integer> FORBIDDEN = Set.of(403, 404, 405);

    private final SearchClient client;
    private final String sink;
    private boolean warned;

    PresenceCheck(SearchClient client, String sink) {
        this.client = client;
        this.sink = sink;
    }

    /** Such a batch must wait until the one before it is stored. */
    static boolean isNeeded(List<Write> writes) {
        for (Write write : writes) {
            if (write.isIfPresent()) {
                return true;
            }
        }
        return false;
    }

    /** Adds their positions to those that need not be sent. Throws an {@link UnavailableException} if the server cannot tell now. */
    void skipAbsent(List<Write> writes, BitSet skipped) {
        if (!isNeeded(writes)) {
            return;
        }
        Map<ByteBuffer, Boolean> leftByBatch = new HashMap<>();
        List<BulkAction> asked = new ArrayList<>();
        BulkAction action = null;
        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            action = BulkAction.of(i, write, action);
            if (!write.isIfPresent() || action.deletes()) {
                leftByBatch.put(write.copyOfKey(), !action.deletes());
            } else if (!skipped.get(i)) {
                Boolean present = action.flaw() == null ? leftByBatch.get(write.copyOfKey()) : Boolean.FALSE;
                if (present == null) {
                    asked.add(action);
                } else {
                    skipped.set(i, !present);
                }
            }
        }
        for (int from = 0; from < asked.size(); from += MAX_ASKED) {
            ask(asked.subList(from, Math.min(asked.size(), from + MAX_ASKED)), skipped);
        }
    }

    private void ask(List<BulkAction> actions, BitSet skipped) {
        ByteWriter body = new ByteWriter(64 * actions.size()).putUtf8("{\"docs\":[");
        for (int i = 0; i < actions.size(); i++) {
            actions.get(i).writeAddressTo(body.putUtf8(i == 0 ? "{" : "},{"));
        }
        SearchResponse answer = client.post(
                "/_mget?_source=false&filter_path=docs.found,docs.error.type,error.type", body.putUtf8("}]}"));
        if (FORBIDDEN.contains(answer.status())) {
            warnOnce();
            return;
        } else if (answer.status() != 200) {
            throw new UnavailableException(BulkOutcome.ofRequest(answer.whole()).reason());
        }
        Map<String, String> fields = answer.fields();
        for (int i = 0; i < actions.size(); i++) {
            String found = fields.get("/docs/" + i + "/found");
            String error = fields.getOrDefault("/docs/" + i + "/error/type", "");
            if ("false".equals(found) || error.equals(BulkResult.NO_INDEX)) {
                skipped.set(actions.get(i).position());
            } else if (error.equals("security_exception")) {
                warnOnce();
            } else if (found == null) {
                throw new UnavailableException("The search server cannot tell whether it has a document ("
                        + new BulkResult(answer.status(), error, "")
                        + "). Check that its indexes are open and healthy.");
            }
        }
    }

    /** A document too many is current, and one that is left alone may be stale. So they are all written. */
    private void warnOnce() {
        if (!warned) {
            warned = true;
            LOG.warn(
                    "sink {}: its account may not read documents, so a resync also writes those that the index lacks."
                            + " Give it the right to read.",
                    sink);
        }
    }
}
