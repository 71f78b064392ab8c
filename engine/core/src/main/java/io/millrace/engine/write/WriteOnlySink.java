package io.millrace.engine.write;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stands before a sink that cannot tell which keys it has, and drops the writes that depend on that. A delete passes, since
 * it does nothing to a key that is not there.
 */
public final class WriteOnlySink extends FilteringSink {
    public WriteOnlySink(LaneSink sink) {
        super(sink);
    }

    @Override
    boolean concerns(Write write) {
        return write.isIfPresent() && !write.removesKey();
    }

    @Override
    Function<Write, @Nullable Write> newFilter() {
        return write -> null;
    }
}
