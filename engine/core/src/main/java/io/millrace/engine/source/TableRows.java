package io.millrace.engine.source;

import io.millrace.engine.position.SourcePosition;
import io.millrace.engine.row.RowLayout;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows that were read from a table, as a snapshot has them.
 *
 * @param layout with the source's time zone; null if there is no such table
 * @param bodies for each row, a rows body that holds it alone
 * @param doubtful the rows that may lack a change that was to be visible
 * @param conclusive whether a row that was asked for, and is not among them, is certain not to exist
 * @param next for a scan, where it goes on; null at the table's end
 * @param after a position after every transaction that the rows show
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record TableRows(
        @Nullable RowLayout layout,
        List<byte[]> bodies,
        BitSet doubtful,
        boolean conclusive,
        byte @Nullable [] next,
        SourcePosition after) {}
