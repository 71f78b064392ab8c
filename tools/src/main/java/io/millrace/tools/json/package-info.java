/** Writes reports as JSON. Payloads are the engine's, which writes them straight from a row's bytes. */
@NullMarked
package io.millrace.tools.json;

import org.jspecify.annotations.NullMarked;
