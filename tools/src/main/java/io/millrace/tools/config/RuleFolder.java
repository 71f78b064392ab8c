package io.millrace.tools.config;

import io.millrace.rules.code.UserCode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The files of {@code rulesDir} in one loading. One that has not changed since the loading before is not read again: its
 * Java checks go on as they are, and a reload costs what the edit does. One thread at a time owns it.
 */
final class RuleFolder {
    private final YamlDocument main;
    private final Path folder;
    private final Entries.Context context;
    private final JavaReader java;
    private final LastGoodFiles last;
    private final Duration constructorLimit;
    private final Map<String, RuleFile> present = new TreeMap<>();
    private final Map<String, RuleFile> restored = new HashMap<>();
    private final Map<String, List<RuleFile>> reusable = new HashMap<>();

    /** The Java reader is the configuration's. */
    RuleFolder(
            YamlDocument main,
            Path folder,
            Entries.Context context,
            JavaReader java,
            LastGoodFiles last,
            Duration constructorLimit) {
        this.main = main;
        this.folder = folder;
        this.context = context;
        this.java = java;
        this.last = last;
        this.constructorLimit = constructorLimit;
    }

    /**
     * Reads those files.
     *
     * @param earlier that of the running configuration, which differs from this one in its entries alone
     */
    void read(List<Path> paths, @Nullable RuleFolder earlier) {
        if (earlier != null
                && earlier.folder.equals(folder)
                && earlier.java.pluginStamps().equals(java.pluginStamps())) {
            List<RuleFile> known = new ArrayList<>(earlier.present.values());
            known.addAll(earlier.restored.values());
            known.stream()
                    .distinct()
                    .filter(RuleFile::isSettled)
                    .forEach(file -> reusable.computeIfAbsent(file.name(), name -> new ArrayList<>())
                            .add(file));
        }
        for (Path path : paths) {
            RuleFile file = reusedOrParsed(RuleFile.open(main.sibling(path)));
            present.put(file.name(), file);
        }
        // Only now, so that the constructors of all files have had their time side by side.
        present.values().forEach(file -> file.finish(limitOf(file, earlier == null)));
        if (earlier != null) {
            earlier.present.values().stream()
                    .filter(file -> !file.equals(present.get(file.name())))
                    .forEach(RuleFile::abandon);
        }
    }

    /** To give up on a last good version stops what ran, and to wait again for an edit that hung delays all others. */
    private Duration limitOf(RuleFile file, boolean isFirstLoading) {
        RuleFileVersion version = file.version();
        LastGoodFiles.Good good = last.versions().get(file.name());
        if (good != null && good.version().equals(version)) {
            return constructorLimit.multipliedBy(4);
        }
        return isFirstLoading && last.hung().contains(version.fingerprint())
                ? constructorLimit.dividedBy(10)
                : constructorLimit;
    }

    private RuleFile reusedOrParsed(RuleFile opened) {
        for (RuleFile earlier : reusable.getOrDefault(opened.name(), List.of())) {
            if (earlier.isSameAs(opened, main)) {
                return adopt(earlier);
            }
        }
        opened.parse(context, java, UserCode::read);
        return opened;
    }

    private RuleFile adopt(RuleFile earlier) {
        main.placeholders().include(earlier.placeholders());
        earlier.javaFiles().forEach(main::reading);
        return earlier;
    }

    /** The files that it has now, by name and in that order. */
    Map<String, RuleFile> present() {
        return present;
    }

    Path pathOf(String name) {
        return folder.resolve(name);
    }

    /** That stored version of a file. It may have problems by now. */
    RuleFile restore(String name, RuleFileVersion version) {
        return restored.computeIfAbsent(name, any -> {
            List<RuleFile> known = new ArrayList<>(reusable.getOrDefault(name, List.of()));
            if (present.containsKey(name)) {
                known.add(present.get(name));
            }
            RuleFile file = known.stream()
                    .filter(each -> each.entries() != null && each.version().equals(version))
                    .findFirst()
                    .map(this::adopt)
                    .orElseGet(() -> RuleFile.restore(main.sibling(pathOf(name)), version, context, java));
            file.finish(limitOf(file, false));
            return file;
        });
    }
}
