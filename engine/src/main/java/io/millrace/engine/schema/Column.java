package io.millrace.engine.schema;

/** SKELETON: one column, with all that is needed to read its values. */
public record Column(String name) {}
