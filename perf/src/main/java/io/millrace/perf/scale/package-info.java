/** Benchmarks of how the real jar's cost grows: with rules, hot keys, changes, columns, lag and workers. */
@NullMarked
package io.millrace.perf.scale;

import org.jspecify.annotations.NullMarked;
