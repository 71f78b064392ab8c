/** Writes batches to Redis together with their progress. For the tools module only. */
@NullMarked
package io.millrace.sinks.redis;

import org.jspecify.annotations.NullMarked;
