package io.millrace.rules.code;

import io.millrace.engine.api.Change;
import io.millrace.rules.api.Check;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The plug-ins and source files of one loading of a configuration. Its class loaders are its own, and are collected with
 * the last instance made from them. The loading thread owns it. Its methods throw {@link CodeException}.
 */
public final class UserCode {
    private static final long MAX_SOURCE_BYTES = 4 << 20;

    private record Source(Path file, String text) {}

    private final List<Path> jars = new ArrayList<>();
    private final Set<Path> files = new LinkedHashSet<>();
    private final Map<Source, Supplier<Check>> compiled = new HashMap<>();
    private final ClassLoader loader;
    private final PluginDrivers drivers;

    /** Opens the plug-ins, each a jar or a folder of jars. */
    public UserCode(List<Path> plugins) {
        plugins.forEach(plugin -> jars.addAll(jarsAt(plugin)));
        files.addAll(plugins);
        files.addAll(jars);
        ClassLoader own = Check.class.getClassLoader();
        loader = jars.isEmpty() ? own : new PluginLoader(jars, own);
        drivers = new PluginDrivers(loader);
        drivers.keepFor(this);
    }

    /** The source files, jars and folders of jars that it has read. */
    public List<Path> files() {
        return List.copyOf(files);
    }

    /** Makes instances of a class of the plug-ins, or of the class path. */
    public <T> Supplier<T> maker(String className, Class<T> contract) {
        try {
            return new InstanceFactory<>(Class.forName(className, false, loader), contract, drivers);
        } catch (ClassNotFoundException e) {
            throw new CodeException("There is no class " + className + " in the " + jars.size()
                    + " plug-in jars. Give its full name, and name its jar or that jar's folder under plugins.");
        } catch (LinkageError | SecurityException e) {
            throw new CodeException(className + " cannot be loaded (" + e + "). Build it for Java "
                    + Runtime.version().feature() + ", and put what it needs under plugins.");
        }
    }

    /** Makes instances of the check in a source file. Each file is compiled by itself, so names cannot clash. */
    public Supplier<Check> compile(Path file) {
        files.add(file);
        return compile(file, read(file));
    }

    /** The same with that text in place of the file, which may be gone. */
    public Supplier<Check> compile(Path file, String text) {
        files.add(file);
        return compiled.computeIfAbsent(new Source(file, text), unused -> compileOnce(file, text));
    }

    /** The text of a source file. */
    public static String read(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new CodeException(
                    "There is no file " + file + ". A relative path starts at the configuration's folder.");
        }
        try {
            if (Files.size(file) > MAX_SOURCE_BYTES) {
                throw new CodeException(file + " is larger than 4 MiB. Put its classes in a jar under plugins.");
            }
            String text = Files.readString(file);
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (IOException e) {
            throw new CodeException(file + " cannot be read (" + e + "). It must be readable UTF-8 text.");
        }
    }

    private Supplier<Check> compileOnce(Path file, String text) {
        if (ModuleLayer.boot().findModule("jdk.compiler").isEmpty()) {
            throw new CodeException("This Java runtime has no compiler, so it cannot use " + file
                    + ". Run Millrace on a JDK, or put the compiled class in a jar under plugins.");
        }
        Map<String, byte[]> classes = SourceCompiler.compile(file, text, classPath());
        ClassLoader own = new SourceLoader(classes, loader);
        try {
            for (String name : classes.keySet()) {
                Class<?> type = Class.forName(name, false, own);
                if (type.getEnclosingClass() == null
                        && Modifier.isPublic(type.getModifiers())
                        && Check.class.isAssignableFrom(type)) {
                    return new InstanceFactory<>(type, Check.class, drivers);
                }
            }
        } catch (ClassNotFoundException | LinkageError | SecurityException e) {
            throw new CodeException(file + " was compiled, but cannot be loaded (" + e + ").");
        }
        throw new CodeException(file + " has no public class that implements " + Check.class.getName() + ". Add one.");
    }

    private List<Path> classPath() {
        Set<Path> path = new LinkedHashSet<>();
        for (Class<?> type : List.of(Check.class, Change.class)) {
            CodeSource origin = type.getProtectionDomain().getCodeSource();
            try {
                if (origin != null) {
                    path.add(Path.of(origin.getLocation().toURI()));
                }
            } catch (URISyntaxException | IllegalArgumentException | FileSystemNotFoundException e) {
                throw new CodeException("The compiler cannot read Millrace's classes at " + origin.getLocation()
                        + ". Use a compiled class instead of a source file.");
            }
        }
        Pattern.compile(File.pathSeparator, Pattern.LITERAL)
                .splitAsStream(System.getProperty("java.class.path", ""))
                .filter(entry -> !entry.isEmpty())
                .forEach(entry -> path.add(Path.of(entry).toAbsolutePath()));
        path.addAll(jars);
        return List.copyOf(path);
    }

    private static List<Path> jarsAt(Path plugin) {
        if (Files.isRegularFile(plugin)) {
            return List.of(plugin);
        }
        try (Stream<Path> entries = Files.list(plugin)) {
            return entries.filter(entry ->
                            entry.toString().toLowerCase(Locale.ROOT).endsWith(".jar") && Files.isRegularFile(entry))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new CodeException("There is no readable jar or folder at " + plugin + ". Name one.");
        }
    }
}
