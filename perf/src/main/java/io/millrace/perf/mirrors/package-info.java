/** Measures what the row index, resyncs and audits cost. */
@NullMarked
package io.millrace.perf.mirrors;

import org.jspecify.annotations.NullMarked;
