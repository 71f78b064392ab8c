package io.millrace.tools.check;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.lookup.Query;
import io.millrace.engine.mysql.Endpoint;
import io.millrace.engine.mysql.Prepared;
import io.millrace.engine.mysql.ResultColumn;
import io.millrace.engine.mysql.ServerError;
import io.millrace.engine.mysql.replication.SourceSettings;
import io.millrace.engine.query.QueryConnections;
import io.millrace.engine.query.QuerySession;
import io.millrace.rules.lookup.LookupSpec;
import io.millrace.rules.reconcile.ReconcileSpec;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.tools.config.Config;
import io.millrace.tools.config.ReconcileConfig;
import io.millrace.tools.config.TopicConfig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Has one source prepare the queries of {@code lookups}, {@code refreshOn} and {@code confirm}, and runs none. One thread owns it. */
final class LookupCheck {
    /** A finding, and the rule that it is about. */
    record Found(RuleSpec rule, Finding finding) {
        /** A rule that ran before is kept, since a table may be altered back, and the other rules must go on. */
        Finding toFinding(Predicate<RuleSpec> established) {
            return established.test(rule)
                    ? new Finding(Finding.Level.WARNING, finding.place(), finding.message())
                    : finding;
        }
    }

    private final Config config;
    private final List<Found> found = new ArrayList<>();

    private LookupCheck(Config config) {
        this.config = config;
    }

    /** For the rules whose table the source has, and the reconciliations whose {@code confirm} asks it. */
    static List<Found> run(Config config, WatchedTables tables) {
        List<RuleSpec> rules = config.rules().stream()
                .filter(rule -> !rule.lookups().equals(LookupSpec.NONE))
                .filter(rule ->
                        tables.visible().stream().anyMatch(name -> rule.watches(tables.source(), name.toString())))
                .toList();
        LookupCheck check = new LookupCheck(config);
        config.sources().stream()
                .filter(source -> source.name().equals(tables.source()) && !rules.isEmpty())
                .forEach(source -> check.ask(source.lookupAddress(), rules));
        config.sources().stream()
                .filter(source -> source.name().equals(tables.source()))
                .forEach(source -> check.askConfirms(source.primaryAddress()));
        return check.found;
    }

    private void askConfirms(QueryConnections.Address address) {
        Map<ReconcileConfig, ReconcileSpec.Confirm> confirms = new LinkedHashMap<>();
        for (ReconcileConfig entry : config.reconciliations()) {
            ReconcileSpec.Confirm confirm = entry.compiled().spec().confirm();
            if (confirm != null && confirm.source().equals(address.source())) {
                confirms.put(entry, confirm);
            }
        }
        String failure = null;
        for (Endpoint host : confirms.isEmpty() ? List.<Endpoint>of() : address.hosts()) {
            try (QuerySession session = QuerySession.open(host)) {
                for (Map.Entry<ReconcileConfig, ReconcileSpec.Confirm> each : confirms.entrySet()) {
                    try {
                        prepare(session, each.getValue().sql(), each.getValue().args());
                    } catch (MillraceException e) {
                        ofConfirm(each.getKey(), Finding.Level.ERROR, explained(e));
                    }
                }
                return;
            } catch (IOException e) {
                failure = "source " + address.source() + " cannot be asked: " + e.getMessage();
            }
        }
        if (failure != null) {
            ofConfirm(confirms.keySet().iterator().next(), Finding.Level.UNREACHABLE, failure);
        }
    }

    private void ofConfirm(ReconcileConfig entry, Finding.Level level, String message) {
        RuleSpec reader = AcceptedRules.confirmAsRule(entry);
        String place = config.places().ofRule(reader.name(), "confirm");
        found.add(new Found(
                reader, new Finding(level, place, "Reconciliation '" + entry.name() + "', confirm: " + message)));
    }

