package io.millrace.engine.catalog;

import io.millrace.engine.sql.Clause;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What one statement does to a table's keys. Only unique ones matter, but the others take up names. */
final class KeyEditor {
    private final List<Key> before;
    private final List<Key> kept;
    private final List<Key> added = new ArrayList<>();

    KeyEditor(List<Key> before) {
        this.before = before;
        kept = new ArrayList<>(before);
    }

    /** Whether a key or a constraint comes next, rather than a column. */
    static boolean isAtKey(Clause in) {
        return in.at("CONSTRAINT", "PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "FOREIGN", "CHECK")
                || in.at("PERIOD FOR", "PERIOD IF", "VECTOR INDEX", "VECTOR KEY", "VECTOR (");
    }

    void add(Clause in) {
        String name = "";
        boolean ifNotExists = false;
        if (in.accept("CONSTRAINT")) {
            ifNotExists = in.accept("IF NOT EXISTS");
            name = in.at("PRIMARY", "UNIQUE", "FOREIGN", "CHECK") ? "" : in.take();
        }
        if (in.at("FOREIGN", "CHECK", "PERIOD")) {
            return;
        }
        boolean primary = in.accept("PRIMARY");
        boolean unique = primary || in.accept("UNIQUE");
        in.accept("FULLTEXT", "SPATIAL", "VECTOR");
        in.accept("KEY", "INDEX");
        ifNotExists |= in.accept("IF NOT EXISTS");
        name = in.at("(", "USING") ? name : in.take();
        boolean hashed = usesHash(in.takeUntil("("));
        List<Key.Part> parts =
                in.takeBracket().takeList().stream().map(KeyEditor::part).toList();
        Key key = new Key(primary ? Key.PRIMARY : name, unique, !primary && (hashed || usesHash(in)), parts);
        String taken = key.name().isEmpty() ? parts.get(0).column() : key.name();
        if (!ifNotExists || !has(before, taken) || !has(kept, taken)) {
            added.add(key);
        }
    }

    private static boolean usesHash(Clause options) {
        options.takeUntil("USING HASH");
        return !options.atEnd();
    }

    private static Key.Part part(Clause in) {
        if (in.at("(")) {
            return new Key.Part("", 0);
        }
        return new Key.Part(in.take(), in.accept("(") ? Integer.parseInt(in.take()) : 0);
    }

    /** The keys that a column's own definition asks for. */
    void addOf(ColumnClause column) {
        List<Key.Part> parts = List.of(new Key.Part(column.name, 0));
        if (column.parsed.primary()) {
            added.add(new Key(Key.PRIMARY, true, false, parts));
        } else if (column.parsed.unique()) {
            added.add(new Key("", true, false, parts));
        }
    }

    void drop(String name) {
        kept.removeIf(key -> key.name().equalsIgnoreCase(name));
    }

    void rename(String from, String to) {
        kept.replaceAll(key -> key.name().equalsIgnoreCase(from) && before.contains(key) ? key.withName(to) : key);
    }

    /** The keys, given the new name of each old column that is left. */
    List<Key> finish(Map<String, String> newNames) {
        List<Key> keys = new ArrayList<>();
        for (Key key : kept) {
            List<Key.Part> parts = key.parts().stream()
                    .filter(part -> part.column().isEmpty() || newNames.containsKey(part.column()))
                    .map(part -> new Key.Part(newNames.getOrDefault(part.column(), ""), part.prefix()))
                    .toList();
            if (!parts.isEmpty()) {
                keys.add(key.withParts(parts));
            }
        }
        for (Key key : added) {
            keys.add(key.name().isEmpty() ? key.withName(freeName(keys, key)) : key);
        }
        return keys;
    }

    private static String freeName(List<Key> keys, Key key) {
        String column = key.parts().get(0).column();
        String stem = column.isEmpty() ? "functional_index" : column;
        String name = stem;
        for (int n = 2; has(keys, name) || name.equalsIgnoreCase(Key.PRIMARY); n++) {
            name = stem + "_" + n;
        }
        return name;
    }

    private static boolean has(List<Key> keys, String name) {
        return keys.stream().anyMatch(key -> key.name().equalsIgnoreCase(name));
    }
}
