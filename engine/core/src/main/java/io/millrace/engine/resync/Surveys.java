package io.millrace.engine.resync;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.source.ForeignKey;
import io.millrace.engine.sql.TableName;
import io.millrace.engine.write.TrackedRule;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Takes in which tables each source has and how they refer to each other, and turns the editions' needs into passes.
 * Whoever holds the index's lock owns it.
 */
final class Surveys {
    private static final String RELINKED = "a change of foreign keys";
    private static final String FIRST_READING = "the row index's first reading of the table";
    private static final String ADOPTED = "keys that were written without this row index";

    /** The stored version up to which what other instances wrote to a sink is adopted. */
    private static final String ADOPTED_UP_TO = "adopted";

    /**
     * What is asked of a source.
     *
     * @param number rises with each reason to ask
     */
    record Question(Surveys asker, long number, List<TrackedRule> rules) {}

    private final RowIndex index;
    private final Map<String, Long> asked = new HashMap<>();
    private final Map<String, Long> answered = new HashMap<>();
    private final Map<String, Map<TableName, String>> problems = new HashMap<>();

    /** The sinks, for each source, whose progress has been compared with the journal. */
    private final Map<String, Set<String>> compared = new HashMap<>();

    /** The ids of the tables that a survey has found since the index was opened. */
    private final Set<Integer> everListed = new HashSet<>();

    Surveys(RowIndex index) {
        this.index = index;
    }

    void ask(String source) {
        asked.merge(source, 1L, Long::sum);
    }

    boolean hasListed(TrackedTable table) {
        return everListed.contains(table.id);
    }

    boolean isDue(String source) {
        return !asked.getOrDefault(source, 0L).equals(answered.get(source));
    }

    Question question(String source) {
        return new Question(
                this,
                asked.getOrDefault(source, 0L),
                index.editions
                        .all()
                        .filter(edition -> edition.isInForce() || edition.isOpen())
                        .map(Edition::rule)
                        .toList());
    }

    /** Why cascades to some of the source's tables cannot be followed, by the child. */
    Map<TableName, String> problems(String source) {
        return problems.getOrDefault(source, Map.of());
    }

    /** Decides, as the sinks answer, whether they may have keys that the index knows nothing of. */
    void decide(ResyncSource source, ResyncLanes lanes, Set<String> sinks) {
        String name = source.name();
        Set<String> done = compared.computeIfAbsent(name, unknown -> new HashSet<>());
        Boolean hasProgress = lanes.hasProgress(name);
        if (hasProgress == null || done.containsAll(sinks) || source.journal().isEmpty()) {
            return;
        }
        if (hasProgress || !source.newJournal()) {
            index.causes.adopt(name, edition -> edition.needs.get(name) == Edition.Need.UNDECIDED, ADOPTED);
        }
        String journalId = source.journal().beginning().journalId();
        for (String sink : sinks) {
            List<Progress> found = done.contains(sink) ? null : lanes.firstFound(sink);
            if (found == null) {
                continue;
            }
            done.add(sink);
            long foreign = found.stream()
                    .flatMap(progress -> Stream.ofNullable(progress.of(name)))
                    .filter(had -> !had.journalId().equals(journalId))
                    .mapToLong(SourceProgress::version)
                    .max()
                    .orElse(0);
            // A cluster's progress goes on naming the other journal for a while after its keys are adopted.
            String adoption = name + " " + sink;
            ByteReader adopted = index.file.states(ADOPTED_UP_TO).get(adoption);
            if (foreign > (adopted == null ? 0 : adopted.i64())) {
                index.causes.adopt(name, edition -> edition.sink.equals(sink), ADOPTED);
                index.file.putState(
                        ADOPTED_UP_TO,
                        adoption,
                        new ByteWriter(Long.BYTES).putLong(Math.max(foreign, source.nowMicros())));
            }
            index.editions
                    .all()
                    .filter(edition -> edition.sink.equals(sink) && edition.needs.remove(name, Edition.Need.UNDECIDED))
                    .forEach(edition -> {
                        index.editions.save(edition);
                        index.causes.findRefreshedRows(edition, name, FIRST_READING);
                    });
        }
    }

