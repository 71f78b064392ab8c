package io.millrace.rules.set;

/**
 * What one rule has done since the first set that had its name. A change that is evaluated again, as after a sink has lost data,
 * counts again.
 *
 * @param matches the changes for which its condition held
 * @param errors the changes that it could not judge or write
 * @param nullKeys the matches that were not written because a part of the key, member, score or value was NULL
 */
public record RuleCounts(String rule, long matches, long errors, long nullKeys) {}
