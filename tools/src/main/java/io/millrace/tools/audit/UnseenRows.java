package io.millrace.tools.audit;

import io.millrace.engine.position.SourceKind;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.StoredDefinition;
import io.millrace.tools.config.RuleFileStatus;
import io.millrace.tools.config.SinkConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a search does not read, or not through the rule that wrote their keys. Such a key looks like one whose
 * row is gone. One thread owns it.
 */
final class UnseenRows {
    private final SinkMirrors mirrors;
    private final Subject subject;
    private final List<KeyPattern> ofRemovedMirrors;
    private final Map<String, Boolean> hiddenByRule = new HashMap<>();
    private @Nullable Boolean hasUnknownRules;

    UnseenRows(SinkMirrors mirrors) {
        this.mirrors = mirrors;
        subject = mirrors.subject;
        ofRemovedMirrors = subject.resyncs.removedMirrors(mirrors.name()).stream()
                .map(definition ->
                        mirrors.typedIfReadable(StoredDefinition.read(mirrors.name(), "removed", definition)))
                .toList();
    }

    /** For a key that fits that rule, and does not show its table. */
    boolean mayGive(RuleSpec rule, byte[] key) {
        return mayGiveByAnotherRule(key)
                || hiddenByRule.computeIfAbsent(
                        rule.name(), name -> hasLostSource(rule) || subject.tables.mayHaveHidden(rule));
    }

    /** Whether the table is of a source that has left the configuration, or is hidden from the account. */
    boolean hasAllOf(Tables.Table table) {
        return !subject.config.sourceNames().contains(table.source()) || subject.tables.isHidden(table);
    }

    /** Such as the same rule for other shards. */
    boolean mayGiveByAnotherRule(byte[] key) {
        if (hasUnknownRules == null) {
            hasUnknownRules = subject.config.ruleFiles().refused().stream()
                            .anyMatch(file -> file.state() == RuleFileStatus.State.NOT_RUNNING)
                    || mirrors.reader.mayHaveOtherPipelines(subject.config.name())
                    || !subject.config.sinks().stream()
                            .map(SinkConfig::name)
                            .toList()
                            .containsAll(mirrors.reader.sinksOf(subject.config.name()));
        }
        return hasUnknownRules || ofRemovedMirrors.stream().anyMatch(keys -> keys.matches(key));
    }

    private boolean hasLostSource(RuleSpec rule) {
        return subject.inspection.sourcesFound(mirrors.name()).stream()
                .filter(source -> SourceKind.of(source) == SourceKind.DATABASE)
                .filter(source -> rule.source() == null || source.equals(rule.source()))
                .anyMatch(source -> !subject.config.sourceNames().contains(source));
    }
}
