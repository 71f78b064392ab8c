package io.millrace.tools.config;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The names that one file gives to its entries. */
record EntryNames(List<String> rules, List<String> reconciliations) {
    static final EntryNames NONE = new EntryNames(List.of(), List.of());

    /** What no two files may share, and the entry that needs it. */
    record Claim(String key, String kind, String name) {}

    EntryNames {
        rules = List.copyOf(rules);
        reconciliations = List.copyOf(reconciliations);
    }

    List<String> all() {
        return Stream.concat(rules.stream(), reconciliations.stream()).toList();
    }

    /** A reconciliation names a folder, so two may not differ in case alone. No rule's name has a line end. */
    List<Claim> claims() {
        return Stream.concat(
                        rules.stream().map(name -> new Claim(name, "rule", name)),
                        reconciliations.stream()
                                .flatMap(name -> Stream.of(name, name.toLowerCase(Locale.ROOT) + "\n")
                                        .map(key -> new Claim(key, "reconciliation", name))))
                .toList();
    }
}
