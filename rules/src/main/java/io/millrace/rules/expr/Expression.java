package io.millrace.rules.expr;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.googlecode.aviator.exception.CompileExpressionErrorException;
import com.googlecode.aviator.exception.ExpressionSyntaxErrorException;
import com.googlecode.aviator.exception.UnsupportedFeatureException;
import com.googlecode.aviator.parser.ExpressionParser;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.row.RowLayout;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An expression on a change. Immutable, and shared by all threads. */
public final class Expression {
    private static final int MAX_CHARS = 16_384;

    private final Node tree;
    private final SourceZones zones;

    // Compiled at first use, since most conditions are decided on the row's bytes. A race compiles it twice.
    private volatile @Nullable AviatorProgram<ChangeView> program;

    // Kept, so that rules which share this share that too.
    private volatile @Nullable Expression before;

    private Expression(Node tree, SourceZones zones) {
        this.zones = zones;
        this.tree = tree;
    }

    /**
     * Parses and checks the text.
     *
     * @throws RuleException if it is not an expression that rules allow
     */
    public static Expression parse(String source) {
        return parse(source, SourceZones.STORED);
    }

    static Expression parse(String source, SourceZones zones) {
        return new Expression(treeOf(source, Scope.CHANGE), zones);
    }

    /** The same for an expression that sees {@code alert} in place of a row. */
    public static Expression parseOnAlert(String source) {
        return new Expression(treeOf(source, Scope.ALERT), SourceZones.STORED);
    }

    static Node treeOf(String source, Scope scope) {
        if (source.length() > MAX_CHARS) {
            throw new RuleException("An expression has at most %d characters, but this has %d. Split the rule."
                    .formatted(MAX_CHARS, source.length()));
        }
        if (source.indexOf('\uffff') >= 0 || !UTF_8.newEncoder().canEncode(source)) {
            throw new RuleException("The expression holds U+FFFF or half a surrogate pair. Remove it.");
        }
        TreeBuilder builder = new TreeBuilder(scope);
        GuardedLexer lexer = new GuardedLexer(source);
        try {
            new ExpressionParser(AviatorSandbox.AVIATOR, lexer, builder).parse();
            Nodes.check(builder.tree(), 0);
            return builder.tree();
        } catch (RuleException e) {
            throw e;
        } catch (UnsupportedFeatureException e) {
            throw GuardedLexer.notAnExpression("an assignment (to compare, write ==)");
        } catch (RuntimeException e) {
            throw syntaxError(source, lexer.getCurrentIndex(), e);
        }
    }

    private static RuleException syntaxError(String source, int index, RuntimeException cause) {
        String reason = "unexpected input";
        if (cause instanceof ExpressionSyntaxErrorException || cause instanceof CompileExpressionErrorException) {
            reason = String.valueOf(cause.getMessage())
                    .replaceFirst("^Syntax error: ", "")
                    .replaceFirst("(?s)(, maybe forget| at -?\\d+, lineNumber| at index).*", "");
        }
        if (reason.startsWith("Unsupported escape")) {
            reason +=
                    "; in quoted text write the character itself, and put a pattern between slashes, as in /\\d\\x{3040}/";
        }
        return new RuleException("Syntax error at character %d (%s), after: %s"
                .formatted(
                        index,
                        reason,
                        source.substring(Math.max(0, index - 40), index).strip()));
    }

    public Node tree() {
        return tree;
    }

    public SourceZones zones() {
        return zones;
    }

    /** The operands of the outermost {@code &&}; without one, the expression itself. */
    public List<Expression> conjuncts() {
        return tree instanceof Node.And
                ? tree.children().stream()
                        .map(term -> new Expression(term, zones))
                        .toList()
                : List.of(this);
    }

    /** The same expression, with each column read from the row before an update. */
    public Expression onRowBefore() {
        Expression made = before;
        if (made == null) {
            made = new Expression(ImageReferences.on(Side.BEFORE, tree), zones);
            before = made;
        }
        return made;
    }

    /** The same expression, with {@code before} and {@code after} both standing for {@code row}. */
    public Expression onRow() {
        return namesAnImage() ? new Expression(ImageReferences.on(Side.ROW, tree), zones) : this;
    }

    /** Whether it reads a column of {@code before} or {@code after}, and so tells an update's rows apart itself. */
    public boolean namesAnImage() {
        return ImageReferences.namesOne(tree);
    }

    /** A name in it whose value depends on the change, and not only on the row: {@code op}, for one. */
    public Optional<String> beyondRow() {
        return ImageReferences.beyondRow(tree);
    }

    /** Reports the name, with the nearest one, if the table has no such column. */
    public static void checkColumn(String name, RowLayout layout, Consumer<String> problems) {
        Columns.checkName(name, layout, problems);
    }

    /** Reports each column that it cannot read from such a table. An expression with a problem must not be run. */
    public void checkColumns(RowLayout layout, Consumer<String> problems) {
        Columns.check(tree, layout, problems);
    }

    /**
     * Whether it is true of the change. NULL is not.
     *
     * @throws RuleException if it cannot evaluate the change
     */
    public boolean test(ChangeView change) {
        return ExpressionValues.truth(value(change));
    }

    /**
     * Its value as text, or null for NULL.
     *
     * @throws RuleException if it cannot evaluate the change
     */
    public @Nullable String text(ChangeView change) {
        Object value = value(change);
        return value == null ? null : ExpressionValues.text(value);
    }

    /**
     * Its value, or null for NULL. A date or time is a {@link Time}.
     *
     * @throws RuleException if it cannot evaluate the change
     */
    public @Nullable Object value(ChangeView change) {
        AviatorProgram<ChangeView> compiled = program;
        if (compiled == null) {
            compiled = new AviatorProgram<>(tree, new ChangeVariables(zones)::of);
            program = compiled;
        }
        return compiled.run(change);
    }
}
