package io.millrace.engine.inspect;

import io.millrace.engine.change.ChangeView;
import java.util.function.Consumer;

/** The changes that follow some progress. It reads nothing until it is first asked. One thread owns it. */
public interface ChangeTail extends AutoCloseable {
    /** Gives those that it has not given yet, at least as far as the lanes have come. A view is valid during its call. */
    void catchUp(Consumer<ChangeView> consumer);

    @Override
    void close();
}
