package io.millrace.sinks.destination;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Output;
import io.millrace.engine.settings.Settings;
import io.millrace.engine.settings.Type;
import io.millrace.engine.write.LaneSink;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * All that depends on a sink's type: its settings, what its rules may write, its check, and how it is made. A type is one
 * subclass, which reads the sink's section, and one entry in {@code SinkTypes}. After a reported problem it
 * holds stand-ins, so that its rules can still be evaluated. Immutable.
 */
public abstract class Destination {
    /** The sink of one lane, not yet connected. */
    public abstract LaneSink create(SinkContext context);

    /**
     * Finds out, without writing, whether the sink would work.
     *
     * @throws UnavailableException if it cannot be asked
     * @throws MillraceException for an error after which nothing more can be found
     */
    public abstract void check(SinkUse use, Consumer<String> errors, Consumer<String> warnings);

    /**
     * The part of {@link #check} that a start and a reload run too: it warns of what the rules write and the target may
     * drop, with no error to show it. It must be quick.
     */
    public void checkLosses(SinkUse use, Consumer<String> warnings) {}

    /** Reads what a rule writes here, and refuses what this type cannot take. {@link OutputReader} has the parts. */
    public abstract Output readOutput(Settings rule, List<Op> ops);

    /** The setting whose line the findings of {@link #check} name. */
    public String checkedSetting() {
        return "uri";
    }

    /** Whether it may have lost writes that it had confirmed, when it comes back after an outage. */
    public boolean mayLoseData() {
        return false;
    }

    /** Whether it can make a write only if it has the key. If not, it never gets such a write. */
    public boolean knowsItsKeys() {
        return false;
    }

    /** Whether its zstd payloads use a trained dictionary. */
    public boolean hasDictionary() {
        return false;
    }

    /** Empty if what it holds cannot be read back. */
    public Optional<StoredKeys> storedKeys() {
        return Optional.empty();
    }

    /** A reader for an audit, not yet connected; empty if what mirrors write here cannot be read back. */
    public Optional<MirrorReader> newMirrorReader() {
        return Optional.empty();
    }

    /** Whether a source of those brokers and topics would read what this sink writes, as far as the addresses show. */
    public boolean feeds(String servers, List<String> topics) {
        return false;
    }

    /**
     * Whether it has the setting {@code onReset}. Without it a lane resumes: only a power cut can set back a progress that is
     * kept in {@code dataDir}, and the sink has then lost nothing.
     */
    public boolean takesOnReset() {
        return false;
    }

    /** Whether the sink keeps to {@code maxRate} itself, so that its lane must not. */
    public boolean pacesItself() {
        return false;
    }

    /** Whether whatever is written here tells somebody that something has happened. */
    public boolean takesEvents() {
        return false;
    }

    /** Whether several lanes may write to it. */
    public boolean takesLanes() {
        return false;
    }

    /** The default of {@code batch.maxWrites}, if it is not that of most sinks. */
    public OptionalInt defaultMaxWrites() {
        return OptionalInt.empty();
    }

    /** Reads the key of a rule that writes here. */
    public String readKey(Settings rule) {
        return Objects.requireNonNullElse(rule.required("key", Type.TEMPLATE), "key");
    }

    /** Like {@link #readOutput}, for a reconciliation's alerts. */
    public Output readAlertOutput(Settings alert) {
        return readOutput(alert, List.of());
    }
}
