package io.millrace.tools.audit;

import org.jspecify.annotations.Nullable;

/**
 * What the background audit has found since the start.
 *
 * @param checkedKeys keys and members
 * @param wrongKeys those of them that it has found wrong
 * @param shareRight from 0 to 1, of the latest that it has checked; null before the first
 * @param problem why it last could not check; empty if it could
 */
public record AuditStatus(
        long checkedKeys, long wrongKeys, @Nullable Double shareRight, String problem) {
    public static final AuditStatus NONE = new AuditStatus(0, 0, null, "");
}
