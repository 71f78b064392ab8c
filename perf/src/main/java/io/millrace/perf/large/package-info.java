/** Passes one transaction that is far larger than the heap through a pipeline. Nothing depends on it. */
@NullMarked
package io.millrace.perf.large;

import org.jspecify.annotations.NullMarked;
