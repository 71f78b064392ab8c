/** Parses expressions on a change, and evaluates them with Aviator. It defines what every expression means. */
@NullMarked
package io.millrace.rules.expr;

import org.jspecify.annotations.NullMarked;
