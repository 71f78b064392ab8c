package io.millrace.tools.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.sinks.destination.MirrorReader;
import io.millrace.sinks.destination.MirrorReader.Stored;
import io.millrace.tools.console.Mask;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * A suspect that is wrong.
 *
 * @param repeated whether another row's difference has named the same place already
 */
record Difference(Suspect suspect, Kind kind, Stored stored, boolean repeated) {
    /** In what way. */
    enum Kind {
        MISSING,
        STALE,
        EXTRA;

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Whether it is a set's key that has another type, so that no member can be added to it. */
    boolean blocksMembers() {
        return stored.state() == MirrorReader.State.OTHER_TYPE
                && suspect.place().member() != null;
    }

    /** Its line of output. */
    Map<String, Object> fields(Mask mask) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("rule", suspect.mirror().shownName());
        fields.put("sink", suspect.mirror().spec().sink());
        fields.put("key", mask.apply(new String(suspect.place().key(), UTF_8)));
        byte[] member = suspect.place().member();
        if (member != null && !blocksMembers()) {
            fields.put("member", mask.apply(new String(member, UTF_8)));
        }
        fields.put("kind", kind.label());
        return fields;
    }
}
