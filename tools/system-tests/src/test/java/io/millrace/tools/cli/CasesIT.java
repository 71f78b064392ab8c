package io.millrace.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace.Result;
import io.millrace.tools.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CasesIT {
    @Test
    void tellsAPassAFailureAndAWrongFileApartByItsExitCode(@TempDir Path folder) throws IOException {
        Files.copy(Path.of("../../examples/LargeOrder.java"), folder.resolve("LargeOrder.java"));
        Path config = Files.writeString(folder.resolve("m.yaml"), """
                name: orders
                sources: { shop: { type: mysql, host: "${env:NO_HOST}", user: u, password: "${env:NO_PASSWORD}" } }
                sinks: { cache: { type: redis, uri: "${env:NO_REDIS}" } }
                rules: [{ name: large, table: shop.orders, java: LargeOrder.java, sink: cache, key: "large:${row.id}" }]
                """);
        String cases = """
                schema: CREATE TABLE shop.orders (id INT PRIMARY KEY, amount DECIMAL(9,2))
                cases:
                  - name: from 100 on
                    changes:
                      - { table: shop.orders, after: { id: 1, amount: 99.99 } }
                      - { table: shop.orders, after: { id: 2, amount: 100 } }
                    writes: [{ %s }]
                """;
        Path file = folder.resolve("t.yaml");

        Result passed = Rig.JAR.run("test", config, Files.writeString(file, cases.formatted("key: 'large:2'")));
        Result failed = Rig.JAR.run("test", config, Files.writeString(file, cases.formatted("key: 'large:1'")));
        Result wrong = Rig.JAR.run("test", config, Files.writeString(file, cases.formatted("keys: 'large:2'")));

        assertThat(passed.succeeded().lines())
                .containsExactly("ok   " + file + ":3: from 100 on", "1 passed, 0 failed.");
        assertThat(failed.exitCode()).isEqualTo(1);
        assertThat(failed.stdout()).contains("FAIL ", "expected \"large:1\", got \"large:2\"", "0 passed, 1 failed.");
        assertThat(wrong.exitCode()).isEqualTo(2);
        assertThat(wrong.stderr()).contains(file + ":7: Unknown key 'keys'");
        assertThat(folder.resolve("data")).doesNotExist();
    }
}
