package io.millrace.tools.cli;

import io.millrace.engine.change.Aim;
import io.millrace.engine.control.ControlCommand;
import io.millrace.engine.control.ControlReply;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.pipeline.Pipeline;
import io.millrace.engine.source.SnapshotStatus;
import io.millrace.engine.source.SourceSnapshots;
import io.millrace.engine.source.TableSnapshot;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.reload.Reloader;
import io.millrace.tools.status.StatusText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The running pipeline's side of {@link SnapshotCommand}. Each request has a thread of its own. */
final class SnapshotControl implements ControlCommand {
    private static final int POLL_MS = 20;
    private static final int POLLS_PER_REPORT = 25;

    /** How a message ends that only tells progress. */
    static final String PROGRESS_END = " rows so far";

    /** What precedes a rule's name among the patterns. */
    static final String RULE = "--rule=";

    private record Wanted(SourceSnapshots source, Map<TableName, SnapshotRules.Choice> tables) {}

    private record Queued(SourceSnapshots source, TableSnapshot job) {
        String name() {
            return job.table() + " of source " + source.source();
        }

        String progress() {
            SnapshotStatus now = job.status(source.source(), System.nanoTime());
            String estimate = StatusText.progress(now);
            return name() + ": " + (estimate.isEmpty() ? "" : estimate + ", ") + now.rows() + PROGRESS_END;
        }
    }

    private final Pipeline pipeline;
    private final Reloader reloader;

    SnapshotControl(Pipeline pipeline, Reloader reloader) {
        this.pipeline = pipeline;
        this.reloader = reloader;
    }

    /** The arguments are whether to show progress, the source or nothing, and the patterns and rules. */
    @Override
    public int run(List<String> arguments, ControlReply reply) throws InterruptedException {
        String only = arguments.get(1);
        List<String> patterns = new ArrayList<>();
        List<String> names = new ArrayList<>();
        for (String argument : arguments.subList(2, arguments.size())) {
            if (argument.startsWith(RULE)) {
                names.add(argument.substring(RULE.length()));
            } else {
                patterns.add(argument);
            }
        }
        List<SourceSnapshots> sources = pipeline.snapshots();
        if (sources.isEmpty()) {
            throw new MillraceException("The pipeline could not start, and its log says why.");
        }
        // The rule may have been added a moment ago, for this very snapshot.
        reloader.catchUp();
        Reloader.Loaded live = reloader.loaded();
        live.notices().forEach(reply::err);
        SnapshotRules rules = new SnapshotRules(live.config().rules(), names);
        if (!rules.problems().isEmpty()) {
            rules.problems().forEach(reply::err);
            return Failures.WRONG_INPUT;
        }
        List<Wanted> wanted = new ArrayList<>();
        Set<String> unmatched = new LinkedHashSet<>(patterns);
        boolean leftOut = false;
        for (SourceSnapshots source : sources) {
            boolean asked = only.isEmpty() || only.equals(source.source());
            if (asked && source.isClosed()) {
                reply.err("Source %s has stopped, so its tables are left out. Mend it and restart the pipeline."
                        .formatted(source.source()));
                leftOut = true;
            } else if (asked) {
                wanted.add(matching(source, rules, patterns, unmatched));
            }
        }
        if (wanted.isEmpty() && leftOut) {
            return Failures.FAILED;
        } else if (wanted.isEmpty()) {
            reply.err("The pipeline has no source %s. It has %s."
                    .formatted(
                            only, sources.stream().map(SourceSnapshots::source).collect(Collectors.joining(", "))));
            return Failures.WRONG_INPUT;
        }
        if (!rules.leftOut().isEmpty()) {
            reply.err(
                    ("Left out, since a list or a stream would get its rows a second time: %s. To fill one, name it with"
                                    + " --rule, or name snapshot in its ops.")
                            .formatted(String.join(", ", rules.leftOut())));
        }
        List<String> problems = problems(unmatched, !names.isEmpty(), rules, wanted);
        problems.forEach(reply::err);
        int exitCode = problems.isEmpty()
                ? await(queue(wanted, reply), Boolean.parseBoolean(arguments.get(0)), reply)
                : Failures.WRONG_INPUT;
        return leftOut ? Failures.FAILED : exitCode;
    }