    /** For a Kafka source. Nothing says which of several such sources has a rule's table, so only a sole database is asked. */
    static List<Found> run(Config config, TopicConfig source) {
        List<RuleSpec> rules = config.rules().stream()
                .filter(rule -> !rule.lookups().equals(LookupSpec.NONE))
                .filter(rule -> source.name().equals(rule.source())
                        || config.lookupAddresses(SourceSettings::lookupAddress).size() == 1)
                .toList();
        LookupCheck check = new LookupCheck(config);
        QueryConnections.Address address = source.lookupAddress();
        if (address != null && !rules.isEmpty()) {
            check.ask(address, rules);
        }
        return check.found;
    }

    private void ask(QueryConnections.Address address, List<RuleSpec> rules) {
        String failure = "";
        for (Endpoint host : address.hosts()) {
            try (QuerySession session = QuerySession.open(host)) {
                Optional<String> unfit = address.unfit(session);
                if (unfit.isPresent()) {
                    ofSource(rules.get(0), address, Finding.Level.ERROR, unfit.get());
                } else if (!session.knowsWhatIsVisible()) {
                    ofSource(
                            rules.get(0),
                            address,
                            Finding.Level.WARNING,
                            "Without GTIDs, look-ups read everything twice, and can miss a commit that takes more than 2 s. Set gtid_mode=ON.");
                }
                for (RuleSpec rule : rules) {
                    check(session, rule);
                }
                return;
            } catch (IOException e) {
                failure = String.valueOf(e.getMessage());
            }
        }
        ofSource(rules.get(0), address, Finding.Level.UNREACHABLE, "look-ups cannot read it: " + failure);
    }

    private void ofSource(RuleSpec rule, QueryConnections.Address address, Finding.Level level, String message) {
        String place = config.places().ofSource(address.source(), "lookupHost");
        found.add(new Found(rule, new Finding(level, place, "source " + address.source() + ": " + message)));
    }

    private void check(QuerySession session, RuleSpec rule) throws IOException {
        for (LookupSpec.Field field : rule.lookups().fields()) {
            try {
                Set<String> names = new HashSet<>();
                for (ResultColumn column :
                        prepare(session, field.sql(), field.args()).columns()) {
                    if (!names.add(column.name())) {
                        throw new MillraceException("Two columns are named " + column.name() + ". Rename one with AS.");
                    }
                }
            } catch (MillraceException e) {
                error(rule, "lookups", field.name() + ": " + explained(e));
            }
        }
        for (LookupSpec.Refresh refresh : rule.lookups().refreshOn()) {
            try {
                String sql = refresh.sql();
                int keyColumns = sql == null
                        ? refresh.args().size()
                        : prepare(session, sql, refresh.args()).columns().size();
                session.describe(new Query.RowByKey(rule.onlyTable(), keyColumns));
            } catch (MillraceException e) {
                error(rule, "refreshOn", String.join(", ", refresh.tables()) + ": " + explained(e));
            }
        }
    }

    private static Prepared prepare(QuerySession session, String sql, List<String> args) throws IOException {
        Prepared prepared = session.describe(new Query.Select(sql));
        if (prepared.parameters() != args.size()) {
            throw new MillraceException("The server counts %d ? in sql, and args has %d. Give one value for each ?."
                    .formatted(prepared.parameters(), args.size()));
        }
        return prepared;
    }

    private static String explained(MillraceException e) {
        if (!(e.getCause() instanceof ServerError error)) {
            return String.valueOf(e.getMessage());
        }
        return e.getMessage()
                + switch (error.code()) {
                    case 1044, 1142, 1143 -> " GRANT SELECT on it to the source's user, or correct the name.";
                    case 1046 -> " Write each table as db.table.";
                    default -> " Correct the query.";
                };
    }

    private void error(RuleSpec rule, String setting, String message) {
        found.add(new Found(
                rule,
                new Finding(
                        Finding.Level.ERROR,
                        config.places().ofRule(rule.name(), setting),
                        config.places().titleOfRule(rule.name()) + ", " + setting + ": " + message)));
    }
}
