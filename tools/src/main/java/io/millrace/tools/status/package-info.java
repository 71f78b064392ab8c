/** One model of how a running pipeline stands, and its forms for people and for programs. */
@NullMarked
package io.millrace.tools.status;

import org.jspecify.annotations.NullMarked;
