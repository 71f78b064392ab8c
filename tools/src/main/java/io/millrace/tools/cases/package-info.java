/** Reads the files of {@code millrace test}, and judges their cases. It connects to nothing. For the command line only. */
@NullMarked
package io.millrace.tools.cases;

import org.jspecify.annotations.NullMarked;
