/** Decodes payloads, for applications that read what Millrace has written. */
@NullMarked
package io.millrace.reader.api;

import org.jspecify.annotations.NullMarked;
