/** The guarantee kit's track for stale keys: whatever happens to tables, rules and sinks, mirrors must equal SELECTs. */
@NullMarked
package io.millrace.perf.guarantees.stale;

import org.jspecify.annotations.NullMarked;
