/** JMH benchmarks of the hot path's parts, on a binlog of the order workload. */
@NullMarked
package io.millrace.perf.micro;

import org.jspecify.annotations.NullMarked;
