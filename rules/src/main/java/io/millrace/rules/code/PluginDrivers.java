package io.millrace.rules.code;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.sql.Driver;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the JDBC drivers of one loading of the plug-ins registered while its code can run. {@code DriverManager} looks for
 * drivers only once in a process, and holds on to each, with its class loader, until it is told otherwise. Any thread may call it.
 */
final class PluginDrivers {
    private static final Logger LOG = LoggerFactory.getLogger(PluginDrivers.class);
    private static final Cleaner CLEANER = Cleaner.create();

    /** Null without plug-ins. */
    private final @Nullable PluginLoader loader;

    private final AtomicInteger users = new AtomicInteger();
    private volatile boolean registered;

    PluginDrivers(ClassLoader loader) {
        this.loader = loader instanceof PluginLoader plugins ? plugins : null;
    }

    /** Keeps them registered until that object has been collected. */
    void keepFor(Object user) {
        if (loader != null) {
            users.incrementAndGet();
            CLEANER.register(user, this::release);
        }
    }

    /** A driver registers itself when its class is initialized. */
    void register() {
        if (loader == null || registered) {
            return;
        }
        try {
            for (ServiceLoader.Provider<Driver> provider :
                    ServiceLoader.load(Driver.class, loader).stream().toList()) {
                if (loader.equals(provider.type().getClassLoader())) {
                    initialize(provider.type());
                }
            }
        } catch (ServiceConfigurationError | LinkageError e) {
            LOG.warn(
                    "the JDBC drivers under plugins cannot be listed: {}. Put what they need there too.", e.toString());
        }
        registered = true;
    }

    private static void initialize(Class<?> driver) {
        try {
            Class.forName(driver.getName(), true, driver.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            LOG.warn(
                    "the JDBC driver {} cannot be loaded: {}. Put what it needs under plugins.",
                    driver.getName(),
                    e.toString());
        }
    }

    private void release() {
        if (users.decrementAndGet() > 0 || !registered) {
            return;
        }
        try {
            requireNonNull(loader)
                    .defineCopyOf(DriverRemoval.class)
                    .asSubclass(Runnable.class)
                    .getConstructor()
                    .newInstance()
                    .run();
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.warn("the JDBC drivers of earlier plug-ins stay in memory: {}", e.toString());
        }
    }
}
