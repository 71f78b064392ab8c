package io.millrace.rules.set;

/**
 * What one rule has done and cost, under its name, since the first set that had it.
 *
 * @param evaluations the changes that its cheap terms did not rule out
 * @param costNs the time in its condition, its check and its key; the payload, which rules share, is left out
 * @param suspended whether it has passed the time limit since the last reload
 */
public record RuleStatus(
        String name,
        String sink,
        long evaluations,
        long matches,
        long errors,
        long nullKeys,
        long costNs,
        boolean suspended) {}
