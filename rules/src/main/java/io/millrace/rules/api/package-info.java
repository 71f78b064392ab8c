/** Conditions written in Java. Everything outside packages named {@code api} can change in any release. */
@NullMarked
package io.millrace.rules.api;

import org.jspecify.annotations.NullMarked;
