package io.millrace.sinks.redis;

import io.millrace.engine.api.Op;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.compress.Payloads;
import io.millrace.engine.dictionary.DictionaryFile;
import io.millrace.engine.dictionary.SinkDictionary;
import io.millrace.engine.output.Output;
import io.millrace.engine.settings.Settings;
import io.millrace.engine.settings.TlsFiles;
import io.millrace.engine.settings.Type;
import io.millrace.engine.write.LaneSink;
import io.millrace.reader.api.PayloadReader;
import io.millrace.sinks.destination.Destination;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.sinks.destination.OutputReader;
import io.millrace.sinks.destination.SinkContext;
import io.millrace.sinks.destination.SinkDefinition;
import io.millrace.sinks.destination.SinkUse;
import io.millrace.sinks.destination.StoredKeys;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A sink of {@code type: redis}. */
public final class RedisDestination extends Destination implements LeaseServer {
    private static final Type<String> URI = new Type<>(RedisDestination::uri, RedisSettings::masked, Type.Form.SECRET);
    private static final RedisSettings STAND_IN = new RedisSettings("redis://unknown", false, null, null, null);

    private final RedisSettings settings;
    /** For the rules that name none. */
    private final Compression compression;

    private final boolean dictionary;

    private RedisDestination(RedisSettings settings, Compression compression, boolean dictionary) {
        this.compression = compression;
        this.settings = settings;
        this.dictionary = dictionary;
    }

    /** One that takes whatever a rule may write, and is never connected. */
    public static Destination standIn() {
        return new RedisDestination(STAND_IN, Compression.ZSTD, false);
    }

    public static Destination read(SinkDefinition definition) {
        Settings sink = definition.settings();
        String uri = sink.required("uri", URI);
        boolean cluster = sink.get("cluster", Type.BOOLEAN, false);
        TlsFiles tls = TlsFiles.ofSink(sink, uri != null && !usesTls(uri), "rediss");
        Compression compression = sink.get("compression", OutputReader.COMPRESSION, Compression.ZSTD);
        boolean dictionary = sink.get("dictionary", Type.BOOLEAN, false);
        if (dictionary && compression != Compression.ZSTD) {
            sink.problem("dictionary", "A dictionary is for zstd only. Set compression: zstd, or remove dictionary.");
        }
        return new RedisDestination(
                new RedisSettings(
                        Objects.requireNonNullElse(uri, STAND_IN.uri()), cluster, tls.ca(), tls.cert(), tls.key()),
                compression,
                dictionary);
    }

    private static boolean usesTls(String uri) {
        return Stream.of("rediss", "redis+ssl", "redis+tls").anyMatch(uri::startsWith);
    }

    private static String uri(String typed) {
        String uri = typed.strip();
        RedisSettings.masked(uri); // Throws, with the remedy, if it is not one.
        return uri;
    }

    @Override
    public RedisSettings settings() {
        return settings;
    }

    @Override
    public Optional<StoredKeys> storedKeys() {
        PayloadReader reader = new PayloadReader().withDictionaries(name -> RedisSinks.value(settings, name));
        return Optional.of((key, payloads) ->
                RedisSinks.read(settings, key, stored -> payloads.accept(Payloads.decompress(stored, reader))));
    }

    @Override
    public Optional<MirrorReader> newMirrorReader() {
        return Optional.of(new RedisMirrorReader(settings));
    }

    @Override
    public boolean mayLoseData() {
        return true;
    }

    @Override
    public boolean hasDictionary() {
        return dictionary;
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
    public Output readOutput(Settings rule, List<Op> ops) {
        return OutputReader.read(rule, ops, compression);
    }

    @Override
    public boolean knowsItsKeys() {
        return true;
    }

    @Override
    public LaneSink create(SinkContext context) {
        SinkUse use = context.use();
        Path progressFile = context.progressFile();
        RedisLaneSink sink = new RedisLaneSink(
                settings,
                new OwnKeys(use.pipeline(), use.sink(), context.lane()),
                context.instance(),
                progressFile.resolveSibling(progressFile.getFileName() + ".eviction"));
        SinkDictionary trained = context.dictionary();
        return trained == null ? sink : sink.keeping(trained, new DictionaryFile(context.dictionaryFile()));
    }

    @Override
    public void check(SinkUse use, Consumer<String> errors, Consumer<String> warnings) {
        RedisProbe.check(settings, dictionary, use, errors, warnings);
        MirrorCheck.check(settings, use, warnings);
    }

    @Override
    public void checkLosses(SinkUse use, Consumer<String> warnings) {
        if (use.partitioned()) {
            MirrorCheck.check(settings, use, warnings);
        }
        try (Servers servers = Servers.of(settings)) {
            servers.connect();
            EvictionCheck.check(servers, use, warnings);
        }
    }
}
