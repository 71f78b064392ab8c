/** Compares mirrors with their tables through the real rules: on request, in the background, and for one key. */
@NullMarked
package io.millrace.tools.audit;

import org.jspecify.annotations.NullMarked;
