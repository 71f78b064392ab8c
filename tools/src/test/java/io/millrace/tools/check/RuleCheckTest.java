package io.millrace.tools.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.sql.TableName;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ConfigLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RuleCheckTest {
    private static final List<TableName> ORDERS = List.of(new TableName("shop", "orders"));
    private static final List<TableName> NONE = List.of();

    private static Config config(Path folder, String... sources) throws IOException {
        StringBuilder text = new StringBuilder("""
                name: orders
                rules:
                  - { name: order, table: shop.orders, sink: cache, key: order }
                sinks:
                  cache: { type: redis, uri: "redis://127.0.0.1:6379" }
                sources:
                """);
        for (String source : sources) {
            text.append(
                    "  %s: { type: mysql, host: %s, user: millrace, password: secret }\n".formatted(source, source));
        }
        return ConfigLoader.load(Files.writeString(folder.resolve("millrace.yaml"), text));
    }

    private static WatchedTables tables(
            String source, List<TableName> visible, List<TableName> forbidden, boolean logsColumns) {
        return new WatchedTables(
                source, visible, List.of(), Map.of(), forbidden, List.of(), List.of(), Set.of(), logsColumns);
    }

    private static List<Finding.Level> levels(Config config, WatchedTables... sources) {
        return TableCheck.newlyForbidden(config, List.of(sources), List.of()).stream()
                .map(Finding::level)
                .toList();
    }

    @Test
    void refusesANewTableWhoseColumnsCannotBeLearnt(@TempDir Path folder) throws IOException {
        Config config = config(folder, "a");
        List<WatchedTables> denied = List.of(tables("a", NONE, ORDERS, false));
        assertThat(TableCheck.newlyForbidden(config, denied, List.of()))
                .singleElement()
                .asString()
                .contains("millrace.yaml:3: error: Rule 'order'", "source a may not read shop.orders", "GRANT SELECT");
        assertThat(TableCheck.newlyForbidden(config, denied, config.rules())).isEmpty();
        assertThat(levels(config, tables("a", NONE, ORDERS, true))).isEmpty();
        assertThat(levels(config, tables("a", ORDERS, NONE, false))).isEmpty();
    }

    @Test
    void onlyWarnsOfATableThatMayBeOnAnotherSource(@TempDir Path folder) throws IOException {
        Config config = config(folder, "a", "b");
        WatchedTables blind = tables("a", NONE, ORDERS, false);
        WatchedTables owner = tables("b", ORDERS, NONE, false);
        assertThat(levels(config, blind, owner)).containsExactly(Finding.Level.WARNING);
        assertThat(levels(config, blind)).containsExactly(Finding.Level.WARNING);
        assertThat(levels(config, blind, tables("b", NONE, NONE, false))).containsExactly(Finding.Level.ERROR);
        assertThat(levels(config, tables("a", ORDERS, ORDERS, false), owner)).containsExactly(Finding.Level.ERROR);
    }
}
