/** Keeps mirrors equal to their tables where no row event says how: the row index, and the resyncs that it directs. */
@NullMarked
package io.millrace.engine.resync;

import org.jspecify.annotations.NullMarked;
