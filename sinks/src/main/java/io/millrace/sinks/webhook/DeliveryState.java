package io.millrace.sinks.webhook;

import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.SourceProgress;
import io.millrace.engine.write.Write;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a webhook must remember between two of its lane's progresses: which writes it has taken, its backlog, and
 * how much of its rate is used. They share one file, so a write is counted just if it is marked as taken. Its sink's caller
 * owns it.
 */
final class DeliveryState {
    private static final int FORMAT = 2;

    /** A source's last change with a write that was taken, and the rules of those writes. */
    private record Mark(String journalId, long version, Set<String> rules) {}

    private final Path file;
    private final SlidingRateLimit window;
    private final @Nullable RateShares shares;
    private final Backlog backlog;
    private final WaitingChanges changes;
    private final SuppressedMessages fold;
    private final Map<String, Mark> marks = new HashMap<>();
    private long summaryAtMs;

    /** Reads its file beside that one, if there is one, and tells the window and the shares what it held. */
    DeliveryState(Path progressFile, SlidingRateLimit window, @Nullable RateShares shares, long nowMs) {
        this.shares = shares;
        file = progressFile.resolveSibling(progressFile.getFileName() + ".webhook");
        changes = new WaitingChanges(progressFile);
        this.window = window;
        backlog = new Backlog(window.messages());
        fold = backlog.fold();
        try {
            SmallFiles.read(file).lines().forEach(line -> read(words(line), nowMs));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(file + " is damaged. Delete it: a few messages may then be sent again.", e);
        }
    }

    private void read(List<String> words, long nowMs) {
        long number = Long.parseLong(words.get(1));
        switch (words.get(0)) {
            case "format" -> StoredFormat.refuseNewer(file, number, FORMAT);
            // The clock may have been set back since.
            case "sent" -> window.restore(number, Math.min(nowMs, Long.parseLong(words.get(2))));
            case "summary" -> summaryAtMs = Math.min(nowMs, number);
            case "folded" -> fold.add(words.get(3), number, Long.parseLong(words.get(2)));
            case "taken" ->
                marks.put(words.get(2), new Mark(words.get(3), number, new TreeSet<>(words.subList(4, words.size()))));
            case "asked" -> {
                if (shares != null) {
                    shares.add(words.get(2), number, Math.min(nowMs, Long.parseLong(words.get(3))));
                }
            }
            case "told" -> backlog.tell(words.get(2), number == 1);
            case "waiting" ->
                backlog.put(new Backlog.Waiting(
                        Backlog.Queue.valueOf(words.get(5)),
                        new Subject(words.get(2), words.get(3), words.get(4), number == 1),
                        WebhookMessage.of(
                                words.get(6),
                                words.get(7),
                                Base64.getUrlDecoder().decode(words.get(8)))));
            default -> throw new IllegalArgumentException("unknown line");
        }
    }

    void save(long nowMs) {
        StringBuilder text = new StringBuilder("format " + FORMAT);
        text.append("\nsent " + window.used(nowMs) + " " + window.lastMs() + "\nsummary " + summaryAtMs);
        fold.counts()
                .forEach((kind, count) -> text.append("\nfolded " + count + " " + fold.sinceMs() + " " + word(kind)));
        if (shares != null) {
            shares.recent(nowMs)
                    .forEach(use ->
                            text.append("\nasked " + use.messages() + " " + word(use.sender()) + " " + use.lastMs()));
        }
        backlog.told()
                .forEach((key, resolved) ->
                        text.append(resolved ? "\ntold 1 " : "\ntold 0 ").append(key));
        backlog.waiting().forEach(waiting -> text.append("\nwaiting ").append(line(waiting)));
        marks.forEach((source, mark) -> text.append("\ntaken " + mark.version() + " ")
                .append(Stream.concat(Stream.of(source, mark.journalId()), mark.rules().stream())
                        .map(DeliveryState::word)
                        .collect(Collectors.joining(" "))));
        SmallFiles.rewrite(file, text.toString());
        changes.retain(backlog.waiting().map(Backlog.Waiting::message));
    }

    private static String line(Backlog.Waiting waiting) {
        Subject subject = waiting.subject();
        WebhookMessage message = waiting.message();
        return String.join(
                " ",
                subject.resolved() ? "1" : "0",
                word(subject.sender()),
                word(subject.kind()),
                subject.key(),
                waiting.queue().name(),
                word(message.id()),
                message.version(),
                Base64.getUrlEncoder().encodeToString(message.body()));
    }

    private static String word(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }

    private static List<String> words(String line) {
        return Stream.of(line.split(" ", -1))
                .map(word -> URLDecoder.decode(word, StandardCharsets.UTF_8))
                .toList();
    }

    boolean hasTaken(Write write) {
        ChangeView change = write.change();
        Mark mark = marks.get(change.source());
        return mark != null
                && mark.journalId().equals(change.transaction().journalId())
                && (change.version() < mark.version()
                        || (change.version() == mark.version() && mark.rules().contains(write.rule())));
    }

    void take(Write write) {
        ChangeView change = write.change();
        String journalId = change.transaction().journalId();
        Mark mark = marks.get(change.source());
        if (mark == null
                || mark.version() != change.version()
                || !mark.journalId().equals(journalId)) {
            mark = new Mark(journalId, change.version(), new TreeSet<>());
            marks.put(change.source(), mark);
        }
        mark.rules().add(write.rule());
    }

    /** Drops the marks that the stored progress has made needless. */
    void forgetUpTo(Progress progress) {
        marks.entrySet().removeIf(entry -> {
            SourceProgress passed = progress.of(entry.getKey());
            return passed != null
                    && passed.journalId().equals(entry.getValue().journalId())
                    && passed.version() >= entry.getValue().version();
        });
    }

    Backlog backlog() {
        return backlog;
    }

    WaitingChanges changes() {
        return changes;
    }

    SuppressedMessages fold() {
        return fold;
    }

    /**
     * One a period at most. Otherwise a stream just above the rate would turn into nothing but summaries. It takes from
     * the reserve only once it is overdue.
     */
    boolean isSummaryDue(int reserve, long nowMs) {
        return !fold.isEmpty()
                && window.room(nowMs) > (nowMs - fold.sinceMs() >= 2 * window.periodMs() ? 0 : reserve)
                && nowMs - summaryAtMs >= window.periodMs();
    }

    void summarised(long nowMs) {
        summaryAtMs = nowMs;
    }
}
