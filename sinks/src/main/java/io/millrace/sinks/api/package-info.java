/** Sinks written in Java. Everything outside packages named {@code api} can change in any release. */
@NullMarked
package io.millrace.sinks.api;

import org.jspecify.annotations.NullMarked;
