package io.millrace.perf.guarantees.stale;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.perf.guarantees.history.Differences;
import io.millrace.perf.index.Documents;
import io.millrace.perf.launch.CommandResult;
import io.millrace.perf.launch.RunFailure;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Judges one pipeline at the end of each round. One thread owns it. */
final class Judge {
    private static final String PAGE = "page:";
    private static final List<String> CACHED_TABLES = List.of("dishes", "tariffs", "visits");

    /** The rules beside the mirrors. The list's takes snapshots, so it would show any row of a resync that reached it. */
    static final String RULES = CACHED_TABLES.stream()
                    .map(
                            "  - { name: page-%s, table: shop.%1$s, sink: cache, as: invalidate, key: 'page:%1$s:${row.id}' }\n"
                                    ::formatted)
                    .collect(joining())
            + "  - { name: log, table: shop.visits, sink: cache, as: list, key: log, value: '${op}:${row.id}:${row.stamp}' }\n";

    private static final Duration VERDICT_PATIENCE = Duration.ofSeconds(20);

    private final MirrorRig rig;
    private final Sinks sinks;
    private final boolean whole;
    private long judged;
    private long pagesKept;

    /** Unless it is to be whole, a mirror may lack keys. */
    Judge(MirrorRig rig, Sinks sinks, boolean whole) {
        this.rig = rig;
        this.sinks = sinks;
        this.whole = whole;
    }

    /** How often the verdict has asked for {@code audit --repair}. */
    int repairs() {
        return rig.repairs();
    }

    /** The keys, members and documents that were found right. */
    long judged() {
        return judged;
    }

    /** The application's cached rows that lasted through a round, and were found right. */
    long pagesKept() {
        return pagesKept;
    }

    /** Throws if a promise is broken. Returns what the mirrors hold, as {@link Entries}. */
    Map<String, String> endRound() throws IOException {
        rig.settle();
        if (rig.takeAuditMayBeDue()) {
            requireOwnKeys(sinks.entries());
            rig.repairIfAsked();
        }
        Tables tables = rig.tables();
        Map<String, String> found = sinks.entries();
        requireOwnKeys(found);
        Map<String, String> pages = take(
                found,
                Set.copyOf(found.keySet().stream()
                        .filter(key -> key.startsWith(PAGE))
                        .toList()));
        require("MIRRORS_EQUAL_SELECT", Differences.between(tables.entries(rig.mirrors()), found, whole));
        Map<String, JsonNode> fresh = pages(tables);
        Map<String, String> freshEntries = new HashMap<>();
        fresh.forEach((key, row) -> freshEntries.put(key, Entries.text(row)));
        require("CACHED_ROWS_INVALIDATED", Differences.between(freshEntries, pages, false));
        require(
                "ONLY_EVENTS_APPENDED",
                listDifference(events(tables.ledger()), events(sinks.keyspace().list("log")), !rig.listMayBeShort()));
        awaitOk();
        require("AUDIT_AGREES", auditDifferences());
        sinks.keyspace().set(fresh);
        judged += found.size();
        pagesKept += pages.size();
        return found;
    }

    /** It takes them out of what was found. */
    private void requireOwnKeys(Map<String, String> found) {
        Map<String, String> own = sinks.ownEntries();
        require("OWN_KEYS_SURVIVE", Differences.between(own, take(found, own.keySet()), true));
    }

    /** A cluster's progress trails by seconds, so a dataDir that is lost soon after the first snapshot has that repeated. */
    private List<String> events(List<String> entries) {
        boolean repeated = rig.millrace().saidSince(0).contains("lost its dataDir in a snapshot");
        return entries.stream()
                .filter(entry -> !(repeated && entry.startsWith("snapshot:")))
                .toList();
    }

    private static Map<String, String> take(Map<String, String> entries, Set<String> keys) {
        Map<String, String> taken = new TreeMap<>(entries);
        taken.keySet().retainAll(keys);
        entries.keySet().removeAll(keys);
        return taken;
    }

    /** The application caches each row as it is, and counts on Millrace to delete the copy when that changes. */
    private static Map<String, JsonNode> pages(Tables tables) {
        Map<String, JsonNode> pages = new HashMap<>();
        for (String table : CACHED_TABLES) {
            tables.rows(table).forEach(row -> pages.put(PAGE + table + ":" + row.get("id"), row));
        }
        return pages;
    }

    /** A list that need not be whole may lack its beginning, and nothing else. */
    static List<String> listDifference(List<String> committed, List<String> list, boolean whole) {
        for (int back = 1; back <= list.size(); back++) {
            String entry = list.get(list.size() - back);
            String due = back <= committed.size() ? committed.get(committed.size() - back) : "nothing";
            if (!entry.equals(due)) {
                return List.of("entry %d from the end is %s, and should be %s".formatted(back, entry, due));
            }
        }
        return whole && list.size() < committed.size()
                ? List.of("the list has %d entries of %d".formatted(list.size(), committed.size()))
                : List.of();
    }

    private JsonNode verdict() {
        return Documents.parse(rig.millrace().ask("status", "--json").accepted())
                .required("verdict");
    }

    /** A lag takes a moment to leave the status. */
    private void awaitOk() {
        try {
            rig.millrace()
                    .await(
                            "the verdict",
                            VERDICT_PATIENCE,
                            () -> verdict().required("level").asText().equals("ok"));
        } catch (RunFailure late) {
            throw new RunFailure("VERDICT_OK: it is " + verdict());
        }
    }

    /** It must report the application's keys that look like a mirror's, and nothing else. */
    private List<String> auditDifferences() {
        CommandResult audit = rig.millrace().audit(false);
        Set<String> due = new TreeSet<>();
        Sinks.lookalikes(rig.mirrors()).forEach(key -> due.add(key + " as extra"));
        List<String> reported = audit.out()
                .lines()
                .map(Documents::parse)
                .map(line -> line.required("key").asText().replace(sinks.indexName() + "/", "") + " as "
                        + line.required("kind").asText())
                .toList();
        return Stream.of(
                        reported.stream().filter(line -> !due.contains(line)).map(line -> "it reports " + line),
                        due.stream().filter(line -> !reported.contains(line)).map(line -> "it does not report " + line),
                        Stream.of("it exits with " + audit.exitCode() + ": " + audit.err())
                                .filter(line -> audit.exitCode() != (due.isEmpty() ? 0 : 1)))
                .flatMap(lines -> lines)
                .toList();
    }

    private void require(String checker, List<String> differences) {
        if (!differences.isEmpty()) {
            throw new RunFailure(checker + ": " + Differences.excerpt(differences) + "\nThe verdict is " + verdict());
        }
    }
}
