package io.millrace.rules.expr;

import com.googlecode.aviator.code.CodeGenerator;
import com.googlecode.aviator.lexer.token.NumberToken;
import com.googlecode.aviator.lexer.token.PatternToken;
import com.googlecode.aviator.lexer.token.Token;
import com.googlecode.aviator.lexer.token.Variable;
import com.googlecode.aviator.parser.Parser;
import com.googlecode.aviator.runtime.FunctionParam;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds a tree from the operands and operators that Aviator's parser delivers in postfix order. Aviator has no tree of
 * its own, and this interface is internal to it, so its version is pinned.
 */
final class TreeBuilder implements CodeGenerator {
    private final Scope scope;
    private final List<Node> operands = new ArrayList<>();
    private final Deque<OpenCall> calls = new ArrayDeque<>();

    private record OpenCall(Token<?> name, int firstArgument) {}

    TreeBuilder(Scope scope) {
        this.scope = scope;
    }

    Node tree() {
        if (operands.size() != 1 || !calls.isEmpty()) {
            throw new RuleException("The expression is incomplete. Check its brackets and operands.");
        }
        return operands.get(0);
    }

    private Node pop() {
        return operands.remove(operands.size() - 1);
    }

    private void binary(Operator operator) {
        Node right = pop();
        operands.add(Nodes.binary(operator, pop(), right));
    }

    private Node leaf(Token<?> token) {
        if (token instanceof NumberToken number) {
            Number value = number.getNumber();
            Arithmetic.bounded(Arithmetic.decimal(value));
            return new Node.Literal(value instanceof BigInteger big ? Arithmetic.narrow(big) : value);
        } else if (token instanceof PatternToken) {
            return new Node.Literal(new Regex(token.getLexeme()));
        } else if (!(token instanceof Variable)) {
            return new Node.Literal(token.getLexeme());
        }
        return switch (token.getLexeme()) {
            case "true" -> new Node.Literal(true);
            case "false" -> new Node.Literal(false);
            case "nil" -> new Node.Literal(null);
            default -> Nodes.variable(token.getLexeme(), scope);
        };
    }

    @Override
    public void onConstant(Token<?> token) {
        operands.add(leaf(token));
    }

    @Override
    public void onArray(Token<?> token) {
        if (token instanceof Variable) {
            operands.add(leaf(token));
        }
    }

    @Override
    public void onMethodName(Token<?> token) {
        calls.push(new OpenCall(token, operands.size()));
    }

    @Override
    public void onMethodInvoke(Token<?> token) {
        OpenCall call = calls.pop();
        List<Node> arguments = operands.subList(call.firstArgument(), operands.size());
        if (scope.sides().isEmpty() && call.name().getLexeme().equals("changed")) {
            throw new RuleException("changed() is for rules. Here there are only message and topic.");
        }
        String name = call.name().getLexeme();
        Node node = scope.equals(Scope.PAIR) ? Aggregates.of(name, arguments) : null;
        node = node == null ? Nodes.call(name, new ArrayList<>(arguments)) : node;
        arguments.clear();
        operands.add(node);
    }

    @Override
    public void onAndRight(Token<?> token) {
        Node right = pop();
        operands.add(Nodes.and(pop(), right));
    }

    @Override
    public void onJoinRight(Token<?> token) {
        Node right = pop();
        operands.add(Nodes.or(pop(), right));
    }

    @Override
    public void onTernaryRight(Token<?> token) {
        Node otherwise = pop();
        Node then = pop();
        operands.add(Nodes.choice(pop(), then, otherwise));
    }

    @Override
    public void onNot(Token<?> token) {
        operands.add(new Node.Not(pop()));
    }

    @Override
    public void onNeg(Token<?> token) {
        operands.add(Nodes.negate(pop()));
    }

    @Override
    public void onBitNot(Token<?> token) {
        operands.add(new Node.Literal(-1L));
        binary(Operator.BIT_XOR);
    }

    @Override
    public void onShiftRight(Token<?> token) {
        binary(Operator.SHIFT_RIGHT);
    }

    @Override
    public void onShiftLeft(Token<?> token) {
        binary(Operator.SHIFT_LEFT);
    }

    @Override
    public void onUnsignedShiftRight(Token<?> token) {
        binary(Operator.SHIFT_RIGHT_UNSIGNED);
    }

    @Override
    public void onBitOr(Token<?> token) {
        binary(Operator.BIT_OR);
    }

    @Override
    public void onBitAnd(Token<?> token) {
        binary(Operator.BIT_AND);
    }

    @Override
    public void onBitXor(Token<?> token) {
        binary(Operator.BIT_XOR);
    }

    @Override
    public void onAdd(Token<?> token) {
        binary(Operator.ADD);
    }

    @Override
    public void onSub(Token<?> token) {
        binary(Operator.SUBTRACT);
    }

    @Override
    public void onMult(Token<?> token) {
        binary(Operator.MULTIPLY);
    }

    @Override
    public void onExponent(Token<?> token) {
        binary(Operator.POWER);
    }

    @Override
    public void onDiv(Token<?> token) {
        binary(Operator.DIVIDE);
    }

    @Override
    public void onMod(Token<?> token) {
        binary(Operator.REMAINDER);
    }

    @Override
    public void onEq(Token<?> token) {
        binary(Operator.EQ);
    }

    @Override
    public void onNeq(Token<?> token) {
        binary(Operator.NE);
    }

    @Override
    public void onLt(Token<?> token) {
        binary(Operator.LT);
    }

    @Override
    public void onLe(Token<?> token) {
        binary(Operator.LE);
    }

    @Override
    public void onGt(Token<?> token) {
        binary(Operator.GT);
    }

    @Override
    public void onGe(Token<?> token) {
        binary(Operator.GE);
    }

    @Override
    public void onMatch(Token<?> token) {
        binary(Operator.MATCH);
    }

    @Override
    public void onArrayIndexEnd(Token<?> token) {
        binary(Operator.INDEX);
    }

    @Override
    public void onAssignment(Token<?> token) {
        throw GuardedLexer.notAnExpression("an assignment");
    }

    @Override
    public void onLambdaDefineStart(Token<?> token) {
        throw GuardedLexer.notAnExpression("a lambda");
    }

    // The rest mark places that only a generator of jumps needs, or that a refused lambda never reaches.

    @Override
    public void onAndLeft(Token<?> token) {}

    @Override
    public void onJoinLeft(Token<?> token) {}

    @Override
    public void onTernaryBoolean(Token<?> token) {}

    @Override
    public void onTernaryLeft(Token<?> token) {}

    @Override
    public void onTernaryEnd(Token<?> token) {}

    @Override
    public void onMethodParameter(Token<?> token) {}

    @Override
    public void onArrayIndexStart(Token<?> token) {}

    @Override
    public void onLambdaBodyStart(Token<?> token) {}

    @Override
    public void onLambdaBodyEnd(Token<?> token) {}

    @Override
    public void onLambdaArgument(Token<?> token, FunctionParam parameter) {}

    @Override
    public void setParser(Parser parser) {}

    @Override
    public com.googlecode.aviator.@Nullable Expression getResult(boolean unbox) {
        return null;
    }
}
