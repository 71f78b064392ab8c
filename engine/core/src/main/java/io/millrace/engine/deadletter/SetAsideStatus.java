package io.millrace.engine.deadletter;

/**
 * A rule that has passed its bound of dead letters, with what it has missed since.
 *
 * @param since when it was set aside, in ISO 8601
 * @param reason why its last dead letter failed
 * @param changes how many it has missed
 * @param waits whether it waits for a retry or a discard; if not, only a loss is left to tell of
 * @param lost whether some of those changes are gone from the journal or the topic
 */
public record SetAsideStatus(String rule, String since, String reason, long changes, boolean waits, boolean lost) {}
