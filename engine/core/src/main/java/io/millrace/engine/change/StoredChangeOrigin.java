package io.millrace.engine.change;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.message.ChangeOrigin;
import io.millrace.engine.message.Message;
import io.millrace.engine.message.MessageOrigins;
import io.millrace.engine.message.PartitionMove;
import io.millrace.engine.message.Provenance;
import io.millrace.engine.position.PartitionState;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.position.Transaction;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a letter keeps of the message that carried its change.
 *
 * @param own that of the letter's change, the only one that is asked for
 */
record StoredChangeOrigin(ChangeOrigin own, PartitionState before, PartitionState after) implements MessageOrigins {
    private static final String WHERE = "A dead letter";
    private static final String BEFORE = "before";
    private static final String AFTER = "after";
    private static final String THROUGH = "through";
    private static final int ABSENT = -1;

    @Override
    public ChangeOrigin changeOrigin(int index) {
        return own;
    }

    static void write(ChangeOrigin changeOrigin, Transaction transaction, ByteWriter out) {
        Provenance provenance = changeOrigin.provenance();
        Provenance.Relayed relayed = provenance.relayed();
        Progress places = new Progress(Map.of(
                BEFORE, transaction.progressAt(transaction.firstVersion() - 1),
                AFTER, transaction.progressAt(transaction.lastVersion())));
        out.putString((relayed == null ? places : places.with(THROUGH, relayed.through())).toJson());
        if (relayed != null) {
            out.putString(relayed.stream()).putString(relayed.source()).putByte(relayed.inOrder() ? 1 : 0);
        }
        out.putLong(provenance.commitMicros()).putLong(provenance.transactionRows());
        out.putString(provenance.position()).putString(Objects.toString(provenance.gtid(), ""));
        out.putString(changeOrigin.origin())
                .putLong(changeOrigin.version())
                .putString(changeOrigin.half().name());
        ChangeOrigin.Unreadable unreadable = changeOrigin.unreadable();
        out.putByte(unreadable == null ? 0 : 1);
        if (unreadable != null) {
            Message message = unreadable.message();
            out.putString(message.topic()).putLong(message.timestampMs());
            write(message.key(), out);
            write(message.value(), out);
            write(message.typed(), out);
            out.putString(unreadable.reason());
        }
    }

    private static void write(byte @Nullable [] bytes, ByteWriter out) {
        if (bytes == null) {
            out.putInt(ABSENT);
        } else {
            out.putInt(bytes.length).put(bytes);
        }
    }

    static StoredChangeOrigin read(ByteReader in) {
        Progress places = Progress.fromJson(in.string(), WHERE);
        SourceProgress through = places.of(THROUGH);
        Provenance.Relayed relayed =
                through == null ? null : new Provenance.Relayed(in.string(), in.string(), through, in.u8() != 0);
        Provenance provenance = new Provenance(in.i64(), in.i64(), in.string(), orNull(in.string()), relayed);
        ChangeOrigin changeOrigin =
                new ChangeOrigin(in.string(), in.i64(), provenance, PartitionMove.valueOf(in.string()), unreadable(in));
        return new StoredChangeOrigin(
                changeOrigin,
                requireNonNull(places.of(BEFORE)).partitionState(),
                requireNonNull(places.of(AFTER)).partitionState());
    }

    private static ChangeOrigin.@Nullable Unreadable unreadable(ByteReader in) {
        return in.u8() == 0
                ? null
                : new ChangeOrigin.Unreadable(
                        new Message(in.string(), in.i64(), bytes(in), bytes(in), bytes(in)), in.string(), null);
    }

    private static byte @Nullable [] bytes(ByteReader in) {
        int length = in.i32();
        return length == ABSENT ? null : in.bytes(length);
    }

    private static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }
}
