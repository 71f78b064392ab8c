package io.millrace.engine.position;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How far a lane has come in each source, by the source's name. It is stored as one line of JSON. Immutable. */
public final class Progress {
    public static final Progress NONE = new Progress(Map.of());

    private static final int FORMAT = 1;
    /** It adds the field {@code alerts}, and is written only for more than {@link #MAX_SPELLED_OUT} journals of alerts. */
    private static final int PACKED_FORMAT = 2;

    private static final int MAX_SPELLED_OUT = 4;
    private static final JsonFactory JSON = new JsonFactory();

    private final Map<String, SourceProgress> others;
    private final AlertProgress alerts;

    public Progress(Map<String, SourceProgress> sources) {
        Map<String, SourceProgress> ofAlerts = new HashMap<>();
        Map<String, SourceProgress> rest = new HashMap<>();
        sources.forEach((source, own) -> (AlertProgress.fits(source, own) ? ofAlerts : rest).put(source, own));
        others = Map.copyOf(rest);
        alerts = ofAlerts.isEmpty() ? AlertProgress.NONE : new AlertProgress(ofAlerts);
    }

    private Progress(Map<String, SourceProgress> others, AlertProgress alerts) {
        this.others = Map.copyOf(others);
        this.alerts = alerts;
    }

    public Map<String, SourceProgress> sources() {
        if (alerts.sources.isEmpty()) {
            return others;
        }
        Map<String, SourceProgress> all = new HashMap<>(alerts.sources);
        all.putAll(others);
        return Collections.unmodifiableMap(all);
    }

    public @Nullable SourceProgress of(String source) {
        SourceProgress progress = others.get(source);
        return progress != null ? progress : alerts.sources.get(source);
    }

    public Progress with(String source, SourceProgress progress) {
        boolean ofAlerts = AlertProgress.fits(source, progress) || alerts.sources.containsKey(source);
        Map<String, SourceProgress> copy = new HashMap<>(ofAlerts ? sources() : others);
        copy.put(source, progress);
        return ofAlerts ? new Progress(copy) : new Progress(copy, alerts);
    }

    /** Without the other sources. */
    public Progress only(Set<String> kept) {
        Map<String, SourceProgress> copy = new HashMap<>(sources());
        copy.keySet().retainAll(kept);
        return new Progress(copy);
    }

    /** Whether every change that the other has taken is taken here too. */
    public boolean includes(Progress other) {
        return includes(other.others) && (sharesAlerts(other) || includes(other.alerts.sources));
    }

    private boolean includes(Map<String, SourceProgress> theirs) {
        return theirs.entrySet().stream().allMatch(entry -> {
            SourceProgress own = of(entry.getKey());
            return own != null && own.includes(entry.getValue());
        });
    }

    private boolean sharesAlerts(Progress other) {
        // The maps are mostly the same object.
        return alerts.sources.equals(other.alerts.sources);
    }

    /** For each source, the further of the two. */
    public Progress union(Progress other) {
        boolean shared = sharesAlerts(other);
        Map<String, SourceProgress> furthest = new HashMap<>(shared ? others : sources());
        (shared ? other.others : other.sources())
                .forEach((source, theirs) ->
                        furthest.merge(source, theirs, (own, next) -> own.includes(next) ? own : next));
        return shared ? new Progress(furthest, alerts) : new Progress(furthest);
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof Progress other && others.equals(other.others) && sharesAlerts(other);
    }

    @Override
    public int hashCode() {
        return 31 * others.hashCode() + alerts.sources.size();
    }

    @Override
    public String toString() {
        return "Progress" + sources();
    }

