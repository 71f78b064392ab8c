package io.millrace.sinks.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Shape;
import io.millrace.engine.settings.Settings;
import io.millrace.engine.settings.TlsFiles;
import io.millrace.engine.settings.Type;
import io.millrace.engine.write.LaneSink;
import io.millrace.sinks.destination.Destination;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.sinks.destination.OutputReader;
import io.millrace.sinks.destination.SinkContext;
import io.millrace.sinks.destination.SinkUse;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A sink of {@code type: opensearch} or {@code elasticsearch}. */
public final class SearchDestination extends Destination {
    /** Secret, because a login may have been put into it. */
    private static final Type<URI> ADDRESS = new Type<>(SearchDestination::address, URI::toString, Type.Form.SECRET);

    private static final Type<String> API_KEY = new Type<>(SearchDestination::apiKey, key -> "***", Type.Form.SECRET);
    private static final Type<String> INDEX = new Type<>(SearchDestination::index, text -> text, Type.Form.TEMPLATE);
    private static final Type<Duration> TIMEOUT = Type.duration(Duration.ofMillis(10), Duration.ofMinutes(5));
    private static final List<String> SINK_SETTINGS_OF_REDIS = List.of("cluster", "compression", "dictionary");
    private static final String NOT_FOR_SEARCH =
            "does not go with a search sink, which takes plain JSON documents. Remove it.";

    /** Four requests of 2,000 side by side, of one batch or of two that overlap. Requests of 1,000 cost the server a tenth more for each document. */
    private static final int BATCH_WRITES = 8000;

    private final String type;
    private final SearchSettings settings;

    /** By file, for all the lanes that it makes. */
    private final Map<Path, IndexLedger> ledgers = new ConcurrentHashMap<>();

    public SearchDestination(String type, Settings sink) {
        this.type = type;
        URI uri = Objects.requireNonNullElse(sink.required("uri", ADDRESS), URI.create("https://unknown.invalid"));
        TlsFiles tls = TlsFiles.ofSink(sink, !usesTls(uri), "https");
        settings = new SearchSettings(
                uri,
                authorization(sink),
                sink.get("timeout", TIMEOUT, Duration.ofSeconds(30)),
                tls.ca(),
                tls.cert(),
                tls.key());
        SINK_SETTINGS_OF_REDIS.forEach(setting -> sink.refuseIfSet(setting, setting + " " + NOT_FOR_SEARCH));
    }

    private static URI address(String text) {
        URI uri;
        try {
            uri = new URI(text.strip().replaceFirst("/+$", ""));
        } catch (URISyntaxException quotesTheAddress) {
            uri = URI.create("");
        }
        Type.require(!text.contains("@"), "Give the login as user and password, not in the uri.");
        Type.require(
                String.valueOf(uri.getScheme()).matches("(?i)https?")
                        && uri.getHost() != null
                        && uri.getPort() <= 65_535
                        && uri.getRawQuery() == null
                        && uri.getRawFragment() == null,
                "Write http://HOST:PORT or https://HOST:PORT, with no _ in the host. Only a proxy's path may follow.");
        return uri;
    }

    private static boolean usesTls(URI uri) {
        return "https".equalsIgnoreCase(uri.getScheme());
    }

    private static @Nullable String authorization(Settings sink) {
        String user = sink.optional("user", Type.TEXT);
        String password = sink.optional("password", Type.PASSWORD);
        String apiKey = sink.optional("apiKey", API_KEY);
        if (sink.has("apiKey") && (sink.has("user") || password != null)) {
            sink.problem("apiKey", "apiKey takes the place of user and password. Remove one login.");
        } else if (sink.has("user") != (password != null)) {
            sink.problem(
                    password == null ? "user" : "password", "A login needs both user and password. Add the other.");
        } else if (user != null && user.contains(":")) {
            sink.problem("user", "HTTP cannot send a user with a colon. Put the password in password.");
        }
        if (apiKey != null) {
            return "ApiKey " + apiKey;
        }
        return user == null ? null : "Basic " + base64(user + ":" + password);
    }

    private static String apiKey(String typed) {
        String key = typed.strip();
        Type.require(key.matches("[!-~]+"), "Give the encoded key alone, or ID:KEY.");
        return key.contains(":") ? base64(key) : key;
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    /** What rows add to a template is evaluated when they come. */
    private static String index(String text) {
        Type.require(IndexNames.isValid(text.replaceAll("(?<!\\$)\\$\\{[^}]*}", "x")), IndexNames.RULE);
        return text;
    }

    @Override
    public Optional<MirrorReader> newMirrorReader() {
        return Optional.of(new SearchMirrorReader(settings));
    }

    @Override
    public boolean takesLanes() {
        return true;
    }

    @Override
    public boolean takesOnReset() {
        return true;
    }

    @Override
    public OptionalInt defaultMaxWrites() {
        return OptionalInt.of(BATCH_WRITES);
    }

    @Override
    public Output readOutput(Settings rule, List<Op> ops) {
        String index = Objects.requireNonNullElse(rule.required("index", INDEX), "index");
        OutputReader.refuseStoreSettings(rule, Set.of("as", "mirror", "payload"), NOT_FOR_SEARCH);
        if (rule.get("as", OutputReader.SHAPE, Shape.VALUE) != Shape.VALUE) {
            rule.problem("as", "A search sink keeps one document for each key, and no other shape. Remove as.");
        }
        boolean mirror = rule.get("mirror", Type.BOOLEAN, false);
        OutputReader.checkOps(rule, mirror, ops);
        return Output.document(
                index,
                mirror,
                rule.get("payload", OutputReader.CONTENT, mirror ? Content.ROW : Content.CHANGE),
                OutputReader.selection(rule));
    }

    @Override
    public boolean knowsItsKeys() {
        return true;
    }

    @Override
    public LaneSink create(SinkContext context) {
        // Under a name that a standby gets.
        Path ledgerFile = context.progressFile().resolveSibling("default.progress.filled");
        return new SearchSink(
                context.use().sink(),
                settings,
                namedIndexes(context.use(), false),
                context.progressFile(),
                ledgers.computeIfAbsent(ledgerFile, IndexLedger::new));
    }

    @Override
    public void check(SinkUse use, Consumer<String> errors, Consumer<String> warnings) {
        if (settings.authorization() != null
                && !usesTls(settings.uri())
                && !settings.uri().getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]")) {
            warnings.accept("its login would cross the network in the clear. Start the uri with https://.");
        }
        SearchProbe.check(settings, type, namedIndexes(use, false), namedIndexes(use, true), warnings);
    }

    private static Set<String> namedIndexes(SinkUse use, boolean ofMirrors) {
        return use.rules().stream()
                .filter(rule -> !ofMirrors || rule.output().mirror())
                .flatMap(rule -> Stream.ofNullable(rule.output().index()))
                .filter(index -> !index.contains("${"))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
