package io.millrace.engine.settings;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code maxRate}, as it was typed: so many per second, minute or hour. */
public record Rate(String text, double count, Duration per) {
    public static final Type<Rate> TYPE = new Type<>(
            text -> parse(text, "Write a number of writes per s, m or h, such as 5000/s or 20/m."),
            Rate::text,
            Type.Form.PLAIN);

    private static final Pattern TEXT = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?) */ *([smh])");

    /** For a {@link Type}, which then refuses any other text with that remedy. */
    public static Rate parse(String text, String remedy) {
        Matcher rate = TEXT.matcher(text.strip());
        Type.require(rate.matches() && Double.parseDouble(rate.group(1)) > 0, remedy);
        long seconds = (long) Math.pow(60, "smh".indexOf(rate.group(2)));
        return new Rate(text, Double.parseDouble(rate.group(1)), Duration.ofSeconds(seconds));
    }

    public double perSecond() {
        return count / per.toSeconds();
    }
}
