package io.millrace.engine.lane;

import io.millrace.engine.thread.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.LangUtil;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.CachedNanoClock;

/** Only lists the agents, for {@link #step}. Its clock stands still until a test moves it. */
final class ListingScheduler implements Scheduler {
    private static final int ENOUGH_STEPS = 20;

    private final CachedNanoClock clock = new CachedNanoClock();
    private final List<Agent> agents = new ArrayList<>();

    void step() {
        try {
            for (int i = 0; i < ENOUGH_STEPS; i++) {
                for (Agent agent : List.copyOf(agents)) {
                    if (agents.contains(agent)) {
                        agent.doWork();
                    }
                }
            }
        } catch (Exception e) {
            LangUtil.rethrowUnchecked(e);
        }
    }

    @Override
    public CachedNanoClock clock() {
        return clock;
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }

    @Override
    public Running start(Agent agent, Runnable idle, Runnable wake, Consumer<Throwable> onFailure) {
        agents.add(agent);
        return new Running() {
            @Override
            public void stop() {
                agents.remove(agent);
                agent.onClose();
            }

            @Override
            public boolean join(Duration limit) {
                return true;
            }
        };
    }
}
