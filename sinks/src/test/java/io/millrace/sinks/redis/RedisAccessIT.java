package io.millrace.sinks.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.WriteKind;
import io.millrace.sinks.destination.SinkUse;
import io.millrace.tools.servers.Ports;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.writes.Batch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RedisAccessIT {
    /** As in docs/reference/sinks.md. */
    private static final String COMMANDS =
            "+ping +info +select +get +getbit +set +mset +psetex +del +rpush +pexpire +type +lrange"
                    + " +ltrim +xadd +xdel +hset +srem +zadd +zrem +xrange +hgetall +zrange"
                    + " +pttl +rename +sadd +smembers +watch +multi +exec +discard +evalsha +script|load";

    @AutoClose
    static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    static final RedisAdmin ADMIN = new RedisAdmin();

    @RegisterExtension
    final Sinks sinks = new Sinks();

    private final String uri = "redis://app:hunter2@127.0.0.1:" + REDIS.port();

    @BeforeEach
    void reset() {
        ADMIN.call(REDIS, "FLUSHALL");
        grant("reset on >hunter2 ~millrace:* ~ok:* " + COMMANDS);
    }

    private static void grant(String rules) {
        ADMIN.call(REDIS, "ACL", (Object[]) ("SETUSER app " + rules).split(" ", -1));
    }

    private void assertUnavailable(RedisSettings settings, String... words) {
        assertThatThrownBy(sinks.create(settings, "a")::open)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll(words)
                .hasMessageNotContaining("hunter")
                .hasNoCause();
    }

    /** What {@code check} finds for one rule. */
    private static List<String> check(String uri, Shape as, String key) {
        SinkUse.Rule rule = new SinkUse.Rule(
                "r", Set.of(Op.INSERT, Op.DELETE), key, Output.of(as, Duration.ZERO, Compression.NONE));
        List<String> found = new ArrayList<>();
        RedisProbe.check(
                Sinks.settings(uri),
                true,
                new SinkUse("shop", "cache", List.of(), false, List.of(rule)),
                found::add,
                found::add);
        return found;
    }

    @ParameterizedTest
    @CsvSource({"STREAM, xadd", "HASH, hset", "SET, srem", "ZSET, zadd", "ZSET, zrem", "VALUE, mset"})
    void checkNamesTheCommandThatAShapeLacksAndWritesNothing(Shape as, String command) {
        assertThat(check(uri, as, "ok:${row.id}")).isEmpty();
        assertThat(ADMIN.call(REDIS, "DBSIZE")).containsExactly(0L);

        grant("-" + command);
        assertThatThrownBy(() -> check(uri, as, "ok:${row.id}"))
                .hasMessageContainingAll("refuses what a lane needs", command);
    }

    @Test
    void checkTellsAForbiddenKeyFromAWrongPassword() {
        assertThat(check(uri, Shape.VALUE, "no:${row.id}"))
                .singleElement()
                .asString()
                .contains("forbids the key no:0", "rule 'r'");
        assertThat(check(uri, Shape.VALUE, "${row.id}")).isEmpty();
        assertThatThrownBy(() -> check(uri.replace("hunter2", "wrong"), Shape.VALUE, "ok:1"))
                .isNotInstanceOf(UnavailableException.class)
                .hasMessageContaining("WRONGPASS");
    }

    @Test
    void checkTakesANeedlessPasswordForAnErrorAndNotForAnOutage() {
        assertThatThrownBy(() -> check(REDIS.uri().replace("//", "//:hunter2@"), Shape.VALUE, "ok:1"))
                .isNotInstanceOf(UnavailableException.class)
                .hasMessageContaining("take that out of the sink's uri");
    }

    @Test
    void theDocumentedAclSufficesInAnyDatabase() {
        LaneSink sink = sinks.open(uri + "/3");
        Batch.of(1)
                .set("ok:a", "1")
                .add(WriteKind.SET, "ok:b", "1", 60_000)
                .delete("ok:c")
                .storeIn(sink);
        Batch.of(2).add(WriteKind.APPEND, "ok:list", "2", 60_000).storeIn(sink);
        assertThat(Batch.outcome(sink.probe())).isEqualTo(Outcome.DONE);
        assertThat(Sinks.read(Sinks.settings(uri + "/3"), "ok:list")).containsExactly("2");
        assertThat(Sinks.lanesWithProgress(Sinks.settings(uri + "/3"))).hasSize(1);
        assertThat(Sinks.read(Sinks.settings(uri), "ok:list")).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aForbiddenKeyIsARejection(WriteKind kind) {
        LaneSink sink = sinks.open(uri);
        assertThat(Batch.of(1).set("ok:a", "1").add(kind, "secret", "1", 0).rejectedBy(sink, "NOPERM"))
                .containsExactly(1);
        assertThat(ADMIN.call(REDIS, "EXISTS", "ok:a", Sinks.KEY)).containsExactly(0L);
        Batch.of(1).set("ok:a", "1").storeIn(sink);
    }

    @ParameterizedTest
    @CsvSource({"multi,SET", "exec,SET", "psetex,SET", "rpush,APPEND", "pexpire,APPEND", "type,APPEND", "evalsha,APPEND"
    })
    void aForbiddenCommandIsAnOutageThatStoresNothing(String command, WriteKind kind) {
        grant("-" + command);
        LaneSink sink = sinks.open(uri);
        assertThatThrownBy(() -> Batch.of(1)
                        .set("ok:a", "1")
                        .add(kind, "ok:b", "1", 60_000)
                        .commitTo(sink))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("NOPERM", command);
        assertThat(ADMIN.call(REDIS, "EXISTS", "ok:a", "ok:b", Sinks.KEY)).containsExactly(0L);
    }

    @Test
    void saysWhichServerIsUnavailableAndWhy() {
        assertUnavailable(
                Sinks.settings(uri.replace("hunter2", "hunter3")), "127.0.0.1:" + REDIS.port(), "wrong password");
        grant("resetkeys");
        assertUnavailable(Sinks.settings(uri), "NOPERM");
        try (RedisServer other = RedisServer.start("--requirepass", "hunter2")) {
            assertUnavailable(Sinks.settings(other.uri()), "NOAUTH");
            other.kill();
            assertUnavailable(Sinks.settings(other.uri()), "127.0.0.1:" + other.port(), "refused");
        }
        try (RedisServer replica = RedisServer.start("--replicaof", "127.0.0.1", "" + REDIS.port())) {
            assertUnavailable(Sinks.settings(replica.uri()), "READONLY");
            replica.freeze();
            assertUnavailable(Sinks.settings(replica.uri() + "?timeout=200ms"), "time-out");
        }
        assertThatThrownBy(sinks.create(new RedisSettings(REDIS.uri(), true, null, null, null), "a")::open)
                .isExactlyInstanceOf(MillraceException.class)
                .hasMessageContaining("Remove cluster: true");
    }

    private static void issueCertificate(Path dir) throws Exception {
        String openssl = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test"
                + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
        Process process = new ProcessBuilder(openssl.split(" ", -1))
                .directory(dir.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(process.waitFor()).isZero();
    }

    private static RedisServer startWithTls(int port, Path cert, Path key) {
        return RedisServer.start(
                "--tls-port",
                "" + port,
                "--tls-cert-file",
                "" + cert,
                "--tls-key-file",
                "" + key,
                "--tls-ca-cert-file",
                "" + cert);
    }

    @Test
    void readsItsTlsFilesAnewForEachConnection(@TempDir Path dir) throws Exception {
        Path cert = dir.resolve("cert.pem");
        Path key = dir.resolve("key.pem");
        issueCertificate(dir);
        int port = Ports.free();
        LaneSink sink = sinks.create(new RedisSettings("rediss://127.0.0.1:" + port, false, cert, cert, key), "a");
        issueCertificate(dir);
        try (RedisServer redis = startWithTls(port, cert, key)) {
            Path aside = Files.move(key, dir.resolve("aside"));
            assertThatThrownBy(sink::open)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("key.pem");
            Files.move(aside, key);

            sink.open();
            Batch.of(1).set("k", "1").storeIn(sink);
            assertThat(ADMIN.text(redis, "GET", "k")).isEqualTo("1");
        }
    }

    @Test
    void speaksTlsWithItsOwnAuthorityAndAClientCertificate(@TempDir Path dir) throws Exception {
        Path cert = dir.resolve("cert.pem");
        Path key = dir.resolve("key.pem");
        issueCertificate(dir);
        int port = Ports.free();
        try (RedisServer redis = startWithTls(port, cert, key)) {
            String tls = "rediss://127.0.0.1:" + port;
            Batch.of(1).set("k", "1").storeIn(sinks.open(new RedisSettings(tls, false, cert, cert, key), "a"));
            assertThat(ADMIN.text(redis, "GET", "k")).isEqualTo("1");

            assertUnavailable(Sinks.settings(tls), "TLS failed");
            assertUnavailable(new RedisSettings(tls, false, cert, null, null), "TLS");
            assertUnavailable(new RedisSettings("rediss://localhost:" + port, false, cert, cert, key), "TLS failed");
            assertUnavailable(Sinks.settings("redis://127.0.0.1:" + port), "TLS");
        }
    }
}
