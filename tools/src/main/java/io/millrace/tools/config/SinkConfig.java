package io.millrace.tools.config;

import io.millrace.engine.compress.Compression;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.sinks.redis.RedisSettings;

/**
 * One sink, and the lane that feeds it.
 *
 * @param compression for the rules that name none
 */
public record SinkConfig(String name, RedisSettings redis, Compression compression, LaneSettings lane) {}
