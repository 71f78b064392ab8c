/** What a benchmark measures, and the targets that it is held against. For the rest of this module. */
@NullMarked
package io.millrace.perf.figures;

import org.jspecify.annotations.NullMarked;
