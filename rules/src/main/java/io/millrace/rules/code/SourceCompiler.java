package io.millrace.rules.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles one source file in memory. This class links only on a runtime that has the JDK's compiler. */
final class SourceCompiler {

    private static final List<String> OPTIONS = List.of("-proc:none", "-g", "-nowarn", "-Xmaxerrs", "20");

    private SourceCompiler() {}

    /** The file's classes by name. */
    static Map<String, byte[]> compile(Path file, String text, List<Path> classPath) {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(diagnostics, Locale.ROOT, UTF_8)) {
            files.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
            files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of());
            ClassCollector output = new ClassCollector(files);
            if (!compiler.getTask(
                            Writer.nullWriter(), output, diagnostics, OPTIONS, null, List.of(new Source(file, text)))
                    .call()) {
                throw new CodeException(errors(file, diagnostics.getDiagnostics()));
            }
            Map<String, byte[]> classes = new LinkedHashMap<>();
            output.classes.forEach((name, bytes) -> classes.put(name, bytes.toByteArray()));
            return classes;
        } catch (IOException e) {
            throw new CodeException(file + " cannot be compiled (" + e + "). Check that the plug-ins are readable.");
        }
    }

    private static List<String> errors(Path file, List<Diagnostic<? extends JavaFileObject>> diagnostics) {
        List<String> errors = diagnostics.stream()
                .filter(found -> found.getKind() == Diagnostic.Kind.ERROR)
                .map(found -> file + (found.getLineNumber() > 0 ? ":" + found.getLineNumber() : "") + ": "
                        + found.getMessage(Locale.ROOT)
                                .replaceAll("\\s*\\R\\s*", "; ")
                                .replaceAll(" +", " "))
                .toList();
        // The compiler reports its own crash, as on very deep nesting, with no diagnostic.
        return errors.isEmpty() ? List.of(file + ": the compiler gave up on it. Simplify it.") : errors;
    }

    private static final class Source extends SimpleJavaFileObject {
        private final String text;

        Source(Path file, String text) {
            super(file.toUri(), Kind.SOURCE);
            this.text = text;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        /** As with {@code java File.java}, the class need not have the file's name. */
        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return kind == Kind.SOURCE && !simpleName.endsWith("-info");
        }
    }

    private static final class ClassCollector extends ForwardingJavaFileManager<JavaFileManager> {
        final Map<String, ByteArrayOutputStream> classes = new LinkedHashMap<>();

        ClassCollector(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:/" + classes.size() + kind.extension), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return classes.computeIfAbsent(name, absent -> new ByteArrayOutputStream());
                }
            };
        }
    }
}
