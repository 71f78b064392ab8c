package io.millrace.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FilteringSinkTest {
    private final RecordingSink sink = new RecordingSink();
    private final List<String> asked = new ArrayList<>();

    /** Another row holds every member that is named {@code held}. */
    private final MirrorKeeper keeper = new MirrorKeeper() {
        @Override
        public boolean readsTables() {
            return true;
        }

        @Override
        public boolean isHeld(Write removal) {
            if (removal.keyText().equals("full")) {
                throw new UnavailableException("The disk is full.");
            }
            asked.add(describe(removal));
            return describe(removal).endsWith(" held");
        }
    };

    private final LaneSink shared = SharedMemberSink.before(sink, keeper, () -> Rules.NONE);

    private static Write write(WriteKind kind, String key, String value) {
        Writes writes = new Writes(new ChangeView());
        writes.bytes().putUtf8(key).putUtf8(value);
        return writes.add(kind, "rule", 0, key.length()).value(key.length(), value.length());
    }

    private static Write leaving(WriteKind kind, String key, String member) {
        Write write = write(kind, key, member);
        write.vacatedBy(8);
        return write;
    }

    private static String describe(Write write) {
        return write.kind() + " " + write.keyText() + " " + new String(write.copyOfValue(), UTF_8);
    }

    private static Outcome rejectionOf(int index) {
        return new Outcome.Rejected(List.of(new Outcome.Rejection(index, "refused")));
    }

    @Test
    void aMemberThatAnotherRowHoldsStaysAndIsAskedAboutOnce() {
        List<Write> batch = List.of(
                leaving(WriteKind.ZSET_REMOVE, "ranked", "held"),
                leaving(WriteKind.SET_REMOVE, "set", "held"),
                leaving(WriteKind.SET_REMOVE, "set", "held"),
                leaving(WriteKind.SET_REMOVE, "set", "last"),
                write(WriteKind.SET_REMOVE, "event", "held"),
                leaving(WriteKind.DELETE, "bad", ""));

        assertThat(shared.commit(batch, Progress.NONE).join()).isEqualTo(rejectionOf(5));
        assertThat(asked).containsExactly("ZSET_REMOVE ranked held", "SET_REMOVE set held", "SET_REMOVE set last");
        assertThat(sink.writes)
                .extracting(FilteringSinkTest::describe)
                .containsExactly(
                        "SET_ADD set held",
                        "SET_ADD set held",
                        "SET_REMOVE set last",
                        "SET_REMOVE event held",
                        "DELETE bad ");
        assertThat(sink.writes.get(0).isKeptMember()).isTrue();

        assertThat(shared.redeliver(batch, 1)).isEqualTo(rejectionOf(5));
        assertThat(sink.writes).hasSize(5);
        assertThat(asked).as("asked again for another batch").hasSize(6);
    }

    @Test
    void otherBatchesPassAsTheyAreAndOnlyTheyGoAhead() {
        List<Write> plain = List.of(leaving(WriteKind.DELETE, "key", ""));
        List<Write> next = List.of(write(WriteKind.SET, "key", "value"));
        PipelinedSink pipelined = PipelinedSink.of(shared);

        assertThat(pipelined.sendsAhead()).isTrue();
        pipelined.commit(plain, Progress.NONE, next).join();
        assertThat(sink.writes).isSameAs(plain);
        assertThat(sink.next).isSameAs(next);
        pipelined
                .commit(plain, Progress.NONE, List.of(leaving(WriteKind.SET_REMOVE, "set", "held")))
                .join();
        assertThat(sink.next).isEmpty();
        assertThat(asked).isEmpty();
        assertThat(SharedMemberSink.before(sink, MirrorKeeper.NONE, () -> Rules.NONE))
                .isSameAs(sink);
    }

    @Test
    void nothingIsSentWhileTheIndexCannotTell() {
        CompletableFuture<Outcome> commit =
                shared.commit(List.of(leaving(WriteKind.SET_REMOVE, "full", "held")), Progress.NONE);
        assertThatThrownBy(commit::join).hasCauseInstanceOf(UnavailableException.class);
        assertThat(sink.writes).isEmpty();
    }

    @Test
    void aSinkThatCannotTellWhatItHasGetsNoWriteThatDependsOnIt() {
        List<Write> batch = List.of(
                write(WriteKind.SET, "unknown", "1").ifPresent(true),
                write(WriteKind.DELETE, "gone", "").ifPresent(true),
                write(WriteKind.SET, "bad", "2"));

        assertThat(new Outcome.Rejected(new WriteOnlySink(sink).apply(batch))).isEqualTo(rejectionOf(2));
        assertThat(sink.writes).isEqualTo(batch.subList(1, 3));
    }

    /** Keeps its last call's writes, and refuses the key {@code bad}. */
    private static final class RecordingSink implements LaneSink, PipelinedSink {
        List<Write> writes = List.of();
        List<Write> next = List.of();

        @Override
        public List<Outcome.Rejection> apply(List<Write> given) {
            writes = given;
            return IntStream.range(0, given.size())
                    .filter(i -> given.get(i).keyText().equals("bad"))
                    .mapToObj(i -> new Outcome.Rejection(i, "refused"))
                    .toList();
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> given, Progress progress) {
            return commit(given, progress, List.of());
        }

        @Override
        public CompletableFuture<Outcome> commit(List<Write> given, Progress progress, List<Write> ahead) {
            next = ahead;
            return CompletableFuture.completedFuture(redeliver(given, 0));
        }

        @Override
        public boolean sendsAhead() {
            return true;
        }

        @Override
        public Progress open() {
            return Progress.NONE;
        }

        @Override
        public CompletableFuture<Outcome> probe() {
            return CompletableFuture.completedFuture(Outcome.DONE);
        }

        @Override
        public Progress resumePoint() {
            return Progress.NONE;
        }

        @Override
        public void close() {}
    }
}
