/** Reloads many large rule sets under traffic, and watches the pipeline's memory. */
@NullMarked
package io.millrace.perf.reload;

import org.jspecify.annotations.NullMarked;
