/** Follows a server's binlog, or reads binlog files, and hands whole committed transactions to the journal. */
@NullMarked
package io.millrace.engine.source;

import org.jspecify.annotations.NullMarked;
