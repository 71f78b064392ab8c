package io.millrace.tools.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.write.Hashing;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HashSet64Test {
    @Test
    void holdsJustWhatWasAddedPastItsShareOfTheHeapAndLeavesNoFile(@TempDir Path folder) {
        // All in one part, which outgrows the heap at once.
        long[] hashes =
                LongStream.range(0, 200_000).map(i -> Hashing.mix(0, i) >>> 6).toArray();
        try (HashSet64 set = new HashSet64(folder)) {
            assertThat(Arrays.stream(hashes, 0, 100_000).allMatch(set::add)).isTrue();

            assertThat(Arrays.stream(hashes, 0, 100_000).noneMatch(set::add)).isTrue();
            assertThat(Arrays.stream(hashes).filter(set::contains).toArray()).isEqualTo(Arrays.copyOf(hashes, 100_000));
            assertThat(folder).isEmptyDirectory();
        }
    }
}
