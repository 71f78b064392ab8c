/** Compiles rules into a set that a lane runs. For the tools module only. */
@NullMarked
package io.millrace.rules.set;

import org.jspecify.annotations.NullMarked;
