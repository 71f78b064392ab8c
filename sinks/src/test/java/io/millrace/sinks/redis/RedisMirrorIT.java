package io.millrace.sinks.redis;

import static io.millrace.sinks.redis.MirrorContract.HOUR_MS;
import static io.millrace.sinks.redis.MirrorContract.ifPresent;
import static io.millrace.sinks.redis.MirrorContract.mirrored;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.compress.Compression;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Selection;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.WriteKind;
import io.millrace.sinks.destination.SinkUse;
import io.millrace.tools.servers.RedisAdmin;
import io.millrace.tools.servers.RedisServer;
import io.millrace.tools.writes.Batch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisMirrorIT {
    private static final int LARGE = 2 * SetLoader.MAX_STEP_MEMBERS + 1;

    @AutoClose
    static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    static final RedisAdmin ADMIN = new RedisAdmin();

    @RegisterExtension
    final Sinks sinks = new Sinks();

    private final RedisSettings settings = Sinks.settings("redis://app:hunter2@127.0.0.1:" + REDIS.port());
    private LaneSink sink;
    private MirrorContract mirror;

    @BeforeEach
    void reset() {
        ADMIN.call(REDIS, "FLUSHALL");
        grant("reset on >hunter2 ~* +@all");
        sink = sinks.create(settings, "a");
        mirror = new MirrorContract(sink, ADMIN, key -> REDIS);
    }

    private static void grant(String rules) {
        ADMIN.call(REDIS, "ACL", (Object[]) ("SETUSER app " + rules).split(" ", -1));
    }

    private static List<Object> staged() {
        return ADMIN.call(REDIS, "KEYS", "millrace:*:staging:*");
    }

    private Batch addingTo(String key) {
        return mirrored(mirror.next().add(WriteKind.SET_ADD, key, "1", HOUR_MS));
    }

    @Test
    void aResyncReplacesOnlyWhatIsThere() {
        mirror.replacesOnlyWhatIsThere();
    }

    @Test
    void anAbsentSetIsRestoredWhole() {
        mirror.restoresAbsentSetsWhole();
        assertThat(staged()).isEmpty();
    }

    @Test
    void aSetThatVanishesOnTheWayStaysAbsent() {
        mirror.sizes.putAll(Map.of("expiring", 3, "large", LARGE));
        addingTo("expiring").storeIn(sink);
        mirror.beforeMember = member -> {
            if (member == SetLoader.MAX_STEP_MEMBERS + 2) {
                assertThat(staged()).hasSize(1);
                ADMIN.call(REDIS, "DEL", staged().get(0), "expiring");
            }
        };
        mirrored(addingTo("expiring").add(WriteKind.SET_ADD, "large", "1", HOUR_MS))
                .storeIn(sink);
        assertThat(ADMIN.call(REDIS, "EXISTS", "expiring", "large")).containsExactly(0L);
        assertThat(staged()).isEmpty();

        mirror.asked.clear();
        addingTo("large").storeIn(sink);
        assertThat(mirror.asked).as("built again at once").isEmpty();
        assertThat(mirror.number("EXISTS", "large")).isZero();
    }

    @Test
    void aLaneThatHasLostItsProgressRestoresNothing() {
        mirror.sizes.putAll(Map.of("small", 3, "large", LARGE));
        mirror.next().storeIn(sink);
        mirror.beforeMember = member -> {
            if (member == LARGE) {
                ADMIN.call(REDIS, "DEL", Sinks.KEY);
            }
        };
        Batch batch = mirrored(addingTo("small").add(WriteKind.SET_ADD, "large", "1", HOUR_MS));
        assertThat(batch.commitTo(sink)).isEqualTo(Outcome.DIVERGED);
        assertThat(ADMIN.call(REDIS, "EXISTS", "small", "large")).containsExactly(0L);
    }

    @Test
    void anOutageWhileALargeSetIsBuiltPassesTheRowIndexByAndTheSetIsBuiltAfterIt() {
        List<Integer> reached = new ArrayList<>();
        mirror.beforeMember = member -> {
            if (member == SetLoader.MAX_STEP_MEMBERS + 2) {
                ADMIN.call(REDIS, "CLIENT", "KILL", "USER", "app");
            } else if (member == LARGE + 1) {
                reached.add(member);
            }
        };
        mirror.sizes.put("large", LARGE + 1);
        Batch batch = addingTo("large");
        assertThatThrownBy(() -> batch.commitTo(sink)).isInstanceOf(UnavailableException.class);
        assertThat(reached).hasSize(1);
        assertThat(mirror.number("EXISTS", "large")).isZero();

        mirror.beforeMember = member -> {};
        sink.open();
        batch.storeIn(sink);
        assertThat(mirror.number("SCARD", "large")).isEqualTo(LARGE + 1);
        assertThat(staged()).isEmpty();
    }

    @Test
    void withoutPttlAKeyGetsItsRulesLifetimeAndOnlyALargeSetNeedsRename() {
        grant("-pttl -rename -exists resetkeys ~millrace:* ~ok:*");
        mirror.next().add(WriteKind.SET, "ok:value", "old", HOUR_MS / 4).storeIn(sink);
        ifPresent(mirror.next().add(WriteKind.SET, "ok:value", "new", HOUR_MS).set("ok:absent", "new"))
                .storeIn(sink);
        assertThat(mirror.redis("GET", "ok:value")).containsExactly("new");
        assertThat(mirror.number("PTTL", "ok:value")).isGreaterThan(HOUR_MS / 2);
        assertThat(mirror.number("EXISTS", "ok:absent")).isZero();

        mirror.sizes.putAll(Map.of("ok:small", 3, "forbidden", 3, "ok:large", LARGE));
        assertThat(mirrored(addingTo("ok:small").add(WriteKind.SET_ADD, "forbidden", "1", HOUR_MS))
                        .rejectedBy(sink, "NOPERM"))
                .containsExactly(1);
        assertThat(mirror.number("SCARD", "ok:small")).isEqualTo(3);
        assertThatThrownBy(() -> addingTo("ok:large").commitTo(sink))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("'rename'");
    }

    @Test
    void theCheckNamesWhatTheAclForbidsAndWhatAWorkerCannotKnow() {
        assertThat(warnings(false)).isEmpty();
        grant("-pttl -rename");
        assertThat(warnings(false))
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("+rename", "'ZSET'"),
                        warning -> assertThat(warning).contains("+pttl", "'HASH'"));
        assertThat(warnings(true)).singleElement().asString().contains("a worker does not know", "'ZSET'");
    }

    private List<String> warnings(boolean onWorker) {
        List<SinkUse.Rule> rules = Stream.of(Shape.ZSET, Shape.HASH)
                .map(as -> new SinkUse.Rule(as.name(), Set.of(), "key", expiringMirror(as)))
                .toList();
        List<String> warnings = new ArrayList<>();
        MirrorCheck.check(settings, new SinkUse("shop", "cache", List.of(), onWorker, rules), warnings::add);
        return warnings;
    }

    private static Output expiringMirror(Shape as) {
        return new Output(
                as,
                true,
                Content.ROW,
                null,
                null,
                null,
                Selection.ALL,
                Duration.ofHours(1),
                0,
                Duration.ZERO,
                0,
                Compression.NONE,
                null,
                null,
                null);
    }

    @Test
    void withoutARowIndexAMemberCreatesItsSet() {
        addingTo("set").storeIn(sinks.open(REDIS.uri()));
        assertThat(mirror.redis("SMEMBERS", "set")).containsExactly("1");
    }
}
