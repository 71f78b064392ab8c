package io.millrace.tools.status;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures as people say them. The page's words.js says them alike. */
public final class Words {
    private static final List<String> SIZE_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB");

    private Words() {}

    static String span(long seconds) {
        if (seconds < 120) {
            return seconds + " s";
        }
        if (seconds < 2 * 3600) {
            return Math.round(seconds / 60.0) + " min";
        }
        return seconds < 48 * 3600 ? Math.round(seconds / 3600.0) + " h" : Math.round(seconds / 86_400.0) + " days";
    }

    /** How far a job is whose size is only estimated, so never all the way; empty if the estimate has proved too low. */
    public static String progress(long done, long estimate, @Nullable Long secondsLeft) {
        if (done >= estimate) {
            return "";
        }
        return "about " + 100 * done / estimate + "%" + (secondsLeft == null ? "" : ", " + span(secondsLeft) + " left");
    }

    static String owned(String name, String owner) {
        return owner.isEmpty() ? name : name + " (owner: " + owner + ")";
    }

    static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    static String size(long bytes) {
        int unit = Math.min(SIZE_UNITS.size() - 1, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        return unit == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, unit), SIZE_UNITS.get(unit));
    }
}
