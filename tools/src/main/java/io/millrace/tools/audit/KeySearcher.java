package io.millrace.tools.audit;

import io.millrace.engine.error.Uris;
import io.millrace.engine.resync.KeySearch;
import io.millrace.rules.ruleset.StoredDefinition;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.tools.config.SinkConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link KeySearch}es that are due, a sink at a time. One thread owns it. */
final class KeySearcher {
    private static final Logger LOG = LoggerFactory.getLogger(KeySearcher.class);

    /** After that many failures in a row, while the sink's lanes can write, a user must look. */
    private static final int MAX_FAILURES = 3;

    private final Subject subject;
    private final Map<String, Integer> failures = new HashMap<>();

    KeySearcher(Subject subject) {
        this.subject = subject;
    }

    void runDue() {
        for (SinkConfig sink : subject.config.sinks()) {
            if (!subject.dueSearches(sink.name()).isEmpty()) {
                attempt(sink);
            }
        }
    }

    private void attempt(SinkConfig sink) {
        List<KeySearch> due = List.of();
        try {
            subject.settle(sink.name());
            due = subject.dueSearches(sink.name());
            searchBesideReloads(sink, due);
            failures.remove(sink.name());
        } catch (RuntimeException e) {
            // No fault of a search may stop the pipeline, or hold up a wait for ever.
            subject.requireCurrent();
            if (due.isEmpty() || !subject.stoppage(sink.name()).isEmpty()) {
                LOG.debug("the search of sink {} waits", sink.name(), e);
            } else if (failures.merge(sink.name(), 1, Integer::sum) >= MAX_FAILURES) {
                failures.remove(sink.name());
                LOG.warn(
                        "sink {} cannot be searched for the keys of rows that the row index has not seen: {}",
                        sink.name(),
                        Uris.withoutSecrets(String.valueOf(e.getMessage())));
                due.forEach(this::giveUp);
            }
        }
    }

    private void giveUp(KeySearch search) {
        subject.resyncs.searched(search, search.suspected() ? KeySearch.NOT_SEARCHED : 0);
    }

    /** A search may take hours, in which other rules are reloaded many times. */
    private void searchBesideReloads(SinkConfig sink, List<KeySearch> due) {
        List<KeyPattern> keys = due.stream()
                .map(search -> search.target() == KeySearch.Target.FORMER_MIRROR
                        ? StoredDefinition.read(sink.name(), search.rule(), search.definition())
                        : subject.ruleOf(search))
                .map(SinkMirrors::untyped)
                .toList();
        subject.withOnly(
                rule -> keys.stream().anyMatch(SinkMirrors.untyped(rule)::mayOverlap), () -> search(sink, due));
    }

    private void search(SinkConfig sink, List<KeySearch> due) {
        MirrorReader reader = sink.destination().newMirrorReader().orElse(null);
        if (reader == null) {
            for (KeySearch search : due) {
                if (search.suspected()) {
                    LOG.warn(
                            "sink {} cannot be read back, so only its reader can find the stale keys of rule {}",
                            sink.name(),
                            search.rule());
                }
                giveUp(search);
            }
            return;
        }
        try (SinkMirrors mirrors = new SinkMirrors(subject, sink, reader, List.of(), due)) {
            Map<KeySearch, Long> doubtful =
                    mirrors.searches().isEmpty() ? Map.of() : new MirrorSearch(mirrors, mirrors.searches()).run();
            for (KeySearch search : due) {
                subject.resyncs.searched(
                        search,
                        search.target() == KeySearch.Target.INVALIDATION
                                ? invalidate(mirrors, search)
                                : doubtful.getOrDefault(search, 0L));
            }
        }
    }

    private long invalidate(SinkMirrors mirrors, KeySearch search) {
        if (!search.suspected()) {
            return 0;
        }
        CachedRows cached = new CachedRows(mirrors, subject.ruleOf(search));
        if (!cached.isExact()) {
            return cached.count();
        }
        LOG.info("rule {} has deleted all of its {} keys after {}", search.rule(), cached.delete(), search.cause());
        return 0;
    }
}
