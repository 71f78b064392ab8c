package io.millrace.engine.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.api.Op;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.resync.ResyncStatus;
import io.millrace.engine.resync.Resyncs;
import io.millrace.engine.write.MirrorKeeper;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.concurrent.NanoClock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers which of a worker's mirrors may have stale keys. A worker has no row index, so only an audit can find those keys.
 * Any thread may call it.
 */
final class WorkerMirrors implements Resyncs {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerMirrors.class);
    private static final int FORMAT = 1;
    private static final long LETTER_INTERVAL_NS = TimeUnit.MINUTES.toNanos(1);

    /** The fingerprint of a mirror that has left the configuration. If it comes back, it has missed deletes. */
    private static final String ABSENT = "-";

    private record Name(String sink, String rule) {}

    /** The cause is empty unless it needs an audit. */
    private record Mirror(String fingerprint, String cause) {}

    private record Letter(long version, long atNs) {}

    private final Path file;
    private final Supplier<List<Rules>> rules;
    private final NanoClock clock;
    private final Map<Name, Mirror> mirrors = new LinkedHashMap<>();

    /** Those that an audit is reading, and that have had no new cause since it began. */
    private final Set<Name> auditing = new HashSet<>();

    private final Map<Name, Letter> lastLetters = new HashMap<>();
    private List<Rules> seen = List.of();
    private boolean unsaved;
    private boolean failing;

    /** The supplier gives each sink's newest rules. */
    WorkerMirrors(Path file, Supplier<List<Rules>> rules, NanoClock clock) {
        this.file = file;
        this.rules = rules;
        this.clock = clock;
        read();
        tidy();
    }

    private void read() {
        try {
            if (Files.exists(file)) {
                List<String> lines = Files.readAllLines(file);
                StoredFormat.requireLine(file, lines.get(0), FORMAT);
                for (String line : lines.subList(1, lines.size())) {
                    List<String> words = Stream.of(line.split(" ", -1))
                            .map(word -> URLDecoder.decode(word, UTF_8))
                            .toList();
                    mirrors.put(new Name(words.get(0), words.get(1)), new Mirror(words.get(2), words.get(3)));
                }
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MillraceException(
                    file + " cannot be read. Check its permissions; or delete it, and run millrace audit --repair.", e);
        }
    }

    /** Notes edits, and stores what the disk has not taken yet. */
    synchronized void tidy() {
        noteEdits();
        save();
    }

    private void noteEdits() {
        List<Rules> now = rules.get();
        if (now.equals(seen)) {
            return;
        }
        seen = now;
        Map<Name, String> fingerprints = new LinkedHashMap<>();
        mirrors.keySet().forEach(name -> fingerprints.put(name, ABSENT));
        now.stream()
                .flatMap(ofSink -> ofSink.tracked().stream())
                .filter(rule -> rule.kind() == TrackedRule.Kind.MIRROR)
                .forEach(rule -> fingerprints.put(new Name(rule.sink(), rule.name()), fingerprintOf(rule)));
        fingerprints.forEach((name, fingerprint) -> {
            Mirror old = mirrors.get(name);
            if (old == null || !old.fingerprint().equals(fingerprint)) {
                mirrors.put(name, new Mirror(fingerprint, old == null ? "" : old.cause()));
                unsaved = true;
                if (old != null) {
                    requireAudit(name, old.fingerprint().equals(ABSENT) ? "its absence from the rules" : "an edit");
                }
            }
        });
    }

    private static String fingerprintOf(TrackedRule rule) {
        return UUID.nameUUIDFromBytes((rule.definition() + rule.content()).getBytes(UTF_8))
                .toString();
    }

    /** False if there is no such mirror now. */
    private boolean requireAudit(Name name, String cause) {
        Mirror mirror = mirrors.get(name);
        if (mirror == null || mirror.fingerprint().equals(ABSENT)) {
            return false;
        }
        auditing.remove(name);
        if (mirror.cause().isEmpty()) {
            mirrors.put(name, new Mirror(mirror.fingerprint(), cause));
            unsaved = true;
            LOG.warn("rule {} may have stale keys after {}. {}", name.rule(), cause, remedy(name));
        }
        return true;
    }

    private static String remedy(Name name) {
        return "A worker cannot work out which. Run millrace audit CONFIG --repair --rule %s on this worker, whose source needs a lookupHost for that."
                .formatted(name.rule());
    }

    /** False while the disk does not take it. */
    private boolean save() {
        if (!unsaved) {
            return true;
        }
        StringBuilder text = new StringBuilder(StoredFormat.line(FORMAT) + "\n");
        mirrors.forEach(
                (name, mirror) -> text.append(Stream.of(name.sink(), name.rule(), mirror.fingerprint(), mirror.cause())
                        .map(word -> URLEncoder.encode(word, UTF_8))
                        .collect(Collectors.joining(" ", "", "\n"))));
        try {
            SmallFiles.replaceDurably(file, text.toString().getBytes(UTF_8));
            unsaved = false;
        } catch (IOException e) {
            if (!failing) {
                LOG.warn(
                        "{} cannot be written, and is tried again: {}. Check that its disk has room.",
                        file,
                        e.toString());
            }
        }
        failing = unsaved;
        return !unsaved;
    }

    /** As that sink's lanes see it. */
    MirrorKeeper of(String sink) {
        return new MirrorKeeper() {
            @Override
            public @Nullable String letterFor(ChangeView change, String rule, String reason) {
                return change.isOfResync() || change.op() == Op.TRUNCATE
                        ? noteFailure(new Name(sink, rule), change, reason)
                        : reason;
            }

            @Override
            public void rewrite(String rule, String cause) {
                requireAudits(new Name(sink, rule)::equals, cause);
            }

            @Override
            public void requireAudit(String cause) {
                requireAudits(name -> name.sink().equals(sink), cause);
            }
        };
    }

    private synchronized void requireAudits(Predicate<Name> which, String cause) {
        noteEdits();
        List.copyOf(mirrors.keySet()).stream().filter(which).forEach(name -> requireAudit(name, cause));
        save();
    }

    /** Progress must not pass the change before either the file or a letter tells of it. */
    private synchronized @Nullable String noteFailure(Name name, ChangeView change, String reason) {
        noteEdits();
        String table = change.db() + "." + change.table();
        boolean truncated = change.op() == Op.TRUNCATE;
        if (requireAudit(name, (truncated ? "a TRUNCATE of " : "the relay's resync of ") + table) && save()) {
            return null;
        }
        if (truncated) {
            return reason;
        }
        // No audit covers such a rule. One letter stands for many rows, and is made again if its change is.
        Letter last = lastLetters.get(name);
        long nowNs = clock.nanoTime();
        if (last != null && last.version() != change.version() && nowNs - last.atNs() < LETTER_INTERVAL_NS) {
            return null;
        }
        lastLetters.put(name, new Letter(change.version(), nowNs));
        return ("Rows of %s have vanished or changed without row events, and the relay's records do not tell their keys."
                        + " Remove the rule's keys from the sink, and discard this letter, which stands for all such rows"
                        + " of a minute.")
                .formatted(table);
    }

    @Override
    public synchronized List<ResyncStatus> status() {
        noteEdits();
        return mirrors.entrySet().stream()
                .filter(each -> !each.getValue().cause().isEmpty()
                        && !each.getValue().fingerprint().equals(ABSENT))
                .map(each -> new ResyncStatus(
                        each.getKey().sink(),
                        each.getKey().rule(),
                        "",
                        ResyncStatus.State.NEEDS_AUDIT,
                        each.getValue().cause(),
                        0,
                        null,
                        remedy(each.getKey())))
                .toList();
    }

    @Override
    public synchronized void auditBegins(String sink, String rule) {
        noteEdits();
        auditing.add(new Name(sink, rule));
    }

    @Override
    public synchronized void audited(String sink, String rule) {
        noteEdits();
        Name name = new Name(sink, rule);
        Mirror mirror = mirrors.get(name);
        if (auditing.remove(name) && mirror != null && !mirror.cause().isEmpty()) {
            mirrors.put(name, new Mirror(mirror.fingerprint(), ""));
            unsaved = true;
            save();
        }
    }
}
