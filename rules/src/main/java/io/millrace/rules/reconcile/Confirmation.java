package io.millrace.rules.reconcile;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.lookup.QueryResult;
import io.millrace.engine.lookup.UnansweredException;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.lookup.Arguments;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks {@code confirm} about the keys that would be reported, many at once. The reconciler's thread owns it. */
final class Confirmation implements AutoCloseable {
    /** How many questions are worth gathering for one {@link #ask}. */
    static final int BATCH = 2000;

    private static final long MAX_ANSWER_BYTES = 1 << 20;

    /**
     * What is asked about one key. Each of its calls must give a row.
     *
     * @param failure why its arguments have no values
     */
    record Question(Set<Arguments.Call> calls, @Nullable String failure) {}

    /**
     * Whether the query gave a row.
     *
     * @param failure why that is not known, where asking again would not help
     */
    record Answer(boolean found, @Nullable String failure) {
        static final Answer FOUND = new Answer(true, null);
        static final Answer NO_ROW = new Answer(false, null);

        private static Answer failed(String reason) {
            return new Answer(false, ConfirmQuery.SETTING + ": " + reason);
        }
    }

    private final ConfirmQuery query;
    private final QueryClient client;
    private final HeldSchemas schemas;
    private final boolean readsLeft;
    private final boolean readsRight;
    private final ChangeView leftView = new ChangeView();
    private final ChangeView rightView = new ChangeView();

    /** It closes the client. */
    Confirmation(ConfirmQuery query, QueryClient client, HeldSchemas schemas) {
        this.query = query;
        this.client = client;
        this.schemas = schemas;
        readsLeft = !query.columns(Side.LEFT).isEmpty();
        readsRight = !query.columns(Side.RIGHT).isEmpty();
    }

    /**
     * The question about a key with those rows, the latest last. Each row that the arguments read is asked about, beside
     * the other side's latest, so that a waiver of one refund does not clear another.
     */
    Question about(List<HeldRow> left, List<HeldRow> right, long deadlineMicros) {
        HeldRow lastLeft = left.isEmpty() ? null : left.get(left.size() - 1);
        HeldRow lastRight = right.isEmpty() ? null : right.get(right.size() - 1);
        Set<Arguments.Call> calls = new LinkedHashSet<>();
        try {
            calls.add(callOf(lastLeft, lastRight, deadlineMicros));
            for (int i = 0; readsLeft && i < left.size() - 1; i++) {
                calls.add(callOf(left.get(i), lastRight, deadlineMicros));
            }
            for (int i = 0; readsRight && i < right.size() - 1; i++) {
                calls.add(callOf(lastLeft, right.get(i), deadlineMicros));
            }
        } catch (RuleException | MillraceException e) {
            return new Question(Set.of(), String.valueOf(e.getMessage()));
        }
        return new Question(calls, null);
    }

    private Arguments.Call callOf(@Nullable HeldRow left, @Nullable HeldRow right, long atMicros) {
        return query.callOf(show(left, leftView), show(right, rightView), atMicros);
    }

    private @Nullable ChangeView show(@Nullable HeldRow row, ChangeView view) {
        return row == null ? null : row.showIn(view, schemas.layout(row.schema));
    }

    /**
     * One answer for each question.
     *
     * @throws UnansweredException if the source cannot be asked now
     */
    List<Answer> ask(List<Question> questions) {
        Map<ZoneOffset, List<Arguments.Call>> byOffset = questions.stream()
                .flatMap(question -> question.calls().stream())
                .distinct()
                .collect(Collectors.groupingBy(Arguments.Call::offset));
        Map<Arguments.Call, Answer> known = new HashMap<>();
        try {
            byOffset.forEach((offset, calls) -> execute(query.select().at(offset), calls, known));
        } catch (UnavailableException e) {
            throw new UnansweredException("Its windows stay open, since confirm gets no answer. " + e.getMessage(), e);
        }
        return questions.stream().map(question -> answerTo(question, known)).toList();
    }

    private void execute(Query select, List<Arguments.Call> calls, Map<Arguments.Call, Answer> known) {
        for (int from = 0, stride = BATCH; from < calls.size(); ) {
            List<Arguments.Call> part = calls.subList(from, Math.min(calls.size(), from + stride));
            List<QueryResult> results = client.ask(
                    select, part.stream().map(call -> call.values().array()).toList(), null, MAX_ANSWER_BYTES);
            if (results.contains(new QueryResult.Unread())) {
                stride = Math.max(1, part.size() / 4);
                continue;
            }
            for (int i = 0; i < part.size(); i++) {
                known.put(part.get(i), answerOf(results.get(i)));
            }
            from += part.size();
        }
    }

    private static Answer answerOf(QueryResult result) {
        if (result instanceof QueryResult.Rows rows) {
            return rows.count() > 0 ? Answer.FOUND : Answer.NO_ROW;
        }
        return Answer.failed(((QueryResult.Failed) result).reason());
    }

    /** One call with no row decides it, whatever has failed. */
    private static Answer answerTo(Question question, Map<Arguments.Call, Answer> known) {
        String failure = question.failure();
        Answer whole = failure == null ? Answer.FOUND : Answer.failed(failure);
        for (Arguments.Call call : question.calls()) {
            Answer own = requireNonNull(known.get(call));
            if (own.equals(Answer.NO_ROW)) {
                return own;
            }
            whole = own.found() ? whole : own;
        }
        return whole;
    }

    @Override
    public void close() {
        client.close();
    }
}
