package io.millrace.engine.source;

import io.millrace.engine.sql.TableName;
import java.util.List;

/**
 * A foreign key through which the server changes a child's rows without logging them. Columns are named in lower case.
 *
 * @param onDelete whether deleting a parent row deletes or changes its children
 * @param onUpdate whether changing a parent row's referenced columns changes its children
 */
public record ForeignKey(
        TableName child,
        List<String> childColumns,
        TableName parent,
        List<String> parentColumns,
        boolean onDelete,
        boolean onUpdate) {}
