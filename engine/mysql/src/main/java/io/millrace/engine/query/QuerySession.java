package io.millrace.engine.query;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.MysqlConnection;
import io.millrace.engine.mysql.Prepared;
import io.millrace.engine.mysql.QueryErrors;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.sql.Quoting;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One connection that may only read, and its statements. One thread at a time owns it; any may close it. */
public final class QuerySession implements AutoCloseable {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration LIMIT = Duration.ofSeconds(10);
    private static final Duration STREAM_LIMIT = Duration.ofMinutes(5);

    /** The server says that a statement is out of time before the connection looks dead. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    /** Reloads and altered tables leave statements behind, which go with their connection. */
    private static final int MAX_PREPARED = 256;

    /** From here on, opening the tables and a read view once saves more than two further round trips cost. */
    private static final int CALLS_FOR_A_TRANSACTION = 32;

    /**
     * A locked table is waited for less long than the time limit, so that it counts as an outage. Users' queries are
     * written for their server's mode.
     */
    private static final String SETTINGS = "SET SESSION time_zone = '+00:00', lock_wait_timeout = 5,"
            + " group_concat_max_len = " + 2 * Prepared.MAX_ROW_BYTES
            + ", sql_mode = REPLACE(@@global.sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', '')";

    /** How long a table or column may be missing, as between the two renames of a swap, before a question fails. */
    private static final Duration DDL_GAP = Duration.ofSeconds(2);

    private static final String BEGIN = "START TRANSACTION";
    private static final Duration IDLE_LIMIT = Duration.ofSeconds(30);

    private final MysqlConnection connection;
    private final CommitVisibility visibility;
    private final Map<Query, PreparedQuery> statements = new HashMap<>();
    private final Map<Query, List<List<@Nullable String>>> definitions = new HashMap<>();

    /** The questions that have waited out the {@link #DDL_GAP} in vain, and fail at once until they work again. */
    private final Set<Query> broken = new HashSet<>();

    private Duration limit = Duration.ZERO;
    private ZoneOffset offset = ZoneOffset.UTC;
    private int prepared;
    private volatile boolean closed;

    private QuerySession(MysqlConnection connection, Endpoint host) throws IOException {
        this.connection = connection;
        connection.query(SETTINGS);
        connection.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
        limit(LIMIT);
        visibility = new CommitVisibility(connection, host);
    }

