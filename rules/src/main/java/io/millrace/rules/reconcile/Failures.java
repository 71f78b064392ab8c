package io.millrace.rules.reconcile;

import io.millrace.rules.expr.Side;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a reconciliation has lately been unable to evaluate. The reconciler's thread owns it, apart from {@link #current}. */
final class Failures {
    static final String EXPECT = "expect";

    /** How long a part that is not tried again counts as failing. */
    private static final long SHOWN_MICROS = TimeUnit.MINUTES.toMicros(10);

    private record Failure(String reason, long micros) {}

    private final Map<String, Failure> byPart = new TreeMap<>();
    private volatile List<String> current = List.of();
    private long keylessLeftMicros;
    private long keylessRightMicros;

    /** With when each side last had a change whose key is not known. */
    Failures(long keylessLeftMicros, long keylessRightMicros) {
        this.keylessLeftMicros = keylessLeftMicros;
        this.keylessRightMicros = keylessRightMicros;
    }

    /** Notes how a side or {@code expect} has fared: null if well. */
    void note(String part, @Nullable String reason, long micros) {
        if (reason != null) {
            byPart.put(part, new Failure(reason, micros));
            publish();
        } else if (!byPart.isEmpty() && byPart.remove(part) != null) {
            publish();
        }
    }

    void advance(long micros) {
        if (!byPart.isEmpty() && byPart.values().removeIf(failure -> micros - failure.micros() > SHOWN_MICROS)) {
            publish();
        }
    }

    private void publish() {
        current = byPart.values().stream().map(Failure::reason).toList();
    }

    /** Each begins with the name of its part. Any thread may ask. */
    List<String> current() {
        return current;
    }

    /** Notes a change that could belong to any key. */
    void noteKeyless(Side side, long micros) {
        if (side == Side.LEFT) {
            keylessLeftMicros = micros;
        } else {
            keylessRightMicros = micros;
        }
    }

    /** When the side last had such a change, or {@link Window#NEVER}. */
    long keylessMicros(Side side) {
        return side == Side.LEFT ? keylessLeftMicros : keylessRightMicros;
    }
}
