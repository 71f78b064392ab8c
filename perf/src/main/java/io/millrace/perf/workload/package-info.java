/** The order workload that the benchmarks share: a food-delivery schema, its seeded SQL, and 70 rules over it. */
@NullMarked
package io.millrace.perf.workload;

import org.jspecify.annotations.NullMarked;
