package io.millrace.rules.reconcile;

import static io.millrace.rules.reconcile.Books.SECOND;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.file.SqliteDatabase;
import io.millrace.engine.reconcile.Alert;
import io.millrace.engine.reconcile.Reconciler;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowStoreTest {
    private static final int BATCH = 500;

    @TempDir
    Path folder;

    /** Opens windows and commits them in batches, in a process of its own, until something stops it. */
    static final class Filler {
        private Filler() {}

        public static void main(String[] arguments) {
            try (Reconciler reconciler = Books.open(Path.of(arguments[0]))) {
                try {
                    for (int order = 1; order <= 1_000_000; order++) {
                        Books.order("k" + order, 5, order).giveTo(reconciler);
                        if (order % BATCH == 0) {
                            reconciler.commit(Books.place(order));
                            System.out.println("committed " + order);
                        }
                    }
                } catch (UnavailableException e) {
                    assertThatThrownBy(() -> reconciler.commit(Books.place(0))).isSameAs(e);
                    System.out.println(e.getMessage());
                }
            }
        }
    }

    private Process startFiller(String limits) throws IOException {
        List<String> command = new ArrayList<>(List.of("bash", "-c", limits + " exec \"$@\"", "filler"));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of(
                "-Djava.io.tmpdir=" + folder.resolve("none"),
                "-cp",
                System.getProperty("java.class.path"),
                Filler.class.getName(),
                folder.toString()));
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    /** Returns how many orders were committed. */
    private long assertEveryCommittedWindowIsThere() {
        try (Reconciler reconciler = Books.open(folder)) {
            long orders = Books.numberOf(reconciler.place());
            assertThat(reconciler.figures().open()).isEqualTo(orders);
            assertThat(Books.alertsAt(reconciler, 100 * SECOND).stream()
                            .map(Alert::key)
                            .toList())
                    .isEqualTo(LongStream.rangeClosed(1, orders)
                            .mapToObj(order -> "k" + order)
                            .toList());
            return orders;
        }
    }

    @Test
    void commitsSurviveAKill() throws Exception {
        Process filler = startFiller("");
        try (BufferedReader lines = filler.inputReader(UTF_8)) {
            assertThat(lines.lines().anyMatch(("committed " + 5 * BATCH)::equals))
                    .isTrue();
            assertThatThrownBy(() -> Books.open(folder)).hasMessageContaining("in use by another process");
        } finally {
            filler.destroyForcibly().waitFor();
        }
        assertThat(folder.toFile().list()).allMatch(name -> name.startsWith(WindowStore.FILE));
        assertThat(assertEveryCommittedWindowIsThere()).isGreaterThanOrEqualTo(5 * BATCH);
    }

    @Test
    void aFileThatCannotGrowIsUnavailableAndKeepsItsLastCommit() throws Exception {
        Process filler = startFiller("ulimit -f 2048;");
        List<String> lines = filler.inputReader(UTF_8).lines().toList();
        assertThat(filler.waitFor()).as("%s", lines).isZero();
        assertThat(lines.get(lines.size() - 1)).contains(WindowStore.FILE, "Make room");
        assertThat(lines.get(lines.size() - 2)).isEqualTo("committed " + assertEveryCommittedWindowIsThere());
    }

    @Test
    void spaceIsUsedAgainOnceReportedKeysExpire() throws IOException {
        long[] sizes = new long[4];
        for (int round = 0; round < sizes.length; round++) {
            try (Reconciler reconciler = Books.open(folder)) {
                long start = (round + 1L) * 100 * SECOND;
                for (int order = 0; order < 3_000; order++) {
                    Books.order(round + "-" + order, 5, start + order).giveTo(reconciler);
                }
                List<Alert> alerts = Books.alertsAt(reconciler, start + 20 * SECOND);
                assertThat(alerts).hasSize(3_000);
                reconciler.forgetAlerts(alerts.get(2_999).number());
                assertThat(Books.alertsAt(reconciler, start + 90 * SECOND)).isEmpty();
            }
            sizes[round] = Files.size(folder.resolve(WindowStore.FILE));
        }
        assertThat(sizes[3]).isLessThanOrEqualTo(sizes[0]);
    }

    @Test
    void aFolderMayHaveAnyName() {
        Path odd = folder.resolve("a b?mode=memory&x#%41");
        storeOneWindow(odd);
        assertThat(odd.resolve(WindowStore.FILE)).isNotEmptyFile();
    }

    private static void storeOneWindow(Path place) {
        try (Reconciler reconciler = Books.open(place)) {
            Books.order("the key", 5, 1).giveTo(reconciler);
            reconciler.commit(Books.place(1));
        }
    }

    private void rewrite(UnaryOperator<String> edit) throws IOException {
        Path file = folder.resolve(WindowStore.FILE);
        Files.writeString(file, edit.apply(Files.readString(file, ISO_8859_1)), ISO_8859_1);
    }

    @ParameterizedTest
    @CsvSource({"SQLite format, Spoilt format", "PAID, PAIN", "the key, the kex", "amount, amounT", "row.ref, row.reg"})
    void damageIsNamed(String intact, String damaged) throws IOException {
        storeOneWindow(folder);
        rewrite(bytes -> bytes.replace(intact, damaged));
        assertThatThrownBy(this::assertEveryCommittedWindowIsThere)
                .isInstanceOf(SqliteDatabase.DamagedException.class)
                .hasMessageContainingAll(WindowStore.FILE, "is damaged");
    }

    @Test
    void aFileThatIsCutShortIsDamaged() throws IOException {
        storeOneWindow(folder);
        rewrite(bytes -> bytes.substring(0, bytes.length() / 2));
        assertThatThrownBy(this::assertEveryCommittedWindowIsThere).hasMessageContaining("is damaged");
    }

    @Test
    void aNewerFormatIsRefused() throws IOException {
        storeOneWindow(folder);
        rewrite(bytes -> bytes.substring(0, 63) + '\3' + bytes.substring(64));
        assertThatThrownBy(() -> Books.open(folder)).hasMessageContaining("has format 3");
    }
}
