package io.millrace.tools.status;

import static io.millrace.tools.status.Sentences.few;
import static io.millrace.tools.status.Sentences.ifAny;

import io.millrace.engine.reconcile.ReconcileStatus;
import io.millrace.rules.ruleset.RuleStatus;
import io.millrace.tools.config.RuleFileStatus;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Says what is amiss with the things that teams write: rules, reconciliations and their files. */
final class EntryReasons {
    private static final int MAX_NAMES = 20;

    /** An idle source tells its time only now and then, so some lag is usual. */
    private static final long LATE_RECONCILIATION_MS = 10_000;

    private EntryReasons() {}

    /** The first few with their problems, and the others by name. */
    static Stream<String> ofFiles(List<RuleFileStatus> files) {
        List<RuleFileStatus> refused =
                files.stream().filter(RuleFileStatus::isRefused).toList();
        return Stream.concat(
                refused.stream().limit(Sentences.MAX_OF_A_KIND).map(RuleFileStatus::summary),
                ifAny(
                        "These rule files are refused too: ",
                        names(refused.stream()
                                .skip(Sentences.MAX_OF_A_KIND)
                                .map(RuleFileStatus::name)
                                .toList())));
    }

    static Stream<String> ofRules(List<RuleStatus> rules) {
        List<String> suspended = rules.stream()
                .filter(RuleStatus::suspended)
                .map(rule -> Words.owned(rule.name(), rule.owner()))
                .toList();
        return ifAny(suspended.size(), "rule", " suspended for taking too long: " + names(suspended));
    }

    static Stream<String> ofReconciliations(List<ReconcileStatus> all) {
        return Stream.of(
                        few(all.stream().flatMap(EntryReasons::halt), "reconciliation"),
                        few(all.stream().flatMap(EntryReasons::delay), "reconciliation"),
                        few(all.stream().flatMap(EntryReasons::mute), "more reconciliation", " muted."))
                .flatMap(List::stream);
    }

    private static Stream<String> halt(ReconcileStatus each) {
        String what = title(each);
        return Stream.of(
                        ifAny(
                                what + (each.state().equals("stopped") ? " has stopped: " : " is paused. "),
                                each.problem()),
                        ifAny(what + " cannot evaluate ", String.join("; ", each.failing())))
                .flatMap(Function.identity());
    }

    private static Stream<String> delay(ReconcileStatus each) {
        boolean moves = each.problem().isEmpty() && each.stalled().isEmpty();
        return moves && each.lagMs() >= LATE_RECONCILIATION_MS
                ? Stream.of(
                        title(each) + " is " + Words.span(each.lagMs() / 1000) + " behind, so its alerts come late.")
                : ifAny(title(each) + " cannot close its windows. It waits for: ", String.join(", ", each.stalled()));
    }

    private static Stream<String> mute(ReconcileStatus each) {
        return ifAny(title(each) + " is muted until ", each.mutedUntil()).map(text -> text + ".");
    }

    private static String title(ReconcileStatus each) {
        return "Reconciliation " + Words.owned(each.name(), each.owner());
    }

    /** Empty if there are none. */
    private static String names(List<String> all) {
        return all.isEmpty()
                ? ""
                : all.stream().limit(MAX_NAMES).collect(Collectors.joining(", "))
                        + (all.size() > MAX_NAMES ? ", and " + (all.size() - MAX_NAMES) + " more." : ".");
    }
}
