package io.millrace.engine.reconcile;

import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the sinks have been told of stalls, in the order of telling, and the file that holds it. One thread at a time owns it. */
final class StallNotices {
    private static final int FORMAT = 1;

    private final Path file;
    private List<StallNotice> notices;

    StallNotices(Path file) {
        this.file = file;
        List<String> lines = SmallFiles.read(file).lines().toList();
        if (!lines.isEmpty()) {
            StoredFormat.requireLine(file, lines.get(0), FORMAT);
        }

        try {
            notices = lines.stream().skip(1).map(StallNotice::parse).toList();
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(file + " is damaged. Delete it: a stall may then be reported again.", e);
        }
    }

    List<StallNotice> all() {
        return notices;
    }

    /** Each {@code stalled}, with those of its sinks that have not been told of the end. */
    List<StallNotice> open() {
        return notices.stream()
                .filter(notice -> !notice.isEnd())
                .map(notice -> less(notice, notices))
                .filter(notice -> !notice.sinks().isEmpty())
                .toList();
    }

    /** The sinks that take the source to be stalled. */
    Set<String> told(String source) {
        return open().stream()
                .filter(notice -> notice.source().equals(source))
                .flatMap(notice -> notice.sinks().stream())
                .collect(Collectors.toSet());
    }

    private static StallNotice less(StallNotice stalled, List<StallNotice> ends) {
        List<String> sinks = new ArrayList<>(stalled.sinks());
        ends.stream().filter(end -> end.ends().equals(stalled.id())).forEach(end -> sinks.removeAll(end.sinks()));
        return stalled.withSinks(List.copyOf(sinks));
    }

    void add(StallNotice notice) {
        save(Stream.concat(notices.stream(), Stream.of(notice)).toList());
    }

    /** Forgets those ends, and that their sinks were ever told of the stalls. */
    void forget(List<StallNotice> ends) {
        if (!ends.isEmpty()) {
            save(notices.stream()
                    .filter(notice -> !ends.contains(notice))
                    .map(notice -> less(notice, ends))
                    .filter(notice -> !notice.sinks().isEmpty())
                    .toList());
        }
    }

    private void save(List<StallNotice> next) {
        SmallFiles.rewrite(
                file,
                Stream.concat(
                                Stream.of(StoredFormat.line(FORMAT)),
                                next.stream().map(StallNotice::line))
                        .collect(Collectors.joining("\n")));
        notices = next;
    }
}
