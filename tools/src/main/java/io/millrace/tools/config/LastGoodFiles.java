package io.millrace.tools.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a pipeline remembers of its {@code rulesDir}. It is one file of the {@code dataDir}, so that a crash cannot leave a
 * rule that moved in both its files, or in neither. Immutable.
 *
 * @param ownNames those of the configuration file's own entries
 * @param versions the last good version of each file, by the file's name
 * @param refusals the files whose present version only a server can find wrong
 * @param hung the {@link RuleFileVersion#fingerprint} of each present version with a constructor that did not return
 */
record LastGoodFiles(
        int format,
        String pipeline,
        EntryNames ownNames,
        Map<String, Good> versions,
        Map<String, Refusal> refusals,
        List<String> hung) {
    static final String FILE = "rule-files";

    private static final Logger LOG = LoggerFactory.getLogger(LastGoodFiles.class);
    private static final int FORMAT = 1;

    static final LastGoodFiles NONE = of("", EntryNames.NONE, Map.of(), Map.of(), List.of());

    record Good(RuleFileVersion version, EntryNames names, List<AwaitedRule> rules) {}

    /** Why the version with that {@link RuleFileVersion#fingerprint} was refused. */
    record Refusal(String fingerprint, List<String> problems) {}

    /** Apart, so that a pipeline without {@code rulesDir} does not load it. */
    private static final class Json {
        static final ObjectMapper MAPPER = new ObjectMapper()
                .enable(
                        DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
                        DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);
    }

    static LastGoodFiles of(
            String pipeline,
            EntryNames ownNames,
            Map<String, Good> versions,
            Map<String, Refusal> refusals,
            List<String> hung) {
        return new LastGoodFiles(
                FORMAT, pipeline, ownNames, new TreeMap<>(versions), new TreeMap<>(refusals), List.copyOf(hung));
    }

    /** None if the folder has no such file, or is another pipeline's. */
    static LastGoodFiles read(Path dataDir, String pipeline) {
        Path file = dataDir.resolve(FILE);
        try {
            return Files.exists(file) ? parse(Files.readString(file), file, pipeline) : NONE;
        } catch (IOException e) {
            LOG.warn("{} cannot be read, so no rule file has a last good version: {}", file, e.toString());
            return NONE;
        }
    }

    /** Reads what {@link #text} gave. */
    static LastGoodFiles parse(String text, Object where, String pipeline) {
        StoredFormat.refuseNewer(where, text, StoredFormat.JSON, FORMAT);
        try {
            LastGoodFiles read = Json.MAPPER.readValue(text, LastGoodFiles.class);
            return read != null && read.pipeline.equals(pipeline) ? read : NONE;
        } catch (JsonProcessingException e) {
            LOG.warn("{} is damaged, so no rule file has a last good version. Check its disk.", where);
            return NONE;
        }
    }

    /** One line, which is the same for equal contents. */
    String text() {
        try {
            return Json.MAPPER.writeValueAsString(this);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The caller holds the lock of the folder. */
    void write(Path dataDir) throws IOException {
        Path file = dataDir.resolve(FILE);
        if (versions.isEmpty() && refusals.isEmpty() && hung.isEmpty()) {
            Files.deleteIfExists(file);
            return;
        }
        String text = text();
        if (!Files.exists(file) || !new String(Files.readAllBytes(file), UTF_8).equals(text)) {
            SmallFiles.replaceDurably(file, text.getBytes(UTF_8));
        }
    }
}