    /** Equal progress gives equal text. */
    public String toJson() {
        boolean packed = alerts.sources.size() > MAX_SPELLED_OUT;
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(text)) {
            json.writeStartObject();
            json.writeNumberField("format", packed ? PACKED_FORMAT : FORMAT);
            write("sources", packed ? others : sources(), json);
            if (packed) {
                json.writeStringField("alerts", alerts.toText());
            }
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static void write(String field, Map<String, SourceProgress> all, JsonGenerator json) throws IOException {
        json.writeObjectFieldStart(field);
        for (Map.Entry<String, SourceProgress> entry : new TreeMap<>(all).entrySet()) {
            json.writeFieldName(entry.getKey());
            write(entry.getValue(), json);
        }
        json.writeEndObject();
    }

    private static void write(SourceProgress progress, JsonGenerator json) throws IOException {
        StoredPosition position = progress.position().stored();
        json.writeStartObject();
        json.writeStringField("journal", progress.journalId());
        json.writeNumberField("version", progress.version());
        json.writeNumberField("server", position.logId());
        json.writeStringField("file", position.log());
        json.writeNumberField("offset", position.offset());
        json.writeStringField("gtids", position.history());
        json.writeStringField("partial", Objects.toString(progress.partial(), ""));
        json.writeNumberField("rows", progress.rowsTaken());
        if (progress.inSnapshot()) {
            json.writeBooleanField("snapshot", true);
        }
        if (progress.partitionState().lastVersion() != 0) {
            json.writeNumberField("given", progress.partitionState().lastVersion());
        }
        if (progress.partitionState().leaderEpoch() != PartitionState.NO_EPOCH) {
            json.writeNumberField("epoch", progress.partitionState().leaderEpoch());
        }
        if (!progress.partitionState().marks().isEmpty()) {
            write("marks", progress.partitionState().marks(), json);
        }
        json.writeEndObject();
    }

    /**
     * Reads what {@link #toJson} wrote.
     *
     * @param where names the place that held the text, for the error
     */
    public static Progress fromJson(String text, String where) {
        try (JsonParser json = JSON.createParser(text)) {
            expect(json.nextToken() == JsonToken.START_OBJECT && "format".equals(json.nextFieldName()));
            int format = json.nextIntValue(0);
            StoredFormat.refuseNewer("The progress in " + where, format, PACKED_FORMAT);
            expect(format > 0 && "sources".equals(json.nextFieldName()));
            Map<String, SourceProgress> all = readAll(json);
            if (format == PACKED_FORMAT) {
                expect("alerts".equals(json.nextFieldName()) && json.nextToken() == JsonToken.VALUE_STRING);
                all.putAll(AlertProgress.parse(json.getText()));
            }
            return new Progress(all);
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(
                    where + " does not hold a Millrace progress. If something else wrote it, delete it.", e);
        }
    }

    private static Map<String, SourceProgress> readAll(JsonParser json) throws IOException {
        expect(json.nextToken() == JsonToken.START_OBJECT);
        Map<String, SourceProgress> all = new HashMap<>();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            all.put(name, read(json));
        }
        return all;
    }

    private static SourceProgress read(JsonParser json) throws IOException {
        expect(json.nextToken() == JsonToken.START_OBJECT);
        Map<String, String> fields = new HashMap<>();
        Map<String, SourceProgress> marks = Map.of();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            if (name.equals("marks")) {
                marks = readAll(json);
            } else {
                json.nextToken();
                fields.put(name, json.getText());
            }
        }
        String partial = field(fields, "partial");
        return new SourceProgress(
                field(fields, "journal"),
                Long.parseLong(field(fields, "version")),
                new StoredPosition(
                                Long.parseLong(field(fields, "server")),
                                field(fields, "file"),
                                Long.parseLong(field(fields, "offset")),
                                field(fields, "gtids"))
                        .decode(),
                partial.isEmpty() ? null : partial,
                Long.parseLong(field(fields, "rows")),
                fields.containsKey("snapshot"),
                new PartitionState(
                        marks,
                        Long.parseLong(fields.getOrDefault("given", "0")),
                        Integer.parseInt(fields.getOrDefault("epoch", "" + PartitionState.NO_EPOCH))));
    }

    private static String field(Map<String, String> fields, String name) {
        String value = fields.get(name);
        if (value == null) {
            throw new IllegalArgumentException("no " + name);
        }
        return value;
    }

    private static void expect(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException("unexpected JSON");
        }
    }
}
