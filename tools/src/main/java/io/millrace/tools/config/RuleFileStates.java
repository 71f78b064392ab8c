package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import io.millrace.tools.console.Mask;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What became of each file of a configuration's {@code rulesDir}. Any thread may ask; one at a time may refuse more.
 * Files go by their names within the folder.
 */
public final class RuleFileStates {
    /** The file of the {@code dataDir} that holds the last good versions. */
    public static final String STORED = LastGoodFiles.FILE;

    private final ConfigAssembly assembly;
    private final Map<RuleFile, List<String>> refusals;
    private final Map<RuleFile, List<String>> byServers;
    private final List<RuleFileStatus> statuses = new ArrayList<>();
    private final Map<String, String> namesByPath = new HashMap<>();
    private final Set<String> edited = new TreeSet<>();
    private final Set<String> awaited = new HashSet<>();
    private volatile LastGoodFiles lastGood;
    private volatile Set<String> unchecked = Set.of();

    RuleFileStates(
            ConfigAssembly assembly,
            List<ConfigAssembly.Outcome> outcomes,
            Map<RuleFile, List<String>> refusals,
            Map<RuleFile, List<String>> byServers) {
        this.assembly = assembly;
        this.refusals = refusals;
        this.byServers = byServers;
        Map<String, LastGoodFiles.Good> versions = new HashMap<>(assembly.last().versions());
        for (ConfigAssembly.Outcome outcome : outcomes) {
            RuleFileChoice.Slot slot = outcome.slot();
            RuleFile present = slot.present;
            if (!slot.isTaken()) {
                awaited.addAll(slot.names().all());
                awaited.addAll(present == null ? Set.of() : present.likelyNames());
            } else if (present == null) {
                versions.remove(slot.name());
                continue;
            } else {
                LastGoodFiles.Good now = present.asGood();
                if (!now.equals(versions.put(slot.name(), now))) {
                    edited.add(slot.name());
                }
            }
            statuses.add(status(outcome));
            namesByPath.put(slot.path.toString(), slot.name());
        }
        assembly.own().names().all().forEach(awaited::remove);
        outcomes.stream()
                .flatMap(outcome -> Stream.ofNullable(outcome.running()))
                .forEach(running -> running.names().all().forEach(awaited::remove));
        Map<String, LastGoodFiles.Refusal> stored = new HashMap<>();
        byServers.forEach((file, problems) -> stored.put(
                file.name(),
                new LastGoodFiles.Refusal(
                        file.version().fingerprint(),
                        problems.stream().map(Mask::message).toList())));
        List<String> hung = assembly.folder().present().values().stream()
                .filter(RuleFile::hangs)
                .map(file -> file.version().fingerprint())
                .toList();
        lastGood = LastGoodFiles.of(assembly.pipeline(), assembly.own().names(), versions, stored, hung);
    }

    private static RuleFileStatus status(ConfigAssembly.Outcome outcome) {
        RuleFile running = outcome.running();
        EntryNames names = running == null ? EntryNames.NONE : running.names();
        String owner = Stream.concat(Stream.ofNullable(running), Stream.ofNullable(outcome.slot().present))
                .flatMap(file -> Stream.ofNullable(file.entries()))
                .map(Entries::owner)
                .findFirst()
                .orElse("");
        RuleFileStatus.State refused =
                running == null ? RuleFileStatus.State.NOT_RUNNING : RuleFileStatus.State.LAST_GOOD;
        return new RuleFileStatus(
                outcome.slot().name(),
                owner,
                outcome.slot().isTaken() ? RuleFileStatus.State.LOADED : refused,
                names.rules().size(),
                names.reconciliations().size(),
                List.copyOf(outcome.problems()));
    }

    /** In name order. */
    public List<RuleFileStatus> all() {
        return Collections.unmodifiableList(statuses);
    }

    public List<RuleFileStatus> refused() {
        return statuses.stream().filter(RuleFileStatus::isRefused).toList();
    }

    /** All that is wrong with those. */
    public List<String> problems() {
        return statuses.stream().flatMap(file -> file.problems().stream()).toList();
    }

    /** Whether a refused file holds an entry of that name, which does not run, but has not been removed. */
    public boolean awaits(String name) {
        return awaited.contains(name);
    }

