package io.millrace.tools.audit;

import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.SettingsException;
import io.millrace.engine.resync.KeySearch;
import io.millrace.engine.write.Hashing;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.tools.audit.Tables.Table;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.console.Mask;
import io.millrace.tools.json.JsonTree;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** One run of {@code millrace audit}, a sink at a time. The request's thread owns it. */
public final class Audit {
    private static final int MAX_NAMED = 5;

    private final Subject subject;
    private final ControlReply reply;
    private final boolean repairs;
    private final Mask mask;

    /** What one pass over a sink's mirrors has found. */
    private static final class Findings {
        final Map<Difference.Kind, Long> byKind = new EnumMap<>(Difference.Kind.class);
        final Set<String> wrongRules = new HashSet<>();
        final List<String> firstKeys = new ArrayList<>();

        /** The mirrors that were not searched for extra keys. */
        final Set<String> unread = new TreeSet<>();

        Comparison.Counts counts = new Comparison.Counts();

        long total() {
            return byKind.values().stream().mapToLong(Long::longValue).sum();
        }

        @Override
        public String toString() {
            return total() == 0
                    ? "no difference"
                    : byKind.entrySet().stream()
                            .map(kind -> kind.getValue() + " " + kind.getKey().label())
                            .collect(Collectors.joining(", "));
        }
    }

    public Audit(Subject subject, ControlReply reply, boolean repairs) {
        this.subject = subject;
        this.reply = reply;
        this.repairs = repairs;
        mask = subject.config.places().maskOfWrites().uncommon();
    }

    /**
     * Compares the mirrors with those names, or all if there is none.
     *
     * @return whether all that can be read were compared, and are right now
     * @throws SettingsException if a name is not a mirror's
     */
    public boolean run(List<String> names) {
        List<KeySearch> searches = subject.resyncs.searches();
        names.stream()
                .filter(name ->
                        searches.stream().noneMatch(search -> search.rule().equals(name)))
                .forEach(this::requireMirror);
        boolean right = true;
        boolean anyMirror = false;
        for (SinkConfig sink : subject.config.sinks()) {
            List<RuleSpec> wanted = SinkMirrors.of(subject.config, sink).stream()
                    .filter(rule -> names.isEmpty() || names.contains(rule.name()))
                    .toList();
            boolean hasRules = !wanted.isEmpty() || !undecided(sink, names).isEmpty();
            anyMirror |= hasRules;
            try {
                right &= !hasRules || audit(sink, wanted, names);
            } catch (MillraceException e) {
                subject.requireCurrent();
                reply.err("Sink %s was not audited to the end: %s".formatted(sink.name(), e.getMessage()));
                right = false;
            }
        }
        if (!anyMirror) {
            reply.err("No rule has mirror: true, so there is nothing to compare.");
        }
        return right;
    }

    /** An invalidation's must be named, since its repair deletes every key that fits. */
    private List<KeySearch> undecided(SinkConfig sink, List<String> names) {
        return subject.resyncs.searches().stream()
                .filter(search -> !search.isDue() && search.sink().equals(sink.name()))
                .filter(search -> names.contains(search.rule())
                        || (names.isEmpty() && search.target() != KeySearch.Target.INVALIDATION))
                .toList();
    }

    private void requireMirror(String name) {
        RuleSpec rule = subject.config.rules().stream()
                .filter(each -> each.name().equals(name))
                .findAny()
                .orElseThrow(() -> new SettingsException(
                        "The running pipeline has no rule %s. See millrace status for its rules.".formatted(name)));
        if (!rule.output().mirror()) {
            throw new SettingsException(
                    "Rule %s is no mirror, so no table says what its keys should hold. Name a rule with mirror: true."
                            .formatted(name));
        }
    }

    private boolean audit(SinkConfig sink, List<RuleSpec> wanted, List<String> names) {
        Optional<MirrorReader> reader = sink.destination().newMirrorReader();
        if (reader.isEmpty()) {
            reply.err("Sink %s cannot be read back, so its mirrors are left out: %s."
                    .formatted(sink.name(), wanted.stream().map(RuleSpec::name).collect(Collectors.joining(", "))));
            if (repairs) {
                undecided(sink, names).forEach(search -> subject.resyncs.searched(search, 0));
            }
            return true;
        }
        subject.settleWithSearches(sink.name());
        List<KeySearch> searches = undecided(sink, names);
        try (SinkMirrors mirrors = new SinkMirrors(subject, sink, reader.get(), wanted, searches)) {
            boolean right = mirrors.all().isEmpty() || compare(mirrors, wanted);
            for (KeySearch search : searches) {
                right &= search.target() != KeySearch.Target.INVALIDATION || invalidate(mirrors, search);
            }
            return right;
        }
    }

    private boolean compare(SinkMirrors mirrors, List<RuleSpec> wanted) {
        long startNs = System.nanoTime();
        Findings found = find(mirrors, true);
        summarise(mirrors, found, System.nanoTime() - startNs);
        Findings left = repairs && found.total() > 0 ? verify(mirrors) : found;
        Predicate<String> isRight = rule -> !left.wrongRules.contains(rule) && !left.unread.contains(rule);
        wanted.stream()
                .map(RuleSpec::name)
                .filter(rule -> isRight.test(rule) && (subject.isWorker() || !left.counts.failingRules.contains(rule)))
                .forEach(rule -> subject.resyncs.audited(mirrors.name(), rule));
        mirrors.searches().entrySet().stream()
                .filter(search -> isRight.test(search.getKey()))
                .forEach(search -> subject.resyncs.searched(search.getValue(), 0));
        return left.total() == 0;
    }

