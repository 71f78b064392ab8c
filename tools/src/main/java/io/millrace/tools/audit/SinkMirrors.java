package io.millrace.tools.audit;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.output.Shape;
import io.millrace.engine.resync.KeySearch;
import io.millrace.engine.write.Rules;
import io.millrace.rules.lookup.Lookups;
import io.millrace.rules.ruleset.RuleSet;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.StoredDefinition;
import io.millrace.sinks.destination.MirrorReader;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.SinkConfig;
import io.millrace.tools.wiring.Wiring;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Some mirrors of one sink, with all that it takes to compare them. The rules are compiled afresh, so that no lane's counts
 * and checks see an audit. One thread owns it.
 */
final class SinkMirrors implements AutoCloseable {
    final Subject subject;
    final SinkConfig sink;
    final MirrorReader reader;

    /** Those that are compared, and the others that may hold the same keys. */
    private final Map<String, Mirror> mirrors = new LinkedHashMap<>();

    private final Set<String> compared;
    private final Map<Shape, Set<Form>> forms;
    private final RuleSet ruleSet;
    final Rules rules;

    /** For rows, which show all that the lanes have looked up. */
    final Lookups lookups;

    /** For changes, which may be logged before they are visible. */
    final Lookups waitingLookups;

    /** By the name that its mirror has here. */
    private final Map<String, KeySearch> searches = new LinkedHashMap<>();

    /** The mirrors that are no longer in force, which no row gives a key. */
    private final Map<String, Mirror> former = new LinkedHashMap<>();

    /** By the other sink's name. */
    private final Map<String, Boolean> sharing = new HashMap<>();

    /** It takes over the reader. */
    SinkMirrors(Subject subject, SinkConfig sink, MirrorReader reader, List<RuleSpec> wanted) {
        this(subject, sink, reader, wanted, List.of());
    }

    /** With the mirrors that those searches are for. */
    SinkMirrors(Subject subject, SinkConfig sink, MirrorReader reader, List<RuleSpec> named, List<KeySearch> due) {
        this.subject = subject;
        this.sink = sink;
        this.reader = reader;
        List<RuleSpec> wanted = new ArrayList<>(named);
        for (KeySearch search : due) {
            if (search.target() == KeySearch.Target.MIRROR) {
                wanted.add(subject.ruleOf(search));
                searches.put(search.rule(), search);
            } else if (search.target() == KeySearch.Target.FORMER_MIRROR) {
                RuleSpec rule = StoredDefinition.read(
                        sink.name(), Mirror.formerName(search.rule(), former.size()), search.definition());
                wanted.add(rule);
                former.put(rule.name(), Mirror.of(rule));
                searches.put(rule.name(), search);
            }
        }
        compared = wanted.stream().map(RuleSpec::name).collect(Collectors.toSet());
        List<KeyPattern> keys = wanted.stream().map(SinkMirrors::untyped).toList();
        for (RuleSpec rule : of(subject.config, sink)) {
            if (compared.contains(rule.name()) || keys.stream().anyMatch(untyped(rule)::mayOverlap)) {
                mirrors.put(rule.name(), Mirror.of(rule));
            }
        }
        forms = mirrors.values().stream()
                .collect(Collectors.groupingBy(Mirror::shape, Collectors.mapping(Mirror::form, Collectors.toSet())));
        ruleSet = compile(mirror -> mirror.forComparing(sourceOf(mirror)));
        rules = Wiring.timed(subject.config, ruleSet, sink.name());
        lookups = subject.tables.newLookups(sink.lane(), false);
        waitingLookups = subject.tables.newLookups(sink.lane(), true);
    }

    /** All of the sink's. */
    static List<RuleSpec> of(Config config, SinkConfig sink) {
        return config.rules().stream()
                .filter(rule -> rule.output().mirror() && rule.sink().equals(sink.name()))
                .toList();
    }

    static KeyPattern untyped(RuleSpec rule) {
        return KeyPattern.ofKey(rule, List.of(), column -> false);
    }

