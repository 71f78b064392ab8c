package io.millrace.rules.expr;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;

/** Arithmetic that never wraps round. It is exact unless a floating-point value takes part, as in SQL. */
final class Arithmetic {
    private static final int MAX_DIGITS = 1000;

    private Arithmetic() {}

    static int compare(Number left, Number right) {
        if (left instanceof Long a && right instanceof Long b) {
            return Long.compare(a, b);
        }
        if (left instanceof Double || right instanceof Double) {
            // Adding zero turns -0.0 into 0.0.
            return Double.compare(left.doubleValue() + 0.0, right.doubleValue() + 0.0);
        }
        return decimal(left).compareTo(decimal(right));
    }

    static Number apply(Operator operator, Number left, Number right) {
        return switch (operator) {
            case ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER -> basic(operator, left, right);
            case POWER -> power(left, right);
            default -> bits(operator, left, right);
        };
    }

    private static Number basic(Operator operator, Number left, Number right) {
        if ((operator == Operator.DIVIDE || operator == Operator.REMAINDER) && compare(right, 0L) == 0) {
            throw new RuleException(
                    "Division by zero. Test the divisor first, as in row.n != 0 && row.total / row.n > 5.");
        }
        if (left instanceof Double || right instanceof Double) {
            return finite(floating(operator, left.doubleValue(), right.doubleValue()));
        }
        boolean whole = isWhole(left) && isWhole(right);
        BigDecimal a = decimal(left);
        BigDecimal b = decimal(right);
        BigDecimal result = bounded(
                switch (operator) {
                    case ADD -> a.add(b);
                    case SUBTRACT -> a.subtract(b);
                    case MULTIPLY -> a.multiply(b);
                    case DIVIDE -> whole ? a.divide(b, 0, RoundingMode.DOWN) : a.divide(b, MathContext.DECIMAL128);
                    default -> a.remainder(b);
                });
        return whole ? narrow(result.toBigInteger()) : result;
    }

    private static double floating(Operator operator, double a, double b) {
        return switch (operator) {
            case ADD -> a + b;
            case SUBTRACT -> a - b;
            case MULTIPLY -> a * b;
            case DIVIDE -> a / b;
            default -> a % b;
        };
    }

    private static Number power(Number base, Number exponent) {
        if (base instanceof Double || !(exponent instanceof Long times) || times < 0) {
            return finite(Math.pow(base.doubleValue(), exponent.doubleValue()));
        }
        BigDecimal exact = decimal(base);
        if (times > 4L * MAX_DIGITS / exact.precision()) {
            throw tooLarge();
        }
        BigDecimal result = bounded(exact.pow(times.intValue()));
        return isWhole(base) ? narrow(result.toBigInteger()) : result;
    }

    private static Number bits(Operator operator, Number left, Number right) {
        if (!isWhole(left) || !isWhole(right)) {
            throw new RuleException(operator.symbol() + " needs integers. Convert its operands with long().");
        }
        BigInteger a = decimal(left).toBigInteger();
        BigInteger b = decimal(right).toBigInteger();
        return narrow(
                switch (operator) {
                    case BIT_AND -> a.and(b);
                    case BIT_OR -> a.or(b);
                    case BIT_XOR -> a.xor(b);
                    case SHIFT_LEFT -> a.shiftLeft(distance(b));
                    case SHIFT_RIGHT -> a.shiftRight(distance(b));
                    default ->
                        a.signum() < 0 ? BigInteger.valueOf(toLong(a) >>> distance(b)) : a.shiftRight(distance(b));
                });
    }

    private static int distance(BigInteger bits) {
        if (bits.signum() < 0 || bits.bitLength() > 6) {
            throw new RuleException("A shift must be by 0 to 63 bits.");
        }
        return bits.intValue();
    }

    static Number round(Number value, RoundingMode mode) {
        return narrow(decimal(value).setScale(0, mode).toBigInteger());
    }

    /** The number without its fraction. */
    static long toLong(Number value) {
        if (round(value, RoundingMode.DOWN) instanceof Long whole) {
            return whole;
        }
        throw new RuleException("A number does not fit in 64 bits. Use bigint() or decimal() for it.");
    }

    static BigDecimal decimal(Number value) {
        if (value instanceof BigDecimal decimal) {
            return decimal;
        } else if (value instanceof BigInteger big) {
            return new BigDecimal(big);
        }
        return value instanceof Double floating ? BigDecimal.valueOf(floating) : BigDecimal.valueOf(value.longValue());
    }

    static BigDecimal parse(String text) {
        if (text.length() > MAX_DIGITS) {
            throw tooLarge();
        }
        try {
            return bounded(new BigDecimal(text));
        } catch (NumberFormatException e) {
            throw new RuleException(
                    "Cannot convert text that is not a number. Test it first, as in row.code =~ /[0-9]+/.");
        }
    }

    static Number narrow(BigInteger value) {
        if (value.bitLength() < Long.SIZE) {
            return value.longValue();
        }
        return value;
    }

    static double finite(double value) {
        if (!Double.isFinite(value)) {
            throw new RuleException("A floating-point result is infinite or undefined. Test its input first.");
        }
        return value;
    }

    static BigDecimal bounded(BigDecimal value) {
        if (value.precision() > MAX_DIGITS || Math.abs((long) value.scale()) > MAX_DIGITS) {
            throw tooLarge();
        }
        return value;
    }

    private static RuleException tooLarge() {
        return new RuleException("A number would have more than " + MAX_DIGITS + " digits. Use smaller numbers.");
    }

    private static boolean isWhole(Number value) {
        return !(value instanceof BigDecimal || value instanceof Double);
    }
}
