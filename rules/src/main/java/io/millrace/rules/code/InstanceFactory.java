package io.millrace.rules.code;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.function.Supplier;

/** Makes instances of a user's class. Immutable. */
final class InstanceFactory<T> implements Supplier<T> {
    private final Constructor<? extends T> constructor;
    private final PluginDrivers drivers;

    /** Checks the class's form, and runs none of its code. */
    InstanceFactory(Class<?> type, Class<T> contract, PluginDrivers drivers) {
        this.drivers = drivers;
        drivers.keepFor(this);
        if (!contract.isAssignableFrom(type)) {
            throw new CodeException(type.getName() + " does not implement " + contract.getName() + ". Make it do so.");
        }
        String form = type.getName()
                + " cannot be instantiated. Make it public and not abstract, with a public constructor without parameters.";
        if (!Modifier.isPublic(type.getModifiers()) || Modifier.isAbstract(type.getModifiers())) {
            throw new CodeException(form);
        }
        try {
            constructor = type.asSubclass(contract).getConstructor();
        } catch (NoSuchMethodException e) {
            throw new CodeException(form);
        }
    }

    @Override
    public T get() {
        Class<?> type = constructor.getDeclaringClass();
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(type.getClassLoader());
        try {
            drivers.register();
            T instance = constructor.newInstance();
            drivers.keepFor(instance);
            return instance;
        } catch (InvocationTargetException | ExceptionInInitializerError e) {
            throw failed(type, Objects.requireNonNullElse(e.getCause(), e));
        } catch (ReflectiveOperationException | Error e) {
            throw failed(type, e);
        } finally {
            thread.setContextClassLoader(own);
        }
    }

    // It has seen no row yet, so its message may be shown.
    private static CodeException failed(Class<?> type, Throwable thrown) {
        String message = thrown.getMessage();
        return new CodeException(UserExceptions.describe("Making a " + type.getName(), thrown, type)
                + (message == null ? "" : " It said: " + message.replaceAll("\\s+", " ")));
    }
}
