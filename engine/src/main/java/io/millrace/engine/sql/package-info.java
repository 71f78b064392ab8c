/** Tells what the statements in a binlog mean. Knows nothing of events or connections. */
@NullMarked
package io.millrace.engine.sql;

import org.jspecify.annotations.NullMarked;
