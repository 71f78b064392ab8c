package io.millrace.tools.audit;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.write.Effect;
import io.millrace.engine.write.Write;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader.Depth;
import io.millrace.sinks.destination.MirrorReader.Place;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A mirror, as an audit sees it. */
record Mirror(RuleSpec spec, Form form) {
    static Mirror of(RuleSpec spec) {
        return new Mirror(spec, Form.of(spec.output()));
    }

    String name() {
        return spec.name();
    }

    /** For a mirror as it once was. No rule can have a line end in its name. */
    static String formerName(String rule, int number) {
        return rule + "\n" + number;
    }

    /** The name that users know. */
    String shownName() {
        return name().split("\n", 2)[0];
    }

    Shape shape() {
        return spec.output().as();
    }

    boolean hasTombstones() {
        return !spec.output().tombstoneTtl().isZero();
    }

    /** A key that never expires is wrong if the rule has a {@code ttl}. */
    Depth depth() {
        return spec.output().ttl().isZero() ? Depth.VALUE : Depth.VALUE_AND_EXPIRY;
    }

    /** Whether the write leaves something in the sink. Redis has no hash without fields. */
    boolean isStoredBy(Write write) {
        return write.kind() == shape().kind()
                && !write.vacates()
                && !(shape() == Shape.HASH && write.valueLength() == 0);
    }

    Place placeOf(Write write) {
        return new Place(
                shape(), write.copyOfKey().array(), write.effect() == Effect.MEMBER ? write.copyOfValue() : null);
    }

    /** The same rule, taking a table's rows. It makes what is compared: no compression, no envelope and no tombstones. */
    RuleSpec forComparing(@Nullable String source) {
        Output real = spec.output();
        return takingRows(
                source,
                new Output(
                        real.as(),
                        true,
                        Content.ROW,
                        real.value(),
                        real.member(),
                        real.score(),
                        real.selection(),
                        Duration.ZERO,
                        0,
                        Duration.ZERO,
                        0,
                        Compression.NONE,
                        null,
                        real.index(),
                        null));
    }

    /** The same rule with that source and that output, whose {@code ops} include a table's rows. */
    RuleSpec takingRows(@Nullable String source, Output output) {
        Set<Op> ops = EnumSet.of(Op.SNAPSHOT);
        ops.addAll(spec.ops());
        return new RuleSpec(
                spec.name(),
                source,
                spec.tables(),
                spec.excludeTables(),
                ops,
                spec.when(),
                spec.sink(),
                spec.key(),
                output,
                spec.lookups());
    }
}
