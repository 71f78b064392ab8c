package io.millrace.sinks.redis;

import io.millrace.engine.position.Progress;
import io.millrace.engine.write.Outcome;
import io.millrace.engine.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Commits to one primary, under one progress key. One thread at a time owns it.
 *
 * <p>Behind each transaction go the WATCH, GET and MULTI of the next, so that a batch takes one round trip. Having
 * MULTI's reply in hand also rules out that it is refused while the writes behind it run.
 */
final class SingleCommitter implements Committer {
    private static final int OPENING_COMMANDS = 3;

    private final SingleServer server;
    private final String key;
    private final Tenure tenure;
    private final PlainCommands plain = new PlainCommands();
    private volatile Stored expected = Stored.NOTHING;

    SingleCommitter(SingleServer server, OwnKeys keys, String instance) {
        this.server = server;
        key = keys.progress();
        tenure = new Tenure(instance, key);
    }

    @Override
    public Progress open() {
        expected = tenure.acquire(server);
        return expected.progress();
    }

    @Override
    public Outcome commit(List<Write> writes, Progress progress) {
        Stored next = tenure.next(progress);
        return PlainCommands.areUntyped(writes)
                ? transact(writes, next)
                : settle(writes, next, script(writes, new CommitScript.Swap(key, expected, next)));
    }

    @Override
    public Outcome amend(List<Write> writes) {
        return commit(writes, expected.progress());
    }

    @Override
    public Progress frontier() {
        return expected.progress();
    }

    @Override
    public boolean hasTaken(Write write) {
        return ProgressOrder.hasTaken(expected.progress(), write.change());
    }

    private Outcome transact(List<Write> writes, Stored next) {
        Link link = server.current();
        if (!server.inTransaction() && !opened(link, link.call(this::openTransaction))) {
            return Outcome.DIVERGED;
        }
        server.inTransaction(false);
        List<Object> replies = link.call(resp -> {
            plain.encode(writes, resp);
            openTransaction(resp.command("SET", key, next.text()).command("EXEC"));
        });
        int exec = replies.size() - OPENING_COMMANDS - 1;
        Stored before = expected;
        if (replies.get(exec) instanceof List<?>) {
            expected = next;
            tenure.confirm();
        }
        opened(link, replies.subList(exec + 1, replies.size()));
        if (replies.get(exec) instanceof List<?> results) {
            for (Object result : results) {
                if (result instanceof Refusal) {
                    // The ACL changed between queueing and running. Untyped writes can safely be made again.
                    expected = before;
                    script(List.of(), new CommitScript.Swap(key, next, tenure.next(before.progress())));
                    link.checked(result);
                }
            }
            return Outcome.DONE;
        }
        for (Object reply : replies.subList(0, exec + 1)) {
            if (reply instanceof Refusal) {
                return CommitScript.outcome(server, 0, writes, reply);
            }
        }
        return Outcome.DIVERGED;
    }

    private void openTransaction(Resp resp) {
        resp.command("WATCH", key).command("GET", key).command("MULTI");
    }

    /** Whether the transaction that these replies opened watches the expected value. If not, it is ended. */
    private boolean opened(Link link, List<Object> replies) {
        link.checked(replies.get(0));
        link.checked(replies.get(2));
        server.inTransaction(true);
        if (!Refusal.is(replies.get(1), "WRONGTYPE") && expected.matches(link.checked(replies.get(1)))) {
            return true;
        }
        server.link(0);
        return false;
    }

    private Object script(List<Write> writes, CommitScript.@Nullable Swap swap) {
        return server.run(List.of(CommitScript.request(0, writes, swap, ""))).get(0);
    }

    private Outcome settle(List<Write> writes, Stored next, Object reply) {
        Outcome outcome = CommitScript.outcome(server, 0, writes, reply);
        if (outcome instanceof Outcome.Done) {
            expected = next;
            tenure.confirm();
        }
        return outcome;
    }

    @Override
    public Outcome probe() {
        if (!expected.exists()) {
            return Stored.read(server, key).exists() ? Outcome.DIVERGED : Outcome.DONE;
        }
        Stored heartbeat = tenure.next(expected.progress());
        Object reply = script(List.of(), new CommitScript.Swap(key, expected, heartbeat));
        return CommitScript.isFull(reply) ? Outcome.DONE : settle(List.of(), heartbeat, reply);
    }

    @Override
    public List<Outcome.Rejection> apply(List<Write> writes) {
        return Part.whole(writes).applyTo(server, "");
    }

    @Override
    public Progress resumePoint() {
        return expected.progress();
    }
}
