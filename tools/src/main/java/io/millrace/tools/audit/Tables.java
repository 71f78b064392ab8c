package io.millrace.tools.audit;

import static java.util.Objects.requireNonNullElse;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.inspect.Inspection;
import io.millrace.engine.inspect.JournalInspection;
import io.millrace.engine.inspect.PartitionInspection;
import io.millrace.engine.lane.LaneSettings;
import io.millrace.engine.lane.TimedRules;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.query.QueryConnections;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.row.ValueKind;
import io.millrace.engine.schema.TableSchema;
import io.millrace.engine.snapshot.FollowedTables;
import io.millrace.engine.source.TableAccess;
import io.millrace.engine.sql.TableName;
import io.millrace.rules.lookup.Lookups;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.rules.ruleset.TableFilter;
import io.millrace.tools.config.Config;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.CloseHelper;

/** The tables that an audit reads: a source's own, or on a worker those of its {@code lookupHost}. One thread owns it. */
final class Tables implements AutoCloseable {
    /** One table of the source with that name in the configuration. */
    record Table(String source, TableName name) {
        @Override
        public String toString() {
            return name + " of source " + source;
        }
    }

    private static final RowLayout NO_COLUMNS = new RowLayout(new TableSchema("", "", List.of(), List.of()));

    private final Config config;
    private final Inspection inspection;
    private final Map<String, TableAccess> accesses = new ConcurrentHashMap<>();
    private final Map<String, List<TableName>> listed = new HashMap<>();
    private final Map<Table, Set<String>> integers = new HashMap<>();
    private final Map<Table, Boolean> hidden = new HashMap<>();

    Tables(Config config, Inspection inspection) {
        this.config = config;
        this.inspection = inspection;
    }

    /**
     * Those that the rule watches, and that exist.
     *
     * @throws MillraceException if some may be out of sight, so that their keys would look as if no row gave them
     */
    List<Table> of(RuleSpec rule) {
        TableFilter filter = new TableFilter(null, rule.tables(), rule.excludeTables());
        List<String> sources = sourcesOf(rule);
        List<Table> tables = new ArrayList<>();
        for (String source : sources) {
            listed.computeIfAbsent(source, name -> access(name).tables()).stream()
                    .filter(name -> filter.accepts(source, name.toString()))
                    .forEach(name -> tables.add(new Table(source, name)));
        }
        for (String pattern : rule.tables()) {
            boolean isSeen = tables.stream()
                    .anyMatch(table -> TableFilter.matches(pattern, table.name().toString()));
            if (!isSeen && !pattern.contains("*")) {
                // The server then tells a table that is gone from one that the account may not see.
                String[] name = pattern.split("\\.", 2);
                sources.forEach(source -> access(source).layout(new TableName(name[0], name[1])));
            }
        }
        return tables;
    }

    /** Whether the rule's patterns may match tables that the account cannot see. The binlog has their rows all the same. */
    boolean mayHaveHidden(RuleSpec rule) {
        // Taken as a name, a pattern is denied unless a grant covers all that it matches.
        return rule.tables().stream()
                .filter(pattern -> pattern.contains("*"))
                .map(pattern -> (pattern.contains(".") ? pattern : "*.*").split("\\.", 2))
                .anyMatch(name -> sourcesOf(rule).stream()
                        .anyMatch(source -> isHidden(new Table(source, new TableName(name[0], name[1])))));
    }

    /** Whether the server refuses the account that table, or will not say that there is none. */
    boolean isHidden(Table table) {
        return hidden.computeIfAbsent(table, unknown -> {
            try {
                access(table.source()).layout(table.name());
                return false;
            } catch (UnavailableException e) {
                throw e;
            } catch (MillraceException denied) {
                return true;
            }
        });
    }

