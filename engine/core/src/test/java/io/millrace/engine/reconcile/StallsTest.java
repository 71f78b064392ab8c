package io.millrace.engine.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.ReconcileFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StallsTest {
    private AlertRig rig;

    @BeforeEach
    void begin(@TempDir Path folder) {
        rig = new AlertRig(folder, true).with("c", 10).with("b", 10).with("a", 10);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    private void behind(int seconds) {
        rig.behind = Duration.ofSeconds(seconds);
        rig.after(1);
    }

    @Test
    void eachSinkHearsOnceOfAStallAndOfItsEndThroughRestartsTakeoversAndHovering() {
        rig.down.add("cache");
        rig.start();
        behind(10);
        assertThat(rig.received("chat")).isEmpty();
        behind(11);
        rig.start();
        behind(9);
        assertThat(rig.publisher("c").status().stalled()).containsExactly("pay");
        rig.takeOver();
        behind(11);
        assertThat(rig.received("chat")).containsExactly("a stalled pay");

        behind(4);
        assertThat(rig.publisher("c").status().stalled()).isEmpty();
        rig.takeOver();
        behind(11);
        rig.down.clear();
        behind(0);
        assertThat(rig.received("chat"))
                .containsExactly("a stalled pay", "a resolved pay", "a stalled pay", "a resolved pay")
                .isEqualTo(rig.received("cache"));
        assertThat(new StallNotices(rig.dataDir().resolve("stalls")).all()).isEmpty();
    }

    @Test
    void theCarrierIsOneWhoseEntriesTakeTheStallAndIfPossibleItsEnd() {
        rig.takes = (sink, message) -> sink.equals("chat")
                ? !message.equals("a stalled") && !message.equals("b resolved")
                : message.startsWith("slow");
        rig.with("slow", 60).start();
        behind(11);
        assertThat(rig.received("cache")).isEmpty();
        behind(61);
        behind(0);

        assertThat(rig.received("chat")).containsExactly("c stalled pay", "c resolved pay");
        assertThat(rig.received("cache")).containsExactly("slow stalled pay", "slow resolved pay");
    }

    @Test
    void anotherCarriesWhatOneThatIsMutedOrRemovedCannot() {
        rig.start().admin().mute("a", Duration.ofHours(1));
        behind(11);
        rig.without("b").start();
        behind(11);
        behind(0);

        assertThat(rig.received("chat")).containsExactly("b stalled pay", "c resolved pay");
    }

    @Test
    void oneThatIsMutedMeanwhileStillEndsTheStallThatItReported() {
        rig.start();
        behind(11);
        rig.admin().mute("a", Duration.ofHours(1));
        rig.raise("a", Alert.Kind.MISSING, "1");
        behind(11);
        behind(0);
        assertThat(rig.received("chat")).containsExactly("a stalled pay", "a resolved pay");

        rig.admin().unmute("a");
        rig.takeOver().after(1);
        assertThat(rig.received("chat")).containsExactly("a stalled pay", "a resolved pay", "a missing 1");
    }

    @Test
    void aSinkThatIsDownGetsTheStallsOfDifferentCarriersInOrderAndHoldsUpNoOther() {
        rig.down.add("cache");
        rig.start();
        behind(11);
        behind(0);
        rig.admin().mute("a", Duration.ofHours(1));
        behind(11);
        assertThat(rig.received("chat")).containsExactly("a stalled pay", "a resolved pay", "b stalled pay");

        rig.start().down.clear();
        behind(11);
        assertThat(rig.received("cache")).isEqualTo(rig.received("chat"));
    }

    @Test
    void theEndOfAStallDoesNotOvertakeItsBeginningFromOneThatIsRemoved() {
        rig.down.add("cache");
        rig.start();
        behind(11);
        new ReconcileFolder(rig.dataDir(), "a").markRemoved();
        rig.publisher("a").unwatch();
        behind(0);
        rig.down.clear();
        behind(0);

        assertThat(rig.received("cache"))
                .containsExactly("a stalled pay", "c resolved pay")
                .isEqualTo(rig.received("chat"));
    }

    @Test
    void aStallThatOutlastsAMuteIsReportedThenAndOneThatDoesNotIsNot() {
        rig.without("b").without("c").start().admin().mute("a", Duration.ofSeconds(4));
        behind(11);
        behind(0);
        behind(11);
        assertThat(rig.received("chat")).isEmpty();

        behind(11);
        assertThat(rig.received("chat")).containsExactly("a stalled pay");
    }

    @Test
    void aStallTakesNoNumberFromTheWindowsAndKeepsItsPlaceAmongThemInASuccessor() {
        rig.down.add("cache");
        rig.start().raise("a", Alert.Kind.MISSING, "1");
        behind(0);
        behind(11);
        rig.raise("a", Alert.Kind.MISSING, "2");
        behind(11);
        rig.down.clear();
        rig.takeOver().after(1);

        assertThat(rig.received("chat"))
                .containsExactly("a missing 1", "a stalled pay", "a missing 2")
                .isEqualTo(rig.received("cache"));
    }

    @Test
    void aStallThatAnOlderReleaseReportedIsNotRepeatedAndEndsOnce() throws IOException {
        for (String name : new String[] {"a", "b", "c"}) {
            Path folder = Files.createDirectories(DataFiles.reconciliation(rig.dataDir(), name));
            Files.writeString(folder.resolve("stalled"), "format 1\npay");
        }
        rig.start();
        behind(11);
        behind(0);

        assertThat(rig.received("chat")).containsExactly("c resolved pay");
    }
}
