/** Reads and checks the configuration file. The only package that knows YAML. */
@NullMarked
package io.millrace.tools.config;

import org.jspecify.annotations.NullMarked;