    private boolean invalidate(SinkMirrors mirrors, KeySearch search) {
        CachedRows cached = new CachedRows(mirrors, subject.ruleOf(search));
        long keys = repairs ? cached.delete() : cached.count();
        reply.err("Sink %s: %d keys that fit the template of rule %s %s."
                .formatted(mirrors.name(), keys, search.rule(), repairs ? "are deleted" : "may be stale"));
        if (repairs || keys == 0) {
            subject.resyncs.searched(search, 0);
        }
        return repairs || keys == 0;
    }

    private Findings verify(SinkMirrors mirrors) {
        Findings left = find(mirrors, false);
        reply.err(
                left.total() == 0
                        ? "Sink %s: all are repaired, and a second audit finds no difference.".formatted(mirrors.name())
                        : ("Sink %s: after the repair, a second audit finds %s, such as %s. See millrace status, and"
                                        + " check what else writes or evicts those keys.")
                                .formatted(mirrors.name(), left, String.join(", ", left.firstKeys)));
        return left;
    }

    /** A worker sees no other worker's changes. So there a difference counts only if two passes find just the same. */
    private Findings find(SinkMirrors mirrors, boolean tells) {
        mirrors.all().stream()
                .filter(mirrors::isCompared)
                .forEach(mirror -> subject.resyncs.auditBegins(mirrors.name(), mirror.name()));
        if (!subject.isWorker()) {
            return pass(mirrors, tells, difference -> true);
        }
        try (HashSet64 earlier = new HashSet64(subject.config.dataDir())) {
            AtomicBoolean any = new AtomicBoolean();
            Findings first = pass(mirrors, false, difference -> {
                any.set(true);
                earlier.add(signature(difference));
                return false;
            });
            return any.get() ? pass(mirrors, tells, difference -> earlier.contains(signature(difference))) : first;
        }
    }

    private static long signature(Difference difference) {
        Suspect suspect = difference.suspect();
        return Fingerprints.of(
                Hashing.mix(
                        Hashing.mix(Fingerprints.of(suspect.place()), suspect.sighting()),
                        difference.stored().version()),
                difference.stored().value());
    }

    private Findings pass(SinkMirrors mirrors, boolean tells, Predicate<Difference> counts) {
        Findings found = new Findings();
        subject.settle(mirrors.name());
        try (Comparison comparison = new Comparison(mirrors, (mirror, place, row) -> true)) {
            found.counts = comparison.counts;
            subject.tables.forget();
            Set<Table> shifting = new HashSet<>();
            for (Table table : mirrors.tables()) {
                if (!comparison.compareTable(table, Comparison.Narrowing.NONE)) {
                    shifting.add(table);
                }
            }
            for (Mirror mirror : mirrors.all()) {
                List<Table> tables = subject.tables.of(mirror.spec());
                boolean mayBeHidden =
                        tables.isEmpty() && mirror.spec().tables().stream().anyMatch(name -> name.contains("*"));
                if (mayBeHidden || tables.stream().anyMatch(shifting::contains)) {
                    found.unread.add(mirror.name());
                }
            }
            new Extras(mirrors, comparison, found.unread).scan();
            Repair repair = new Repair(mirrors, comparison);
            comparison.judge(batch -> {
                List<Difference> differences = batch.stream().filter(counts).toList();
                differences.stream().filter(each -> !each.repeated()).forEach(each -> note(each, found, tells));
                if (tells && repairs) {
                    repair.mend(differences);
                }
            });
            repair.finish();
        }
        return found;
    }

    private void note(Difference difference, Findings found, boolean tells) {
        Map<String, Object> fields = difference.fields(mask);
        found.byKind.merge(difference.kind(), 1L, Long::sum);
        found.wrongRules.add(difference.suspect().mirror().name());
        if (found.firstKeys.size() < MAX_NAMED) {
            found.firstKeys.add(String.valueOf(fields.get("key")));
        }
        if (tells) {
            reply.out(JsonTree.onOneLine(fields));
        }
    }

    private void summarise(SinkMirrors mirrors, Findings found, long tookNs) {
        Comparison.Counts counts = found.counts;
        reply.err(String.format(
                Locale.ROOT,
                "Sink %s: %d rows and their %d keys and members compared in %.1f s: %s.",
                mirrors.name(),
                counts.rows,
                counts.places,
                tookNs / 1e9,
                found));
        if (counts.absent > 0) {
            reply.err(
                    "%d other keys are not in the sink, and need not be: %s"
                            .formatted(
                                    counts.absent,
                                    subject.isWorker()
                                            ? "a worker cannot tell which rows it was given. Run snapshot on the relay to have all sent."
                                            : "they may have expired or, without snapshot: true, the mirror may never have been given their rows."));
        }
        if (counts.failed > 0) {
            reply.err(
                    "%d rows are not compared, since these rules or their look-ups fail on them: %s. See millrace status."
                            .formatted(counts.failed, String.join(", ", counts.failingRules)));
        }
        if (!found.unread.isEmpty()) {
            reply.err(
                    ("No extra keys were looked for in rule %s: the account sees none of the tables, or one has no primary"
                                    + " key and kept changing. Check the SELECT grant, or add a primary key.")
                            .formatted(String.join(", ", found.unread)));
        }
    }
}