    /** On a worker, a rule may name a relay's source, which any topic may bring. */
    private List<String> sourcesOf(RuleSpec rule) {
        String named = rule.source();
        return named != null && config.sourceNames().contains(named)
                ? List.of(named)
                : config.sourceNames().stream()
                        .filter(source -> named == null
                                || relayed(source).isEmpty()
                                || relayed(source).contains(named))
                        .toList();
    }

    private Set<String> relayed(String source) {
        return inspection instanceof PartitionInspection worker ? worker.relayedSources(source) : Set.of();
    }

    /** 0 for no limit. */
    long snapshotRate(String source) {
        return config.sources().stream()
                .filter(each -> each.name().equals(source))
                .mapToLong(each -> each.snapshot().rowsPerSecond())
                .sum();
    }

    /** The lowest of the rule's sources'. */
    long snapshotRate(RuleSpec rule) {
        return sourcesOf(rule).stream()
                .mapToLong(this::snapshotRate)
                .filter(rate -> rate > 0)
                .min()
                .orElse(0);
    }

    /** The name that rules see as {@code source}. */
    String shownName(String source) {
        Set<String> relayed = relayed(source);
        return relayed.size() == 1 ? relayed.iterator().next() : source;
    }

    /** Lists the tables again when they are next asked for. */
    void forget() {
        listed.clear();
        integers.clear();
        hidden.clear();
    }

    /** Whether the rule has tables, and that column is an integer in each. */
    boolean isInteger(List<Table> tables, String column) {
        return !tables.isEmpty()
                && tables.stream()
                        .allMatch(table -> integers.computeIfAbsent(table, this::integersOf)
                                .contains(column.toLowerCase(Locale.ROOT)));
    }

    private Set<String> integersOf(Table table) {
        RowLayout layout = requireNonNullElse(access(table.source()).layout(table.name()), NO_COLUMNS);
        return layout.names().stream()
                .filter(name -> holdsIntegers(layout, layout.indexOf(name)))
                .map(name -> name.toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
    }

    static boolean holdsIntegers(RowLayout layout, int column) {
        return layout.kind(column) == ValueKind.INTEGER || layout.kind(column) == ValueKind.UNSIGNED_LONG;
    }

    TableAccess access(String source) {
        return accesses.computeIfAbsent(
                source,
                name -> inspection instanceof JournalInspection own ? own.newTableAccess(name) : ofLookupHost(name));
    }

    private TableAccess ofLookupHost(String source) {
        QueryConnections.Address address = config.topics().stream()
                .filter(topic -> topic.name().equals(source))
                .flatMap(topic -> Stream.ofNullable(topic.lookupAddress()))
                .findAny()
                .orElseThrow(() -> new MillraceException(
                        "Source %s has no lookupHost, so this worker cannot read the tables. Add lookupHost, user and password."
                                .formatted(source)));
        if (relayed(source).size() > 1) {
            throw new MillraceException(
                    "Source %s brings the changes of several servers, and lookupHost is only one. Give each a topic and a source of its own."
                            .formatted(source));
        }
        return FollowedTables.ofServer(
                source, address.hosts().get(0), config.ruleSet().zones().of(source, NO_COLUMNS));
    }

    /** Look-ups on the servers that have the tables, for rows under their source's name or its {@link #shownName}. */
    Lookups newLookups(LaneSettings lane, boolean waits) {
        List<QueryConnections.Address> addresses = new ArrayList<>();
        for (QueryConnections.Address address : config.lookupAddresses(SourceSettings::primaryAddress)) {
            addresses.add(address);
            addresses.add(
                    new QueryConnections.Address(shownName(address.source()), address.hosts(), address.replica()));
        }
        return new Lookups(
                new Lookups.Settings(
                        addresses.stream().distinct().toList(),
                        config.dataDir(),
                        lane.maxWrites(),
                        Math.min(lane.maxBytes(), 2 << 20),
                        0,
                        rules -> TimedRules.of(rules, lane.ruleTimeout())),
                waits);
    }

    /** Any thread may call it, which ends a query. */
    @Override
    public void close() {
        CloseHelper.closeAll(accesses.values());
    }
}
