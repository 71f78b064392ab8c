package io.millrace.engine.deadletter;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.route.Route;
import java.util.List;
import java.util.stream.Stream;

/**
 * A part of one source in which a lane has passed over all the changes of one rule.
 *
 * @param after what precedes the first of them
 * @param routes the lane conditions that gave them to the lane; none if the lane took every change of the rule
 */
public record Stretch(String source, SourceProgress after, SourceProgress last, List<Route> routes) {
    /** From the one change to the other, of the same source. */
    public static Stretch of(ChangeView first, ChangeView last, List<Route> routes) {
        return new Stretch(
                first.source(),
                first.transaction().progressAt(first.version() - 1),
                last.transaction().progressAt(last.version()),
                routes);
    }

    /** Whichever lane the change is for. */
    public boolean spans(ChangeView change) {
        return source.equals(change.source())
                && last.hasTaken(change.transaction(), change.version())
                && !after.hasTaken(change.transaction(), change.version());
    }

    /** What is left of it beyond that progress in its source, if anything is. */
    Stream<Stretch> beyond(SourceProgress done) {
        if (done.includes(last)) {
            return Stream.empty();
        }
        return Stream.of(done.includes(after) ? new Stretch(source, done, last, routes) : this);
    }

    static Stretch read(ByteReader in) {
        String source = in.string();
        SourceProgress after = requireNonNull(SetAsideFile.readProgress(in).of(source));
        SourceProgress last = requireNonNull(SetAsideFile.readProgress(in).of(source));
        return new Stretch(source, after, last, SetAsideFile.readList(in, () -> new Route(in.string(), in.string())));
    }

    void write(ByteWriter out) {
        out.putString(source)
                .putString(Progress.NONE.with(source, after).toJson())
                .putString(Progress.NONE.with(source, last).toJson())
                .putInt(routes.size());
        routes.forEach(route -> out.putString(route.lane()).putString(route.when()));
    }
}
