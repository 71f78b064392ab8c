package io.millrace.rules.code;

import java.util.Map;

/** Loads the classes of one source file, which hide any of the same names elsewhere. Any thread may call it. */
final class SourceLoader extends ClassLoader {
    private final Map<String, byte[]> classes;

    SourceLoader(Map<String, byte[]> classes, ClassLoader parent) {
        super("checks", parent);
        this.classes = classes;
    }

    /** Empty for a class that is not of its file. */
    byte[] bytesOf(String name) {
        return classes.getOrDefault(name, new byte[0]);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        byte[] bytes = classes.get(name);
        if (bytes == null) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? defineClass(name, bytes, 0, bytes.length) : loaded;
        }
    }
}
