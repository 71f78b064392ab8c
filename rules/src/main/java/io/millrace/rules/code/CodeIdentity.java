package io.millrace.rules.code;

import io.millrace.engine.bytes.ByteWriter;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.UUID;

/** Tells versions of a user's class apart by its bytes, and those of the classes that are nested with it. */
final class CodeIdentity {
    private CodeIdentity() {}

    /** It is the same in every process, also for a lambda, whose own name is not. */
    static String of(Class<?> type) {
        Class<?> host = type.getNestHost();
        ByteWriter all = new ByteWriter(4096).putString((type.isHidden() ? host : type).getName());
        Arrays.stream(host.getNestMembers()).map(Class::getName).sorted().forEach(name -> all.put(bytesOf(name, host)));
        return UUID.nameUUIDFromBytes(all.toArray()).toString();
    }

    private static byte[] bytesOf(String className, Class<?> host) {
        if (host.getClassLoader() instanceof SourceLoader source) {
            return source.bytesOf(className);
        }
        try (InputStream in = host.getResourceAsStream("/" + className.replace('.', '/') + ".class")) {
            return in == null ? new byte[0] : in.readAllBytes();
        } catch (IOException e) {
            throw new CodeException(className + " cannot be read (" + e + "). Check its jar.");
        }
    }
}
