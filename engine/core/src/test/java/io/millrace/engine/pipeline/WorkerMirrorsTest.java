package io.millrace.engine.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.PartitionPosition;
import io.millrace.engine.position.Transaction;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkerMirrorsTest {
    @TempDir
    Path folder;

    private Rules rules = mirror("first");
    private long nowNs;

    private static Rules mirror(String definition) {
        Map<String, Object> answers = Map.of(
                "kind", TrackedRule.Kind.MIRROR, "sink", "cache", "name", "m", "definition", definition, "content", "");
        TrackedRule rule = (TrackedRule) Proxy.newProxyInstance(
                TrackedRule.class.getClassLoader(),
                new Class<?>[] {TrackedRule.class},
                (self, method, arguments) -> answers.get(method.getName()));
        return new Rules() {
            @Override
            public boolean watches(String source, String db, String table) {
                return true;
            }

            @Override
            public List<TrackedRule> tracked() {
                return List.of(rule);
            }

            @Override
            public Evaluator newEvaluator() {
                return Rules.NONE.newEvaluator();
            }
        };
    }

    private WorkerMirrors start() {
        return new WorkerMirrors(folder.resolve("mirrors"), () -> List.of(rules), () -> nowNs);
    }

    private static ChangeView change(Op op, long version, Aim aim) {
        ChangeView change = new ChangeView();
        change.wrapTable(op, "shop", "orders");
        change.place(
                new Transaction("in", "j", version, 1, 0, 0, new PartitionPosition("log", 0, 0).emptySpan()),
                version,
                null);
        change.aim(aim);
        return change;
    }

    private static List<String> causes(WorkerMirrors mirrors) {
        return mirrors.status().stream().map(ResyncStatus::cause).toList();
    }

    @Test
    void aTruncateAsksForAnAuditThroughRestartsUntilOneThatBeganAfterItEnds() {
        assertThat(start().of("cache").letterFor(change(Op.TRUNCATE, 1, null), "m", "stale"))
                .isNull();
        WorkerMirrors mirrors = start();
        assertThat(causes(mirrors)).containsExactly("a TRUNCATE of shop.orders");

        mirrors.auditBegins("cache", "m");
        mirrors.of("cache").letterFor(change(Op.DDL, 2, Aim.RELAYED), "m", "no key");
        mirrors.audited("cache", "m");
        assertThat(causes(mirrors)).hasSize(1);

        mirrors.auditBegins("cache", "m");
        mirrors.audited("cache", "m");
        assertThat(causes(start())).isEmpty();
    }

    @Test
    void anEditAsksForAnAuditAndSoDoesAMirrorThatComesBack() {
        WorkerMirrors mirrors = start();
        rules = mirror("first");
        assertThat(causes(mirrors)).isEmpty();

        rules = Rules.NONE;
        assertThat(causes(start())).isEmpty();
        rules = mirror("first");
        mirrors = start();
        assertThat(causes(mirrors)).containsExactly("its absence from the rules");

        mirrors.auditBegins("cache", "m");
        mirrors.audited("cache", "m");
        rules = mirror("second");
        assertThat(causes(start())).containsExactly("an edit");
    }

    @Test
    void aRuleThatNoAuditCoversGetsOneLetterAMinuteForAResync() {
        MirrorKeeper keeper = start().of("cache");

        assertThat(keeper.letterFor(change(Op.DDL, 1, Aim.RELAYED), "drop", "no key"))
                .contains("Remove the rule's keys");
        nowNs += TimeUnit.MINUTES.toNanos(1) - 1;
        assertThat(keeper.letterFor(change(Op.DDL, 2, Aim.RELAYED), "drop", "no key"))
                .isNull();
        nowNs++;
        assertThat(keeper.letterFor(change(Op.DDL, 3, Aim.RELAYED), "drop", "no key"))
                .isNotNull();
        assertThat(keeper.letterFor(change(Op.TRUNCATE, 4, null), "drop", "stale"))
                .isEqualTo("stale");
        assertThat(keeper.letterFor(change(Op.DDL, 5, null), "m", "live")).isEqualTo("live");
    }

    @Test
    void aCauseThatTheDiskDoesNotTakeLeavesALetter() throws IOException {
        WorkerMirrors mirrors = start();
        Files.createDirectory(folder.resolve("mirrors.new"));

        assertThat(mirrors.of("cache").letterFor(change(Op.TRUNCATE, 1, null), "m", "stale"))
                .isEqualTo("stale");
    }

    @Test
    void refusesANewerFile() throws IOException {
        Files.writeString(folder.resolve("mirrors"), "format 2\n");

        assertThatThrownBy(this::start).hasMessageContaining("has format 2");
    }
}
