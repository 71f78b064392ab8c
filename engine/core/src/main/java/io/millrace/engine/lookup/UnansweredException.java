package io.millrace.engine.lookup;

import io.millrace.engine.error.MillraceException;

/** A query that a verdict depends on cannot be asked now. Unlike a full disk, it needs nothing but another try. */
public final class UnansweredException extends MillraceException {
    public UnansweredException(String message, Throwable cause) {
        super(message, cause);
    }
}
