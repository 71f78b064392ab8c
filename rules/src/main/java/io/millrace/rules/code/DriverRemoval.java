package io.millrace.rules.code;

import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collections;

/**
 * Deregisters the JDBC drivers of the class loader that defines it. {@code DriverManager} lets only a class that sees a
 * driver remove it, so {@link PluginDrivers} runs a copy in the plug-ins' loader.
 */
public final class DriverRemoval implements Runnable {
    @Override
    public void run() {
        for (Driver driver : Collections.list(DriverManager.getDrivers())) {
            try {
                if (getClass().getClassLoader().equals(driver.getClass().getClassLoader())) {
                    DriverManager.deregisterDriver(driver);
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
