/** Runs rules outside a pipeline, and shows their writes. For the commands {@code replay} and {@code test}. */
@NullMarked
package io.millrace.tools.replay;

import org.jspecify.annotations.NullMarked;
