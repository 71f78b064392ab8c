package io.millrace.rules.ruleset;

/**
 * What one rule has done and cost, under its name, since the first set that had it. A change that is
 * evaluated again, as after a sink has lost data, counts again.
 *
 * @param evaluations the changes that its cheap terms did not rule out
 * @param matches the changes for which its condition held
 * @param errors the changes that it could not evaluate or write
 * @param nullKeys the matches that were not written because a part of the key, member, score or value was NULL
 * @param costNs the time in its condition, its check and its key; the payload, which rules share, is left out
 * @param suspended whether it is in a pause after passing its time limit
 * @param suspensions how many such pauses it has had since the last reload
 * @param owner who answers for it; empty if nobody is named
 */
public record RuleStatus(
        String name,
        String sink,
        long evaluations,
        long matches,
        long errors,
        long nullKeys,
        long costNs,
        boolean suspended,
        long suspensions,
        String owner) {}
