/** What was committed, what was delivered, and the checkers that compare them. Knows nothing of servers. */
@NullMarked
package io.millrace.perf.guarantees.history;

import org.jspecify.annotations.NullMarked;
