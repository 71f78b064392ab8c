package io.millrace.rules.expr;

import java.util.List;

/** Spells texts that differ only in their layout alike, and keeps their meaning. Stored fingerprints depend on it. */
public final class CanonicalText {
    private CanonicalText() {}

    /** The expression without needless spaces, and with single quotes where they will do. */
    public static String ofExpression(String source) {
        String compact = compact(source, true);
        try {
            // The scan only guesses where a regular expression begins, so the parser has the last word.
            return compact.equals(source)
                            || Expression.parse(compact)
                                    .tree()
                                    .equals(Expression.parse(source).tree())
                    ? compact
                    : source.strip();
        } catch (RuleException e) {
            return source.strip();
        }
    }

    /** The template, which must parse, with the same done to each expression. */
    public static String ofTemplate(String source) {
        List<String> pieces = TemplateScanner.split(source);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < pieces.size(); i++) {
            text.append(i % 2 == 0 ? pieces.get(i).replace("${", "$${") : "${" + ofExpression(pieces.get(i)) + "}");
        }
        return text.toString();
    }

    /** The query without needless spaces. It is for comparing, since a comment no longer ends with its line. */
    public static String ofSql(String sql) {
        return compact(sql, false);
    }

    private static String compact(String source, boolean isExpression) {
        StringBuilder out = new StringBuilder();
        boolean spaced = false;
        for (int at = 0; at < source.length(); ) {
            char c = source.charAt(at);
            char last = out.isEmpty() ? ' ' : out.charAt(out.length() - 1);
            boolean opens = c == '\'' || c == '"' || (isExpression ? c == '/' && "~,(".indexOf(last) >= 0 : c == '`');
            int end = opens ? endOfQuoted(source, at) : at + 1;
            String token = source.substring(at, end);
            if (isExpression && c == '"' && token.indexOf('\'') < 0 && token.indexOf('\\') < 0) {
                token = token.replace('"', '\'');
            }
            if (!Character.isWhitespace(c)) {
                out.append(spaced && isOfWord(last) && isOfWord(c) ? " " : "").append(token);
            }
            spaced = Character.isWhitespace(c);
            at = end;
        }
        return out.toString();
    }

    private static int endOfQuoted(String source, int start) {
        int at = start + 1;
        while (at < source.length() && source.charAt(at) != source.charAt(start)) {
            at += source.charAt(at) == '\\' ? 2 : 1;
        }
        return Math.min(source.length(), at + 1);
    }

    private static boolean isOfWord(char c) {
        return Character.isLetterOrDigit(c) || c == '_';
    }
}
