package io.millrace.tools.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.output.Output;
import io.millrace.engine.output.Selection;
import io.millrace.engine.position.SourceKind;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.config.RuleFileStates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The rules that a pipeline last started with, each as a hash of what it reads. A pipeline that restarts behind an ALTER
 * has rows to deliver that suit such a rule, although today's table does not. Immutable.
 */
final class AcceptedRules {
    private static final String FILE = "accepted-rules";
    private static final String HEADER = "millrace accepted rules ";
    private static final int FORMAT = 2;

    private final Set<String> hashes;

    private AcceptedRules(Set<String> hashes) {
        this.hashes = hashes;
    }

    /** A file that is missing or damaged has accepted none. */
    static AcceptedRules read(Path dataDir) {
        Path file = dataDir.resolve(FILE);
        List<String> lines;
        try {
            lines = Files.readAllLines(file);
        } catch (IOException e) {
            lines = List.of();
        }
        if (!lines.isEmpty()) {
            StoredFormat.refuseNewer(file, lines.get(0), HEADER, FORMAT);
        }
        return new AcceptedRules(Set.copyOf(lines));
    }

    boolean contains(RuleSpec rule) {
        // Format 1 does not list the entries of alerts.
        String source = rule.source();
        boolean unlisted = hashes.contains(HEADER + 1) && source != null && SourceKind.of(source) == SourceKind.DERIVED;
        return unlisted || hashes.contains(hash(rule));
    }

    /** A reconciliation's {@code confirm} as a rule that reads the same, and is placed as its left side is. It never runs. */
    static RuleSpec confirmAsRule(ReconcileConfig entry) {
        RuleSpec left = entry.sidesAsRules().get(0);
        ReconcileSpec.Confirm confirm = requireNonNull(entry.compiled().spec().confirm());
        String reads = String.join(
                "\0", confirm.source(), confirm.sql(), confirm.args().toString());
        return new RuleSpec(
                left.name(), left.source(), left.tables(), List.of(), left.ops(), reads, "", "", left.output());
    }

    /** Notes all that the configuration evaluates. The caller holds the lock of its {@code dataDir}. */
    static void write(Config config) throws IOException {
        RuleFileStates files = config.ruleFiles();
        Predicate<RuleSpec> isUnchecked = rule -> {
            String file = files.fileAt(config.places().ofRule(rule.name(), "table"));
            return file != null && files.unchecked().contains(file);
        };
        List<RuleSpec> rules = new ArrayList<>(config.readers());
        rules.removeIf(isUnchecked);
        for (ReconcileConfig entry : config.reconciliations()) {
            if (isUnchecked.test(entry.sidesAsRules().get(0))) {
                continue;
            }
            rules.addAll(entry.alerts());
            if (entry.compiled().spec().confirm() != null) {
                rules.add(confirmAsRule(entry));
            }
        }
        String hashes = rules.stream().map(rule -> hash(rule) + "\n").collect(Collectors.joining());
        if (!files.unchecked().isEmpty()) {
            // The rules that such a file had before its edit have still run.
            hashes = Stream.concat(
                            hashes.lines(),
                            read(config.dataDir()).hashes.stream().filter(line -> !line.startsWith(HEADER)))
                    .distinct()
                    .map(line -> line + "\n")
                    .collect(Collectors.joining());
        }
        SmallFiles.replace(config.dataDir().resolve(FILE), (HEADER + FORMAT + "\n" + hashes).getBytes(UTF_8));
    }

    private static String hash(RuleSpec rule) {
        String reads = String.join("\0", String.join(",", rule.tables()), String.valueOf(rule.when()), rule.key());
        Output output = rule.output();
        Object body = output.body() == null ? null : output.body().texts();
        for (Object setting : Arrays.asList(output.value(), output.member(), output.score(), body)) {
            reads += setting == null ? "" : "\0" + setting;
        }
        if (!output.selection().equals(Selection.ALL)) {
            reads += "\0" + output.selection().columns() + output.selection().omit();
        }
        for (LookupSpec.Field field : rule.lookups().fields()) {
            reads += "\0" + field.name() + "\0" + field.sql() + field.args();
        }
        for (LookupSpec.Refresh refresh : rule.lookups().refreshOn()) {
            reads += "\0" + refresh.sql() + refresh.args();
        }
        return UUID.nameUUIDFromBytes(reads.getBytes(UTF_8)).toString();
    }
}
