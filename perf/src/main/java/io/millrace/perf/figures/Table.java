package io.millrace.perf.figures;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Prints a benchmark's figures, and holds them against their targets. The main thread owns it. */
public final class Table {
    private final List<String> misses = new ArrayList<>();
    private int targets;

    public void row(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    public void atMost(double target, double figure, String what) {
        judge(figure <= target, figure, "%s is %.2f, over %.2f", what, target);
    }

    public void atLeast(double target, double figure, String what) {
        judge(figure >= target, figure, "%s is %.2f, under %.2f", what, target);
    }

    /** A figure that is not finite comes from dividing by something that was not measured. */
    private void judge(boolean met, double figure, String miss, String what, double target) {
        targets++;
        if (!Double.isFinite(figure)) {
            misses.add(what + " was not measured");
        } else if (!met) {
            misses.add(String.format(Locale.ROOT, miss, what, figure, target));
        }
    }

    public int exitCode() {
        return misses.isEmpty() ? 0 : 1;
    }

    String verdict() {
        if (!misses.isEmpty()) {
            return "Missed: " + String.join("; ", misses);
        }
        return targets == 0 ? "Nothing that has a target was run." : "Every target is met.";
    }

    public void printVerdict() {
        System.out.println(verdict());
    }
}
