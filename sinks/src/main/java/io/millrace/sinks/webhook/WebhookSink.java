package io.millrace.sinks.webhook;

import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import io.millrace.engine.write.DeferringSink;
import io.millrace.engine.write.LaneSink;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.TrackingSink;
import io.millrace.engine.write.Write;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Posts each write, and notes it on disk before the next, so that a crash repeats one message at most. What exceeds the
 * rate waits in a {@link Backlog}, or if its sender floods is counted there, and told in a summary.
 * The sink stage's thread owns it, and waits in each call.
 */
public final class WebhookSink implements LaneSink, TrackingSink, DeferringSink {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookSink.class);

    private final String pipeline;
    private final String name;
    private final WebhookSettings settings;
    private final ProgressFile stored;
    private final Path progressFile;
    private final LongSupplier clockMs;
    private final Poster poster;
    private final SlidingRateLimit window;
    private final WebhookSender sender;

    /** Null if there is no limit. */
    private final @Nullable RateShares shares;

    private @Nullable DeliveryState deliveryState;

    /** What a retry of dead letters has posted. After a refusal it is given those writes again. */
    private final Set<Write> redelivered = new HashSet<>();

    /** For the rules and reconciliations of those names. Touches neither the network nor the disk. */
    public WebhookSink(String pipeline, String name, WebhookSettings settings, Set<String> senders, Path progressFile) {
        this(pipeline, name, settings, senders, progressFile, steadyClock());
    }

    /** The same on that clock, in milliseconds since the epoch, which must never go back. */
    public WebhookSink(
            String pipeline,
            String name,
            WebhookSettings settings,
            Set<String> senders,
            Path progressFile,
            LongSupplier clockMs) {
        this.pipeline = pipeline;
        this.name = name;
        this.settings = settings;
        this.clockMs = clockMs;
        stored = new ProgressFile(progressFile);
        this.progressFile = progressFile;
        poster = new Poster(settings);
        window = new SlidingRateLimit(settings.limit());
        WebhookSettings.Limit limit = settings.limit();
        shares = limit == null ? null : new RateShares(limit, senders);
        sender = new WebhookSender(poster, window, settings.service().spacingMs(), clockMs);
    }

    /** It starts at the wall clock, so that another run can read its times, and then never jumps. */
    private static LongSupplier steadyClock() {
        long startMs = System.currentTimeMillis();
        long startNs = System.nanoTime();
        return () -> startMs + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNs);
    }

    private DeliveryState deliveryState() {
        if (deliveryState == null) {
            deliveryState = new DeliveryState(progressFile, window, shares, clockMs.getAsLong());
        }
        return deliveryState;
    }

    @Override
    public Progress open() {
        sender.requireReady();
        deliveryState().forgetUpTo(stored.get());
        return stored.get();
    }

    @Override
    public CompletableFuture<Outcome> commit(List<Write> writes, Progress progress) {
        DeliveryState state = deliveryState();
        Map<String, Long> atHand = new HashMap<>();
        if (shares != null) {
            writes.stream()
                    .filter(write -> !state.hasTaken(write))
                    .forEach(write -> atHand.merge(Subject.senderOf(write), 1L, Long::sum));
        }

        for (int i = 0; i < writes.size(); i++) {
            Write write = writes.get(i);
            if (state.hasTaken(write)) {
                continue;
            }

            sendBacklog();
            Subject subject = Subject.of(write);
            if (shares != null && putOff(write, subject, shares, atHand.getOrDefault(subject.sender(), 1L))) {
                take(write, subject, atHand);
                continue;
            }

            DeliveryOutcome outcome = sender.send(WebhookMessage.of(pipeline, write));
            if (outcome.kind() == DeliveryOutcome.Kind.REFUSED) {
                // At once: a later write's mark would pass this one before its dead letter is stored.
                return CompletableFuture.completedFuture(
                        new Outcome.Rejected(List.of(new Outcome.Rejection(i, outcome.reason()))));
            }
            delivered(subject);
            take(write, subject, atHand);
            state.save(clockMs.getAsLong());
        }

        if (!writes.isEmpty() && (!state.fold().isEmpty() || state.backlog().next() != null)) {
            state.save(clockMs.getAsLong());
        }
        stored.save(progress);
        state.forgetUpTo(progress);
        return CompletableFuture.completedFuture(Outcome.DONE);
    }

    /** Adds the write to the backlog, unless the rate has room for it now. */
    private boolean putOff(Write write, Subject subject, RateShares rate, long atHand) {
        Backlog backlog = deliveryState().backlog();
        long nowMs = clockMs.getAsLong();
        RateShares.Demand demand = rate.of(subject.sender(), atHand, nowMs);
        boolean quiet = demand == RateShares.Demand.QUIET && !backlog.hasBusy(subject.sender());

        // Room may have come since the backlog was last looked at, and is first for what waits.
        Backlog.Waiting first = backlog.next();
        boolean behind = first != null && (!quiet || first.queue() == Backlog.Queue.QUIET);
        if (!behind && window.room(nowMs) > (quiet ? 0 : rate.reserve())) {
            return false;
        }

        if (demand == RateShares.Demand.FLOOD) {
            backlog.foldFlood(subject, () -> waitingMessage(write), nowMs);
        } else {
            backlog.dropCorrection(subject.key(), nowMs);
            backlog.add(
                    new Backlog.Waiting(
                            quiet ? Backlog.Queue.QUIET : Backlog.Queue.BUSY, subject, waitingMessage(write)),
                    nowMs);
        }
        return true;
    }

    private WebhookMessage waitingMessage(Write write) {
        WebhookMessage message = WebhookMessage.of(pipeline, write);
        deliveryState().changes().keep(message, write);
        return message;
    }

    private void take(Write write, Subject subject, Map<String, Long> atHand) {
        deliveryState().take(write);
        if (shares != null) {
            shares.add(subject.sender(), 1, clockMs.getAsLong());
            atHand.merge(subject.sender(), -1L, Long::sum);
        }
    }

    private void delivered(Subject subject) {
        if (shares != null) {
            deliveryState().backlog().delivered(subject, clockMs.getAsLong());
        }
    }

    private int reserve() {
        return shares == null ? 0 : shares.reserve();
    }

    /** As far as the rate allows: the quiet senders' messages, then the summary, and then the others. */
    private void sendBacklog() {
        DeliveryState state = deliveryState();
        while (true) {
            Backlog.Waiting next = state.backlog().next();
            boolean quiet = next != null && next.queue() == Backlog.Queue.QUIET;
            if (!quiet || clockMs.getAsLong() - state.fold().sinceMs() >= 2 * window.periodMs()) {
                summariseIfDue();
            }
            if (next == null || window.room(clockMs.getAsLong()) <= (quiet ? 0 : reserve())) {
                return;
            }

            DeliveryOutcome outcome = sender.send(next.message());
            boolean delivered = outcome.kind() == DeliveryOutcome.Kind.DELIVERED;
            if (!delivered) {
                state.changes().refuse(next.message(), outcome.reason());
            }
            state.backlog().posted(next, delivered);
            state.save(clockMs.getAsLong());
        }
    }

    private void summariseIfDue() {
        DeliveryState state = deliveryState();
        if (!state.isSummaryDue(reserve(), clockMs.getAsLong())) {
            return;
        }
        // What it counts must be marked on disk first, or a crash would count it in a second summary.
        state.save(clockMs.getAsLong());
        DeliveryOutcome outcome = sender.send(state.fold().summary(pipeline, settings));
        if (outcome.kind() == DeliveryOutcome.Kind.DELIVERED) {
            LOG.info("sink {} exceeded its maxRate. {}", name, state.fold().text());
            state.fold().clear();
        } else {
            LOG.warn(
                    "sink {} could not post its summary, and keeps it. {} {}",
                    name,
                    outcome.reason(),
                    state.fold().text());
        }
        state.summarised(clockMs.getAsLong());
        state.save(clockMs.getAsLong());
    }

    @Override
    public CompletableFuture<Outcome> probe() {
        sendBacklog();
        return CompletableFuture.completedFuture(Outcome.DONE);
    }

    /** It may run beside the pipeline, so it leaves the delivery state alone. The rate's last message is kept for a summary. */
    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        sender.awaitRoom(Long.MAX_VALUE);
        List<Outcome.Rejection> rejections = new ArrayList<>();
        int room = window.room(clockMs.getAsLong());
        BitSet whole = RateShares.choose(writes, room >= writes.size() ? room : room - 1);
        SuppressedMessages fold = new SuppressedMessages();
        for (int i = 0; i < writes.size(); i++) {
            if (whole.get(i)) {
                note(sender.sendPatiently(WebhookMessage.of(pipeline, writes.get(i))), i, rejections);
            } else {
                fold.add(Subject.of(writes.get(i)).kind(), 1, clockMs.getAsLong());
            }
        }

        if (!fold.isEmpty()) {
            DeliveryOutcome outcome = sender.sendPatiently(fold.summary(pipeline, settings));
            IntStream.range(0, writes.size()).filter(i -> !whole.get(i)).forEach(i -> note(outcome, i, rejections));
            rejections.sort(Comparator.comparingInt(Outcome.Rejection::index));
        }
        return rejections;
    }

    /** Nothing is folded: a letter that cannot go now stays one. */
    @Override
    public Outcome redeliver(List<Write> writes, long mark) {
        DeliveryState state = deliveryState();
        List<Outcome.Rejection> rejections = new ArrayList<>();
        int next = 0;
        try {
            for (; next < writes.size(); next++) {
                Write write = writes.get(next);
                if (redelivered.contains(write)) {
                    continue;
                }
                if (!sender.awaitRoom(WebhookSender.PATIENCE_MS)) {
                    throw new UnavailableException("The sink's maxRate is used up. Retry later.");
                }
                DeliveryOutcome outcome = sender.sendPatiently(WebhookMessage.of(pipeline, write));
                if (outcome.kind() == DeliveryOutcome.Kind.DELIVERED) {
                    redelivered.add(write);
                    Subject subject = Subject.of(write);
                    if (shares != null) {
                        state.backlog().tell(subject.key(), subject.resolved());
                    }
                }
                note(outcome, next, rejections);
            }
        } catch (UnavailableException e) {
            // Thrown, it would keep the letters that were delivered too.
            for (; next < writes.size(); next++) {
                if (!redelivered.contains(writes.get(next))) {
                    rejections.add(new Outcome.Rejection(next, String.valueOf(e.getMessage())));
                }
            }
        }
        state.save(clockMs.getAsLong());
        if (!rejections.isEmpty()) {
            return new Outcome.Rejected(rejections);
        }
        redelivered.clear();
        return Outcome.DONE;
    }

    private static void note(DeliveryOutcome outcome, int index, List<Outcome.Rejection> rejections) {
        if (outcome.kind() != DeliveryOutcome.Kind.DELIVERED) {
            rejections.add(new Outcome.Rejection(index, outcome.reason()));
        }
    }

    @Override
    public void handOverRefusals(Predicate<List<Refusal>> keeper) {
        deliveryState().changes().handOver(keeper);
    }

    @Override
    public boolean hasTaken(Write write) {
        return deliveryState().hasTaken(write);
    }

    @Override
    public Progress resumePoint() {
        return stored.get();
    }

    @Override
    public void close() {
        poster.close();
    }
}
