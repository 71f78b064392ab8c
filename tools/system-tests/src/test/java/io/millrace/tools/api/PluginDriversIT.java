package io.millrace.tools.api;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.change.ChangeView;
import io.millrace.rules.api.Check;
import io.millrace.rules.code.GuardedCheck;
import io.millrace.rules.code.UserCode;
import io.millrace.tools.harness.PluginJar;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginDriversIT {
    private static final String DRIVER = """
            import java.sql.*;
            import java.util.Properties;
            public class Toy implements Driver {
                static { try { DriverManager.registerDriver(new Toy()); } catch (SQLException e) { throw new Error(e); } }
                public Connection connect(String url, Properties info) throws SQLException {
                    if (acceptsURL(url)) { throw new SQLException("Access denied for hush", "28000", 1045); }
                    return null;
                }
                public boolean acceptsURL(String url) { return url.startsWith("jdbc:toy:"); }
                public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) { return null; }
                public int getMajorVersion() { return 1; }
                public int getMinorVersion() { return 0; }
                public boolean jdbcCompliant() { return false; }
                public java.util.logging.Logger getParentLogger() { return null; }
            }""";
    private static final String CHECK = """
            public class Asks implements io.millrace.rules.api.Check {
                public boolean matches(io.millrace.engine.api.Change change) {
                    try {
                        return java.sql.DriverManager.getConnection("jdbc:%s://u:hush@nowhere") != null;
                    } catch (java.sql.SQLException e) {
                        throw new IllegalStateException("hush", e);
                    }
                }
            }""";

    @Test
    void eachLoadingHasItsDriverFromItsFirstCallAndLetsGoOfItWithItsRules(@TempDir Path folder) throws IOException {
        Path jar = PluginJar.build(folder, "Toy", DRIVER);
        try (FileSystem zip = FileSystems.newFileSystem(jar)) {
            Files.writeString(
                    Files.createDirectories(zip.getPath("META-INF/services")).resolve("java.sql.Driver"), "Toy");
        }
        String refused = "the login was refused: SQLSTATE 28000, error 1045";

        WeakReference<ClassLoader> first = assertFailsWith(jar, "toy", refused);
        assertFailsWith(jar, "toy", refused);
        assertFailsWith(jar, "other", "No suitable driver found for jdbc:other:");

        await().until(() -> {
            System.gc();
            return first.get() == null;
        });
    }

    private static WeakReference<ClassLoader> assertFailsWith(Path jar, String scheme, String cause) {
        Check check = new UserCode(List.of(jar))
                .compile(Path.of("Asks.java"), CHECK.formatted(scheme))
                .get();
        assertThatThrownBy(() -> new GuardedCheck(check).matches(new ChangeView(), false))
                .hasMessageContainingAll("at Asks.java:6", cause)
                .hasMessageNotContaining("hush");
        return new WeakReference<>(check.getClass().getClassLoader().getParent());
    }
}
