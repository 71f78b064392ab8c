package io.millrace.engine.deadletter;

import io.millrace.engine.journal.Journal;
import io.millrace.engine.journal.RetentionHold;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rules that one lane has set aside, open for changing. Whoever owns its {@link DeadLetters} owns it, unless a method says more. */
public final class SetAsideRules {
    private static final Logger LOG = LoggerFactory.getLogger(SetAsideRules.class);

    private record RuleInSource(String rule, String source) {}

    private final String lane;
    private final Path letters;
    private final Map<String, SetAside> byRule = new ConcurrentSkipListMap<>();
    private final List<Discard> discarded = new ArrayList<>();
    /** Those whose last stretch the lane has made since it last went back. Before that, another may have had its place. */
    private final Set<RuleInSource> unbroken = new HashSet<>();

    private final Map<Journal, RetentionHold> holds = new HashMap<>();
    private final Map<String, Journal> journals = new ConcurrentHashMap<>();
    private boolean unsaved;

    SetAsideRules(String lane, Path letters) {
        this.lane = lane;
        this.letters = letters;
        SetAsideFile stored = SetAsideFile.of(letters);
        stored.rules().forEach(each -> byRule.put(each.rule(), each));
        discarded.addAll(stored.discarded());
    }

    public boolean isEmpty() {
        return byRule.isEmpty();
    }

    public @Nullable SetAside find(String rule) {
        return byRule.get(rule);
    }

    /** Those with these names, or all if none is named. */
    public List<SetAside> named(Set<String> rules) {
        return byRule.values().stream()
                .filter(each -> rules.isEmpty() || rules.contains(each.rule()))
                .toList();
    }

    /** Any thread may ask. */
    public List<SetAsideStatus> status() {
        return byRule.values().stream()
                .map(each -> (isCutOff(each) ? each.withLoss() : each).status())
                .toList();
    }

    /** Has the journal keep the stretches for longer than {@code retain}, as far as it has room. Any thread may call it. */
    public void keepIn(Journal journal) {
        journals.put(journal.source(), journal);
        hold();
    }

    private synchronized void hold() {
        for (Journal journal : journals.values()) {
            Optional<SourceProgress> from = byRule.values().stream()
                    .filter(SetAside::waits)
                    .flatMap(each -> Stream.ofNullable(each.kept().of(journal.source())))
                    .reduce((one, other) -> other.includes(one) ? one : other);
            if (from.isPresent()) {
                holds.computeIfAbsent(journal, Journal::newSoftHold).moveTo(from.get());
            } else if (holds.containsKey(journal)) {
                journal.release(holds.remove(journal));
            }
        }
    }

    private boolean isCutOff(SetAside rule) {
        return rule.stretches().stream().anyMatch(stretch -> {
            Journal journal = journals.get(stretch.source());
            return journal != null && !journal.isEmpty() && !journal.reaches(stretch.after());
        });
    }

    /** Notes the stretches that a journal has given up for room. */
    void noteLosses() {
        if (!byRule.isEmpty()) {
            byRule.values().stream()
                    .filter(each -> !each.lost() && isCutOff(each))
                    .forEach(each -> noteLoss(each.rule()));
        }
    }

    public void noteLoss(String rule) {
        change(rule, each -> {
            if (!each.lost()) {
                LOG.error(
                        "rule {} has lost some of the changes that it missed while it was set aside in {}: they are no longer kept. Run millrace dead-letters --retry for the rest.",
                        rule,
                        lane);
            }
            return each.withLoss();
        });
    }

    void begin(SetAside rule) {
        byRule.merge(rule.rule(), rule, SetAside::again);
        unbroken.removeIf(each -> each.rule().equals(rule.rule()));
        unsaved = true;
    }

    /** Notes that the lane passes over that many more changes of the rule. */
    public void add(String rule, Stretch stretch, long changes) {
        boolean follows = !unbroken.add(new RuleInSource(rule, stretch.source()));
        change(rule, each -> each.plus(stretch, changes, follows));
    }

    void laneGoesBack() {
        unbroken.clear();
    }

    /** Notes that a retry has taken that many of the rule's changes, and all up to that progress. */
    public void retried(String rule, Progress upTo, long changes) {
        change(rule, each -> each.beyond(upTo, changes));
    }

    /** Has the lane deliver the rule's new changes again. */
    public void resume(String rule) {
        change(rule, each -> {
            if (each.active()) {
                LOG.info("rule {} is no longer set aside in {}", rule, lane);
            }
            return each.resumed();
        });
    }

    private void change(String rule, UnaryOperator<SetAside> step) {
        SetAside old = byRule.get(rule);
        if (old != null) {
            SetAside next = step.apply(old);
            if (next.waits() || next.lost()) {
                byRule.put(rule, next);
            } else {
                byRule.remove(rule);
            }
            unsaved = true;
        }
    }

    void remove(String rule) {
        unsaved |= byRule.remove(rule) != null;
    }

    void noteDiscarded(List<Discard> more) {
        unsaved |= discarded.addAll(more);
    }

    /** Gives the consumer each discard, and again next time if it throws. */
    void takeDiscarded(Consumer<Discard> consumer) {
        if (!discarded.isEmpty()) {
            discarded.forEach(consumer);
            discarded.clear();
            unsaved = true;
        }
    }

    /** Makes all changes durable. */
    void save() throws IOException {
        if (unsaved) {
            new SetAsideFile(List.copyOf(byRule.values()), List.copyOf(discarded)).saveBeside(letters);
            unsaved = false;
            hold();
        }
    }
}
