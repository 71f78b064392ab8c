package io.millrace.engine.catalog;

import io.millrace.engine.schema.TableSchema;
import java.util.List;

/**
 * A table's schema, and what a schema leaves out.
 *
 * @param uniqueKeys the columns of the primary key and of each unique index, without any part that is an expression
 */
public record TableDescription(TableSchema schema, List<List<String>> uniqueKeys) {}