    void answer(String source, Question question, Survey survey) {
        problems.put(source, new HashMap<>(survey.problems()));
        survey.tables().forEach(name -> everListed.add(index.tables.track(source, name).id));
        takeForeignKeys(source, survey);
        if (question.number != asked.getOrDefault(source, 0L)) {
            return;
        }
        List<TrackedTable> listed = survey.tables().stream()
                .map(name -> index.tables.track(source, name))
                .toList();
        for (TrackedTable table : listed) {
            TableUse use = index.tables.use(table);
            use.inForce().forEach(edition -> meetNeed(table, edition));
            use.former.forEach(former -> meetNeed(table, former));
            if (use.needsEveryRow && !table.complete && (table.pass == null || !table.pass.fills)) {
                index.causes.complete(table, table.pass == null ? FIRST_READING : table.pass.cause);
            }
        }
        for (TrackedTable table : index.tables.of(source)) {
            if (table.missedRows && !survey.tables().contains(table.name)) {
                if (index.editions.all().noneMatch(edition -> edition.needs.get(source) == Edition.Need.UNDECIDED)) {
                    index.causes.followUnreadTable(table);
                }
            } else if (table.rows() > 0 && hasOtherZone(table, survey)) {
                index.causes.anyMayHaveChanged(table, "a change of the time zone");
            }
        }
        index.editions
                .all()
                .filter(edition ->
                        edition.needs.get(source) != Edition.Need.UNDECIDED && edition.needs.remove(source) != null)
                .forEach(index.editions::save);
        answered.put(source, question.number);
    }

    private boolean hasOtherZone(TrackedTable table, Survey survey) {
        ZoneId indexed = index.layouts.of(table.layoutId).schema().timeZone();
        return !answered.containsKey(table.source)
                && indexed != null
                && survey.timeZone() != null
                && !indexed.equals(survey.timeZone());
    }

    private void meetNeed(TrackedTable table, Edition edition) {
        Edition.Need need = edition.needs.get(table.source);
        if (need == Edition.Need.ADOPTION && index.tables.use(table).isIndexed()) {
            index.causes.adopt(table, edition, edition.cause);
        } else if (need == Edition.Need.FILL
                && (!edition.isInForce() || index.causes.mustFindRows(edition, table.source))) {
            index.causes.find(table, edition, edition.cause);
        } else if (need == Edition.Need.FILL && index.causes.takesEveryRow(edition, table.source)) {
            index.causes.fill(table, edition, edition.cause);
        }
    }

    private void takeForeignKeys(String source, Survey survey) {
        List<TrackedTable> gained = new ArrayList<>();
        boolean changed = false;
        for (TrackedTable table : index.tables.of(source)) {
            List<ForeignKey> now = survey.foreignKeys().getOrDefault(table.name, List.of());
            // A table that is not listed may only be hidden by its grants, and its rows still go with their parents.
            boolean hidden = !survey.tables().contains(table.name)
                    && table.rows() > 0
                    && index.tables.use(table).isIndexed();
            if (hidden
                    && table.pass == null
                    && !table.foreignKeys.isEmpty()
                    && index.tables.use(table).inForce().findAny().isPresent()) {
                requireNonNull(problems.get(source))
                        .put(table.name, "The account cannot see %s. Grant SELECT on it.".formatted(table.name));
            }
            if (!hidden && !Set.copyOf(now).equals(Set.copyOf(table.foreignKeys))) {
                if (!table.foreignKeys.containsAll(now)) {
                    gained.add(table);
                }
                table.foreignKeys = now;
                table.changed = true;
                changed = true;
            }
        }
        if (!changed) {
            return;
        }
        index.tables.revise();
        for (TrackedTable table : gained) {
            index.causes.relink(table, RELINKED);
            for (ForeignKey key : table.foreignKeys) {
                // The parent's rows may lack the columns that are referred to.
                index.causes.verify(index.tables.track(source, key.parent()), RELINKED);
            }
            if (answered.containsKey(source)) {
                index.causes.rowsMayBeGone(table);
            }
        }
        index.ruleChanges.reviseTables(List.of());
    }
}
