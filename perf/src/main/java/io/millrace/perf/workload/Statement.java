package io.millrace.perf.workload;

/** SQL, and the number of rows that it changes. */
record Statement(String sql, int rows) {}
