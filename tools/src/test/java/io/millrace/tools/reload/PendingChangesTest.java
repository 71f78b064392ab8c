package io.millrace.tools.reload;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PendingChangesTest {
    @TempDir
    Path folder;

    private final Inputs tried = new Inputs();
    private PendingChanges changes;

    @BeforeEach
    void loadFolder() throws IOException {
        Files.writeString(folder.resolve("no-line-end.yaml"), "[]");
        tried.add(folder);
        changes = new PendingChanges(tried);
    }

    private int looksUntilReload() {
        int looks = 1;
        while (looks < 100 && changes.look(tried).isEmpty()) {
            looks++;
        }
        return looks;
    }

    @Test
    void onlyAChangedFileThatStopsWithinALineIsGivenLongerToRest() throws IOException {
        assertThat(looksUntilReload()).isEqualTo(100);
        Files.writeString(folder.resolve("a.yaml"), "[]\n");
        assertThat(looksUntilReload()).isEqualTo(5);
        Files.writeString(folder.resolve("a.yaml"), "- {  ");
        assertThat(looksUntilReload()).isEqualTo(21);
    }

    @Test
    void aFileThatNeverRestsHoldsUpAnothersEditOnlyForAWhile() throws IOException {
        Path restless = folder.resolve("restless.yaml");
        Files.writeString(folder.resolve("a.yaml"), "[]\n");
        Optional<Set<Path>> leftOut = Optional.empty();
        int looks = 0;
        while (leftOut.isEmpty() && looks < 100) {
            Files.writeString(restless, "#\n".repeat(++looks));
            leftOut = changes.look(tried);
        }

        assertThat(looks).isEqualTo(40);
        assertThat(leftOut).contains(Set.of(restless));
    }
}
