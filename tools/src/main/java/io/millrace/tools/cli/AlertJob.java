package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.reconcile.AlertAdmin;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What {@code millrace alerts} was asked, which the running pipeline does if there is one, and else the command itself.
 *
 * @param words the ids to acknowledge; or the reconciliations' names, and for a mute then its length
 */
record AlertJob(Action action, List<String> words) {
    enum Action {
        LIST,
        ACK,
        ACK_ALL,
        MUTE,
        UNMUTE
    }

    static AlertJob of(List<String> arguments) {
        return Stream.of(Action.values())
                .filter(action -> arguments.indexOf(action.name()) == 0)
                .map(action -> new AlertJob(action, arguments.subList(1, arguments.size())))
                .findFirst()
                .orElseThrow(() -> new MillraceException(
                        "The request is not understood. Use the Millrace version that the pipeline runs."));
    }

    List<String> arguments() {
        return Stream.concat(Stream.of(action.name()), words.stream()).toList();
    }

    /** Does it, and returns the exit code. */
    int run(AlertAdmin alerts, ControlReply reply) {
        if (action == Action.LIST) {
            alerts.list(Set.copyOf(words), reply::out);
            return 0;
        }

        boolean done = change(alerts, reply);
        if (!alerts.awaitCopy()) {
            throw new MillraceException("That is stored here, but not yet for a standby, so a takeover would undo it."
                    + " It is copied once the lease can be reached: see millrace status.");
        }
        return done ? 0 : Failures.FAILED;
    }

    private boolean change(AlertAdmin alerts, ControlReply reply) {
        if (action == Action.ACK) {
            List<String> unknown = alerts.acknowledge(words);
            unknown.forEach(id -> reply.err("No open alert has the id " + id
                    + ". It may be resolved or acknowledged already: millrace alerts lists those that are open."));
            reply.err("Alerts acknowledged: " + (Set.copyOf(words).size() - unknown.size()) + ".");
            return unknown.isEmpty();
        }

        String name = words.get(0);
        reply.err(
                switch (action) {
                    case MUTE ->
                        "Reconciliation %s is muted until %s."
                                .formatted(name, alerts.mute(name, Duration.parse(words.get(1))));
                    case UNMUTE ->
                        "Reconciliation " + name + (alerts.unmute(name) ? " is no longer muted." : " was not muted.");
                    default -> "Alerts acknowledged: " + alerts.acknowledgeAll(name) + ".";
                });
        return true;
    }
}
