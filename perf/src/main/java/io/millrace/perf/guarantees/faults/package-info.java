/** The ways to break a rig, each with the evidence that it fired. */
@NullMarked
package io.millrace.perf.guarantees.faults;

import org.jspecify.annotations.NullMarked;
