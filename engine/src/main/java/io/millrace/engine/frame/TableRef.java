package io.millrace.engine.frame;

import io.millrace.engine.row.RowLayout;

/** A table's layout, and the id by which frames name it. */
public record TableRef(int id, RowLayout layout) {}
