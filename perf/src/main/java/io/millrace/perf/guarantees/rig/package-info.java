/** One pipeline under test: the jar's process, its servers, the workload, and the reading of what was delivered. */
@NullMarked
package io.millrace.perf.guarantees.rig;

import org.jspecify.annotations.NullMarked;
