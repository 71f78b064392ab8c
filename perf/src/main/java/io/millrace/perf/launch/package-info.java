/** Starts the jar and other JVMs, and sees that they and their folders do not outlive the run. For the rest of this module. */
@NullMarked
package io.millrace.perf.launch;

import org.jspecify.annotations.NullMarked;
