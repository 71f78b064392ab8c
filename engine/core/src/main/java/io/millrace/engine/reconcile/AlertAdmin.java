package io.millrace.engine.reconcile;

import io.millrace.engine.datadir.LeaseTerm;
import io.millrace.engine.error.SettingsException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lists, acknowledges and mutes the alerts of a pipeline's reconciliations. Any thread may call it. */
public final class AlertAdmin {
    private static final long COPY_LIMIT_MS = 3000;

    /** One reconciliation's alerts. The copy is null unless a lease is shared. */
    record Member(AlertLedger ledger, @Nullable AlertCopy copy) {
        void save() {
            if (copy != null) {
                copy.save();
            }
        }
    }

    private final @Nullable LeaseTerm term;
    private final Clock clock;
    private final Map<String, Member> members = new ConcurrentSkipListMap<>();

    AlertAdmin(@Nullable LeaseTerm term, Clock clock) {
        this.term = term;
        this.clock = clock;
    }

    /** Runs the action on the alerts of a pipeline that is stopped. If it changes any, the caller must hold the lock. */
    public static <T> T ofStopped(Path dataDir, List<String> reconciliations, Function<AlertAdmin, T> action) {
        AlertAdmin admin = new AlertAdmin(null, Clock.systemUTC());
        for (String name : reconciliations) {
            admin.add(name, new Member(new AlertLedger(dataDir, name, admin.clock), null));
        }

        try {
            return action.apply(admin);
        } finally {
            admin.members.values().forEach(member -> member.ledger().close());
        }
    }

    void add(String name, Member member) {
        members.put(name, member);
    }

    int size() {
        return members.size();
    }

    void remove(String name) {
        members.remove(name);
    }

    /**
     * Gives the consumer each open alert as JSON: by the reconciliations' names, and then oldest first.
     *
     * @param names the reconciliations whose alerts are wanted; none for all
     */
    public void list(Set<String> names, Consumer<String> consumer) {
        List<Member> chosen = names.isEmpty()
                ? List.copyOf(members.values())
                : names.stream().sorted().map(this::named).toList();
        for (Member member : chosen) {
            member.ledger().forEachOpen(body -> consumer.accept(AlertTable.json(body)));
            member.ledger().release();
        }
    }

    /** Closes the open alerts with those ids, and returns the ids that none has. */
    public List<String> acknowledge(List<String> ids) {
        Set<String> unknown = new LinkedHashSet<>(ids);
        for (Member member : members.values()) {
            List<String> closed = member.ledger().acknowledge(List.copyOf(unknown));
            closed.forEach(unknown::remove);
            member.save();
            member.ledger().release();
        }
        return List.copyOf(unknown);
    }

    /** Closes all the open alerts of that reconciliation, and returns how many there were. */
    public long acknowledgeAll(String name) {
        Member member = named(name);
        long count = member.ledger().acknowledgeAll();
        member.save();
        return count;
    }

    /** Holds that reconciliation's messages back for so long from now, and returns until when. */
    public Instant mute(String name, Duration length) {
        Member member = named(name);
        Instant until = clock.instant().plus(length).truncatedTo(ChronoUnit.MILLIS);
        member.ledger().mute(until);
        member.save();
        return until;
    }

    /** Ends that reconciliation's mute, and tells whether it had one. */
    public boolean unmute(String name) {
        Member member = named(name);
        boolean muted = member.ledger().unmute();
        member.save();
        return muted;
    }

    private Member named(String name) {
        Member member = members.get(name);
        if (member == null) {
            throw new SettingsException("There is no reconciliation named %s. %s"
                    .formatted(
                            name,
                            members.isEmpty()
                                    ? "The pipeline has none."
                                    : "Name one of these: " + String.join(", ", members.keySet()) + "."));
        }
        return member;
    }

    /** Waits a moment until a standby would find all that has been done so far, and tells whether it would. */
    public boolean awaitCopy() {
        return term == null
                || term.copied()
                        .get()
                        .thenApply(done -> true)
                        .completeOnTimeout(false, COPY_LIMIT_MS, TimeUnit.MILLISECONDS)
                        .join();
    }
}
