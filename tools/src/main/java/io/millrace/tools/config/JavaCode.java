package io.millrace.tools.config;

import io.millrace.rules.api.Check;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The Java code of a configuration's rules.
 *
 * @param checks what makes each rule's check, by the rule's name
 * @param files the source files, jars and folders of jars that it came from
 */
public record JavaCode(Map<String, Supplier<Check>> checks, List<Path> files) {}
