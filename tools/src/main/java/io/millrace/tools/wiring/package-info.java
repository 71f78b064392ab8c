/** Joins the engine, the rules and the sinks as a configuration asks. */
@NullMarked
package io.millrace.tools.wiring;

import org.jspecify.annotations.NullMarked;
