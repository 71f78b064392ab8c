package io.millrace.tools.check;

import io.millrace.tools.config.Config;
import java.util.List;
import java.util.Locale;

/**
 * One thing that a check found.
 *
 * @param place {@code FILE:LINE} of the setting that it concerns
 * @param message the cause and the remedy
 */
public record Finding(Level level, String place, String message) {
    /** How much it matters. */
    public enum Level {
        /** The configuration or a server's setting is wrong. */
        ERROR,
        /** A server could not be asked. */
        UNREACHABLE,
        WARNING
    }

    /** The warnings that the files alone give. */
    public static List<Finding> ofFiles(Config config) {
        return config.places().passedOver().stream()
                .map(message -> new Finding(Level.WARNING, config.places().ofRulesDir(), message))
                .toList();
    }

    /** Without its level. */
    String sentence() {
        return place + ": " + message;
    }

    @Override
    public String toString() {
        return place + ": " + level.name().toLowerCase(Locale.ROOT) + ": " + message;
    }
}