    /** The files that are taken, and differ from their last good versions. */
    public Set<String> edited() {
        return Collections.unmodifiableSet(edited);
    }

    /** The file that a {@code FILE:LINE} lies in; null if it is none of these. */
    public @Nullable String fileAt(String place) {
        return namesByPath.get(place.replaceFirst(":\\d+$", ""));
    }

    /** The files that are one of those paths, or name it as a Java check. */
    public Set<String> readFrom(Collection<Path> paths) {
        Set<String> names = new TreeSet<>();
        assembly.folder().present().forEach((name, file) -> {
            if (paths.contains(file.path()) || !Collections.disjoint(file.javaFiles(), paths)) {
                names.add(name);
            }
        });
        return names;
    }

    /** Whether that path is the configuration file, or one of its own Java checks. */
    public boolean isOfConfiguration(Path path) {
        return path.equals(assembly.file()) || assembly.own().java().sources().containsKey(path);
    }

    /**
     * The configuration with those files refused too.
     *
     * @throws ConfigException if an entry has moved to one of them from the configuration file
     */
    public Config refusing(Map<String, List<String>> problems) {
        return assembly.build(joined(refusals, problems), byServers);
    }

    /** The same for what servers have shown, which is remembered for the loadings that cannot ask them. */
    public Config refusingForServers(Map<String, List<String>> problems) {
        return assembly.build(joined(refusals, problems), joined(byServers, problems));
    }

    private Map<RuleFile, List<String>> joined(Map<RuleFile, List<String>> earlier, Map<String, List<String>> more) {
        Map<RuleFile, List<String>> all = new HashMap<>(earlier);
        more.forEach((name, problems) -> {
            RuleFile file = assembly.folder().present().get(name);
            if (file != null) {
                all.put(file, problems);
            }
        });
        return all;
    }

    /** What the servers last showed of the {@link #edited} files that have not changed since. */
    public Map<String, List<String>> earlierRefusals() {
        Map<String, List<String>> problems = new HashMap<>();
        assembly.last().refusals().forEach((name, refusal) -> {
            RuleFile file = assembly.folder().present().get(name);
            if (file != null
                    && edited.contains(name)
                    && file.version().fingerprint().equals(refusal.fingerprint())) {
                problems.put(name, refusal.problems());
            }
        });
        return problems;
    }

    /**
     * Has those edited files run without becoming last good versions, since a source has yet to say what it thinks of them.
     * They stay {@link #edited} in the next loading. One that gives up or takes over an entry cannot be undone alone, and is left as it is.
     */
    public void leaveUnchecked(Set<String> files) {
        LastGoodFiles before = assembly.last();
        Set<String> earlierNames = new HashSet<>(before.ownNames().all());
        before.versions()
                .values()
                .forEach(good -> earlierNames.addAll(good.names().all()));
        Map<String, LastGoodFiles.Good> versions = new HashMap<>(lastGood.versions());
        Set<String> left = new TreeSet<>();
        for (String file : files) {
            LastGoodFiles.Good earlier = before.versions().get(file);
            Set<String> kept =
                    new HashSet<>(requireNonNull(versions.get(file)).names().all());
            kept.retainAll(earlierNames);
            if (kept.equals(
                    earlier == null ? Set.of() : Set.copyOf(earlier.names().all()))) {
                versions.compute(file, (name, now) -> earlier);
                left.add(file);
            }
        }
        lastGood = LastGoodFiles.of(
                lastGood.pipeline(), lastGood.ownNames(), versions, lastGood.refusals(), lastGood.hung());
        unchecked = Set.copyOf(left);
    }

    /** The files that run as they are, although a source has yet to answer about them. */
    public Set<String> unchecked() {
        return unchecked;
    }

    /** Keeps what runs as the last good versions. The caller holds the lock of the folder. */
    public void store(Path dataDir) throws IOException {
        lastGood.write(dataDir);
    }

    /** What {@link #store} writes. */
    public String storedText() {
        return lastGood.text();
    }

    LastGoodFiles lastGood() {
        return lastGood;
    }

    RuleFolder folder() {
        return assembly.folder();
    }
}
