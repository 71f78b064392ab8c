package io.millrace.engine.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what a script does to tables: one that a person wrote, or what {@code mysqldump} or SHOW CREATE TABLE prints. */
public final class SqlScript {
    /** The bodies of triggers and routines, whose statements do not run. */
    private static final Pattern PROGRAMS = Pattern.compile("(?ims)^DELIMITER (?!;\\s*$).*?^DELIMITER ;\\s*$");

    /** A dump of one database names it only here. */
    private static final Pattern DUMPED_DATABASE = Pattern.compile("(?m)^-- Host: .*Database: (\\S+)");

    /** What the client prints above a definition. */
    private static final Pattern HEADING = Pattern.compile("(?m)Create Table(?=:| *\\||$)");

    private SqlScript() {}

    /** In order. A table has an empty database where nothing names one. Other statements are passed over. */
    public static List<SchemaChange> changesOf(String script) {
        // Without a terminal, the client prints a definition on one line.
        String sql = script.contains(" (\\n  `") ? script.translateEscapes() : script;
        Matcher dumped = DUMPED_DATABASE.matcher(sql);
        String db = dumped.find() ? dumped.group(1) : "";
        List<SchemaChange> changes = new ArrayList<>();
        for (List<Clause.Token> statement :
                statements(PROGRAMS.matcher(HEADING.matcher(sql).replaceAll("")).replaceAll(";"))) {
            Clause words = new Clause(statement);
            if (words.accept("USE")) {
                db = words.take();
            } else {
                changes.addAll(new SchemaChangeReader(statement, db).read());
            }
        }
        return changes;
    }

    /** SHOW CREATE TABLE prints no semicolon, so each CREATE TABLE begins a statement too. */
    private static List<List<Clause.Token>> statements(String sql) {
        List<Clause.Token> tokens = new Tokens(sql, 0, false).toList();
        List<List<Clause.Token>> statements = new ArrayList<>();
        int start = 0;
        for (int at = 0; at < tokens.size(); at++) {
            boolean ends = tokens.get(at).is(";");
            if (ends
                    || (tokens.get(at).is("CREATE")
                            && at + 1 < tokens.size()
                            && tokens.get(at + 1).is("TABLE"))) {
                statements.add(tokens.subList(start, at));
                start = ends ? at + 1 : at;
            }
        }
        statements.add(tokens.subList(start, tokens.size()));
        statements.removeIf(List::isEmpty);
        return statements;
    }
}
