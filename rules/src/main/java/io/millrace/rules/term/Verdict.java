package io.millrace.rules.term;

/** What the bytes say of a term. */
enum Verdict {
    TRUE,
    FALSE,
    /** Aviator must be asked. Whatever would be an error is this. */
    UNSURE;

    static Verdict of(boolean value) {
        return value ? TRUE : FALSE;
    }
}
