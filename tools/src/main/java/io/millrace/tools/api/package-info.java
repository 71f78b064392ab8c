/** Runs a pipeline inside another program. Everything outside packages named {@code api} can change in any release. */
@NullMarked
package io.millrace.tools.api;

import org.jspecify.annotations.NullMarked;
