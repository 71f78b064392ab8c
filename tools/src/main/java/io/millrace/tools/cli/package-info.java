/** The command line: commands, their output, logs and exit codes. Nothing depends on it. */
@NullMarked
package io.millrace.tools.cli;

import org.jspecify.annotations.NullMarked;
