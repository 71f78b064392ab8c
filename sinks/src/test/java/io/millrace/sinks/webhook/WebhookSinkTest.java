package io.millrace.sinks.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.AlertTable;
import io.millrace.engine.tls.TlsContexts;
import io.millrace.engine.write.DeferringSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.TrackingSink;
import io.millrace.engine.write.Write;
import io.millrace.engine.write.WriteKind;
import io.millrace.engine.write.Writes;
import io.millrace.tools.servers.Certificates;
import io.millrace.tools.servers.Receiver;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WebhookSinkTest {
    private static final long MINUTE_MS = 60_000;

    @TempDir
    private Path folder;

    private final Receiver receiver = Receiver.plain();
    private long nowMs = 1_800_000_000_000L;
    private Duration timeout = Duration.ofSeconds(30);
    private int perMinute;
    private Set<String> senders = Set.of("paid");
    private long lastNumber;

    @AfterEach
    void stop() {
        receiver.close();
    }

    private WebhookSettings settings(URI uri, Path ca) {
        WebhookSettings.Limit limit =
                perMinute == 0 ? null : new WebhookSettings.Limit(perMinute, Duration.ofMinutes(1));
        return new WebhookSettings(uri, Map.of(), timeout, Service.GENERIC, null, limit, null, ca, null, null);
    }

    /** Each call stands for a new run on the same folder. */
    private LaneSink start() {
        return start(settings(receiver.uri(), null));
    }

    private LaneSink start(WebhookSettings settings) {
        LaneSink sink =
                new WebhookSink("orders", "chat", settings, senders, folder.resolve("default.progress"), () -> nowMs);
        sink.open();
        return sink;
    }

    /** Every tenth is a mismatch. */
    private static List<Write> alerts(long first, long last) {
        return LongStream.rangeClosed(first, last)
                .mapToObj(n -> {
                    Alert.Kind kind = n % 10 == 0 ? Alert.Kind.MISMATCH : Alert.Kind.MISSING;
                    Writes writes =
                            new Writes(AlertTable.changeOf(new Alert(n, "id" + n, "paid", kind, "k", null, null, 1)));
                    int length = writes.bytes()
                            .put(("{\"n\":" + n + "}").getBytes(UTF_8))
                            .size();
                    return writes.add(WriteKind.APPEND, "paid", 0, 0).value(0, length);
                })
                .toList();
    }

    private static Progress after(List<Write> writes) {
        var last = writes.get(writes.size() - 1).change();
        return Progress.NONE.with(last.source(), last.transaction().progressAt(last.version()));
    }

    private static Outcome commit(LaneSink sink, List<Write> writes) {
        return sink.commit(writes, after(writes)).join();
    }

    private static void assertUnavailable(LaneSink sink, List<Write> writes, String reason) {
        assertThatThrownBy(() -> commit(sink, writes))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining(reason)
                .hasMessageNotContainingAny(Receiver.TOKEN, "127.0.0.1")
                .hasNoCause();
    }

    @Test
    void aRestartRepeatsOnlyTheMessageThatFailedUnderTheSameId() {
        receiver.then(200, "ok").then(200, "{\"code\":200,\"msg\":\"fine\"}").then(503, Receiver.TOKEN);
        assertUnavailable(start(), alerts(1, 4), "HTTP 503");

        LaneSink next = start();
        assertThat(next.open()).isEqualTo(Progress.NONE);
        assertThat(commit(next, alerts(1, 1))).isEqualTo(Outcome.DONE);
        assertThat(commit(next, alerts(2, 4))).isEqualTo(Outcome.DONE);

        assertThat(receiver.requests())
                .extracting(request -> request.header("Idempotency-Key"))
                .containsExactly("id1", "id2", "id3", "id3", "id4");
        assertThat(start().open()).isEqualTo(after(alerts(4, 4)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            429 |                     | 7                    | 7000
            503 |                     | 99999999999999999999 | 900000
            429 |                     | soon                 | 250
            429 |                     | -5                   | 250
            429 |                     | Sun, 06 Nov 1994 08:49:37 GMT | 250
            408 |                     |                      | 250
            200 | {"errcode":130101}  |                      | 250
            200 | {"errmsg":{},"errcode":"410100"} |         | 250
            200 | {"data":{"code":0},"code":11232} |         | 250
            400 | {"code":99991400}   | 3                    | 3000
            401 | bad hunter2token    |                      | 250
            407 |                     |                      | 250
            """)
    void waitsAsLongAsItIsAskedAndThenSendsAgain(int status, String body, String retryAfter, long waitMs) {
        String[] headers = retryAfter == null ? new String[0] : new String[] {"Retry-After", retryAfter};
        receiver.then(status, body == null ? "" : body, headers);
        LaneSink sink = start();
        assertUnavailable(sink, alerts(1, 1), "HTTP " + status);

        nowMs += waitMs - 1;
        assertThatThrownBy(sink::open).isInstanceOf(UnavailableException.class);
        nowMs++;
        assertThat(commit(sink, alerts(1, 1))).isEqualTo(Outcome.DONE);
        assertThat(receiver.requests()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"EEE, dd MMM yyyy HH:mm:ss 'GMT'", "EEEE, dd-MMM-yy HH:mm:ss 'GMT'", "EEE MMM ppd HH:mm:ss yyyy"
            })
    void waitsUntilADate(String form) {
        ZonedDateTime then = ZonedDateTime.now(ZoneOffset.UTC).plusMinutes(10);
        receiver.then(
                429,
                "",
                "Retry-After",
                DateTimeFormatter.ofPattern(form, Locale.US).format(then));
        LaneSink sink = start();
        assertUnavailable(sink, alerts(1, 1), "maxRate");

        nowMs += 9 * MINUTE_MS;
        assertThatThrownBy(sink::open).isInstanceOf(UnavailableException.class);
        nowMs += MINUTE_MS;
        assertThat(commit(sink, alerts(1, 1))).isEqualTo(Outcome.DONE);
    }

    @Test
    void backsOffFurtherAfterEachFailure() {
        LaneSink sink = start();
        for (long waitMs : new long[] {250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000}) {
            receiver.then(500, "");
            assertUnavailable(sink, alerts(1, 1), "HTTP 500");
            nowMs += waitMs - 1;
            assertUnavailable(sink, alerts(1, 1), "HTTP 500");
            nowMs++;
        }
        assertThat(receiver.requests()).hasSize(9);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            400 | invalid_payload                             | HTTP 400 (invalid_payload)
            422 | bad hunter2token                            | uri and body
            200 | {"errcode":310000,"errmsg":"keywords not in hunter2token"} | keyword
            200 | {"errcode":430101}                          | error code 430101
            200 | {"code":19024,"msg":"Key Words Not Found"}  | error code 19024
            """)
    void aRefusalRejectsThatWriteAlone(int status, String body, String reason) {
        receiver.then(204, "").then(status, body, "Location", receiver.uri() + "/elsewhere");
        LaneSink sink = start();
        List<Write> writes = alerts(1, 3);

        assertThat(((Outcome.Rejected) commit(sink, writes)).rejections())
                .singleElement()
                .satisfies(rejection -> {
                    assertThat(rejection.index()).isOne();
                    assertThat(rejection.reason()).contains(reason).doesNotContain(Receiver.TOKEN);
                });
        assertThat(TrackingSink.of(start()).hasTaken(writes.get(1))).isFalse();
        assertThat(commit(sink, List.of(writes.get(0), writes.get(2)))).isEqualTo(Outcome.DONE);
        assertThat(receiver.texts("/n")).containsExactly("1", "2", "3");
    }

    @ParameterizedTest
    @ValueSource(ints = {301, 307})
    void aRedirectIsAnOutageAndIsNotFollowed(int status) {
        receiver.then(status, Receiver.TOKEN, "Location", receiver.uri() + "/elsewhere");
        assertUnavailable(start(), alerts(1, 2), "final address");
        assertThat(receiver.texts("/n")).containsExactly("1");
    }

    @Test
    void leavesFeishuAFifthOfASecondBetweenRequests() {
        AtomicLong clockMs = new AtomicLong();
        List<Long> arrivalsMs = new CopyOnWriteArrayList<>();
        for (int i = 0; i < 2; i++) {
            receiver.then(exchange -> {
                arrivalsMs.add(clockMs.get());
                exchange.sendResponseHeaders(400, -1);
                exchange.close();
            });
        }
        WebhookSettings feishu = new WebhookSettings(
                receiver.uri(), Map.of(), timeout, Service.FEISHU, null, null, null, null, null, null);
        LaneSink sink =
                new WebhookSink("orders", "chat", feishu, senders, folder.resolve("p"), () -> clockMs.addAndGet(10));

        assertThat(sink.apply(alerts(1, 2))).hasSize(2);
        assertThat(arrivalsMs.get(1) - arrivalsMs.get(0)).isGreaterThanOrEqualTo(200);
    }

    @Test
    void aReceiverThatIsSilentOrGoneIsUnavailable() {
        timeout = Duration.ofMillis(200);
        receiver.thenSilence();
        assertUnavailable(start(), alerts(1, 1), "did not answer in time");

        timeout = Duration.ofSeconds(30);
        Receiver gone = Receiver.plain();
        WebhookSettings settings = settings(gone.uri(), null);
        gone.close();
        assertUnavailable(start(settings), alerts(1, 1), "takes no connection");
        assertThatThrownBy(() -> WebhookProbe.reach(settings)).isInstanceOf(UnavailableException.class);
    }

    @Test
    void hangsUpOnAnEndlessReply() {
        receiver.then(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            while (true) {
                exchange.getResponseBody().write(new byte[8192]);
            }
        });
        assertThat(commit(start(), alerts(1, 2))).isEqualTo(Outcome.DONE);
        assertThat(receiver.texts("/n")).containsExactly("1", "2");
    }

    @Test
    void foldsAFloodIntoOneSummaryThatSurvivesRestarts() {
        perMinute = 20;
        commit(start(), alerts(1, 5000));
        LaneSink sink = start();
        commit(sink, alerts(5001, 10_000));
        nowMs += MINUTE_MS - 1;
        sink.probe().join();
        assertThat(receiver.requests()).hasSize(20);

        nowMs++;
        start().probe().join();
        nowMs += MINUTE_MS;
        start().probe().join();

        assertThat(receiver.requests()).hasSize(21);
        assertThat(receiver.requests().get(20).body().toString()).isEqualTo("""
                {"kind":"summary","count":9980,"folded":{"paid mismatch":998,"paid missing":8982},\
                "text":"9980 more messages were folded into this summary: 8982 paid missing, 998 paid mismatch."}""");
    }

    @Test
    void aStreamAboveTheRateKeepsToItAndAccountsForEveryMessage() {
        perMinute = 10;
        LaneSink sink = start();
        int[] sentBy = new int[120];
        for (int n = 0; n < sentBy.length; n++) {
            commit(sink, alerts(n + 1, n + 1));
            sentBy[n] = receiver.requests().size();
            assertThat(sentBy[n] - (n < 12 ? 0 : sentBy[n - 12])).isLessThanOrEqualTo(10);
            nowMs += MINUTE_MS / 12;
        }
        nowMs += MINUTE_MS;
        sink.probe().join();

        assertThat(receiver.requests().stream()
                        .mapToInt(request -> request.body().path("count").asInt(1))
                        .sum())
                .isEqualTo(120);
        assertThat(receiver.texts("/kind")).filteredOn("summary"::equals).hasSizeBetween(5, 11);
    }

    /** For each of the keys, a message that says "NAME KIND KEY". */
    private List<Write> messages(String name, Alert.Kind kind, int firstKey, int lastKey) {
        return IntStream.rangeClosed(firstKey, lastKey)
                .mapToObj(key -> {
                    long n = ++lastNumber;
                    Alert alert = new Alert(n, "id" + n, name, kind, "" + key, null, null, 1);
                    Writes writes = new Writes(
                            AlertTable.changeOf(alert, kind == Alert.Kind.STALLED ? List.of("chat") : List.of()));
                    writes.bytes().putUtf8("{\"text\":\"%s %s %d\"}".formatted(name, kind.label(), key));
                    return writes.add(WriteKind.APPEND, name, 0, 0)
                            .value(0, writes.bytes().size());
                })
                .toList();
    }

    private List<String> textsFrom(int first) {
        List<String> texts = receiver.texts("/text");
        return texts.subList(first, texts.size());
    }

    private void shareTwentyAMinute() {
        perMinute = 20;
        senders = Set.of("noisy", "quiet");
    }

    @Test
    void aQuietSenderAndAStallGoAtOnceBehindAFloodThatTricklesInThroughRestarts() {
        shareTwentyAMinute();
        for (int key = 1; key <= 25; key++) {
            commit(start(), messages("noisy", Alert.Kind.MISSING, key, key));
        }
        LaneSink sink = start();
        commit(sink, messages("noisy", Alert.Kind.MISSING, 26, 5000));
        commit(sink, messages("quiet", Alert.Kind.MISSING, 1, 2));
        commit(sink, messages("noisy", Alert.Kind.STALLED, 1, 1));
        assertThat(textsFrom(14))
                .containsExactly("noisy missing 15", "quiet missing 1", "quiet missing 2", "noisy stalled 1");

        nowMs += MINUTE_MS;
        sink.probe().join();
        assertThat(textsFrom(18))
                .containsExactly("4985 more messages were folded into this summary: 4985 noisy missing.");
    }

    @Test
    void quietSendersThatFindNoRoomWaitThroughARestartAndGoFirst() {
        shareTwentyAMinute();
        LaneSink sink = start();
        commit(sink, messages("noisy", Alert.Kind.MISSING, 1, 100));
        for (int team = 1; team <= 7; team++) {
            commit(sink, messages("team" + team, Alert.Kind.MISSING, 1, 1));
        }
        assertThat(receiver.requests()).hasSize(20);

        nowMs += MINUTE_MS;
        start().probe().join();
        assertThat(textsFrom(20))
                .containsExactly(
                        "team6 missing 1",
                        "team7 missing 1",
                        "85 more messages were folded into this summary: 85 noisy missing.");
        assertThat(receiver.requests().get(20).header("Idempotency-Key")).isEqualTo("id106");
    }

    @Test
    void aSenderWithinTheRateLosesNothingToTheReserveAndKeepsItsOrder() {
        shareTwentyAMinute();
        LaneSink sink = start();
        commit(sink, messages("noisy", Alert.Kind.MISSING, 1, 18));
        assertThat(receiver.requests()).hasSize(15);

        nowMs += MINUTE_MS;
        commit(sink, messages("noisy", Alert.Kind.RESOLVED, 18, 18));
        assertThat(textsFrom(15))
                .containsExactly("noisy missing 16", "noisy missing 17", "noisy missing 18", "noisy resolved 18");
    }

    @Test
    void foldingNeverLeavesTheReceiverWrongAboutAKeyThatItWasToldOf() {
        perMinute = 5;
        commit(start(), messages("paid", Alert.Kind.MISSING, 1, 50));
        commit(start(), messages("paid", Alert.Kind.RESOLVED, 2, 50));
        commit(start(), messages("paid", Alert.Kind.MISMATCH, 3, 3));

        nowMs += MINUTE_MS;
        start().probe().join();
        assertThat(textsFrom(5))
                .containsExactly(
                        "92 more messages were folded into this summary: 46 paid resolved, 45 paid missing, 1 paid mismatch.",
                        "paid resolved 2",
                        "paid resolved 4",
                        "paid resolved 5");
    }

    private void leaveTheThirdWaiting() {
        perMinute = 2;
        senders = Set.of("a", "b", "c");
        LaneSink sink = start();
        Stream.of("a", "b", "c").forEach(name -> commit(sink, messages(name, Alert.Kind.MISSING, 1, 1)));
        nowMs += MINUTE_MS;
    }

    /** Each as "RULE VERSION REASON". */
    private static List<String> handOver(LaneSink sink, boolean stored) {
        List<String> offered = new ArrayList<>();
        DeferringSink.of(sink).handOverRefusals(refusals -> {
            refusals.forEach(
                    each -> offered.add(each.rule() + " " + each.change().version() + " " + each.reason()));
            return stored;
        });
        return offered;
    }

    @Test
    void aMessageThatIsRefusedAfterWaitingIsHeldUntilItIsADeadLetter() {
        leaveTheThirdWaiting();
        receiver.then(400, "");
        LaneSink sink = start();
        sink.probe().join();

        assertThat(handOver(sink, false)).singleElement().asString().startsWith("c 3 The webhook answered HTTP 400");
        assertThat(handOver(start(), true)).hasSize(1);
        assertThat(handOver(start(), true)).isEmpty();

        nowMs += MINUTE_MS;
        start().probe().join();
        assertThat(textsFrom(2)).containsExactly("c missing 1");
        assertThat(folder.resolve("default.progress-waiting")).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theBodyOfARefusedMessageIsKeptIfItsChangeIsGoneOrDamaged(boolean damaged) throws IOException {
        leaveTheThirdWaiting();
        Path change = folder.resolve("default.progress-waiting")
                .toFile()
                .listFiles()[0]
                .toPath();
        if (damaged) {
            Files.write(change, Arrays.copyOf(Files.readAllBytes(change), 40));
        } else {
            Files.delete(change);
        }
        receiver.then(400, "");
        LaneSink sink = start();
        sink.probe().join();

        assertThat(handOver(sink, true)).isEmpty();
        assertThat(folder.resolve("default.progress-refused.jsonl")).hasContent("{\"text\":\"c missing 1\"}");
    }

    @Test
    void aReplayFoldsTheNoisySendersMessages() {
        perMinute = 4;
        start().apply(Stream.concat(
                        messages("noisy", Alert.Kind.MISSING, 1, 9).stream(),
                        messages("quiet", Alert.Kind.MISSING, 1, 1).stream())
                .toList());
        assertThat(textsFrom(0))
                .startsWith("noisy missing 1", "noisy missing 2", "quiet missing 1")
                .hasSize(4);
    }

    @Test
    void aSummaryThatIsNotTakenKeepsItsCount() {
        perMinute = 1;
        LaneSink sink = start();
        commit(sink, alerts(1, 4));
        receiver.then(500, "").then(400, "");
        nowMs += MINUTE_MS;
        assertThatThrownBy(sink::probe).isInstanceOf(UnavailableException.class);
        for (int i = 0; i < 3; i++) {
            nowMs += MINUTE_MS;
            sink.probe().join();
        }
        assertThat(receiver.texts("/count")).containsExactly("", "3", "3", "3");
    }

    @Test
    void aRetryOfDeadLettersPostsEachOnceAndLeavesWhatExceedsTheRate() {
        perMinute = 3;
        receiver.then(204, "").then(400, "");
        LaneSink sink = start();
        List<Write> writes = alerts(1, 4);

        assertThat(((Outcome.Rejected) sink.redeliver(writes, 1)).rejections())
                .extracting(Outcome.Rejection::index)
                .containsExactly(1, 3);
        assertThat(sink.redeliver(List.of(writes.get(0), writes.get(2)), 1)).isEqualTo(Outcome.DONE);
        assertThat(receiver.texts("/n")).containsExactly("1", "2", "3");
    }

    @Test
    void aReplayFoldsTooAndLeavesTheFolderAlone() {
        perMinute = 3;
        assertThat(start().apply(alerts(1, 9))).isEmpty();
        assertThat(receiver.texts("/count")).containsExactly("", "", "7");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void refusesANewerFormat() throws IOException {
        Files.writeString(folder.resolve("default.progress.webhook"), "format 3\nwhatever");
        assertThatThrownBy(this::start).hasMessageContaining("Run the newer Millrace");
    }

    @Test
    void trustsOnlyTheGivenAuthority(@TempDir Path dir) throws Exception {
        Certificates files = Certificates.create(dir);
        try (Receiver secure =
                Receiver.secure(TlsContexts.of(null, files.file("server.pem"), files.file("server.key")))) {
            WebhookSettings stranger = settings(secure.uri(), files.file("stranger.pem"));
            assertUnavailable(start(stranger), alerts(1, 1), "tls.ca");
            assertThatThrownBy(() -> WebhookProbe.reach(stranger))
                    .isExactlyInstanceOf(MillraceException.class)
                    .hasMessageContaining("tls.ca");

            WebhookSettings trusting = settings(secure.uri(), files.file("ca.pem"));
            assertThat(WebhookProbe.reach(trusting)).isTrue();
            assertThat(secure.requests()).isEmpty();
            assertThat(commit(start(trusting), alerts(1, 1))).isEqualTo(Outcome.DONE);
            assertThat(secure.texts("/n")).containsExactly("1");
        }
    }
}
