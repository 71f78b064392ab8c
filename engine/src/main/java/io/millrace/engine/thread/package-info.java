/** Runs agents on threads, and wakes them. Any package may depend on it. */
@NullMarked
package io.millrace.engine.thread;

import org.jspecify.annotations.NullMarked;
