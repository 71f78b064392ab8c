package io.millrace.engine.query;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.mysql.Prepared;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ResultColumn;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.row.RowChange;
import io.millrace.engine.row.RowsKind;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Takes the results of one statement's executions. The connection's thread owns it. */
final class ResultCollector implements Prepared.Results {
    /** After this many, the executions that wait behind them are given up too. */
    private static final int MAX_TIMEOUTS = 2;

    private static final String TOO_LARGE = "The result has more than 4 MiB. Select less, or add a LIMIT.";

    /** Ends the executions, and with that the connection. */
    static final class GivenUp extends IOException {
        GivenUp(String reason) {
            super(reason);
        }
    }

    private final PreparedQuery statement;
    private final List<QueryResult> answers;
    private final AtomicLong roomBytes;
    private final QueryClient.@Nullable RowHandler handler;
    private final ByteWriter body = new ByteWriter(256);
    private final RowChange row = new RowChange();
    private @Nullable ResultImages images;
    private @Nullable String failure;
    private int rows;
    private int timeouts;
    private boolean missed;

    /** It adds an answer for each execution. With a handler, that gets the rows, and the answers hold none. */
    ResultCollector(
            PreparedQuery statement,
            List<QueryResult> answers,
            AtomicLong roomBytes,
            QueryClient.@Nullable RowHandler handler) {
        this.statement = statement;
        this.answers = answers;
        this.roomBytes = roomBytes;
        this.handler = handler;
    }

    /** How much more its answers may hold. */
    long roomBytes() {
        return roomBytes.get();
    }

    /** Whether an execution failed in a way that {@link QueryErrors#mayBeBetweenDdl}. */
    boolean hasMissed() {
        return missed;
    }

    /** Whether results of any size go to a handler. */
    boolean streams() {
        return handler != null;
    }

    @Override
    public void begin(int call, List<ResultColumn> columns) {
        images = statement.imagesOf(columns);
        images.begin(body);
    }

    @Override
    public void row(int call, @Nullable ByteReader bytes) {
        ResultImages shape = requireNonNull(images);
        if (failure != null) {
            return;
        }
        try {
            if (bytes != null) {
                shape.add(bytes, body);
            }
            if (bytes == null || body.size() > QueryResult.MAX_BYTES) {
                failure = TOO_LARGE;
            } else if (handler == null) {
                rows++;
            } else {
                int start = shape.layout().bitmapsLength(RowsKind.SNAPSHOT);
                row.wrap(shape.layout(), RowsKind.SNAPSHOT, body.array(), 0, start, body.size());
                handler.accept(call, row);
                shape.begin(body);
            }
        } catch (UnavailableException e) {
            throw e;
        } catch (MillraceException e) {
            failure = e.getMessage();
        }
    }

    @Override
    public void end(int call, @Nullable ServerError error) throws IOException {
        if (error != null && QueryErrors.passes(error)) {
            throw error;
        } else if (error != null && QueryErrors.isOutOfTime(error) && ++timeouts == MAX_TIMEOUTS) {
            throw new GivenUp(QueryErrors.reason(error));
        }
        missed |= error != null && QueryErrors.mayBeBetweenDdl(error);
        String reason = error != null ? QueryErrors.reason(error) : failure;
        if (reason != null || images == null) {
            answers.add(
                    new QueryResult.Failed(reason != null ? reason : "The statement gives no result. Write a SELECT."));
        } else if (rows > 0 && roomBytes.getAndAdd(-body.size()) < 0) {
            answers.add(new QueryResult.Unread());
        } else {
            answers.add(new QueryResult.Rows(images.layout(), body.toArray(), rows));
        }
        images = null;
        failure = null;
        rows = 0;
    }
}
