package io.millrace.rules.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.rules.expr.TemplateScanner;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives keys that SQL would take for equal the same bytes. Each expression of the key is compared as loosely as the
 * loosest column that either side has put there. Immutable.
 */
final class KeyEquality {
    // What is true of a column. They are stored.
    static final int NUMBER = 1;
    static final int FRACTION = 2;
    static final int TEXT = 4;
    static final int IGNORES_CASE = 8;
    static final int IGNORES_ACCENTS = 16;
    static final int IGNORES_PADDING = 32;

    private static final int LOOSE = FRACTION | IGNORES_CASE | IGNORES_ACCENTS | IGNORES_PADDING;
    private static final Pattern NUMERAL = Pattern.compile("[+-]?\\d{1,400}(\\.\\d{0,400})?([eE][+-]?\\d{1,3})?");
    private static final Pattern FRACTION_ZEROS =
            Pattern.compile("(?<=\\d)(?:\\.0++|(\\.\\d{0,400}[1-9])0++)(?![\\d.])");
    private static final Pattern TIME = Pattern.compile(
            "(\\d{4}-\\d\\d-\\d\\dT|-?\\d?)\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?Z?", Pattern.CASE_INSENSITIVE);
    private static final Pattern MIDNIGHT = Pattern.compile("(?<=\\d{4}-\\d\\d-\\d\\d)[Tt]00:00:00(?![\\d.Zz])");
    private static final Pattern ACCENTS = Pattern.compile("[\\u0300-\\u036f]");

    /** The text around the expressions. If the sides differ in it, the whole key counts as one. */
    private final List<String> literals;

    private final boolean aligned;
    private final List<Integer> traits;
    private final int allTraits;
    private final boolean exact;

    private KeyEquality(List<String> literals, boolean aligned, List<Integer> traits) {
        this.literals = literals;
        this.aligned = aligned;
        this.traits = traits;
        allTraits = traits.stream().reduce(0, (one, other) -> one | other);
        exact = traits.stream().allMatch(part -> looseness(part) == 0);
    }

    /** With the stored {@link #traits}, or none. */
    static KeyEquality of(ReconcileSpec spec, List<Integer> stored) {
        List<String> literals = literals(spec.left().key());
        boolean aligned = literals.equals(literals(spec.right().key()));
        int parts = aligned ? literals.size() - 1 : 1;
        return new KeyEquality(literals, aligned, stored.size() == parts ? stored : Collections.nCopies(parts, 0));
    }

    private static List<String> literals(String template) {
        List<String> pieces = TemplateScanner.split(template);
        return IntStream.rangeClosed(0, pieces.size() / 2)
                .mapToObj(i -> pieces.get(2 * i))
                .toList();
    }

    List<Integer> traits() {
        return traits;
    }

    /** The same once a side's expression of that index has read a column with those traits. */
    KeyEquality with(int expression, int more) {
        List<Integer> next = new ArrayList<>(traits);
        int part = aligned ? expression : 0;
        next.set(part, next.get(part) | more);
        return new KeyEquality(literals, aligned, List.copyOf(next));
    }

    /** Whether every key has the same bytes under both. */
    boolean foldsLike(KeyEquality other) {
        return IntStream.range(0, traits.size())
                .allMatch(i -> looseness(traits.get(i)) == looseness(other.traits.get(i)));
    }

    /** Integers alone have one spelling. Text that meets them has many. */
    private static int looseness(int traits) {
        return (traits & LOOSE) | ((traits & NUMBER) != 0 && (traits & TEXT) != 0 ? FRACTION : 0);
    }

    JoinKey fold(JoinKey key) {
        if (exact || key.standsForNull()) {
            return key;
        }
        String text = key.text();
        String folded = aligned ? foldParts(text) : null;
        if (folded == null) {
            // Which value is where is not known, so a number may begin anywhere.
            folded = fold((allTraits & FRACTION) == 0 ? text : withoutZeros(text), allTraits & LOOSE & ~FRACTION);
        }
        return folded.equals(text) ? key : new JoinKey(folded.getBytes(UTF_8));
    }

    /** Without those at the end of a fraction, and with a date for its midnight. */
    private static String withoutZeros(String text) {
        return MIDNIGHT.matcher(FRACTION_ZEROS.matcher(text).replaceAll("$1")).replaceAll("");
    }

    /** Null if a value holds the text that follows it, or none does, so that the key could be split in two ways. */
    private @Nullable String foldParts(String text) {
        int last = traits.size();
        int end = text.length() - literals.get(last).length();
        if (!text.startsWith(literals.get(0))
                || !text.endsWith(literals.get(last))
                || end < literals.get(0).length()) {
            return null;
        }
        int[] cuts = new int[last];
        cuts[last - 1] = end;
        for (int part = last - 1; part > 0; part--) {
            cuts[part - 1] = text.lastIndexOf(
                    literals.get(part), cuts[part] - literals.get(part).length());
        }
        StringBuilder folded = new StringBuilder(literals.get(0));
        for (int part = 0, at = folded.length(); part < last; part++) {
            String next = literals.get(part + 1);
            if (part + 1 < last && (cuts[part] < at || text.indexOf(next, at) != cuts[part])) {
                return null;
            }
            folded.append(fold(text.substring(at, cuts[part]), looseness(traits.get(part))))
                    .append(next);
            at = cuts[part] + next.length();
        }
        return folded.toString();
    }

    private static String fold(String value, int looseness) {
        int end = value.length();
        while ((looseness & IGNORES_PADDING) != 0 && end > 0 && value.charAt(end - 1) == ' ') {
            end--;
        }
        String text = value.substring(0, end);
        if ((looseness & FRACTION) != 0 && NUMERAL.matcher(text).matches()) {
            return new BigDecimal(text).stripTrailingZeros().toPlainString();
        }
        if ((looseness & FRACTION) != 0 && TIME.matcher(text).matches()) {
            text = withoutZeros(text);
        }
        if ((looseness & IGNORES_ACCENTS) != 0 && !Normalizer.isNormalized(text, Normalizer.Form.NFD)) {
            text = ACCENTS.matcher(Normalizer.normalize(text, Normalizer.Form.NFD))
                    .replaceAll("");
        }
        if ((looseness & IGNORES_CASE) == 0) {
            return text;
        }
        StringBuilder lower = new StringBuilder(text.length());
        text.codePoints().forEach(point -> lower.appendCodePoint(Character.toLowerCase(Character.toUpperCase(point))));
        return lower.toString();
    }
}
