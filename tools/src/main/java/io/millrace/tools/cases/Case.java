package io.millrace.tools.cases;

import io.millrace.rules.reconcile.Collations;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.YamlData;
import java.util.ArrayList;
import java.util.List;

/** One case of a test file. Each run starts from nothing. Immutable. */
public final class Case {
    private static final int MAX_LISTED_WRITES = 50;

    private final String name;
    private final YamlData place;
    private final List<Step> steps;
    private final ExpectedWrites expected;
    private final Queries queries;
    private final Collations collations;

    Case(
            String name,
            YamlData place,
            List<Step> steps,
            ExpectedWrites expected,
            Queries queries,
            Collations collations) {
        this.name = name;
        this.place = place;
        this.steps = steps;
        this.expected = expected;
        this.queries = queries;
        this.collations = collations;
    }

    /** {@code FILE:LINE: name}. */
    public String title() {
        return place.place() + ": " + name;
    }

    /** Lines that say why it fails; none if it passes. */
    public List<String> run(Config config) {
        List<String> made;
        List<String> report;
        try (CaseRun run = new CaseRun(config, queries, collations)) {
            report = new ArrayList<>(run.take(steps));
            made = run.writes();
        }
        if (report.isEmpty()) {
            report.addAll(expected.differences(made, place.entries().getOrDefault("writes", place)));
        }
        if (!report.isEmpty() && !made.isEmpty()) {
            report.add("The case made " + ExpectedWrites.count(made.size(), "write") + ":");
            made.stream().limit(MAX_LISTED_WRITES).forEach(line -> report.add("  - " + line));
            if (made.size() > MAX_LISTED_WRITES) {
                report.add("  ...");
            }
        }
        return report;
    }
}
