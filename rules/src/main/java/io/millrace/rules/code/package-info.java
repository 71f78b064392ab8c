/** Users' Java code: loads plug-ins, compiles source files, and shows changes to that code. It is trusted. */
@NullMarked
package io.millrace.rules.code;

import org.jspecify.annotations.NullMarked;
