/** The demo: a lunch peak on throw-away servers, through the same configuration and pipeline as {@code run}. */
@NullMarked
package io.millrace.tools.demo;

import org.jspecify.annotations.NullMarked;