    /** With what the rule's tables say of its columns. */
    KeyPattern typed(RuleSpec rule) {
        List<Tables.Table> tables = subject.tables.of(rule);
        return KeyPattern.ofKey(
                rule,
                subject.isWorker() ? List.of() : subject.config.sourceNames(),
                column -> subject.tables.isInteger(tables, column));
    }

    /** The same for any rule that writes, also one that takes alerts or whose tables cannot be read. */
    KeyPattern typedIfReadable(RuleSpec rule) {
        try {
            boolean readsTables =
                    rule.output().mirror() || subject.config.rules().contains(rule);
            return readsTables ? typed(rule) : untyped(rule);
        } catch (MillraceException unreadable) {
            return untyped(rule);
        }
    }

    /** Whether the sink with that name has the same keys as this one. */
    boolean sharesServerWith(String other) {
        return sharing.computeIfAbsent(
                other,
                name -> subject.config.sinks().stream()
                        .filter(each -> each.name().equals(name))
                        .anyMatch(this::sharesServerWith));
    }

    /** A server can have several addresses. Then each sink finds the other's lanes listed beside its own. */
    private boolean sharesServerWith(SinkConfig other) {
        try (MirrorReader theirs = other.destination().newMirrorReader().orElse(null)) {
            String pipeline = subject.config.name();
            return theirs != null
                    && (theirs.address().equals(reader.address())
                            || (reader.sinksOf(pipeline).contains(other.name())
                                    && theirs.sinksOf(pipeline).contains(name())));
        }
    }

    /** With what the rule's tables say of its members' columns. */
    KeyPattern typedMembers(RuleSpec rule) {
        List<Tables.Table> tables = subject.tables.of(rule);
        return KeyPattern.ofMember(rule, column -> subject.tables.isInteger(tables, column));
    }

    Map<String, KeySearch> searches() {
        return searches;
    }

    /** On a worker, {@link Tables} has chosen by source already, and a row may have either of its source's names. */
    private @Nullable String sourceOf(Mirror mirror) {
        return subject.isWorker() ? null : mirror.spec().source();
    }

    private RuleSet compile(Function<Mirror, RuleSpec> spec) {
        return RuleSet.compile(
                mirrors.values().stream().map(spec).toList(),
                subject.config.java().checks(),
                subject.config.ruleSet().zones(),
                problem -> {
                    throw new MillraceException(
                            "Rule %s cannot be compiled again: %s".formatted(problem.rule(), problem.message()));
                });
    }

    /** The same rules, making what the sink is to store. */
    Rules asWritten() {
        return Wiring.timed(
                subject.config,
                compile(mirror ->
                        mirror.takingRows(sourceOf(mirror), mirror.spec().output())),
                name());
    }

    Rules.Locator newLocator() {
        return ruleSet.forSink(name()).newLocator();
    }

    String name() {
        return sink.name();
    }

    Collection<Mirror> all() {
        return Stream.concat(mirrors.values().stream(), former.values().stream())
                .toList();
    }

    @Nullable
    Mirror named(String rule) {
        return mirrors.getOrDefault(rule, former.get(rule));
    }

    /** Those in which they store that shape. */
    Set<Form> forms(Shape shape) {
        return forms.getOrDefault(shape, Set.of());
    }

    boolean isCompared(Mirror mirror) {
        return compared.contains(mirror.name());
    }

    /** Each table that one of them watches, once. */
    List<Tables.Table> tables() {
        return mirrors.values().stream()
                .flatMap(mirror -> subject.tables.of(mirror.spec()).stream())
                .distinct()
                .toList();
    }

    /** A rule that is suspended gives no key for any row, which must not make its keys look left over. */
    void requireNoneSuspended() {
        ruleSet.status().stream()
                .filter(rule -> rule.suspensions() > 0)
                .findAny()
                .ifPresent(rule -> {
                    throw new MillraceException(
                            "Rule %s took longer than its time limit for a row. Mend it, or raise its timeout."
                                    .formatted(rule.name()));
                });
    }

    @Override
    public void close() {
        CloseHelper.closeAll(lookups, waitingLookups, reader);
    }
}
