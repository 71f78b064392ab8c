package io.millrace.engine.lane;

import io.millrace.engine.change.Aim;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.error.StoppingException;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.write.RuleTimer;
import io.millrace.engine.write.Rules;
import io.millrace.engine.write.TrackedRule;
import io.millrace.engine.write.Writes;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Rules with a time limit outside a lane, as in a retry or a replay. Each change is evaluated on another thread while the
 * caller watches, which is too slow for a lane.
 */
public final class TimedRules implements Rules {
    private static final ExecutorService THREADS = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), Daemons.named("rules"));

    private final Rules rules;
    private final Duration limit;

    private TimedRules(Rules rules, Duration limit) {
        this.rules = rules;
        this.limit = limit;
    }

    /** The rules themselves, if they always end. */
    public static Rules of(Rules rules, Duration limit) {
        return rules.mayHang() ? new TimedRules(rules, limit) : rules;
    }

    @Override
    public boolean watches(String source, String db, String table) {
        return rules.watches(source, db, table);
    }

    @Override
    public boolean takesAimed(Aim aim, boolean tableWatched) {
        return rules.takesAimed(aim, tableWatched);
    }

    @Override
    public Rules appending() {
        return of(rules.appending(), limit);
    }

    @Override
    public Rules replacing() {
        return of(rules.replacing(), limit);
    }

    @Override
    public List<TrackedRule> tracked() {
        return rules.tracked();
    }

    @Override
    public Rules former(String name, String definition) {
        return rules.former(name, definition);
    }

    @Override
    public Locator newLocator() {
        return rules.newLocator();
    }

    @Override
    public Evaluator newEvaluator() {
        return new Timed();
    }

    private final class Timed implements Evaluator {
        private RuleTimer watch = new RuleTimer();
        private Evaluator evaluator = rules.newEvaluator(watch);

        @Override
        public void evaluate(ChangeView change, Writes writes) {
            try {
                boolean finished;
                do {
                    Evaluator current = evaluator;
                    ChangeView lent = change.copy();
                    finished = finishes(THREADS.submit(() -> current.evaluate(lent, writes)));
                } while (!finished);
            } catch (ExecutionException e) {
                throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new StoppingException(e);
            }
        }

        private boolean finishes(Future<?> evaluation) throws ExecutionException, InterruptedException {
            RuleTimeout timeout = new RuleTimeout(limit);
            while (true) {
                try {
                    evaluation.get(RuleTimeout.intervalNs(rules.shortestTimeout(limit)), TimeUnit.NANOSECONDS);
                    return true;
                } catch (TimeoutException e) {
                    long call = timeout.overdueCall(watch, System.nanoTime());
                    RuleTimer next = new RuleTimer();
                    Evaluator successor = call == RuleTimer.IDLE ? null : watch.takeOver(call, limit, next);
                    if (successor != null) {
                        watch = next;
                        evaluator = successor;
                        return false;
                    }
                }
            }
        }
    }
}
