package io.millrace.rules.ruleset;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.api.Op;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.JsonValues;
import io.millrace.engine.row.RowLayout;
import io.millrace.rules.expr.Expression;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.TemplateScanner;
import io.millrace.rules.ruleset.JsonSlots.Place;
import io.millrace.rules.ruleset.JsonSlots.Slot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Text with {@code ${…}} expressions in it. If that text is JSON, no value can change its shape. Immutable, and shared by all threads. */
final class Template {
    /** There is a literal before each expression, and one after the last. */
    private final byte[][] literals;

    private final List<Expression> expressions;
    private final List<Place> places;
    private final Use use;

    /** How many of the first expressions are part of an index's name. */
    private final int indexParts;

    /** What the text is for. */
    enum Use {
        /** It names something, so a NULL leaves no text. */
        KEY,
        VALUE,
        /** People read it, and a whole JSON column is its text. */
        PROSE
    }

    private Template(List<byte[]> literals, List<Expression> expressions, List<Place> places, Use use, int indexParts) {
        this.indexParts = indexParts;
        this.literals = literals.toArray(byte[][]::new);
        this.expressions = List.copyOf(expressions);
        this.places = List.copyOf(places);
        this.use = use;
    }

    static Template parse(String source, Use use, Function<String, Expression> parser) {
        List<String> literals = new ArrayList<>();
        List<Expression> expressions = new ArrayList<>();
        List<String> pieces = TemplateScanner.split(source);
        for (int i = 0; i < pieces.size(); i++) {
            if (i % 2 == 0) {
                literals.add(pieces.get(i));
            } else {
                expressions.add(parser.apply(pieces.get(i)));
            }
        }
        JsonSlots json = JsonSlots.of(literals, use != Use.VALUE);
        return new Template(
                (json == null ? literals : json.literals)
                        .stream().map(literal -> literal.getBytes(UTF_8)).toList(),
                expressions,
                json == null ? Collections.nCopies(expressions.size(), Place.TEXT) : json.places,
                use,
                0);
    }

    List<Expression> expressions() {
        return expressions;
    }

    /** The text before each expression, and after the last. */
    List<String> literals() {
        return Stream.of(literals).map(literal -> new String(literal, UTF_8)).toList();
    }

    /** The same text, made from the row before an update. */
    Template onRowBefore() {
        return with(Expression::onRowBefore);
    }

    /** The same text, made from a row that has no other image. */
    Template onRow() {
        return with(Expression::onRow);
    }

    private Template with(UnaryOperator<Expression> rewrite) {
        return new Template(List.of(literals), expressions.stream().map(rewrite).toList(), places, use, indexParts);
    }

    /** That index's name, a slash, and this text. The first slash is always the one between them. */
    Template inIndex(Template index) {
        List<byte[]> joined = new ArrayList<>(List.of(index.literals));
        byte[] last = joined.remove(joined.size() - 1);
        joined.add(new ByteWriter(0).put(last).putByte('/').put(literals[0]).toArray());
        joined.addAll(List.of(literals).subList(1, literals.length));
        return new Template(
                joined,
                Stream.concat(index.expressions.stream(), expressions.stream()).toList(),
                Stream.concat(index.places.stream(), places.stream()).toList(),
                use,
                index.expressions.size());
    }

    /** The text with that in place of each expression. */
    String withEach(String value) {
        StringBuilder text = new StringBuilder(new String(literals[0], UTF_8));
        for (int i = 0; i < places.size(); i++) {
            Place place = places.get(i);
            boolean whole = place.slot() == Slot.STRING || place.slot() == Slot.VALUE;
            text.append(JsonSlots.escaped(whole ? '"' + value + '"' : value, place.depth()))
                    .append(new String(literals[i + 1], UTF_8));
        }
        return text.toString();
    }

    /** Prepares it for changes of a table that has all of its columns. */
    Bound bind(RowLayout layout, Op op) {
        return bind(layout, op, null);
    }

    /** The same, where each value's text first goes through {@code escape}. */
    Bound bind(RowLayout layout, Op op, @Nullable UnaryOperator<String> escape) {
        TemplatePart[] parts = new TemplatePart[expressions.size()];
        Arrays.setAll(parts, i -> new TemplatePart(expressions.get(i), places.get(i), use, escape, layout, op));
        return new Bound(
                literals, parts, indexParts, use == Use.VALUE && places.contains(new Place(Slot.IN_NUMBER, 0)));
    }

    /** A template for one table layout and one op. */
    static final class Bound {
        private final byte[][] literals;
        private final TemplatePart[] parts;
        private final int indexParts;
        private final boolean buildsNumbers;

        private Bound(byte[][] literals, TemplatePart[] parts, int indexParts, boolean buildsNumbers) {
            this.indexParts = indexParts;
            this.literals = literals;
            this.parts = parts;
            this.buildsNumbers = buildsNumbers;
        }

        /**
         * Appends the text, or a part of it if it fails.
         *
         * @return false if an expression is NULL, and the text has no way to say so
         * @throws RuleException if an expression cannot evaluate the change
         */
        boolean write(ChangeView change, ByteWriter out) {
            int start = out.size();
            for (int i = 0; i < parts.length; i++) {
                int from = out.size();
                if (!parts[i].write(change, out.put(literals[i]))) {
                    return false;
                }
                if (i < indexParts) {
                    hideSlashes(out, from);
                }
            }
            out.put(literals[parts.length]);
            if (buildsNumbers && !JsonValues.isValid(Arrays.copyOfRange(out.array(), start, out.size()))) {
                throw TemplatePart.notANumber();
            }
            return true;
        }

        /** A slash would cut the name short, and so choose another index. No name has a backslash, so the sink refuses it. */
        private static void hideSlashes(ByteWriter out, int from) {
            for (int at = from; at < out.size(); at++) {
                if (out.array()[at] == '/') {
                    out.array()[at] = '\\';
                }
            }
        }
    }
}
