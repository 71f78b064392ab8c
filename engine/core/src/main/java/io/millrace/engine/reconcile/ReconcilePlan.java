package io.millrace.engine.reconcile;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.frame.ChangeCursor;
import io.millrace.engine.position.SourceKind;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/**
 * One reconciliation, as a pipeline or a replay needs it.
 *
 * @param sources those whose clocks close its windows
 * @param tables the tables of its sides; any thread may ask it
 * @param windows opens its windows in a folder
 * @param definition equal to that of another plan exactly if the one could stand in for the other
 */
public record ReconcilePlan(
        String name,
        Duration within,
        List<String> sources,
        ChangeCursor.Filter tables,
        Function<Path, Reconciler> windows,
        String owner,
        String severity,
        Object definition) {
    /** One that keeps its windows and its place in those sources, and stays stopped for that reason. */
    public static ReconcilePlan stopped(String name, List<String> sources, String why) {
        return new ReconcilePlan(
                name,
                Duration.ZERO,
                sources,
                (source, db, table) -> false,
                folder -> {
                    throw new MillraceException(why);
                },
                "",
                "",
                new Stopped(why));
    }

    private record Stopped(String why) {}

    /** Whether it was made by {@link #stopped}. */
    public boolean isStopped() {
        return definition instanceof Stopped;
    }

    /** The name under which lanes read its alerts. */
    public String alertSource() {
        return SourceKind.derivedFrom(name);
    }
}
