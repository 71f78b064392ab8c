package io.millrace.tools.reload;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides when changed files have rested for long enough to be loaded. The watcher's thread owns it. */
final class PendingChanges {
    private static final int RESTING_LOOKS = 4;
    private static final int RESTING_LOOKS_IF_UNFINISHED = 20;

    /** After so many looks, a file that never rests no longer holds up the edits of the others. */
    private static final int MAX_WAITING_LOOKS = 40;

    /** The look at which each file that has yet to be loaded last moved. */
    private final Map<Path, Integer> movedAt = new HashMap<>();

    private Inputs seen;

    /** Since the first change that has yet to be loaded. */
    private int looks;

    PendingChanges(Inputs loaded) {
        seen = loaded;
    }

    /** The files at the last look. */
    Inputs seen() {
        return seen;
    }

    /** Looks at the files of the last attempt. If it is time for another, it gives those that this must leave out. */
    Optional<Set<Path>> look(Inputs tried) {
        Inputs now = tried.now();
        if (now.isSameAs(tried)) {
            seen = now;
            restart();
            return Optional.empty();
        }
        Set<Path> changed = now.changesSince(tried);
        looks++;
        now.changesSince(seen).forEach(path -> movedAt.put(path, looks));
        changed.forEach(path -> movedAt.putIfAbsent(path, looks));
        movedAt.keySet().retainAll(changed);
        seen = now;
        Set<Path> restless = movedAt.entrySet().stream()
                .filter(moved -> looks - moved.getValue()
                        < (now.looksUnfinished(moved.getKey()) ? RESTING_LOOKS_IF_UNFINISHED : RESTING_LOOKS))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        if (restless.size() == changed.size() || (!restless.isEmpty() && looks < MAX_WAITING_LOOKS)) {
            return Optional.empty();
        }
        restart();
        return Optional.of(restless);
    }

    private void restart() {
        looks = 0;
        movedAt.clear();
    }
}