    public static QuerySession open(Endpoint host) throws IOException {
        MysqlConnection connection = MysqlConnection.open(host, CONNECT_TIMEOUT);
        try {
            return new QuerySession(connection, host);
        } catch (IOException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    /** Whether its server can say which transactions it shows. MySQL without GTIDs cannot. */
    public boolean knowsWhatIsVisible() {
        return visibility.hasGtids();
    }

    /**
     * Prepares the question.
     *
     * @throws MillraceException if the server refuses it
     */
    public Prepared describe(Query question) throws IOException {
        connection.begin(BEGIN, IDLE_LIMIT);
        try {
            return statement(question).prepared;
        } finally {
            connection.commit();
        }
    }

    boolean isUsable() {
        return !closed && prepared < MAX_PREPARED;
    }

    /** A {@link Query.RowByKey} names its table's columns, so it must be prepared and executed in one transaction. */
    private PreparedQuery statement(Query question) throws IOException {
        try {
            if (question instanceof Query.RowByKey row) {
                String table = Quoting.quoteTable(row.table());
                // This takes the table's metadata lock, which keeps DDL out until the transaction ends.
                connection.query("SELECT 1 FROM " + table + " LIMIT 0");
                List<List<@Nullable String>> columns = connection.query("SHOW COLUMNS FROM " + table);
                if (!columns.equals(definitions.put(question, columns))) {
                    statements.remove(question);
                }
            }
            PreparedQuery statement = statements.get(question);
            if (statement == null) {
                statement = PreparedQuery.prepare(connection, question);
                statements.put(question, statement);
                prepared++;
            }
            return statement;
        } catch (ServerError e) {
            if (QueryErrors.passes(e)) {
                throw e;
            }
            throw new MillraceException(e.getMessage() + ".", e);
        }
    }

    /** One answer for each call, as of that transaction or later. */
    List<QueryResult> ask(
            Query question,
            List<byte[]> calls,
            @Nullable Transaction asOf,
            AtomicLong roomBytes,
            QueryClient.@Nullable RowHandler handler)
            throws IOException {
        long doubtNs = asOf == null ? 0 : visibility.await(asOf);
        limit(handler == null ? LIMIT : STREAM_LIMIT);
        if (!question.offset().equals(offset)) {
            connection.query(
                    "SET SESSION time_zone = '" + question.offset().getId().replace("Z", "+00:00") + "'");
            offset = question.offset();
        }
        List<QueryResult> answers = new ArrayList<>(calls.size());
        try {
            if (doubtNs > 0) {
                return handler == null
                        ? askUntilSure(question, calls, doubtNs, roomBytes)
                        : streamBothWays(question, calls, roomBytes, handler);
            }
            execute(question, calls, answers, roomBytes, handler);
        } catch (UnavailableException e) {
            throw e;
        } catch (ResultCollector.GivenUp | MillraceException e) {
            closed |= e instanceof ResultCollector.GivenUp;
            failRest(calls, answers, e);
        }
        return answers;
    }

    private static void failRest(List<byte[]> calls, List<QueryResult> answers, Exception why) {
        QueryResult failed = new QueryResult.Failed(String.valueOf(why.getMessage()));
        answers.addAll(Collections.nCopies(calls.size() - answers.size(), failed));
    }

    /**
     * A transaction that is logged but not visible still holds its rows, and an uncommitted read shows it. So an answer
     * that reads the same both ways lacks no logged change.
     */
    private List<QueryResult> askUntilSure(Query question, List<byte[]> calls, long doubtNs, AtomicLong roomBytes)
            throws IOException {
        long startNs = System.nanoTime();
        long room = roomBytes.get();
        List<QueryResult> answers = new ArrayList<>(Collections.nCopies(calls.size(), new QueryResult.Unread()));
        List<Integer> unsure = IntStream.range(0, calls.size()).boxed().toList();
        while (!unsure.isEmpty()) {
            boolean last = System.nanoTime() - startNs > doubtNs && !visibility.holdsCommits();
            List<byte[]> asked = unsure.stream().map(calls::get).toList();
            List<QueryResult> uncommitted = new ArrayList<>();
            List<QueryResult> committed = new ArrayList<>();
            executeUncommitted(question, asked, uncommitted, new AtomicLong(room), null);
            execute(question, asked, committed, new AtomicLong(room), null);
            List<Integer> still = new ArrayList<>();
            for (int i = 0; i < asked.size(); i++) {
                answers.set(
                        unsure.get(i),
                        uncommitted.get(i) instanceof QueryResult.Unread ? new QueryResult.Unread() : committed.get(i));
                if (!last && !committed.get(i).isSame(uncommitted.get(i))) {
                    still.add(unsure.get(i));
                }
            }
            unsure = still;
            if (!unsure.isEmpty()) {
                CommitVisibility.pause(System.nanoTime() - startNs);
            }
        }
        return answers;
    }

    /** The handler gets the rows of both reads: the first shows a logged transaction, the second what others only hide. */
    private List<QueryResult> streamBothWays(
            Query question, List<byte[]> calls, AtomicLong roomBytes, QueryClient.RowHandler handler)
            throws IOException {
        List<QueryResult> uncommitted = new ArrayList<>();
        List<QueryResult> committed = new ArrayList<>();
        executeUncommitted(question, calls, uncommitted, roomBytes, handler);
        execute(question, calls, committed, roomBytes, handler);
        return IntStream.range(0, calls.size())
                .mapToObj(i -> (uncommitted.get(i) instanceof QueryResult.Failed ? uncommitted : committed).get(i))
                .toList();
    }

    private void executeUncommitted(
            Query question,
            List<byte[]> calls,
            List<QueryResult> answers,
            AtomicLong roomBytes,
            QueryClient.@Nullable RowHandler handler)
            throws IOException {
        connection.query("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
        try {
            execute(question, calls, answers, roomBytes, handler);
        } catch (RuntimeException e) {
            // It is left at that level, so it must not be used again.
            closed = true;
            throw e;
        }
        connection.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    }

    /** Adds an answer for each call. */
    private void execute(
            Query question,
            List<byte[]> calls,
            List<QueryResult> answers,
            AtomicLong roomBytes,
            QueryClient.@Nullable RowHandler handler)
            throws IOException {
        long startNs = System.nanoTime();
        while (executeRest(question, calls, answers, roomBytes, handler)) {
            long waitedNs = System.nanoTime() - startNs;
            if (broken.contains(question) || waitedNs > DDL_GAP.toNanos()) {
                broken.add(question);
                return;
            }
            int answered = (int) answers.stream()
                    .takeWhile(answer -> !(answer instanceof QueryResult.Failed))
                    .count();
            answers.subList(answered, answers.size()).clear();
            CommitVisibility.pause(waitedNs);
        }
        broken.remove(question);
    }

    /** Answers the calls that have no answer yet, and tells whether one failed for something that DDL may bring back. */
    private boolean executeRest(
            Query question,
            List<byte[]> calls,
            List<QueryResult> answers,
            AtomicLong roomBytes,
            QueryClient.@Nullable RowHandler handler)
            throws IOException {
        int first = answers.size();
        boolean together = question instanceof Query.RowByKey || calls.size() >= CALLS_FOR_A_TRANSACTION;
        if (together) {
            connection.begin(BEGIN, IDLE_LIMIT);
        }
        PreparedQuery statement = null;
        boolean missed = false;
        try {
            statement = statement(question);
        } catch (MillraceException refusal) {
            missed = refusal.getCause() instanceof ServerError error && QueryErrors.mayBeBetweenDdl(error);
            failRest(calls, answers, refusal);
        }
        if (statement != null) {
            ResultCollector collector = new ResultCollector(
                    statement,
                    answers,
                    roomBytes,
                    handler == null ? null : (call, row) -> handler.accept(first + call, row));
            statement.execute(calls.subList(first, calls.size()), collector);
            missed = collector.hasMissed();
        }
        if (together) {
            connection.commit();
        }
        if (missed) {
            // It is prepared anew, so that it is merged again too.
            statements.remove(question);
        }
        return missed;
    }

    private void limit(Duration wanted) throws IOException {
        if (!wanted.equals(limit)) {
            connection.query(
                    connection.isMariaDb()
                            ? "SET SESSION max_statement_time = " + wanted.toSeconds()
                            : "SET SESSION max_execution_time = " + wanted.toMillis());
            connection.timeout(wanted.plus(GRACE));
            limit = wanted;
        }
    }

    @Override
    public void close() {
        closed = true;
        connection.close();
    }
}
