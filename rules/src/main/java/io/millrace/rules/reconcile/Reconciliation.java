package io.millrace.rules.reconcile;

import io.millrace.engine.lookup.QueryClient;
import io.millrace.engine.reconcile.Reconciler;
import io.millrace.engine.row.RowLayout;
import io.millrace.engine.write.Rules;
import io.millrace.rules.api.Check;
import io.millrace.rules.expr.PairCondition;
import io.millrace.rules.expr.RuleException;
import io.millrace.rules.expr.Side;
import io.millrace.rules.expr.SourceZones;
import io.millrace.rules.ruleset.RuleProblem;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/**
 * A compiled reconciliation. Immutable, and shared by all threads. Its problems have its name as their rule, and
 * settings such as {@code expect}, {@code left.when} and {@code right.key}.
 */
public final class Reconciliation {
    private static final String EXPECT = "expect";
    private static final long CACHE_BYTES = 32 << 20;

    final SideRules left;
    final SideRules right;
    final @Nullable PairCondition expect;
    final @Nullable ConfirmQuery confirm;
    final Function<String, @Nullable QueryClient> clients;
    final Collations collations;
    private final ReconcileSpec spec;

    private Reconciliation(
            ReconcileSpec spec,
            SideRules left,
            SideRules right,
            @Nullable PairCondition expect,
            @Nullable ConfirmQuery confirm,
            Function<String, @Nullable QueryClient> clients,
            Collations collations) {
        this.spec = spec;
        this.left = left;
        this.right = right;
        this.expect = expect;
        this.confirm = confirm;
        this.clients = clients;
        this.collations = collations;
    }

    /** Compiles it with each side's Java check, if it has one, and reports every problem. Null if there was any. */
    public static @Nullable Reconciliation compile(
            ReconcileSpec spec,
            @Nullable Supplier<Check> leftJava,
            @Nullable Supplier<Check> rightJava,
            SourceZones zones,
            Consumer<RuleProblem> problems) {
        List<RuleProblem> found = new ArrayList<>();
        SideRules left = new SideRules(spec, Side.LEFT, leftJava, zones, found::add);
        SideRules right = new SideRules(spec, Side.RIGHT, rightJava, zones, found::add);
        String text = spec.expect();
        PairCondition expect = null;
        try {
            expect = text == null
                    ? null
                    : PairCondition.parse(text)
                            .in(zones, spec.left().source(), spec.right().source());
        } catch (RuleException e) {
            found.add(new RuleProblem(spec.name(), EXPECT, e.getMessage()));
        }
        ConfirmQuery confirm = ConfirmQuery.compile(spec, zones, found::add);
        found.forEach(problems);
        return found.isEmpty()
                ? new Reconciliation(
                        spec, left, right, expect, confirm, source -> null, (source, table, column) -> null)
                : null;
    }

    /** The same, but able to query its sources. The function gives a new client, or null for a source with no server. */
    public Reconciliation askingFrom(Function<String, @Nullable QueryClient> sources) {
        return new Reconciliation(spec, left, right, expect, confirm, sources, KeyColumns.askingFrom(sources));
    }

    /** The same, where those name the collations of its keys' columns in place of a server. */
    public Reconciliation withCollations(Collations known) {
        return new Reconciliation(spec, left, right, expect, confirm, clients, known);
    }

    SideRules side(Side side) {
        return side == Side.LEFT ? left : right;
    }

    /** The columns that {@code expect} and {@code confirm} read from that side. */
    List<String> columnsCompared(Side side) {
        return Stream.concat(
                        expect == null ? Stream.empty() : expect.columns(side).stream(),
                        confirm == null ? Stream.empty() : confirm.columns(side).stream())
                .distinct()
                .toList();
    }

    public ReconcileSpec spec() {
        return spec;
    }

    /** Reports each column that a side or {@code expect} reads from this table of that source, and that it lacks. */
    public void check(String source, RowLayout layout, Consumer<RuleProblem> problems) {
        Set<RuleProblem> found = new LinkedHashSet<>();
        for (SideRules side : List.of(left, right)) {
            if (side.spec.watches(source, layout.schema().qualifiedName())) {
                side.check(source, layout, found::add);
                if (expect != null) {
                    expect.checkColumns(
                            side.side, layout, message -> found.add(new RuleProblem(spec.name(), EXPECT, message)));
                }
                if (confirm != null) {
                    confirm.checkColumns(
                            side.side,
                            layout,
                            message -> found.add(new RuleProblem(spec.name(), ConfirmQuery.SETTING, message)));
                }
            }
        }
        found.forEach(problems);
    }

    /**
     * Opens its windows as they were last committed, in a folder of their own, which is made if need be.
     *
     * <p>On a full disk this and the reconciler's methods throw an {@code UnavailableException}. What was not committed
     * is then lost, and the reconciler refuses everything but {@code close}: open it again, and read on from its place.
     *
     * @param retain for how long a key that has matched or been reported is remembered after its last change
     * @param timed puts {@code ruleTimeout} on the Java checks: {@code rules -> TimedRules.of(rules, ruleTimeout)}
     */
    public Reconciler open(Path folder, Duration retain, UnaryOperator<Rules> timed) {
        return open(folder, retain, timed, CACHE_BYTES);
    }

    /** The same for one of several instances: it keeps a note for a successor, and rebuilds absent windows by a predecessor's. */
    public Reconciler openShared(Path folder, Duration retain, UnaryOperator<Rules> timed) {
        return open(folder, retain, timed, CACHE_BYTES, folder.resolve(RebuildCheckpoint.FILE));
    }

    Reconciler open(Path folder, Duration retain, UnaryOperator<Rules> timed, long cacheBytes) {
        // It would be out of date if the lease were shared again.
        IoUtil.deleteIfExists(folder.resolve(RebuildCheckpoint.FILE).toFile());
        return open(folder, retain, timed, cacheBytes, null);
    }

    private Reconciler open(
            Path folder, Duration retain, UnaryOperator<Rules> timed, long cacheBytes, @Nullable Path note) {
        WindowStore store = WindowStore.open(folder);
        CacheShare share = new CacheShare(cacheBytes);
        try {
            return new WindowReconciler(this, store, share, retain, timed, note);
        } catch (RuntimeException e) {
            share.close();
            store.close();
            throw e;
        }
    }
}
