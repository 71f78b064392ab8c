/** Lets an audit look at a running pipeline: its tables, its latest changes, and how far its lanes have come. For tools only. */
@NullMarked
package io.millrace.engine.inspect;

import org.jspecify.annotations.NullMarked;
