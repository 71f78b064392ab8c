package io.millrace.engine.mysql;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import io.millrace.engine.bytes.ByteWriter;
import java.math.BigInteger;
import java.util.Arrays;

/**
 * Signs as MariaDB's ed25519 plugin expects: RFC 8032 with the password in place of the 32-byte secret. The JDK's
 * keys cannot have another length, hence the arithmetic here. It runs once per login.
 */
final class Ed25519 {
    private static final int BYTES = 32;
    private static final BigInteger P = ONE.shiftLeft(255).subtract(BigInteger.valueOf(19));
    private static final BigInteger ORDER =
            ONE.shiftLeft(252).add(new BigInteger("27742317777372353535851937790883648493"));
    private static final BigInteger D = divide(BigInteger.valueOf(-121665), BigInteger.valueOf(121666));
    private static final Point BASE = new Point(
            new BigInteger("15112221349535400772501151409588531511454012693041857206046113283949847762202"),
            divide(BigInteger.valueOf(4), BigInteger.valueOf(5)));

    private record Point(BigInteger x, BigInteger y) {
        Point plus(Point other) {
            BigInteger xx = x.multiply(other.x);
            BigInteger yy = y.multiply(other.y);
            BigInteger product = D.multiply(xx).multiply(yy).mod(P);
            return new Point(
                    divide(x.multiply(other.y).add(other.x.multiply(y)), ONE.add(product)),
                    divide(yy.add(xx), ONE.subtract(product)));
        }
    }

    private Ed25519() {}

    static byte[] sign(byte[] password, byte[] message) {
        byte[] expanded = Passwords.hash("SHA-512", password);
        BigInteger secret = number(Arrays.copyOf(expanded, BYTES))
                .andNot(BigInteger.valueOf(7))
                .clearBit(255)
                .setBit(254);
        BigInteger r = scalar(Arrays.copyOfRange(expanded, BYTES, 2 * BYTES), message);
        byte[] commitment = timesBase(r);
        BigInteger s = scalar(commitment, timesBase(secret), message)
                .multiply(secret)
                .add(r)
                .mod(ORDER);
        return new ByteWriter(2 * BYTES).put(commitment).put(bytes(s)).toArray();
    }

    /** A ladder, so that the count of operations does not depend on the secret's bits. */
    private static byte[] timesBase(BigInteger factor) {
        Point[] pair = {new Point(ZERO, ONE), BASE};
        for (int i = 254; i >= 0; i--) {
            int bit = factor.testBit(i) ? 1 : 0;
            pair[1 - bit] = pair[0].plus(pair[1]);
            pair[bit] = pair[bit].plus(pair[bit]);
        }
        return bytes(pair[0].x().testBit(0) ? pair[0].y().setBit(255) : pair[0].y());
    }

    private static BigInteger scalar(byte[]... parts) {
        return number(Passwords.hash("SHA-512", parts)).mod(ORDER);
    }

    private static BigInteger divide(BigInteger dividend, BigInteger divisor) {
        return dividend.multiply(divisor.modInverse(P)).mod(P);
    }

    private static BigInteger number(byte[] littleEndian) {
        return new BigInteger(1, reversed(littleEndian));
    }

    private static byte[] bytes(BigInteger number) {
        return Arrays.copyOf(reversed(number.toByteArray()), BYTES);
    }

    private static byte[] reversed(byte[] bytes) {
        byte[] result = new byte[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            result[i] = bytes[bytes.length - 1 - i];
        }
        return result;
    }
}
