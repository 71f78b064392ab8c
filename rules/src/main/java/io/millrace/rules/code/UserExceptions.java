package io.millrace.rules.code;

import io.millrace.engine.error.MillraceException;
import io.millrace.rules.expr.RuleException;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Says what users' code threw, and where. A message may quote a row, so only what cannot is shown of it. */
public final class UserExceptions {
    private static final int MAX_CAUSES = 16;
    /** The rest of the URL may hold a password. */
    private static final Pattern NO_DRIVER = Pattern.compile("No suitable driver(?: found for jdbc:[a-z0-9]{1,20}:)?");

    private static final Pattern NETWORK_FAULT = Pattern.compile(
            "Connection refused|Connection reset|Connect(?:ion)? timed out|Read timed out|No route to host|Network is unreachable|Broken pipe");
    private static final Pattern SQL_STATE = Pattern.compile("[0-9A-Z]{5}");
    /** By the first two characters of an SQLSTATE. */
    private static final Map<String, String> SQL_CLASSES = Map.of(
            "08",
            "the connection failed",
            "22",
            "a value does not fit",
            "23",
            "a constraint is violated",
            "28",
            "the login was refused",
            "40",
            "the transaction was rolled back",
            "42",
            "bad syntax, an unknown name or a missing grant");

    private UserExceptions() {}

    /** A sentence that starts with {@code who}, the name of the code in that class. */
    public static String describe(String who, Throwable thrown, Class<?> code) {
        String place = place(thrown, code);
        if (thrown instanceof RuleException || thrown instanceof MillraceException) {
            return who + " failed" + place + ": " + thrown.getMessage();
        }
        List<Throwable> chain = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .toList();
        // A driver's own exception says most, and often lies between the user's and the network's.
        String causes = IntStream.range(1, chain.size())
                .filter(i -> i == 1 || i == chain.size() - 1 || chain.get(i) instanceof SQLException)
                .mapToObj(i -> ", caused by " + chain.get(i).getClass().getName() + detail(chain.get(i)))
                .collect(Collectors.joining());
        return who + " threw " + thrown.getClass().getName() + detail(thrown) + place + causes + ".";
    }

    private static String detail(Throwable thrown) {
        String message = String.valueOf(thrown.getMessage());
        String detail = "";
        if (thrown instanceof SQLException sql) {
            detail = detailOfSql(sql, message);
        } else if (thrown instanceof IOException) {
            detail = opening(NETWORK_FAULT, message);
        } else if (thrown instanceof NoClassDefFoundError
                || thrown instanceof IncompatibleClassChangeError
                || thrown instanceof ClassFormatError) {
            // The JVM words these, from the names in the code.
            detail = message;
        }
        return detail.isEmpty() ? "" : " (" + detail + ")";
    }

    private static String detailOfSql(SQLException thrown, String message) {
        String noDriver = opening(NO_DRIVER, message);
        String state = String.valueOf(thrown.getSQLState());
        if (!noDriver.isEmpty()) {
            return noDriver + "; put the driver's jar under plugins, and check the URL";
        } else if (!SQL_STATE.matcher(state).matches()) {
            return "";
        }
        String meaning = SQL_CLASSES.get(state.substring(0, 2));
        return (meaning == null ? "" : meaning + ": ") + "SQLSTATE " + state + ", error " + thrown.getErrorCode();
    }

    private static String opening(Pattern known, String message) {
        Matcher matcher = known.matcher(message);
        return matcher.lookingAt() ? matcher.group() : "";
    }

    private static String place(Throwable thrown, Class<?> code) {
        // A lambda's code, and often a nested class's, stands in the class around it.
        String outermost = code.getNestHost().getName();
        return Arrays.stream(thrown.getStackTrace())
                .filter(frame -> frame.getClassName().equals(outermost)
                        || frame.getClassName().startsWith(outermost + "$"))
                .filter(frame -> frame.getFileName() != null && frame.getLineNumber() > 0)
                .findFirst()
                .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
                .orElse("");
    }
}
