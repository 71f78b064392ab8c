package io.millrace.engine.reconcile;

import static io.millrace.engine.reconcile.Alert.Kind.MISMATCH;
import static io.millrace.engine.reconcile.Alert.Kind.MISSING;
import static io.millrace.engine.reconcile.Alert.Kind.RESOLVED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.error.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AlertLifeTest {
    private AlertRig rig;

    @BeforeEach
    void begin(@TempDir Path folder) {
        rig = new AlertRig(folder, true).with("paid", 10).start();
    }

    @AfterEach
    void close() {
        rig.close();
    }

    private Path folder() {
        return DataFiles.reconciliation(rig.dataDir(), "paid");
    }

    private void interrupt(String how) {
        rig.after(0);
        if (how.equals("restart")) {
            rig.start();
        } else if (how.equals("takeover")) {
            rig.takeOver();
        }
        rig.after(0);
    }

    @Test
    void oneWithNoAlertMakesNoFile() {
        rig.after(100);
        assertThat(rig.openIds()).isEmpty();
        assertThat(folder().toFile().list()).containsExactly("alerts");
        assertThat(JournalledAlerts.existIn(folder().resolve("alerts"))).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nothing", "restart", "takeover"})
    void anAlertIsOpenUntilItIsResolvedOrAcknowledged(String interruption) {
        rig.down.add("cache");
        List.of("1", "2", "3").forEach(key -> rig.raise("paid", MISSING, key));
        rig.raise("paid", MISMATCH, "1");
        interrupt(interruption);
        assertThat(rig.openIds()).containsExactly("missing1", "missing2", "missing3", "mismatch1");

        assertThat(rig.admin().acknowledge(List.of("missing2", "other"))).containsExactly("other");
        interrupt(interruption);
        assertThat(rig.admin().acknowledge(List.of("missing2"))).containsExactly("missing2");
        rig.raise("paid", RESOLVED, "1", "missing1", "mismatch1");
        rig.raise("paid", RESOLVED, "2", "missing2");
        interrupt(interruption);
        assertThat(rig.openIds()).containsExactly("missing3");
        assertThat(rig.publisher("paid").status().open()).isOne();

        rig.down.clear();
        assertThat(rig.after(0).received("chat"))
                .containsExactly(
                        "paid missing 1",
                        "paid missing 2",
                        "paid missing 3",
                        "paid mismatch 1",
                        "paid resolved 1 [missing1, mismatch1]",
                        "paid resolved 2 [missing2]")
                .isEqualTo(rig.received("cache"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"nothing", "restart", "takeover"})
    void aMuteHoldsMessagesBackAndThenSendsThoseThatStillMatter(String interruption) {
        rig.raise("paid", MISSING, "1");
        rig.after(0).admin().mute("paid", Duration.ofHours(1));
        List.of("2", "3", "4", "5").forEach(key -> rig.raise("paid", MISSING, key));
        rig.raise("paid", MISMATCH, "1");
        interrupt(interruption);
        assertThat(rig.openIds()).hasSize(6);

        rig.admin().acknowledge(List.of("missing3"));
        rig.raise("paid", RESOLVED, "2", "missing2");
        rig.raise("paid", RESOLVED, "1", "missing1", "mismatch1");
        interrupt(interruption);
        assertThat(rig.after(3599).received("chat")).containsExactly("paid missing 1");
        assertThat(rig.publisher("paid").status().mutedUntil()).isEqualTo("2027-01-01T01:00:00Z");

        rig.after(1);
        interrupt(interruption);
        rig.raise("paid", RESOLVED, "3", "missing3");
        rig.raise("paid", RESOLVED, "4", "missing4");
        assertThat(rig.after(0).received("chat"))
                .containsExactly(
                        "paid missing 1",
                        "paid missing 4",
                        "paid missing 5",
                        "paid resolved 1 [missing1]",
                        "paid resolved 4 [missing4]");
        assertThat(rig.publisher("paid").status()).isEqualTo(new AlertsStatus(1, "", List.of()));
    }

    @Test
    void whatIsDoneWhileItIsStoppedHolds() {
        LongStream.range(0, 3000).forEach(key -> rig.raise("paid", MISSING, "" + key));
        rig.admin().mute("paid", Duration.ofHours(1));
        rig.after(0).close();

        AlertAdmin.ofStopped(rig.dataDir(), List.of("paid"), admin -> {
            assertThat(AlertRig.openIds(admin)).hasSize(3000);
            assertThat(admin.acknowledgeAll("paid")).isEqualTo(3000);
            assertThat(admin.unmute("paid")).isTrue();
            assertThatThrownBy(() -> admin.unmute("payed"))
                    .isInstanceOf(SettingsException.class)
                    .hasMessageContaining("these: paid.");
            return 0;
        });

        rig.raise("paid", MISSING, "last");
        assertThat(rig.start().after(0).received("chat")).containsExactly("paid missing last");
    }

    @Test
    void withoutItsFileItReadsTheJournalAndWithoutItsJournalTheFile() throws IOException {
        rig.down.add("cache");
        List.of("1", "2").forEach(key -> rig.raise("paid", MISSING, key));
        rig.raise("paid", RESOLVED, "1");
        rig.after(0).close();
        Files.writeString(folder().resolve(AlertStore.FILE), "no database".repeat(1000));
        assertThatThrownBy(() -> rig.start().after(0)).hasMessageContaining("read again from their journal");

        Files.delete(folder().resolve(AlertStore.FILE));
        Files.delete(folder().resolve("open-alerts"));
        assertThat(rig.start().after(0).openIds()).containsExactly("missing2");

        rig.close();
        IoUtil.delete(folder().resolve("alerts").toFile(), false);
        rig.down.clear();
        assertThat(rig.start().after(0).received("cache")).hasSize(3).isEqualTo(rig.received("chat"));
    }

    @Test
    void oneThatIsPutBackBeginsWithNoAlertAndNoMute() {
        rig.raise("paid", MISSING, "1");
        rig.after(0).admin().mute("paid", Duration.ofHours(1));
        rig.publisher("paid").unwatch();
        assertThat(rig.openIds()).isEmpty();

        rig.watch("paid");
        rig.raise("paid", MISSING, "2");
        assertThat(rig.after(0).openIds()).containsExactly("missing2");
        assertThat(rig.received("chat")).containsExactly("paid missing 1", "paid missing 2");
    }

    @Test
    void aCopyWithTooLittleRoomLeavesTheHeldMessagesToBeRaisedAgainAndKeepsTheAcknowledgements(@TempDir Path dir)
            throws IOException {
        List<Alert> alerts = LongStream.rangeClosed(1, 5000)
                .mapToObj(n -> new Alert(n, "id" + n, "paid", MISSING, "" + n, "{}", null, n))
                .toList();
        long covered;
        try (AlertLedger ledger = new AlertLedger(dir, "first", Clock.systemUTC())) {
            ledger.mute(Clock.systemUTC().instant().plusSeconds(3600));
            takeAll(ledger, alerts);
            ledger.acknowledge(List.of("id1", "id5000"));
            AlertCopy copy = new AlertCopy(DataFiles.reconciliation(dir, "first"), ledger, () -> 8192);
            copy.save();
            covered = copy.covered();
        }
        assertThat(covered).isBetween(1L, 4000L);

        Files.copy(
                DataFiles.reconciliation(dir, "first").resolve("open-alerts"),
                Files.createDirectories(DataFiles.reconciliation(dir, "second")).resolve("open-alerts"));
        try (AlertLedger ledger = new AlertLedger(dir, "second", Clock.systemUTC())) {
            takeAll(ledger, alerts.subList((int) covered, alerts.size()));
            assertThat(ledger.summary().open()).isEqualTo(4998);
            assertThat(ledger.summary().released()).isZero();
        }
    }

    private static void takeAll(AlertLedger ledger, List<Alert> alerts) {
        while (ledger.take(
                after -> alerts.stream().filter(alert -> alert.number() > after).toList())) {
            // Each call takes a part.
        }
    }

    /** The rows in alerts.db and in its copy are read by these columns. */
    @Test
    void aNewColumnNeedsNewFormats() {
        assertThat(AlertTable.LAYOUT.columnCount()).isEqualTo(20);
    }
}
