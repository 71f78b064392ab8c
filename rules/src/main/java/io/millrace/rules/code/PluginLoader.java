package io.millrace.rules.code;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/**
 * Loads classes and resources from private copies of jars, so that the originals may be replaced while it runs. Each copy
 * is unlinked once it is open, and the JDK closes it when this loader is collected. Any thread may call it.
 */
final class PluginLoader extends SecureClassLoader {
    static {
        registerAsParallelCapable();
    }

    private record Jar(JarFile copy, CodeSource origin) {}

    private final List<Jar> jars;

    PluginLoader(List<Path> paths, ClassLoader parent) {
        super("plugins", parent);
        jars = paths.stream().map(PluginLoader::open).toList();
    }

    private static Jar open(Path path) {
        try {
            Path copy = Files.createTempFile("millrace-plugin", ".jar");
            try {
                try (var out = Files.newOutputStream(copy)) {
                    Files.copy(path, out);
                }
                return new Jar(
                        new JarFile(copy.toFile(), false, ZipFile.OPEN_READ | ZipFile.OPEN_DELETE, Runtime.version()),
                        new CodeSource(path.toUri().toURL(), (CodeSigner[]) null));
            } finally {
                Files.deleteIfExists(copy);
            }
        } catch (IOException e) {
            throw new CodeException("The plug-in " + path + " cannot be loaded (" + e
                    + "). It must be a whole, readable jar, and java.io.tmpdir must have room for a copy.");
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String file = name.replace('.', '/') + ".class";
        for (Jar jar : jars) {
            JarEntry entry = jar.copy().getJarEntry(file);
            if (entry != null) {
                try (InputStream in = jar.copy().getInputStream(entry)) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(name, bytes, 0, bytes.length, jar.origin());
                } catch (IOException e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        }
        throw new ClassNotFoundException(name);
    }

    /** Defines a copy of one of Millrace's classes, for a call that the JDK allows only to this loader's own. */
    Class<?> defineCopyOf(Class<?> type) throws IOException {
        try (InputStream in = requireNonNull(type.getResourceAsStream(type.getSimpleName() + ".class"))) {
            byte[] bytes = in.readAllBytes();
            return defineClass(type.getName(), bytes, 0, bytes.length);
        }
    }

    @Override
    protected @Nullable URL findResource(String name) {
        try {
            Enumeration<URL> found = findResources(name);
            return found.hasMoreElements() ? found.nextElement() : null;
        } catch (MalformedURLException e) {
            return null;
        }
    }

    @Override
    protected Enumeration<URL> findResources(String name) throws MalformedURLException {
        List<URL> found = new ArrayList<>();
        for (int i = 0; i < jars.size(); i++) {
            JarFile jar = jars.get(i).copy();
            if (jar.getJarEntry(name) != null) {
                found.add(new URL("millrace-plugin", "", -1, "/" + i + "/" + name, new Resource(jar, name)));
            }
        }
        return Collections.enumeration(found);
    }

    private static final class Resource extends URLStreamHandler {
        private final JarFile jar;
        private final String name;

        Resource(JarFile jar, String name) {
            this.jar = jar;
            this.name = name;
        }

        @Override
        protected URLConnection openConnection(URL url) {
            return new URLConnection(url) {
                @Override
                public void connect() {}

                @Override
                public InputStream getInputStream() throws IOException {
                    return jar.getInputStream(jar.getJarEntry(name));
                }
            };
        }
    }
}
