package io.millrace.tools.wiring;

import io.millrace.engine.pipeline.PipelineSettings;
import io.millrace.engine.write.LaneSink;
import io.millrace.sinks.redis.RedisSinks;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import java.util.List;

/** Turns a configuration into the engine's parts. It starts nothing and connects to nothing. */
public final class Wiring {
    private static final String DEFAULT_LANE = "default";

    private Wiring() {}

    /** A pipeline with one lane for each sink. */
    public static PipelineSettings pipeline(Config config) {
        List<PipelineSettings.LanePlan> lanes = config.sinks().stream()
                .map(sink -> new PipelineSettings.LanePlan(
                        sink.name(),
                        DEFAULT_LANE,
                        sink.lane(),
                        config.ruleSet().forSink(sink.name()),
                        instance -> sink(config, sink, instance)))
                .toList();
        return new PipelineSettings(
                config.name(), config.dataDir(), config.journal(), config.latencyInterval(), config.sources(), lanes);
    }

    /** The sink, not yet connected, for the writer that has that id. */
    public static LaneSink sink(Config config, SinkConfig sink, String instance) {
        return RedisSinks.create(sink.redis(), config.name(), sink.name(), DEFAULT_LANE, instance);
    }
}