    /** With no pattern, every table matches. */
    private static Wanted matching(
            SourceSnapshots source, SnapshotRules rules, List<String> patterns, Set<String> unmatched) {
        Map<TableName, SnapshotRules.Choice> found = new LinkedHashMap<>();
        for (TableName table : source.tables()) {
            List<String> hits = patterns.stream()
                    .filter(pattern -> TableFilter.matches(pattern, table.toString()))
                    .toList();
            if ((patterns.isEmpty() || !hits.isEmpty()) && rules.concern(source.source(), table)) {
                hits.forEach(unmatched::remove);
                SnapshotRules.Choice choice = rules.choose(source.source(), table);
                if (!choice.isEmpty()) {
                    found.put(table, choice);
                }
            }
        }
        return new Wanted(source, found);
    }

    private static List<String> problems(
            Set<String> unmatched, boolean namesRules, SnapshotRules rules, List<Wanted> wanted) {
        List<String> problems = new ArrayList<>();
        for (String pattern : unmatched) {
            problems.add("%s matches no table that %s takes a snapshot of, so nothing is queued."
                            .formatted(pattern, namesRules ? "a named rule" : "a rule")
                    + " Check the name (db.table), the rules' table and ops, and the SELECT grant.");
        }
        for (String rule : problems.isEmpty() ? rules.unused() : List.<String>of()) {
            problems.add("Rule " + rule + " is on none of the tables, so nothing is queued."
                    + " Check its table and source, and the SELECT grant.");
        }
        if (problems.isEmpty() && wanted.stream().allMatch(one -> one.tables().isEmpty())) {
            problems.add(
                    rules.leftOut().isEmpty()
                            ? "No rule takes a snapshot of any table, so nothing is queued."
                                    + " Check the rules' table and ops, and the SELECT grant."
                            : "No other rule takes a snapshot of those tables, so nothing is queued.");
        }
        return problems;
    }

    /** All are queued before any is named, since a reader that has left ends this thread. */
    private static List<Queued> queue(List<Wanted> wanted, ControlReply reply) {
        List<Queued> queued = new ArrayList<>();
        for (Wanted one : wanted) {
            SourceSnapshots source = one.source();
            List<TableName> forEveryRule = new ArrayList<>();
            one.tables().forEach((table, choice) -> {
                Aim aim = choice.aim();
                if (aim == null) {
                    forEveryRule.add(table);
                } else {
                    queued.add(new Queued(source, source.request(table, aim, true)));
                }
            });
            source.request(forEveryRule).forEach(job -> queued.add(new Queued(source, job)));
        }
        queued.forEach(one -> reply.out("queued " + one.name()));
        return queued;
    }

    private static int await(List<Queued> queued, boolean showsProgress, ControlReply reply)
            throws InterruptedException {
        int exitCode = 0;
        int polls = 0;
        for (Queued one : queued) {
            TableSnapshot job = one.job();
            while (!job.isEnded()) {
                if (one.source().isClosed()) {
                    throw new MillraceException("The pipeline stopped in the snapshot of " + one.name()
                            + ". The snapshot goes on when the pipeline does.");
                }
                if (showsProgress && polls++ % POLLS_PER_REPORT == 0) {
                    reply.err(one.progress());
                }
                Thread.sleep(POLL_MS);
            }
            String problem = job.problem();
            if (problem == null) {
                reply.out("sent " + job.rows() + " rows of " + one.name());
            } else {
                reply.err(problem);
                exitCode = Failures.FAILED;
            }
        }
        return exitCode;
    }
}
