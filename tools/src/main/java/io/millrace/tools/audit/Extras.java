package io.millrace.tools.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.engine.output.Shape;
import io.millrace.engine.write.Effect;
import io.millrace.rules.ruleset.RuleSpec;
import io.millrace.sinks.destination.MirrorReader.Place;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds in a sink the keys and members that a mirror could have made, and that no row has given. One thread owns it. */
final class Extras {
    /** What a rule could have written. */
    private record Range(RuleSpec rule, KeyPattern keys, KeyPattern members) {
        boolean has(Place place) {
            byte[] member = place.member();
            return keys.matches(place.key()) && (member == null || members.matches(member));
        }
    }

    private final SinkMirrors mirrors;
    private final Comparison comparison;

    /** The mirrors', by shape, and the likeliest maker of a key first. */
    private final Map<Shape, List<Range>> own = new EnumMap<>(Shape.class);

    /** Those of rules whose keys no table tells. */
    private final List<Range> foreign = new ArrayList<>();

    /** It follows the comparison's last table. The mirrors that are {@code unread} may have rows that it has not seen. */
    Extras(SinkMirrors mirrors, Comparison comparison, Set<String> unread) {
        this.mirrors = mirrors;
        this.comparison = comparison;
        for (Mirror mirror : mirrors.all()) {
            Range range = new Range(mirror.spec(), mirrors.typed(mirror.spec()), KeyPattern.ofMember(mirror.spec()));
            (unread.contains(mirror.name()) ? foreign : own.computeIfAbsent(mirror.shape(), shape -> new ArrayList<>()))
                    .add(range);
        }
        own.values()
                .forEach(ranges -> ranges.sort(
                        Comparator.comparingInt((Range range) -> -range.keys().literalLength())
                                .thenComparing(range -> !isCompared(range))));
        for (RuleSpec rule : mirrors.subject.config.writers()) {
            if (mirrors.named(rule.name()) == null && mayShareKeys(rule) && mirrors.sharesServerWith(rule.sink())) {
                foreign.add(new Range(rule, mirrors.typedIfReadable(rule), KeyPattern.ofMember(rule)));
            }
        }
    }

    /** An invalidation names an application's keys, unless they are a mirror's own. */
    private boolean mayShareKeys(RuleSpec rule) {
        KeyPattern keys = SinkMirrors.untyped(rule);
        List<KeyPattern> ofMirrors =
                own.values().stream().flatMap(List::stream).map(Range::keys).toList();
        return ofMirrors.stream().anyMatch(keys::mayOverlap)
                && !(rule.output().as() == Shape.INVALIDATE
                        && ofMirrors.stream().anyMatch(other -> other.literals().equals(keys.literals())));
    }

    private Mirror mirrorOf(Range range) {
        return requireNonNull(mirrors.named(range.rule().name()));
    }

    private boolean isCompared(Range range) {
        return mirrors.isCompared(mirrorOf(range));
    }

    /** Goes through the whole sink. */
    void scan() {
        List<List<String>> templates = own.values().stream()
                .flatMap(List::stream)
                .filter(this::isCompared)
                .map(range -> range.keys().literals())
                .toList();
        if (!templates.isEmpty()) {
            mirrors.reader.scan(templates, page -> {
                comparison.catchUp();
                consider(page);
                mirrors.subject.requireCurrent();
                mirrors.subject.watcher.busyWith(
                        () -> "Sink %s: looking for keys that no row gives.".formatted(mirrors.name()));
            });
        }
    }

    /** Makes suspects of some keys, each given under all its names, or of their members. */
    void consider(List<List<byte[]>> keys) {
        own.forEach((shape, ranges) -> {
            if (shape.kind().effect() == Effect.MEMBER) {
                List<byte[]> sets = keys.stream()
                        .map(names -> names.get(0))
                        .filter(key ->
                                ranges.stream().anyMatch(range -> range.keys().matches(key) && isCompared(range)))
                        .toList();
                mirrors.reader.members(shape, sets, member -> consider(ranges, List.of(member)));
            } else {
                for (List<byte[]> names : keys) {
                    List<Place> places = new ArrayList<>(names.size());
                    names.forEach(name -> places.add(new Place(shape, name, null)));
                    consider(ranges, places);
                }
            }
        });
    }

    private void consider(List<Range> ranges, List<Place> names) {
        for (Place name : names) {
            if (comparison.isHeld(name)) {
                return;
            }
        }
        for (Range range : ranges) {
            Place place = names.stream().filter(range::has).findFirst().orElse(null);
            if (place != null) {
                if (isCompared(range) && names.stream().noneMatch(this::mayBeForeign)) {
                    comparison.suspect(
                            mirrorOf(range),
                            place,
                            names.size() == 1
                                    ? List.of()
                                    : names.stream().map(Place::key).toList());
                }
                return;
            }
        }
    }

    private boolean mayBeForeign(Place place) {
        return foreign.stream().anyMatch(range -> {
            Shape as = range.rule().output().as();
            return as == Shape.INVALIDATE ? range.keys().matches(place.key()) : as == place.shape() && range.has(place);
        });
    }
}
