package io.millrace.tools.cli;

import io.millrace.engine.control.ControlReply;
import io.millrace.tools.audit.Subject;
import io.millrace.tools.audit.Watcher;
import io.millrace.tools.runtime.Runner;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Tells the command now and then what its audit is doing, which also ends an audit whose command has left. */
final class AuditProgress implements Watcher {
    private static final Duration RELOAD_LIMIT = Duration.ofMinutes(2);
    private static final long HEARTBEAT_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int FIRST_REPORTED_HEARTBEAT = 3;
    private static final int HEARTBEATS_PER_REPORT = 15;

    private final ControlReply reply;
    private long heartbeatNs = System.nanoTime();
    private long heartbeats;

    private AuditProgress(ControlReply reply) {
        this.reply = reply;
    }

    /** The running pipeline, under the rules that its files have now. */
    static Subject subjectOf(Runner runner, ControlReply reply) throws InterruptedException {
        new Waiter(runner, reply, RELOAD_LIMIT).awaitReload();
        return new Subject(runner.pipeline(), runner.reloader(), new AuditProgress(reply));
    }

    @Override
    public void busyWith(Supplier<String> text) {
        long nowNs = System.nanoTime();
        if (nowNs - heartbeatNs >= HEARTBEAT_NS) {
            heartbeatNs = nowNs;
            reply.err(++heartbeats % HEARTBEATS_PER_REPORT == FIRST_REPORTED_HEARTBEAT ? text.get() : Waiter.HEARTBEAT);
        }
    }
}
