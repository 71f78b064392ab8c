package io.millrace.engine.reconcile;

import java.util.List;

/**
 * How one reconciliation's alerts stand.
 *
 * @param open those that are neither resolved nor acknowledged
 * @param mutedUntil when its mute ends, in UTC; empty if it has none
 * @param stalled the sources whose clocks hold its windows open
 */
public record AlertsStatus(long open, String mutedUntil, List<String> stalled) {}
