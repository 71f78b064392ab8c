package io.millrace.tools.config;

import io.millrace.engine.journal.JournalSettings;
import io.millrace.engine.source.SourceSettings;
import io.millrace.rules.set.RuleSet;
import io.millrace.rules.set.RuleSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * A checked configuration, with defaults filled in.
 *
 * @param rules the rules as written
 * @param ruleSet the same rules, compiled
 * @param resolved every setting under its key, with secrets masked: maps, lists, strings, longs and booleans
 */
public record Config(
        String name,
        Path dataDir,
        JournalSettings journal,
        long deadLettersMaxBytes,
        Duration latencyInterval,
        List<SourceSettings> sources,
        List<SinkConfig> sinks,
        List<RuleSpec> rules,
        RuleSet ruleSet,
        JavaCode java,
        Places places,
        Map<String, Object> resolved) {}
