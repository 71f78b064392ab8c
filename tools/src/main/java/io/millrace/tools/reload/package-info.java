/** Gives a running pipeline new rules, on request and when their files change. */
@NullMarked
package io.millrace.tools.reload;

import org.jspecify.annotations.NullMarked;
