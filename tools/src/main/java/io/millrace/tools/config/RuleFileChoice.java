package io.millrace.tools.config;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Decides which files of {@code rulesDir} are taken as they are now. The others keep their last good versions, which ran
 * together and so cannot clash. A refusal is never undone, so the rounds end. One thread owns it.
 */
final class RuleFileChoice {
    /** One file, which is present or remembered. */
    static final class Slot {
        final Path path;

        /** Null if it has been deleted, and for the configuration file. */
        final @Nullable RuleFile present;

        /** Why it is not taken; empty if it is. */
        final List<String> problems = new ArrayList<>();

        private final @Nullable Entries entries;
        private final EntryNames wanted;
        private final EntryNames held;

        private Slot(Path path, @Nullable RuleFile present, @Nullable Entries entries, EntryNames held) {
            this.path = path;
            this.present = present;
            this.entries = entries;
            this.held = held;
            wanted = entries == null ? EntryNames.NONE : entries.names();
        }

        String name() {
            return path.getFileName().toString();
        }

        boolean isTaken() {
            return problems.isEmpty();
        }

        /** The names that it has if the choice stays as it is. */
        EntryNames names() {
            return isTaken() ? wanted : held;
        }
    }

    private record Holder(Slot slot, EntryNames.Claim claim) {}

    private final List<Slot> slots = new ArrayList<>();
    private final Map<String, Slot> incumbents = new HashMap<>();

    private RuleFileChoice() {}

    /**
     * The files, in name order.
     *
     * @param own the entries of the configuration file at that path
     * @param refusals what has been found wrong since the files were read
     * @throws ConfigException if it is the configuration file that must be refused
     */
    static List<Slot> of(
            Path file, Entries own, RuleFolder folder, LastGoodFiles last, Map<RuleFile, List<String>> refusals) {
        RuleFileChoice choice = new RuleFileChoice();
        Slot main = new Slot(file, null, own, last.ownNames());
        choice.slots.add(main);
        Set<String> names = new TreeSet<>(folder.present().keySet());
        names.addAll(last.versions().keySet());
        names.forEach(name -> choice.slots.add(slot(name, folder, last, refusals)));
        choice.settle();
        if (!main.isTaken()) {
            throw new ConfigException(main.problems);
        }
        return choice.slots.subList(1, choice.slots.size());
    }

    private static Slot slot(String name, RuleFolder folder, LastGoodFiles last, Map<RuleFile, List<String>> refusals) {
        RuleFile present = folder.present().get(name);
        LastGoodFiles.Good good = last.versions().get(name);
        Slot slot = new Slot(
                folder.pathOf(name),
                present,
                present == null ? null : present.entries(),
                good == null ? EntryNames.NONE : good.names());
        if (present != null) {
            slot.problems.addAll(present.problems());
            String unfinished = good == null || !slot.isTaken() ? null : present.whyUnfinished(good);
            slot.problems.addAll(unfinished == null ? refusals.getOrDefault(present, List.of()) : List.of(unfinished));
        }
        return slot;
    }

    private void settle() {
        slots.forEach(slot -> slot.held.claims().forEach(claim -> incumbents.put(claim.key(), slot)));
        // Newcomers meet last, so that none loses to a file that is refused anyway.
        boolean changed = true;
        while (changed) {
            changed = refuseClashes(false) || refuseLosses() || refuseClashes(true);
        }
    }

    /** Refuses each file that wants a name which another keeps; among newcomers, which an earlier file wants too. */
    private boolean refuseClashes(boolean amongNewcomers) {
        Map<String, Holder> holders = new HashMap<>();
        for (Slot slot : slots) {
            slot.names().claims().stream()
                    .filter(claim -> slot.equals(incumbents.get(claim.key())))
                    .forEach(claim -> holders.put(claim.key(), new Holder(slot, claim)));
        }
        boolean refused = false;
        for (Slot slot : slots.stream().filter(Slot::isTaken).toList()) {
            List<EntryNames.Claim> claims = slot.wanted.claims();
            for (EntryNames.Claim claim : claims) {
                Holder holder = holders.get(claim.key());
                if (holder != null && !holder.slot().equals(slot)) {
                    slot.problems.add(clash(slot, claim, holder));
                }
            }
            refused |= !slot.isTaken();
            if (amongNewcomers && slot.isTaken()) {
                claims.forEach(claim -> holders.put(claim.key(), new Holder(slot, claim)));
            }
        }
        return refused;
    }

    private static String clash(Slot slot, EntryNames.Claim claim, Holder holder) {
        Slot other = holder.slot();
        String where = other.isTaken()
                ? "at " + requireNonNull(other.entries).placeOf(holder.claim().name())
                : "in the last good version of " + other.path;
        return "%s: There is already a %s named %s, %s. Rename this one."
                .formatted(
                        requireNonNull(slot.entries).placeOf(claim.name()),
                        holder.claim().kind(),
                        Problems.quoted(holder.claim().name()),
                        where);
    }

    /** Refuses each file that gives up an entry to one that is refused, where it would not run. */
    private boolean refuseLosses() {
        Set<String> running = new HashSet<>();
        Map<String, Slot> stranded = new HashMap<>();
        for (Slot slot : slots) {
            running.addAll(slot.names().all());
            if (!slot.isTaken() && slot.present != null) {
                slot.present.likelyNames().forEach(name -> stranded.putIfAbsent(name, slot));
            }
        }
        boolean refused = false;
        for (Slot slot : slots.stream().filter(Slot::isTaken).toList()) {
            for (String name : slot.held.all()) {
                Slot target = stranded.get(name);
                if (target != null && !running.contains(name)) {
                    slot.problems.add("%s: %s has moved from here to %s, which is refused. Mend that file: %s"
                            .formatted(slot.path, Problems.quoted(name), target.name(), target.problems.get(0)));
                    refused = true;
                }
            }
        }
        return refused;
    }
}
