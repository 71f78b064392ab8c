package io.millrace.rules.ruleset;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.write.TrackedRule;
import io.millrace.engine.write.Writes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One aim's targets among the rules of one binding, worked out once for all the rows that share both. Immutable. */
final class Targets {
    private final Aim aim;
    private final Binding binding;
    private final Map<Name, Aim.Target> byName = new HashMap<>();
    private final List<Removal> removals = new ArrayList<>();
    private final List<Writes.Failure> failures = new ArrayList<>();

    private record Name(String rule, int entry) {}

    /** A mirror, of now or of before, through which a DELETE removes its row's key. */
    record Removal(Binding.BoundRule bound, boolean ifPresent) {}

    Targets(SinkRules rules, Binding binding, Aim aim, ChangeView change) {
        this.aim = aim;
        this.binding = binding;
        if (aim.purpose() == Aim.Purpose.RELAYED) {
            for (TrackedRule rule : rules.tracked()) {
                // A key that has expired must not return. A set that lacked a member would look whole.
                boolean ifPresent = !rule.ttl().isZero() && !rule.hasMembers();
                byName.put(
                        new Name(rule.name(), rule.entry()),
                        new Aim.Target(rule.sink(), rule.name(), rule.entry(), ifPresent, ""));
            }
        }
        for (Aim.Target target : aim.targets()) {
            if (!target.sink().equals(rules.sink())
                    || (target.definitionHash() != 0 && !rules.hasMirror(target.rule(), target.definitionHash()))) {
                continue;
            }
            if (target.formerDefinition().isEmpty()) {
                byName.put(new Name(target.rule(), target.entry()), target);
                addRemoval(binding, target);
            } else if (change.op() == Op.DELETE && rules.removesForFormer()) {
                addFormer(rules, target, change);
            }
        }
    }

    private void addFormer(SinkRules rules, Aim.Target target, ChangeView change) {
        try {
            addRemoval(
                    rules.former(target.rule(), target.formerDefinition())
                            .bind(change.origin(), change.rows().layout(), Op.DELETE, Binding.Mode.RESYNC),
                    target);
        } catch (MillraceException e) {
            failures.add(new Writes.Failure(target.rule(), String.valueOf(e.getMessage())));
        }
    }

    private void addRemoval(Binding in, Aim.Target target) {
        Binding.BoundRule bound = target.entry() == 0 ? in.removerOf(target.rule()) : null;
        if (bound != null) {
            removals.add(new Removal(bound, target.ifPresent()));
        }
    }

    @SuppressWarnings(
            "ReferenceEquality") // A cursor reads each aim once, and comparing would cost as much as resolving.
    boolean areFor(Aim other, Binding in) {
        return aim == other && binding == in;
    }

    /** Null if the rows are not for it. */
    Aim.@Nullable Target of(Binding.BoundRule bound) {
        Aim.Target target = byName.get(new Name(bound.rule().spec.name(), bound.rule().entry));
        // Only a fill that adopts keys meets some that the row index does not know.
        boolean needless = target != null
                && bound.role() == Binding.Role.SWEEP
                && aim.isResync()
                && aim.purpose() != Aim.Purpose.RELAYED
                && !(aim.purpose() == Aim.Purpose.FILL && target.ifPresent());
        return needless ? null : target;
    }

    List<Removal> removals() {
        return removals;
    }

    /** Those of the former mirrors whose definitions cannot be read. */
    List<Writes.Failure> failures() {
        return failures;
    }
}
