/** Times a snapshot against streaming the same rows. Nothing depends on it. */
@NullMarked
package io.millrace.perf.snapshot;

import org.jspecify.annotations.NullMarked;
