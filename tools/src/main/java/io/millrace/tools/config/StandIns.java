package io.millrace.tools.config;

import io.millrace.engine.settings.Type;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads a configuration for a command that connects to nothing, so that it needs no secret and no address. A variable that
 * is not set gets a stand-in in templates, where output masks it anyway, and in all that comes before the rules. Where it
 * decides what rules do, it is still needed.
 */
public final class StandIns {
    /** The settings before the rules that decide what those do, or which other settings there are. */
    static final Set<String> NEEDED = Set.of("type", "format", "class", "plugins", "timeZone", "orderingKey");

    private static final List<String> VALUES =
            List.of("redis://unset.invalid", "https://unset.invalid", "unset.invalid:1", "1");

    private StandIns() {}

    /** As {@link ConfigLoader#load(Path)}. */
    public static Config load(Path file) {
        YamlDocument document = new YamlDocument(file, ProcessText::variable);
        document.placeholders().allowStandIns();
        return ConfigLoader.load(document);
    }

    /** That text, or else the first stand-in that is valid for the type; null for a setting that is to take its default. */
    static <T> @Nullable T valueOf(String key, Type<T> type, String text) {
        // Only a property of Kafka's clients has a dot. Its value is checked later, so it is left out.
        if (key.contains(".")) {
            return null;
        }
        return Stream.concat(Stream.of(text), VALUES.stream())
                .flatMap(each -> Stream.ofNullable(parsed(type, each)))
                .findFirst()
                .orElse(null);
    }

    private static <T> @Nullable T parsed(Type<T> type, String text) {
        try {
            return type.parse().apply(text);
        } catch (IllegalArgumentException notOfThisType) {
            return null;
        }
    }

    /** Valid in a key, a host and the name of an index, and in no row by chance. */
    static String of(String variable) {
        return "unset-" + variable.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "-") + "-"
                + Integer.toHexString(variable.hashCode());
    }
}
