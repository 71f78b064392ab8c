package io.millrace.sinks.webhook;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.write.Write;

/**
 * What a message is about, as far as sharing the rate needs it.
 *
 * @param sender its rule or reconciliation, or {@link #STALLS}
 * @param kind what a summary counts it under: a reconciliation and the alert's kind, or a rule and the op
 * @param key a hash of an alert's sender and key; empty for a rule's message
 * @param resolved whether it says that all is right with the key
 */
record Subject(String sender, String kind, String key, boolean resolved) {

    /** A stall is no part of the flood of the reconciliation that reports it. No name is empty. */
    static final String STALLS = "";

    static Subject of(Write write) {
        ChangeView change = write.change();
        String sender = senderOf(write);
        if (!WebhookMessage.isAlert(change)) {
            return new Subject(sender, sender + " " + change.op().label(), "", false);
        }

        String kind = WebhookMessage.alertField(change, "kind");
        return new Subject(
                sender,
                WebhookMessage.alertField(change, "name") + " " + kind,
                WebhookMessage.digest(sender, WebhookMessage.alertField(change, "key")),
                kind.equals("resolved"));
    }

    static String senderOf(Write write) {
        ChangeView change = write.change();
        if (!WebhookMessage.isAlert(change)) {
            return write.rule();
        }
        return AlertTable.isOfStall(change.rows()) ? STALLS : WebhookMessage.alertField(change, "name");
    }
}
